"""Say which fact a record states, by its concepts, values and labels, and perhaps its month."""

import hashlib
import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from spanwise.core.concepts import ConceptIdNormaliser
from spanwise.core.document import Document
from spanwise.core.errors import UsageError, suggest_spelling
from spanwise.core.fields import Field, Fields
from spanwise.core.identity import normalise_document_metadata
from spanwise.core.mention import Mention
from spanwise.core.record import Record
from spanwise.core.record_key import RecordKeyBuilder, mention_key_by_concept, mention_key_by_value
from spanwise.core.task import Task
from spanwise.steps.values.parser import parse_document_date

_PERIODS = {"month": re.compile(r"\d{4}-\d\d(?!\d)"), "year": re.compile(r"\d{4}(?!\d)")}
_YEAR_KEYS = ("year", "publication_year", "date")
_YEAR = re.compile(r"\b(?:1[5-9]|20)\d\d(?=\b|\d{4}\b)")


class Period(NamedTuple):
    """The month or the year of a date field or, without a field, of the document."""

    field: str | None
    unit: str

    def cut(self, date: object) -> str | None:
        """Return the period in which an ISO date or interval lies, unless it lies in several."""
        ends = {
            (match := _PERIODS[self.unit].match(end)) and match[0] for end in str(date).split("/")
        }
        return ends.pop() if len(ends) == 1 else None


def list_periods(task: Task) -> dict[str, Period]:
    """Return the periods by which a task's records can be grouped, by their columns' names."""
    fields = task.all_fields
    dated = [name for name, each in fields.items() if each.value == "date" and not each.is_list]
    periods = (Period(field, unit) for field in (None, *dated) for unit in _PERIODS)
    named = {"_".join(filter(None, period)): period for period in periods}
    return {name: period for name, period in named.items() if name not in fields}


class Grouping:
    """The rule by which records are the same fact: they agree in some fields and periods."""

    def __init__(self, task: Task, names: Sequence[str], spellings: ConceptIdNormaliser) -> None:
        """Group by some `names`, or else by all fields but free text, if the task has others."""
        periods = list_periods(task)
        known = task.all_fields | dict.fromkeys(periods, Field(kind="text", optional=True))
        names = [name if name in known else name.replace(":", "_") for name in names]
        if unknown := [name for name in names if name not in known]:
            choices = [
                *task.all_fields,
                *(":".join(filter(None, each)) for each in periods.values()),
            ]
            remedy = suggest_spelling(unknown[0], choices)
            raise UsageError(f"--by: the task has no field '{unknown[0]}'; {remedy}")
        usual = [name for name, field in task.all_fields.items() if field.kind != "text"]
        self.task = task
        self.fields: Fields = {name: known[name] for name in names or usual or task.all_fields}
        self.periods = {name: periods[name] for name in self.fields if name in periods}
        self.is_whole = self.fields.keys() >= set(usual)
        """Whether a fact says all that its records say."""
        self.spellings = spellings

    def select(self, record: Record) -> Record:
        return {name: record[name] for name in self.fields if name in record}

    def find_swappable(self, record: Record) -> tuple[str, ...]:
        names = self.task.swappable(record)
        return names if self.fields.keys() >= {*names} else ()

    def make_key(self, record: Record) -> bytes:
        """Return a hash that the records of one fact share."""
        return self.hash_fields(self.fields, record, self.find_swappable(record))

    def hash_fields(self, fields: Fields, record: Record, swappable: Sequence[str] = ()) -> bytes:
        builder = RecordKeyBuilder(fields, self._identify_mention, ignore_case=True)
        key = _spell_out(builder.keys(record, swappable)[0])
        return hashlib.blake2b(key.encode(errors="replace"), digest_size=12).digest()

    def _identify_mention(self, mention: Mention, _: str | None) -> Sequence[Hashable]:
        """Return a mention's grouping key: its concept ids, or else its value, or else its text."""
        if mention.ids:
            return [frozenset(map(self.spellings.unify, mention.ids))]
        has_value = mention.ends is not None
        return mention_key_by_value(mention) if has_value else mention_key_by_concept(mention)


def _spell_out(key: object) -> str:
    """Return the same text for equal keys, whatever the order of a set or the type of a number."""
    if isinstance(key, tuple):
        return f"({','.join(map(_spell_out, key))})"
    if isinstance(key, frozenset):
        return f"{{{','.join(sorted(map(_spell_out, key)))}}}"
    return repr(int(key) if isinstance(key, float) and key.is_integer() else key)


def add_periods(document: Document, periods: dict[str, Period]) -> Iterator[Record]:
    """Yield a document's records, each with those of some periods that are known for it."""
    is_needed = any(period.field is None for period in periods.values())
    own = (parse_document_date(document) or find_publication_year(document)) if is_needed else None
    for record in document.records:
        cuts = {
            name: period.cut(
                getattr(record.get(period.field), "value", "") if period.field else own
            )
            for name, period in periods.items()
        }
        yield record | {name: cut for name, cut in cuts.items() if cut}


def split_composite_mentions(record: Record, names: Iterable[str]) -> Iterator[Record]:
    """Split a record into one per concept of a composite mention like "nausea and vomiting"."""
    composite = {
        name: [_narrow_to_one_concept(value, position) for position in range(len(value.ids))]
        for name in names
        if isinstance(value := record.get(name), Mention) and value.ids[1:]
    }
    for chosen in product(*composite.values()):
        yield record | dict(zip(composite, chosen, strict=True))


def _narrow_to_one_concept(mention: Mention, position: int) -> Mention:
    link = mention.link and mention.link.model_copy(
        update={"names": mention.link.names[position : position + 1]}
    )
    return mention.model_copy(update={"ids": (mention.ids[position],), "link": link})


def find_publication_year(document: Document) -> int | None:
    meta = normalise_document_metadata(document)
    matches = (_YEAR.search(meta.get(name, "")) for name in _YEAR_KEYS)
    return next((int(match[0]) for match in matches if match), None)
