"""Join predictions that were made elsewhere to the gold, by their ids or else by their texts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from spanwise.benchmarks.dataset import Gold
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.mention import Mention
from spanwise.core.record import map_mentions
from spanwise.io.located import Located


def join_to_gold(
    predictions: Sequence[Located[Document]], gold: Gold
) -> Iterator[tuple[str, Located[Document]]]:
    """Yield each prediction with the id of its gold, or else with its own.

    Formats such as CoNLL have no ids, and change the spacing. A text that they repeat goes to the
    gold's copies of it in turn.
    """
    texts = {str(each.id): each.text for each in gold.whole}
    claimed = {str(each.value.id) for each in predictions} & texts.keys()
    counts = Counter(_letters(e.value.text) for e in predictions if str(e.value.id) not in texts)
    sampled = {str(each.id) for each in gold.chosen}
    copies = defaultdict(list)
    for name, text in texts.items():
        if name not in claimed:
            copies[_letters(text)].append(name)
    for letters, names in copies.items():
        if counts[letters] < len(names):  # The file may have only the sample.
            names.sort(key=lambda name: name not in sampled)
    for each in predictions:
        name, text = str(each.value.id), each.value.text
        if name not in texts and (free := copies.get(_letters(text))):
            name = free.pop(0)
        elif name in texts and _letters(texts[name]) != _letters(text):
            raise UsageError(
                f"{each.location}: its text is not that of gold '{name}'; check the ids"
            )
        is_spaced_alike = texts.get(name, text).rstrip() == text.rstrip()
        yield (
            name,
            each if is_spaced_alike else replace(each, value=_respace(each.value, texts[name])),
        )


def _letters(text: str) -> str:
    return "".join(text.split())


def _respace(document: Document, text: str) -> Document:
    """Move a document's mentions to a text that differs from its own only in its spaces."""
    places = [at for at, letter in enumerate(text) if not letter.isspace()]

    def move_span(start: int, end: int) -> tuple[int, int]:
        first, stop = (len(_letters(document.text[:edge])) for edge in (start, end))
        return places[first], places[stop - 1] + 1

    def move(mention: Mention) -> Mention:
        spans = [
            each.span for each in mention.fragments or [mention] if each.span and each.text.strip()
        ]
        if not spans:
            return mention
        moved = Mention.at(text, *(move_span(*span) for span in spans))
        changes = {key: getattr(moved, key) for key in ("text", "start", "end", "fragments")}
        return mention.model_copy(update=changes | {"other_places": ()})

    parts = {key: map_mentions(getattr(document, key), move) for key in ("records", "given")}
    return document.model_copy(update={k: v for k, v in parts.items() if v} | {"text": text})
