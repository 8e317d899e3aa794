"""Flatten documents into one table that has a record on each row."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from spanwise.core.document import LAYOUT, Document, Mention, Record, mentions_in, other_readings
from spanwise.core.fields import Fields, leaf_fields
from spanwise.core.task import Task
from spanwise.formats.evidence import Evidence
from spanwise.formats.tables.columns import DOCUMENT, TEXT, key
from spanwise.formats.tables.mentions import mention_cells

JOINER = " | "
"""The members of a list share one cell, with this between them."""
STATUS, PAGE, EVIDENCE, REASON, CONTEXT = "status", "page", "evidence", "reason", "context"
OTHER_EVIDENCE = "other_evidence"
MAX_CELL_LENGTH = 32_767

_Column = tuple[str, str]
"""This is a field's dotted path, and a part of its mention such as "start", or else nothing."""


def reserved_columns(taken: Iterable[str]) -> dict[str, str]:
    """Name the columns that we add. One gets a prefix if a field already has its name."""
    keys = set(map(key, taken))
    names = (DOCUMENT, STATUS, PAGE, EVIDENCE, OTHER_EVIDENCE, REASON, CONTEXT)
    return {name: f"{DOCUMENT}_{name}" if name in keys else name for name in names}


class Table:
    """A table has a row for each record, and one for each document that has none.

    A document's whole text is on its first row only.
    """

    def __init__(
        self, documents: Iterable[Document], task: Task | None, longest: int | None
    ) -> None:
        """Iterate `documents` once to find the columns. Texts above `longest` are left out."""
        self._documents = documents
        self._longest = longest
        self.losses = Counter[str]()
        found = dict.fromkeys(declared_columns(task.all_fields) if task else ())
        meta: dict[str, None] = {}
        has_context = has_other_places = False
        for document in documents:
            found |= {each: None for record in document.records for each in record_cells(record)}
            meta |= dict.fromkeys(name for name in document.meta if name not in LAYOUT)
            has_context |= bool(document.context)
            has_other_places |= any(map(other_readings, document.records))
        self._names = name_columns(found)
        fields = self._names.values()
        own = self._own = reserved_columns(fields)
        evidence = [own[EVIDENCE], own[OTHER_EVIDENCE]] if has_other_places else [own[EVIDENCE]]
        ours = [own[DOCUMENT], own[STATUS], *fields, own[PAGE], *evidence, own[REASON]]
        last = [own[CONTEXT], TEXT] if has_context else [TEXT]
        taken = set(map(key, [*ours, *last]))
        self._meta = {name: f"meta.{name}" if key(name) in taken else name for name in meta}
        self.columns = [*ours, *self._meta.values(), *last]

    def __iter__(self) -> Iterator[list[Any]]:
        for document in self._documents:
            yield from ([row.get(name) for name in self.columns] for row in self._rows(document))

    def _rows(self, document: Document) -> Iterator[dict[str, Any]]:
        own = self._own
        evidence = Evidence(document)
        shared = {
            own[DOCUMENT]: document.id,
            own[STATUS]: document.status,
            own[REASON]: document.reason,
        }
        shared |= {column: _flat(document.meta.get(name)) for name, column in self._meta.items()}
        whole = {TEXT: document.text, own[CONTEXT]: document.context}
        self.losses["empty texts"] += bool(self._longest) and not document.text
        if self._longest and len(document.text) > self._longest:
            self.losses[f"texts of over {self._longest:,} characters"] += 1
            del whole[TEXT]
        for mention in mentions_in(document.records):
            self.losses["the gaps in discontinuous mentions"] += bool(mention.fragments)
        self.losses["entities"] += len(document.entities)
        for record in document.records or [{}]:
            location = {
                own[PAGE]: evidence.page(record),
                own[EVIDENCE]: evidence.sentences(record),
                own[OTHER_EVIDENCE]: evidence.other_sentences(record),
            }
            cells = record_cells(record)
            crowded_out = (cell for each, cell in cells.items() if each not in self._names)
            self.losses["parts of mentions whose column a field has"] += any(crowded_out)
            yield shared | whole | location | {n: cells.get(c) for c, n in self._names.items()}
            whole = {}


def declared_columns(fields: Fields) -> Iterator[_Column]:
    for path, field in leaf_fields(fields):
        parts = ("", "start", "end", *field.parts) if field.kind == "mention" else [""]
        yield from ((path, part) for part in parts)


def name_columns(columns: Iterable[_Column]) -> dict[_Column, str]:
    """Name the columns, with each mention's together. A part gives way to a field of its name."""
    by_path = defaultdict(list)
    for path, part in columns:
        by_path[path].append(part)
    return {
        (path, part): f"{path}_{part}" if part else path
        for path, parts in by_path.items()
        for part in dict.fromkeys(parts)
        if not part or f"{path}_{part}" not in by_path
    }


def record_cells(record: Record, prefix: str = "") -> dict[_Column, Any]:
    cells: dict[_Column, Any] = {}
    for name, value in record.items():
        path = prefix + name
        if isinstance(value, Mention):
            cells |= {(path, part): cell for part, cell in mention_cells(value).items()}
        elif isinstance(value, dict):
            cells |= record_cells(value, f"{path}.")
        elif isinstance(value, list):
            members = [record_cells({name: member}, prefix) for member in value]
            for column in dict.fromkeys(column for member in members for column in member):
                parts = (member.get(column) for member in members)
                cells[column] = JOINER.join("" if part is None else str(part) for part in parts)
        else:
            cells[path, ""] = value
    return cells


def _flat(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value
