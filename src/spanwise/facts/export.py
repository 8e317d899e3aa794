"""Lay facts out as a table, their evidence as another, and both as a graph."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spanwise.core.errors import UsageError
from spanwise.core.fields import Fields, leaf_fields, mentions_by_field
from spanwise.core.mention import Mention
from spanwise.core.record_key import get_entity_type, mention_key_by_concept
from spanwise.facts.columns import VARYING_PARTS, name_own_column
from spanwise.facts.conflicts import collect_record_labels
from spanwise.facts.fact import Fact, FactEvidence
from spanwise.facts.store import FactStore
from spanwise.io.graphml import GraphMLBuilder
from spanwise.io.tables.cells import (
    JOINER,
    name_record_columns,
    record_to_spreadsheet_cells,
    task_fields_to_columns,
)
from spanwise.io.tables.sheet import ColumnType

_MOST_QUOTED = 3
_FACT_COLUMNS = {
    "documents": "int64",
    "records": "int64",
    "confidence": "float64",
    "link_score": "float64",
    "first_year": "int64",
    "last_year": "int64",
    "conflict": "string",
    "evidence": "string",
    "sources": "string",
    "unsure_link": "string",
    "verdict": "string",
    "note": "string",
}
_ESTIMATE_COLUMNS = {"estimate": "float64", "low": "int64", "high": "int64"}
_STATEMENT_COLUMNS = ("confidence", "year", "page", "section", "pmid", "doi")


@dataclass(frozen=True)
class StreamedTable:
    """A table whose rows are made as they are written."""

    columns: Sequence[str]
    make_rows: Callable[[], Iterator[Sequence[Any]]]
    types: Mapping[str, ColumnType] = field(default_factory=dict)
    losses: Counter[str] = field(default_factory=Counter)

    def __iter__(self) -> Iterator[Sequence[Any]]:
        return self.make_rows()


def build_facts_table(facts: Iterable[Fact], store: FactStore) -> StreamedTable:
    fields = store.grouping.fields
    names = name_record_columns(each for each in store.columns if each[1] not in VARYING_PARTS)
    sums = {
        "_".join(filter(None, (name, "sum", unit))): "float64" for name, unit in store.sum_columns
    }
    (first, *rest) = _FACT_COLUMNS.items()
    own = dict([first, *(_ESTIMATE_COLUMNS if store.sample else {}).items(), *sums.items(), *rest])

    def make_rows() -> Iterator[Sequence[Any]]:
        for number, fact in enumerate(facts, start=1):
            best = fact.list_best_evidence(_MOST_QUOTED)
            sentences = [_evidence_to_single_line(statement) or "" for statement in best]
            yield [
                *(number, *map(record_to_spreadsheet_cells(fact.record).get, names)),
                *(fact.documents, *(fact.estimate or ()), *map(fact.sums.get, store.sum_columns)),
                *(fact.records, fact.confidence, fact.link_score, fact.first_year, fact.last_year),
                describe_conflicting_facts(fact, fields),
                JOINER.join(sentences) if any(sentences) else None,
                JOINER.join(str(statement.document) for statement in best) or None,
                *(fact.unsure_link, fact.verdict, fact.note),
            ]

    columns = _build_header(store, ["fact"], names.values(), own)
    declared = (task_fields_to_columns(fields).get(name) for name in names)
    joined = ("string" if isinstance(kind, list) else kind for kind in declared)
    types = dict(zip(columns, ["int64", *joined, *own.values()], strict=True))
    return StreamedTable(columns, make_rows, types)


def build_evidence_table(facts: Iterable[Fact], store: FactStore) -> StreamedTable:
    """Build a table with a row for each fact and supporting document, quoting that document."""
    names = name_record_columns(store.columns)

    def make_rows() -> Iterator[Sequence[Any]]:
        for number, fact in enumerate(facts, start=1):
            for statement in fact.stream_evidence():
                yield [
                    *(number, statement.document),
                    *map(record_to_spreadsheet_cells(statement.record).get, names),
                    _evidence_to_single_line(statement),
                    *(getattr(statement, name) for name in _STATEMENT_COLUMNS),
                    "rejected" if statement.is_rejected else None,
                    statement.text_hash,
                ]

    after = "evidence", *_STATEMENT_COLUMNS, "verdict", "text_hash"
    return StreamedTable(
        _build_header(store, ["fact", "document"], names.values(), after), make_rows
    )


def _build_header(
    store: FactStore, before: Iterable[str], fields: Iterable[str], after: Iterable[str]
) -> list[str]:
    taken = [*fields, *store.grouping.task.all_fields, *store.grouping.periods]
    first, last = ([name_own_column(name, taken) for name in own] for own in (before, after))
    return [*first, *fields, *last]


def describe_conflicting_facts(fact: Fact, fields: Fields) -> str | None:
    """Summarise the facts that contradict a fact: their differing labels and document counts.

    Only a few are listed, and the rest are counted.
    """

    def describe(other: Fact) -> str:
        labels_of_fact = collect_record_labels(fact.record, fields)
        differing = (
            label
            for path, labels in collect_record_labels(other.record, fields).items()
            if labels != labels_of_fact[path]
            for label in sorted(labels)
        )
        return f"{', '.join(differing)} ({other.documents:,})"

    listed = fact.conflicts
    unlisted = fact.conflict_count - len(listed)
    rest = [f"and {unlisted:,} more"] if unlisted else []
    return "; ".join([*map(describe, listed), *rest]) or None


def _evidence_to_single_line(statement: FactEvidence) -> str | None:
    return " ".join(statement.sentence.split()) or None


def check_facts_can_form_graph(fields: Fields) -> None:
    """Raise an error unless a task's fields can hold the two entities that a graph edge needs."""
    named = [
        field for _, field in leaf_fields(fields) if field.kind == "mention" and not field.value
    ]
    if len(named) < 2 and not any(field.is_list for field in named):
        raise UsageError("a graph needs facts that join two names; write another format")


def write_facts_as_graphml(facts: Iterable[Fact], store: FactStore, path: Path) -> int:
    """Write facts as a GraphML graph, with an edge between each fact's first two entities.

    Return how many facts had fewer than two, and are left out.
    """
    graph, fields, spellings = GraphMLBuilder(), store.grouping.fields, store.grouping.spellings
    table = build_facts_table(facts, store)

    def add_node(kind: str, mention: Mention) -> str:
        ids = tuple(map(spellings.unify, mention.ids))
        data = {"label": mention.name or mention.words, "type": kind, "ids": " ".join(ids)}
        return graph.add_node(ids or mention_key_by_concept(mention)[0], data)

    left_out = 0
    for fact, row in zip(facts, table, strict=True):
        names = [
            (get_entity_type(field, group) or name, mention)
            for name, field, mention, group in mentions_by_field([fact.record], fields)
            if not field.value
        ]
        if names[1:]:
            source, target = add_node(*names[0]), add_node(*names[1])
            data = dict(zip(table.columns, row, strict=True)) | {"weight": fact.documents}
            graph.add_edge(source, target, data)
        else:
            left_out += 1
    graph.write(path)
    return left_out
