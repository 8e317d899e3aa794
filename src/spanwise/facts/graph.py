"""Draw facts as a graph, with a node for each concept and an edge for each fact."""

from collections.abc import Sequence
from pathlib import Path

from spanwise.core.concepts import IdSpellings
from spanwise.core.errors import UsageError
from spanwise.core.fields import Fields, leaf_fields, mentions_by_field
from spanwise.core.mention import Mention
from spanwise.core.record_key import by_concept, entity_type
from spanwise.facts.fact import Fact
from spanwise.facts.tables import tabulate_facts
from spanwise.io.graphml import Graph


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
