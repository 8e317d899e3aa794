"""Turn records into units, which are the tuples that a score counts."""

from bisect import bisect, bisect_left
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from string import punctuation

from spanwise.core.document import Document
from spanwise.core.fields import Field, Fields, leaf_fields
from spanwise.core.mention import Mention
from spanwise.core.record import Record, as_list
from spanwise.core.record_key import KeyMaker, Matcher, by_words, item_key
from spanwise.core.task import ITEM, Score, Task
from spanwise.core.text.words import WORD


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


@dataclass(eq=False, slots=True)
class Unit:
    """A unit is one thing that is counted as right or wrong."""

    keys: Sequence[Hashable]
    """Units match if they share a key. There are several only if a mention is ambiguous."""
    labels: frozenset[tuple[str, str]]
    """These are the name and the value of each label field that is scored."""
    record: Record


class UnitExtractor:
    """This picks out of each record the part that one score looks at."""

    def __init__(self, task: Task, score: Score) -> None:
        self.task = task
        self._ignored = set(score.ignore)
        self._counts_each = bool(task.given) and not score.counts_once
        self.fields = _fields_on_paths(
            task.all_fields, [*task.given, *(score.fields or task.fields)]
        )
        self._declared = task.all_fields
        self._partly_scored_groups = _partly_scored_groups(self._declared, self.fields)

    @property
    def answers_with_mentions(self) -> bool:
        answered = {name: f for name, f in self.fields.items() if name not in self.task.given}
        return any(field.kind == "mention" for _, field in leaf_fields(answered))

    @property
    def main_label_field(self) -> tuple[str, Field] | None:
        """Return the path and the field of the least deeply nested label, if there is one."""
        labelled = (leaf for leaf in leaf_fields(self.fields) if leaf[1].labels)
        return min(labelled, key=lambda leaf: leaf[0].count("."), default=None)

    def units(self, document: Document, matcher: Matcher, *, negatives: bool = False) -> list[Unit]:
        declared = self._declared
        records = self._number_identical_items(document)
        if self._partly_scored_groups:
            records = [
                flat for each in records for flat in _split_group_lists(each, declared, self.fields)
            ]
        if self._ignored and not negatives:
            records = [
                each
                for each in records
                if self._ignored.isdisjoint(label for _, label in _labels(each, declared))
            ]
        return [
            Unit(self.keys(each, matcher), frozenset(_labels(each, self.fields)), each)
            for each in records
        ]

    def keys(
        self, record: Record, matcher: Matcher, without: Collection[str] = ()
    ) -> list[Hashable]:
        """Return the keys of a unit's record, leaving out the fields named in `without`."""
        fields = self.fields
        if without:
            fields = {name: field for name, field in fields.items() if name not in without}
        keys = KeyMaker(fields, matcher, ignore_case=True).keys(record, self.task.swappable(record))
        item = record.get(ITEM) if self.task.given else None
        return [(item, key) for key in keys]

    def _number_identical_items(self, document: Document) -> list[Record]:
        """If several given items have the same words, mark each record with the one it answers."""
        if not self._counts_each:
            return document.records
        twins: dict[Hashable, list[Record]] = defaultdict(list)
        for item in document.given:
            twins[item_key(self.task, item, by_words)].append(item)
        if len(twins) == len(document.given):
            return document.records
        numbered = []
        for record in document.records:
            rank = twins[item_key(self.task, record, by_words)].index(self.task.item_of(record))
            numbered.append(record | {ITEM: rank} if rank else record)
        return numbered


def _fields_on_paths(fields: Fields, paths: Sequence[str]) -> Fields:
    """Return the fields on these paths. A group list that a path enters becomes a single group."""
    kept = {}
    for name, field in fields.items():
        inner = [path.removeprefix(f"{name}.") for path in paths if path.startswith(f"{name}.")]
        if name in paths:
            kept[name] = field
        elif inner:
            update = {"fields": _fields_on_paths(field.fields, inner), "is_list": False}
            kept[name] = field.model_copy(update=update)
    return kept


def _partly_scored_groups(declared: Fields, scored: Fields) -> list[str]:
    """Return the names of the groups of which only some fields are scored."""
    return [name for name, field in scored.items() if field is not declared[name]]


def _split_group_lists(record: Record, declared: Fields, scored: Fields) -> Iterator[Record]:
    """Yield a copy of `record` for each member of each group list that the score enters."""
    entered = _partly_scored_groups(declared, scored)
    choices = [
        [
            flat
            for member in as_list(record.get(name))
            for flat in _split_group_lists(member, declared[name].fields, scored[name].fields)
        ]
        or ([] if declared[name].is_list else [{}])
        for name in entered
    ]
    for chosen in product(*choices):
        yield record | dict(zip(entered, chosen, strict=True))


def _labels(record: Record, fields: Fields) -> Iterator[tuple[str, str]]:
    """Yield the labels of the record as a whole, and not those within a list of groups."""
    for name, field in fields.items():
        value = record.get(name)
        if field.kind == "label":
            for label in as_list(value):
                yield name, label
        elif isinstance(value, dict):
            yield from _labels(value, field.fields)
