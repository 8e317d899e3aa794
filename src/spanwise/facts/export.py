"""Lay facts out as a table, their evidence as another, and both as a graph."""

from collections.abc import Sequence
from pathlib import Path

from spanwise.core.concepts import IdSpellings
from spanwise.core.errors import UsageError
from spanwise.core.fields import Fields, leaf_fields, mentions_by_field
from spanwise.core.mention import Mention
from spanwise.core.record_key import by_concept, entity_type
from spanwise.facts.count import find_labels
from spanwise.facts.fact import Fact, Statement
from spanwise.io.graphml import Graph
from spanwise.io.tables.cells import JOINER, declare_columns, name_columns, to_joined_cells
from spanwise.io.tables.sheet import Sheet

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


def tabulate_facts(facts: Sequence[Fact], fields: Fields) -> Sheet:
    names = _choose_columns(facts, fields, without=_VARYING_PARTS)
    rows = []
    for number, fact in enumerate(facts, start=1):
        cells, best = to_joined_cells(fact.record), fact.evidence[:_MOST_QUOTED]
        years = min(fact.years, default=None), max(fact.years, default=None)
        rows.append(
            [
                number,
                *map(cells.get, names),
                *(fact.documents, fact.records, fact.confidence, fact.link_score, *years),
                describe_conflicts(fact, fields),
                _quote_evidence(fact),
                JOINER.join(str(statement.document) for statement in best),
            ]
        )
    columns = _join_headings(["fact"], [*names.values()], [*_FACT_COLUMNS])
    declared = (declare_columns(fields).get(name) for name in names)
    joined = ("string" if isinstance(kind, list) else kind for kind in declared)
    types = ["int64", *joined, *_FACT_COLUMNS.values()]
    return Sheet(columns, rows, dict(zip(columns, types, strict=True)))


def tabulate_evidence(facts: Sequence[Fact], fields: Fields) -> Sheet:
    """Return a row for each document of each fact, with that document's own words."""
    names = _choose_columns(facts, fields, without=())
    rows = [
        [
            number,
            statement.document,
            *map(to_joined_cells(statement.record).get, names),
            _flatten_sentence(statement),
            *(getattr(statement, name) for name in _STATEMENT_COLUMNS),
        ]
        for number, fact in enumerate(facts, start=1)
        for statement in fact.evidence
    ]
    columns = _join_headings(
        ["fact", "document"], [*names.values()], ["evidence", *_STATEMENT_COLUMNS]
    )
    return Sheet(columns, rows)


def _quote_evidence(fact: Fact) -> str | None:
    """Return the best sentences, in the order of their sources."""
    sentences = [_flatten_sentence(statement) or "" for statement in fact.evidence[:_MOST_QUOTED]]
    return JOINER.join(sentences) if any(sentences) else None


def describe_conflicts(fact: Fact, fields: Fields) -> str | None:
    """Name the labels of a few conflicting facts, with their documents, and count the rest."""

    def describe(other: Fact) -> str:
        labels_of_fact = find_labels(fact.record, fields)
        differing = (
            label
            for path, labels in find_labels(other.record, fields).items()
            if labels != labels_of_fact[path]
            for label in sorted(labels)
        )
        return f"{', '.join(differing)} ({other.documents:,})"

    unlisted = fact.conflict_count - len(fact.conflicts)
    rest = [f"and {unlisted:,} more"] if unlisted else []
    return "; ".join([*map(describe, fact.conflicts), *rest]) or None


def _choose_columns(
    facts: Sequence[Fact], fields: Fields, without: Sequence[str]
) -> dict[tuple[str, str], str]:
    """Name the columns that the fields declare, and those that only some mention has."""
    columns = dict.fromkeys(declare_columns(fields))
    for fact in facts:
        for statement in fact.evidence:
            columns |= to_joined_cells({name: statement.record.get(name) or [] for name in fields})
    return name_columns(column for column in columns if column[1] not in without)


def _join_headings(before: list[str], fields: list[str], after: list[str]) -> list[str]:
    """List all the headings. A built-in column gets a prefix if a field has its name."""

    def prefix(name: str) -> str:
        return f"fact_{name}" if name in fields else name

    return [*map(prefix, before), *fields, *map(prefix, after)]


def _flatten_sentence(statement: Statement) -> str | None:
    return " ".join(statement.sentence.split()) or None


def check_graph(fields: Fields) -> None:
    """Raise an error unless facts with these fields can be the edges of a graph."""
    named = [
        field for _, field in leaf_fields(fields) if field.kind == "mention" and not field.value
    ]
    if len(named) < 2 and not any(field.is_list for field in named):
        raise UsageError("a graph needs facts that join two names; write another format")


def write_graph(facts: Sequence[Fact], fields: Fields, path: Path) -> int:
    """Join each fact's first two names, and return how many facts had fewer and are left out."""
    graph, spellings = Graph(), IdSpellings()
    table = tabulate_facts(facts, fields)

    def add_node(kind: str, mention: Mention) -> str:
        ids = tuple(map(spellings.unify, mention.ids))
        data = {"label": mention.name or mention.words, "type": kind, "ids": " ".join(ids)}
        return graph.add_node(ids or by_concept(mention)[0], data)

    left_out = 0
    for fact, row in zip(facts, table, strict=True):
        names = [
            (entity_type(field, group) or name, mention)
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
