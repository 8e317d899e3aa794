"""Read the classes of an ontology in OBO Graphs JSON."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from spanwise.io.syntax.json import read_value
from spanwise.io.syntax.jsonl import check_characters
from spanwise.io.syntax.rows import expecting
from spanwise.io.vocabularies.entry import Entry

_REPLACED_BY = "IAO_0100001"


def read_obographs(path: Path) -> Iterator[Entry]:
    content = read_value(path)
    with expecting(path, 'OBO Graphs JSON, which has a list under "graphs"'):
        nodes = [node for graph in content["graphs"] for node in graph.get("nodes", ())]
    for number, node in enumerate(nodes, start=1):
        location = f"{path}, node {number}"
        check_characters(node, location)
        with expecting(location, 'a node with an "id", and text for each of its names'):
            if node.get("type", "CLASS") == "CLASS":
                yield _to_entry(node)


def _to_entry(node: dict[str, Any]) -> Entry:
    meta = node.get("meta", {})
    properties = meta.get("basicPropertyValues", ())
    synonyms = [
        (s.get("pred") == "hasExactSynonym", s["val"].strip()) for s in meta.get("synonyms", ())
    ]

    def values(predicate: str) -> list[str]:
        return [each["val"].strip() for each in properties if each["pred"].endswith(predicate)]

    replacements = values(_REPLACED_BY)
    return Entry(
        node["id"].strip(),
        node.get("lbl", "").strip(),
        [name for is_exact, name in synonyms if is_exact],
        [name for is_exact, name in synonyms if not is_exact],
        values("hasAlternativeId"),
        values("hasOBONamespace"),
        is_obsolete=bool(meta.get("deprecated")),
        replaced_by=replacements[0] if len(replacements) == 1 else None,
    )
