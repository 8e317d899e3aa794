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
from spanwise.io.tables.cells import JOINER, declare_columns, joined_cells, name_columns
from spanwise.io.tables.sheet import Sheet

_BEST_EVIDENCE = 3
_OF_A_FACT = {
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
_OF_A_STATEMENT = ("confidence", "year", "page", "section", "pmid", "doi")
_OF_ONE_RECORD = ("start", "end", "link", "score")
"""These parts of a mention differ between the records of one fact."""


def tabulate_facts(facts: Sequence[Fact], fields: Fields) -> Sheet:
    names = _choose_columns(facts, fields, without=_OF_ONE_RECORD)
    rows = []
    for number, fact in enumerate(facts, start=1):
        cells, best = joined_cells(fact.record), fact.evidence[:_BEST_EVIDENCE]
        years = min(fact.years, default=None), max(fact.years, default=None)
        rows.append(
            [
                number,
                *map(cells.get, names),
                *(fact.documents, fact.records, fact.confidence, fact.link_score, *years),
                describe_conflicts(fact, fields),
                quote_evidence(fact),
                JOINER.join(str(each.document) for each in best),
            ]
        )
    columns = _name(["fact"], [*names.values()], [*_OF_A_FACT])
    declared = (declare_columns(fields).get(each) for each in names)
    joined = ("string" if isinstance(kind, list) else kind for kind in declared)
    types = ["int64", *joined, *_OF_A_FACT.values()]
    return Sheet(columns, rows, dict(zip(columns, types, strict=True)))


def tabulate_evidence(facts: Sequence[Fact], fields: Fields) -> Sheet:
    """Return a row for each document of each fact, with that document's own words."""
    names = _choose_columns(facts, fields, without=())
    rows = [
        [
            number,
            each.document,
            *map(joined_cells(each.record).get, names),
            _on_one_line(each),
            *(getattr(each, name) for name in _OF_A_STATEMENT),
        ]
        for number, fact in enumerate(facts, start=1)
        for each in fact.evidence
    ]
    return Sheet(
        _name(["fact", "document"], [*names.values()], ["evidence", *_OF_A_STATEMENT]), rows
    )


def quote_evidence(fact: Fact) -> str | None:
    """Return the best sentences, in the order of their sources."""
    sentences = [_on_one_line(each) or "" for each in fact.evidence[:_BEST_EVIDENCE]]
    return JOINER.join(sentences) if any(sentences) else None


def describe_conflicts(fact: Fact, fields: Fields) -> str | None:
    """Name the labels of a few conflicting facts, with their documents, and count the rest."""

    def describe(other: Fact) -> str:
        ours, theirs = (find_labels(each.record, fields) for each in (fact, other))
        labels = ", ".join(
            e for path, its in theirs.items() if its != ours[path] for e in sorted(its)
        )
        return f"{labels} ({other.documents:,})"

    unlisted = fact.conflict_count - len(fact.conflicts)
    rest = [f"and {unlisted:,} more"] if unlisted else []
    return "; ".join([*map(describe, fact.conflicts), *rest]) or None


def _choose_columns(
    facts: Sequence[Fact], fields: Fields, without: Sequence[str]
) -> dict[tuple[str, str], str]:
    """Name the columns that the fields declare, and those that only some mention has."""
    found = dict.fromkeys(declare_columns(fields))
    for each in (statement for fact in facts for statement in fact.evidence):
        found |= joined_cells({name: each.record.get(name) or [] for name in fields})
    return name_columns(column for column in found if column[1] not in without)


def _name(before: list[str], fields: list[str], after: list[str]) -> list[str]:
    """One of our own columns gets a prefix if a field has its name."""
    left, right = ([f"fact_{n}" if n in fields else n for n in each] for each in (before, after))
    return [*left, *fields, *right]


def _on_one_line(statement: Statement) -> str | None:
    return " ".join(statement.sentence.split()) or None


def check_graph(fields: Fields) -> None:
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
        found = mentions_by_field([fact.record], fields)
        names = [(entity_type(f, group) or name, m) for name, f, m, group in found if not f.value]
        if names[1:]:
            source, target = (add_node(*each) for each in names[:2])
            data = dict(zip(table.columns, row, strict=True)) | {"weight": fact.documents}
            graph.add_edge(source, target, data)
        else:
            left_out += 1
    graph.write(path)
    return left_out
