"""Split records into one record for each word, for scores that count words and not records."""

from bisect import bisect, bisect_left
from collections import defaultdict
from string import punctuation

from spanwise.core.document import Document
from spanwise.core.fields import Fields
from spanwise.core.mention import Mention
from spanwise.core.record_key import RecordKeyBuilder
from spanwise.core.task import Score, Task
from spanwise.core.text.words import WORD


def split_records_into_words(
    task: Task, score: Score, gold: Document, predicted: Document
) -> tuple[Document, Document]:
    """Split gold and predicted mentions into one record per word, for word-level scoring."""
    scored = task.scored_fields(score)
    name = next(name for name, field in scored.items() if field.kind == "mention")
    gold = _split_mentions_into_words(gold, name, task.given | scored)
    predicted = _split_mentions_into_words(predicted, name, task.given | scored)
    if score.unit == "word":
        return gold, predicted
    predicted = _tag_all_word_occurrences(predicted, name)
    return _drop_punctuation_mentions(gold, name), _drop_punctuation_mentions(predicted, name)


def _split_mentions_into_words(document: Document, field: str, scored: Fields) -> Document:
    """Copy a document with one record for each word that a mention covers, even in part."""
    words = [match.span() for match in WORD.finditer(document.text)]
    starts = [start for start, _ in words]
    ends = [end for _, end in words]

    def find_words(mention: Mention) -> list[Mention]:
        spans = [piece.span for piece in mention.fragments or [mention] if piece.span]
        if not spans:
            return [Mention(text=word) for word in WORD.findall(mention.text)]
        return [
            Mention.at(document.text, word)
            for start, end in spans
            for word in words[bisect(ends, start) : bisect_left(starts, end)]
        ]

    split = (
        {name: record[name] for name in scored if name in record} | {field: word}
        for record in document.records
        if field in record
        for word in find_words(record[field])
    )
    key_maker = RecordKeyBuilder(scored)
    distinct = {key_maker.keys(record)[0]: record for record in split}
    return document.model_copy(update={"records": list(distinct.values())})


def _tag_all_word_occurrences(document: Document, field: str) -> Document:
    """Repeat each predicted word wherever it occurs in the text. Drop it if it never does."""
    places: dict[str, list[Mention]] = defaultdict(list)
    for match in WORD.finditer(document.text):
        places[match[0]].append(Mention.at(document.text, match.span()))
    distinct = {repr(record | {field: record[field].text}): record for record in document.records}
    spread = [
        record | {field: word}
        for record in distinct.values()
        for word in places[record[field].text]
    ]
    return document.model_copy(update={"records": spread})


def _drop_punctuation_mentions(document: Document, field: str) -> Document:
    kept = [record for record in document.records if record[field].text.strip(punctuation)]
    return document.model_copy(update={"records": kept})
