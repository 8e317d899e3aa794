"""Write GraphML, with a node for each named thing and an edge for each relation."""

from collections.abc import Hashable, Iterable, Mapping
from itertools import count
from pathlib import Path

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.fields import leaf_fields
from spanwise.core.record_key import mention_key_by_concept
from spanwise.core.task import Task
from spanwise.io.evidence import EvidenceFinder
from spanwise.io.records.to_articles import document_to_standoff_annotations
from spanwise.io.standoff.annotations import Annotation, Losses
from spanwise.io.syntax.xml import ILLEGAL


class GraphMLBuilder:
    """A directed multigraph that is built node by node and saved as a GraphML file."""

    def __init__(self) -> None:
        import networkx  # It is slow to import.

        self._graph: networkx.MultiDiGraph[str] = networkx.MultiDiGraph()
        self._node_ids: dict[Hashable, str] = {}
        self._edge_numbers = count()

    def add_node(self, identity: Hashable, data: Mapping[str, object]) -> str:
        """Add a graph node unless one with the same `identity` exists, and return its id."""
        if identity not in self._node_ids:
            self._node_ids[identity] = f"n{len(self._node_ids)}"
            self._graph.add_nodes_from([(self._node_ids[identity], _to_graphml_attributes(data))])
        return self._node_ids[identity]

    def add_edge(self, source: str, target: str, data: Mapping[str, object]) -> None:
        edge_id = f"e{next(self._edge_numbers)}"  # The ids that networkx gives would repeat.
        self._graph.add_edge(source, target, edge_id)
        self._graph[source][target][edge_id].update(_to_graphml_attributes(data))

    def write(self, path: Path) -> None:
        import networkx

        networkx.write_graphml(self._graph, path, infer_numeric_types=True)


def _to_graphml_attributes(data: Mapping[str, object]) -> dict[str, object]:
    """Convert a dict to valid GraphML attributes, without empty values or illegal characters."""
    attributes: dict[str, object] = {}
    for name, value in data.items():
        if type(value) is float or (type(value) is int and value.bit_length() < 64):
            attributes[ILLEGAL.sub(" ", name)] = value
        elif value not in (None, ""):
            attributes[ILLEGAL.sub(" ", name)] = ILLEGAL.sub(" ", str(value))
    return attributes


def check_task_fits_graphml(task: Task) -> None:
    mentions = sum(field.kind == "mention" for _, field in leaf_fields(task.all_fields))
    if mentions < 2 and not any(field.is_list for field in task.fields.values()):
        raise UsageError("a graph needs records that join mentions; write another format")


def write_graphml(
    documents: Iterable[Document], task: Task | None, path: Path, losses: Losses
) -> None:
    graph = GraphMLBuilder()

    def add_node(annotation: Annotation) -> str:
        """Return a mention's graph node, shared by all mentions of the same type and concept."""
        mention, kind = annotation.mention, annotation.type
        label, ids = " ".join(mention.words.split()), " ".join(mention.ids)
        data = {"label": label, "type": kind, "ids": ids}
        return graph.add_node((kind, *mention_key_by_concept(mention)), data)

    for document in documents:
        evidence = EvidenceFinder(document)
        frames = document_to_standoff_annotations(document, task, losses).frames
        losses["records that relate nothing"] += len(document.records) - len(frames)
        for frame in frames:
            frame.count_losses_as_pairs(losses)
            for first, label, second in frame.pairs():
                both = [first.mention, second.mention]
                data = {"label": label, "document": str(document.id), "page": evidence.page(both)}
                data = {**frame.attributes, **data, "evidence": evidence.quote_sentences(both)}
                graph.add_edge(add_node(first), add_node(second), data)
    graph.write(path)
