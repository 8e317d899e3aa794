"""Score words instead of mentions, by turning each record into one for every word in it."""

from bisect import bisect, bisect_left
from collections import defaultdict
from string import punctuation

from spanwise.core.document import Document
from spanwise.core.fields import Fields
from spanwise.core.mention import Mention
from spanwise.core.record_key import KeyMaker
from spanwise.core.text.segment import WORD


def split_into_words(document: Document, field: str, scored: Fields) -> Document:
    """Return the document with a record for each word that a mention covers, even in part."""
    words = _words(document.text)
    starts = [start for start, _ in words]
    ends = [end for _, end in words]

    def covered(mention: Mention) -> list[Mention]:
        spans = [piece.span for piece in mention.fragments or [mention] if piece.span]
        if not spans:
            return [Mention(text=word) for word in WORD.findall(mention.text)]
        touched = (words[bisect(ends, start) : bisect_left(starts, end)] for start, end in spans)
        return [Mention.at(document.text, word) for each in touched for word in each]

    split = (
        r | {field: word} for r in document.records if field in r for word in covered(r[field])
    )
    narrowed = ({name: r[name] for name in scored if name in r} for r in split)
    key_maker = KeyMaker(scored)
    distinct = {key_maker.keys(record)[0]: record for record in narrowed}
    return document.model_copy(update={"records": list(distinct.values())})


def spread_to_all_occurrences(by_words: Document, field: str) -> Document:
    """Repeat each predicted word wherever it occurs in the text. Drop it if it never does."""
    places: dict[str, list[Mention]] = defaultdict(list)
    for span in _words(by_words.text):
        word = Mention.at(by_words.text, span)
        places[word.text].append(word)
    said = {repr(record | {field: record[field].text}): record for record in by_words.records}
    spread = [r | {field: word} for r in said.values() for word in places[r[field].text]]
    return by_words.model_copy(update={"records": spread})


def without_punctuation(by_words: Document, field: str) -> Document:
    kept = [record for record in by_words.records if record[field].text.strip(punctuation)]
    return by_words.model_copy(update={"records": kept})


def _words(text: str) -> list[tuple[int, int]]:
    return [found.span() for found in WORD.finditer(text)]
