"""Check an annotation's offsets against its words, and repair them if they disagree."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from spanwise.core.mention import Mention, Span
from spanwise.core.text.words import is_inside_word

_GAP = re.compile(r" (?:\[\.\.\.\]|\.\.\.|…) |\\[nrt]")
"""The marks that tools write for the gap in a discontinuous mention, and for a line break."""

_MOVED = "annotations with wrong offsets are moved to their words"
_BELIEVED = "annotations whose words differ from the text are read by their offsets"
_UNPLACED = "annotations that are nowhere in the text have no offsets"
_CUTS_WORD = "annotations that start or end inside a word are read as they are"


class MalformedAnnotation(ValueError):
    """An error for an annotation that cannot be read. Its message gives the reason."""


class CheckedOffsets(NamedTuple):
    """The mention that an annotation means and, if its offsets had a fault, what was done."""

    mention: Mention
    fault: str | None = None
    outcome: str = ""


def check_offsets(text: str, said: str, *spans: Span, ids: tuple[str, ...] = ()) -> CheckedOffsets:
    """Return the mention that an annotation means, spelled as the document spells it.

    Offsets may count characters, bytes or UTF-16 units, and may count a CRLF as one. If no way of
    counting finds `said` there, the mention moves to the nearest occurrence of those words. If they
    occur nowhere, the offsets are believed and `said` is taken to be wrong.
    """
    wanted = {_squeeze(said), _squeeze(_GAP.sub(" ", said))}
    for convert in _list_conversions(text):
        pieces = [(convert(start), convert(end)) for start, end in spans]
        if all(0 <= start < end <= len(text) for start, end in pieces):
            mention = Mention.at(text, *pieces, ids=ids)
            held = {_squeeze(mention.words), _squeeze(mention.text)}
            if not said.strip() or (wanted & held and _has_same_edges(mention.text, said)):
                return CheckedOffsets(mention)

    start, end = spans[0][0], spans[-1][1]
    fault = f"{start}–{end} holds {text[start:end]!r:.80}, not {said!r:.80}"
    is_inside = all(0 <= start < end <= len(text) for start, end in spans)
    letters = r"\s*".join(map(re.escape, "".join(said.split())))
    occurrences = [match.span() for match in re.finditer(rf"(?<!\w){letters}(?!\w)", text)]
    if letters and occurrences and not (is_inside and _is_widened(text, said, start, end)):
        nearest = min(occurrences, key=lambda span: abs(span[0] - start))
        return CheckedOffsets(Mention.at(text, nearest, ids=ids), fault, _MOVED)
    if is_inside:
        return CheckedOffsets(Mention.at(text, *spans, ids=ids), fault, _BELIEVED)
    return CheckedOffsets(Mention(text=said, ids=ids), fault, _UNPLACED)


def to_offset(value: object) -> int:
    """Return an offset, which a spreadsheet or a DataFrame may have turned into 4.0 or "4"."""
    if not (number := float(str(value))).is_integer():
        raise MalformedAnnotation(f"{value} is not a whole number")
    return int(number)


def detect_utf16_offsets(spans: Iterable[tuple[str, int, int]]) -> bool | None:
    """Tell whether a tool counted an emoji twice, as browsers do. None means that nothing shows it.

    One tool wrote the whole file, so every span that fits only one way of counting has a vote.
    """
    votes = 0
    for text, start, end in spans:
        plain, wide = (_rate_span(text, *span) for span in _read_both_ways(text, start, end))
        votes += (wide > plain) - (wide < plain)
    return votes > 0 if votes else None


def check_bare_offsets(
    text: str, start: int, end: int, *, counts_utf16: bool | None
) -> CheckedOffsets:
    """Return the mention at offsets that come without words.

    `counts_utf16` is what `detect_utf16_offsets` says of the whole file.
    """
    plain, wide = _read_both_ways(text, start, end)
    if counts_utf16 is None and plain != wide:
        counts_utf16 = detect_utf16_offsets([(text, start, end)])
    span = wide if counts_utf16 else plain
    if not _rate_span(text, *span):
        raise MalformedAnnotation(f"the text has no span from {start} to {end}")
    mention = Mention.at(text, span)
    if counts_utf16 is None and plain != wide:
        raise MalformedAnnotation(
            f"{start}–{end} is {mention.text!r:.40}, or {text[slice(*wide)]!r:.40} if its tool "
            'counted each emoji twice; give the spans their words, under "text"'
        )
    if any(is_inside_word(text, edge) for edge in span):
        return CheckedOffsets(mention, f"{start}–{end} holds {mention.text!r:.80}", _CUTS_WORD)
    return CheckedOffsets(mention)


def _read_both_ways(text: str, start: int, end: int) -> tuple[Span, Span]:
    """Return a span as it is if it counts characters, and as it is if it counts UTF-16 units."""
    if text.isascii() or end > len(text.encode("utf-16-le", "replace")) // 2 or start < 0:
        return (start, end), (start, end)
    first, last = (_from_units(text, edge, "utf-16-le", 2) for edge in (start, end))
    return (start, end), (first, last)


def _rate_span(text: str, start: int, end: int) -> int:
    """Give 0 outside the text, 1 if it cuts a word, 2 if it has a sign at an edge, or else 3."""
    if not 0 <= start < end <= len(text):
        return 0
    if is_inside_word(text, start) or is_inside_word(text, end):
        return 1
    return 2 + (text[start].isalnum() and text[end - 1].isalnum())


def repair_mention(text: str, said: str, *spans: Span, ids: tuple[str, ...] = ()) -> Mention:
    """Do as `check_offsets` does, but silently, for built-in corpora whose faults are known."""
    return check_offsets(text, said, *spans, ids=ids).mention


def _squeeze(words: str) -> str:
    return "".join(words.casefold().split())


def _is_widened(text: str, said: str, start: int, end: int) -> bool:
    """Tell whether a tool widened a selection to whole words, but kept the words as selected."""
    before, selected, after = text[start:end].partition(said)
    is_whole = not (is_inside_word(text, start) or is_inside_word(text, end))
    return bool(selected) and is_whole and (before + after).isalnum()


def _has_same_edges(held: str, said: str) -> bool:
    return all(held[edge].isspace() == said[edge].isspace() for edge in (0, -1))


def _list_conversions(text: str) -> Iterator[Callable[[int], int]]:
    """Yield a function for each way of counting offsets, which converts them to code points."""
    yield lambda offset: offset
    if not text.isascii():
        yield lambda offset: _from_units(text, offset, "utf-8", 1)
        yield lambda offset: _from_units(text, offset, "utf-16-le", 2)
    if "\r\n" in text:
        joined = text.replace("\r\n", "\n")
        yield lambda offset: offset + joined.count("\n", 0, offset)


def _from_units(text: str, offset: int, encoding: str, width: int) -> int:
    encoded = text[: max(offset, 0)].encode(encoding, errors="replace")
    return len(encoded[: offset * width].decode(encoding, errors="ignore"))
