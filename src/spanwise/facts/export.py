"""Lay facts out as a table, their evidence as another, and both as a graph."""

from collections.abc import Sequence
from pathlib import Path

from spanwise.core.concepts import ConceptIdNormaliser
from spanwise.core.errors import UsageError
from spanwise.core.fields import Fields, leaf_fields, mentions_by_field
from spanwise.core.mention import Mention
from spanwise.core.record_key import get_entity_type, mention_key_by_concept
from spanwise.facts.count import collect_record_labels
from spanwise.facts.fact import Fact, FactEvidence
from spanwise.io.graphml import GraphMLBuilder
from spanwise.io.tables.cells import (
    JOINER,
    name_record_columns,
    record_to_spreadsheet_cells,
    task_fields_to_columns,
)
from spanwise.io.tables.sheet import InMemoryTable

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
}
_STATEMENT_COLUMNS = ("confidence", "year", "page", "section", "pmid", "doi")
_VARYING_PARTS = ("start", "end", "link", "score")
"""The parts of a mention that differ between the records of one fact."""


def build_facts_table(facts: Sequence[Fact], fields: Fields) -> InMemoryTable:
    names = _choose_fact_table_columns(facts, fields, without=_VARYING_PARTS)
    rows = []
    for number, fact in enumerate(facts, start=1):
        cells, best = record_to_spreadsheet_cells(fact.record), fact.evidence[:_MOST_QUOTED]
        years = min(fact.years, default=None), max(fact.years, default=None)
        rows.append(
            [
                number,
                *map(cells.get, names),
                *(fact.documents, fact.records, fact.confidence, fact.link_score, *years),
                describe_conflicting_facts(fact, fields),
                _join_top_evidence_sentences(fact),
                JOINER.join(str(statement.document) for statement in best),
            ]
        )
    columns = _build_fact_table_header(["fact"], [*names.values()], [*_FACT_COLUMNS])
    declared = (task_fields_to_columns(fields).get(name) for name in names)
    joined = ("string" if isinstance(kind, list) else kind for kind in declared)
    types = ["int64", *joined, *_FACT_COLUMNS.values()]
    return InMemoryTable(columns, rows, dict(zip(columns, types, strict=True)))


def build_fact_evidence_table(facts: Sequence[Fact], fields: Fields) -> InMemoryTable:
    """Build a table with a row for each fact and supporting document, quoting that document."""
    names = _choose_fact_table_columns(facts, fields, without=())
    rows = [
        [
            number,
            statement.document,
            *map(record_to_spreadsheet_cells(statement.record).get, names),
            _evidence_to_single_line(statement),
            *(getattr(statement, name) for name in _STATEMENT_COLUMNS),
        ]
        for number, fact in enumerate(facts, start=1)
        for statement in fact.evidence
    ]
    columns = _build_fact_table_header(
        ["fact", "document"], [*names.values()], ["evidence", *_STATEMENT_COLUMNS]
    )
    return InMemoryTable(columns, rows)


def _join_top_evidence_sentences(fact: Fact) -> str | None:
    """Join a fact's best few supporting sentences into one table cell, the best first."""
    sentences = [
        _evidence_to_single_line(statement) or "" for statement in fact.evidence[:_MOST_QUOTED]
    ]
    return JOINER.join(sentences) if any(sentences) else None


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

    unlisted = fact.conflict_count - len(fact.conflicts)
    rest = [f"and {unlisted:,} more"] if unlisted else []
    return "; ".join([*map(describe, fact.conflicts), *rest]) or None


def _choose_fact_table_columns(
    facts: Sequence[Fact], fields: Fields, without: Sequence[str]
) -> dict[tuple[str, str], str]:
    """Name a fact table's columns: those of the task's fields, and any that a mention adds."""
    columns = dict.fromkeys(task_fields_to_columns(fields))
    for fact in facts:
        for statement in fact.evidence:
            columns |= record_to_spreadsheet_cells(
                {name: statement.record.get(name) or [] for name in fields}
            )
    return name_record_columns(column for column in columns if column[1] not in without)


def _build_fact_table_header(before: list[str], fields: list[str], after: list[str]) -> list[str]:
    """Build a fact table's header, prefixing any built-in column that has a task field's name."""

    def prefix(name: str) -> str:
        return f"fact_{name}" if name in fields else name

    return [*map(prefix, before), *fields, *map(prefix, after)]


def _evidence_to_single_line(statement: FactEvidence) -> str | None:
    return " ".join(statement.sentence.split()) or None


def check_facts_can_form_graph(fields: Fields) -> None:
    """Raise an error unless a task's fields can hold the two entities that a graph edge needs."""
    named = [
        field for _, field in leaf_fields(fields) if field.kind == "mention" and not field.value
    ]
    if len(named) < 2 and not any(field.is_list for field in named):
        raise UsageError("a graph needs facts that join two names; write another format")


def write_facts_as_graphml(facts: Sequence[Fact], fields: Fields, path: Path) -> int:
    """Write facts as a GraphML graph, with an edge between each fact's first two entities.

    Return how many facts had fewer than two, and are left out.
    """
    graph, spellings = GraphMLBuilder(), ConceptIdNormaliser()
    table = build_facts_table(facts, fields)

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
