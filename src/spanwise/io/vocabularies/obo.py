"""Read an ontology's terms, in OBO format or as OBO Graphs JSON."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from spanwise.core.errors import UsageError
from spanwise.io.located import Located
from spanwise.io.syntax.json import read_value
from spanwise.io.syntax.jsonl import check_characters
from spanwise.io.syntax.rows import expecting
from spanwise.io.text import read_rows
from spanwise.io.vocabularies.entry import Entry

_Stanza = Located[dict[str, list[Located[str]]]]

_TAG = re.compile(r"([\w-]+)\s*:\s*(.*)")
_SYNONYM = re.compile(r'"((?:[^"\\]|\\.)*)"\s*(\w*)')
_TRAILER = re.compile(r"(?:\s\{[^{}=]+=.*\})?(?:\s+!.*)?$")
"""A value may be followed by qualifiers in braces, and by a comment."""
_ESCAPE = re.compile(r"\\(.)")
_SYNONYM_TAGS = ("synonym", "exact_synonym", "related_synonym", "narrow_synonym", "broad_synonym")


def read_obo(path: Path) -> Iterator[Entry]:
    return map(_to_entry, _read_terms(path))


def _read_terms(path: Path) -> Iterator[_Stanza]:
    term: _Stanza | None = None
    for number, line in enumerate(map(str.strip, read_rows(path)), start=1):
        location = f"{path}:{number}"
        if line.startswith("[") and line.endswith("]"):
            yield from [term] if term else []
            term = Located(location, defaultdict(list)) if line == "[Term]" else None
        elif found := _TAG.fullmatch(line):
            if term:
                term.value[found[1]].append(Located(location, found[2]))
        elif line and not line.startswith("!"):
            raise UsageError(f"{location}: expected `tag: value` or [Term]; mend the line")
    yield from [term] if term else []


def _to_entry(term: _Stanza) -> Entry:
    def values(tag: str) -> list[str]:
        stated = (_unescape(_TRAILER.sub("", each.value)) for each in term.value[tag])
        return list(filter(None, stated))

    if len(ids := values("id")) != 1:
        raise UsageError(f"{term.location}: this term has {len(ids)} ids; give each [Term] one")
    exact: list[str] = []
    related: list[str] = []
    for tag in _SYNONYM_TAGS:
        for line in term.value[tag]:
            if not (found := _SYNONYM.match(line.value)):
                raise UsageError(f"{line.location}: put the synonym between double quotes")
            is_exact = tag == "exact_synonym" or found[2] == "EXACT"
            (exact if is_exact else related).append(_unescape(found[1]))
    replacements = values("replaced_by")
    return Entry(
        ids[0],
        next(iter(values("name")), ""),
        exact,
        related,
        values("alt_id"),
        values("namespace"),
        is_obsolete=values("is_obsolete") == ["true"],
        replaced_by=replacements[0] if len(replacements) == 1 else None,
    )


def _unescape(value: str) -> str:
    return _ESCAPE.sub(lambda found: " " if found[1] in "nWt" else found[1], value)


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
                yield _node_to_entry(node)


def _node_to_entry(node: dict[str, Any]) -> Entry:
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
