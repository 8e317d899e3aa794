"""Write GraphML, with a node for each named thing and an edge for each relation."""

from collections.abc import Hashable, Iterable
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent

from spanwise.core.document import Document
from spanwise.core.record_key import by_concept
from spanwise.core.task import Task
from spanwise.formats.evidence import Evidence
from spanwise.formats.standoff.annotations import Annotation, Losses
from spanwise.formats.standoff.from_records import article_of
from spanwise.formats.syntax.xml import DECLARATION, serialise

_NAMESPACE = "http://graphml.graphdrawing.org/xmlns"


class _Graph:
    def __init__(self) -> None:
        self.graph = Element("graph", edgedefault="directed")
        self.keys: dict[tuple[str, str], Element] = {}
        self._nodes: dict[Hashable, str] = {}

    def node(self, annotation: Annotation) -> str:
        """Return the node for a mention.

        Mentions of one type share it if they name the same thing.
        """
        mention = annotation.mention
        count = len(self._nodes)
        words = " ".join(mention.words.split())
        name = self._nodes.setdefault((annotation.type, *by_concept(mention)), f"n{count}")
        if len(self._nodes) > count:
            self.add(
                "node",
                {"id": name},
                {"label": words, "type": annotation.type, "ids": " ".join(mention.ids)},
            )
        return name

    def add(self, tag: str, ends: dict[str, str], data: dict[str, object]) -> None:
        element = SubElement(self.graph, tag, ends)
        for name, value in data.items():
            if value:
                kind = "int" if isinstance(value, int) else "string"
                declared = {
                    "id": f"d{len(self.keys)}",
                    "for": tag,
                    "attr.name": name,
                    "attr.type": kind,
                }
                key = self.keys.setdefault((tag, name), Element("key", declared))
                SubElement(element, "data", key=key.attrib["id"]).text = str(value)


def write_graphml(
    documents: Iterable[Document], task: Task | None, path: Path, losses: Losses
) -> None:
    graph = _Graph()
    for document in documents:
        evidence = Evidence(document)
        frames = article_of(document, task, losses).frames
        losses["records that relate nothing"] += len(document.records) - len(frames)
        for frame in frames:
            frame.count_losses_as_pairs(losses)
            for first, label, second in frame.pairs():
                both = [first.mention, second.mention]
                data = {"label": label, "document": str(document.id), "page": evidence.page(both)}
                ends = {"source": graph.node(first), "target": graph.node(second)}
                graph.add(
                    "edge", ends, {**frame.attributes, **data, "evidence": evidence.sentences(both)}
                )
    root = Element("graphml", xmlns=_NAMESPACE)
    root.extend([*graph.keys.values(), graph.graph])
    indent(root)
    path.write_text(f"{DECLARATION}{serialise(root)}\n", "utf-8")
