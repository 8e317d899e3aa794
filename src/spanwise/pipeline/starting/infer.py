"""Work out a task's fields from texts that people have labelled."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from spanwise.core.confidence import parse_confidence
from spanwise.core.document import SECTION, Document
from spanwise.core.errors import UsageError
from spanwise.core.mention import Mention
from spanwise.core.record import CONFIDENCE, Record, as_list, mentions_in
from spanwise.io.files import find_files
from spanwise.io.located import raise_error
from spanwise.io.reading import DocumentReader
from spanwise.io.settings import InputSettings
from spanwise.io.tables.cells import JOINER
from spanwise.io.tables.columns import normalise_name

_MIN_QUOTED = 0.8
"""The share of a column's cells that must be in their texts, for it to hold mentions."""
_FEW_LABELS, _MOST_LABELS, _LONGEST_LABEL = 20, 200, 60
_ABOUT_THE_TEXT = re.compile(
    r"(.*_)?(id|no|nr|number|start|end|url|link|date|time|year|file|title|source|author|annotator"
    r"|by|comments?|notes?|status|split|row|index)|pmid|pmcid|doi|unnamed.*|column_?\d*"
)
_NAMES_A_CLASS = re.compile("(?i)label|class|categor|type|topic|target")

Declaration = dict[str, Any]
"""A field as a task file states it."""
_Found = tuple[str, Record]
"""A text, and one of its records or of their groups."""


class InferredTask(NamedTuple):
    fields: dict[str, Declaration]
    many: bool
    left_out: list[str]
    """The columns that seem to describe a text, or to hold free text."""


def infer_task(path: Path, reading: InputSettings) -> InferredTask:
    documents = _read_with_records(path, reading)
    is_table = not documents
    if is_table:
        reader = DocumentReader.from_settings(reading)
        rows = (located.value for located in reader.read(find_files([path], raise_error)))
        documents = [row.model_copy(update={"records": [_split_lists(row.meta)]}) for row in rows]
    found = [(each.text, record) for each in documents for record in each.records]
    names = [name for name in _list_keys(found) if name not in (CONFIDENCE, SECTION)]
    declared = {name: _declare(name, found, is_table=is_table) for name in names}
    fields = {name: field for name, field in declared.items() if field and "." not in name}
    if not fields:
        raise UsageError(
            f"{path} has no labels from which to tell the fields; name a labelled file, or a shape"
        )
    # A row without any label says that its text has nothing, and not that each field is optional.
    filled = [pair for pair in found if any(pair[1].get(name) is not None for name in fields)]
    for name, field in fields.items():
        field |= {"optional": True} if any(each.get(name) is None for _, each in filled) else {}
    counts = Counter(text for text, _ in filled)
    has_one_each = set(counts.values()) == {1} and len(counts) == len(
        {each.text for each in documents}
    )
    is_quoting = any(field["kind"] in ("mention", "group") for field in fields.values())
    return InferredTask(
        fields, is_quoting or not has_one_each, [n for n in names if n not in fields]
    )


def _split_lists(cells: dict[str, Any]) -> Record:
    return {
        name: cell.split(JOINER) if isinstance(cell, str) and JOINER in cell else cell
        for name, cell in cells.items()
    }


def _read_with_records(path: Path, reading: InputSettings) -> list[Document]:
    """Read a file that states its records. For any other, such as a plain table, return nothing."""
    with suppress(UsageError):  # Its fault is reported when it is read as a table.
        reader = DocumentReader.from_settings(reading, labelled=True)
        read = list(reader.read(find_files([path], raise_error)))
        documents = [located.value for located in read]
        is_standoff = any(each.record_locations and each.value.entities for each in read)
        if any(document.records for document in documents):
            return _name_arguments_by_type(documents) if is_standoff else documents
    return []


def _name_arguments_by_type(documents: list[Document]) -> list[Document]:
    """Call the two arguments of relations after their types, if each has one of its own."""
    seen: dict[str, set[str]] = {"subject": set(), "object": set()}
    for document in documents:
        types = {each.span: entity.type for entity in document.entities for each in entity.mentions}
        for record, name in product(document.records, seen):
            seen[name] |= {types.get(each.span, "") for each in mentions_in(record.get(name))}
    names = {name: normalise_name(min(own)) for name, own in seen.items() if len(own) == 1}
    if len(set(filter(None, names.values()))) < 2:
        return documents
    renamed = (
        [
            {names.get(name, name): value for name, value in record.items()}
            for record in each.records
        ]
        for each in documents
    )
    return [each.model_copy(update={"records": next(renamed)}) for each in documents]


def _list_keys(found: Sequence[_Found]) -> list[str]:
    return list(dict.fromkeys(name for _, record in found for name in record))


def _declare(name: str, found: Sequence[_Found], *, is_table: bool) -> Declaration | None:
    values = [(text, value) for text, record in found for value in as_list(record.get(name))]
    if not values:
        return None
    plural = {"list": True} if any(isinstance(each.get(name), list) for _, each in found) else {}
    if all(isinstance(value, dict) for _, value in values):
        inner = {key: _declare(key, values, is_table=False) for key in _list_keys(values)}
        fields = {
            key: field | ({"optional": True} if any(key not in each for _, each in values) else {})
            for key, field in inner.items()
            if field
        }
        return {"kind": "group", **plural, "fields": fields} if fields else None
    kind = _declare_values(name, values)
    is_about_text = is_table and _ABOUT_THE_TEXT.fullmatch(normalise_name(name))
    if not kind or (is_about_text and not _is_quoted_word(kind, name, values)):
        return None if is_table else {"kind": "text", **plural}
    return kind | plural


def _is_quoted_word(kind: Declaration, name: str, values: Sequence[tuple[str, Any]]) -> bool:
    """Tell whether a column such as `date` quotes its texts, and is not a title or an offset."""
    has_letters = any(re.search(r"[^\W\d]", str(value)) for _, value in values)
    return kind["kind"] == "mention" and has_letters and "title" not in normalise_name(name)


def _declare_values(name: str, values: Sequence[tuple[str, Any]]) -> Declaration | None:
    if any(isinstance(value, Mention) for _, value in values):
        return {"kind": "mention"}
    words = [(text, str(value).strip()) for text, value in values]
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for _, word in words:
        spellings[word.casefold()][word] += 1
    is_numeric = all(parse_confidence(word) is not None for _, word in words)
    is_code = _NAMES_A_CLASS.search(name) and all(map(str.isdecimal, spellings))
    if is_numeric and len(spellings) > 2 and not is_code:
        return {"kind": "number"}
    quoted = (re.search(rf"(?i)(?<!\w){re.escape(word)}(?!\w)", text) for text, word in words)
    if sum(map(bool, quoted)) >= _MIN_QUOTED * len(words):
        return {"kind": "mention"}
    is_terse = all(len(word.split()) <= 2 for word in spellings)
    is_few = len(spellings) <= max(len(words) / 2, _FEW_LABELS * is_terse)
    if is_few and len(spellings) <= _MOST_LABELS and max(map(len, spellings)) <= _LONGEST_LABEL:
        return {
            "kind": "label",
            "labels": sorted(each.most_common(1)[0][0] for each in spellings.values()),
        }
    return None
