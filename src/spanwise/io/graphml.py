"""Write GraphML, with a node for each named thing and an edge for each relation."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent

from spanwise.core.document import Document
from spanwise.core.record_key import by_concept
from spanwise.core.task import Task
from spanwise.io.evidence import Evidence
from spanwise.io.standoff.annotations import Annotation, Losses
from spanwise.io.standoff.from_records import article_of
from spanwise.io.syntax.xml import DECLARATION, serialise

_NAMESPACE = "http://graphml.graphdrawing.org/xmlns"


class Graph:
    """A graph is directed, and may have several edges between two nodes."""

    def __init__(self) -> None:
        self._graph = Element("graph", edgedefault="directed")
        self._keys: dict[tuple[str, str], str] = {}
        self._types: dict[str, set[type]] = defaultdict(set)
        self._nodes: dict[Hashable, str] = {}

    def add_node(self, identity: Hashable, data: Mapping[str, object]) -> str:
        """Return the name of the node with this identity, and add the node if it is new."""
        if identity not in self._nodes:
            self._nodes[identity] = f"n{len(self._nodes)}"
            self._add("node", {"id": self._nodes[identity]}, data)
        return self._nodes[identity]

    def add_edge(self, source: str, target: str, data: Mapping[str, object]) -> None:
        self._add("edge", {"source": source, "target": target}, data)

    def write(self, path: Path) -> None:
        root = Element("graphml", xmlns=_NAMESPACE)
        for (tag, name), key in self._keys.items():
            types = self._types[key]
            kind = "int" if types == {int} else "double" if types <= {int, float} else "string"
            SubElement(root, "key", {"id": key, "for": tag, "attr.name": name, "attr.type": kind})
        root.append(self._graph)
        indent(root)
        path.write_text(f"{DECLARATION}{serialise(root)}\n", "utf-8")

    def _add(self, tag: str, ends: dict[str, str], data: Mapping[str, object]) -> None:
        element = SubElement(self._graph, tag, ends)
        for name, value in data.items():
            if value not in (None, ""):
                key = self._keys.setdefault((tag, name), f"d{len(self._keys)}")
                is_large = isinstance(value, int) and abs(value) >= 2**31
                self._types[key].add(float if is_large else type(value))
                SubElement(element, "data", key=key).text = str(value)


def write_graphml(
    documents: Iterable[Document], task: Task | None, path: Path, losses: Losses
) -> None:
    graph = Graph()

    def add_node(annotation: Annotation) -> str:
        """Mentions of one type share a node if they name the same thing."""
        mention, kind = annotation.mention, annotation.type
        data = {
            "label": " ".join(mention.words.split()),
            "type": kind,
            "ids": " ".join(mention.ids),
        }
        return graph.add_node((kind, *by_concept(mention)), data)

    for document in documents:
        evidence = Evidence(document)
        frames = article_of(document, task, losses).frames
        losses["records that relate nothing"] += len(document.records) - len(frames)
        for frame in frames:
            frame.count_losses_as_pairs(losses)
            for first, label, second in frame.pairs():
                both = [first.mention, second.mention]
                data = {"label": label, "document": str(document.id), "page": evidence.page(both)}
                data = {**frame.attributes, **data, "evidence": evidence.sentences(both)}
                graph.add_edge(add_node(first), add_node(second), data)
    graph.write(path)
