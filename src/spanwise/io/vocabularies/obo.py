"""Read an ontology's terms, in OBO format or as OBO Graphs JSON."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from spanwise.core.errors import UsageError
from spanwise.io.located import Located
from spanwise.io.syntax.json import read_json_value
from spanwise.io.syntax.jsonl import reject_lone_surrogates
from spanwise.io.syntax.rows import expecting_data_layout
from spanwise.io.text import read_lines_with_any_newline
from spanwise.io.vocabularies.entry import Scope, VocabularyEntry, scope_ontology_synonym

_Stanza = Located[dict[str, list[Located[str]]]]

_TAG = re.compile(r"([\w-]+)\s*:\s*(.*)")
_SYNONYM = re.compile(
    r'"((?:[^\\]|\\.)*?)"\s*(EXACT|NARROW|BROAD|RELATED)?\s*([\w:#/.-]*)(?:\s+[\[{!].*|\[\])?'
)
"""A synonym with its scope and its kind. It may hold a quote that nobody escaped."""
_ALTERNATIVE_TERM = re.compile(r'IAO:0000118 "((?:[^"\\]|\\.)*)"')
_TRAILER = re.compile(r"(?:\s\{[^{}=]+=.*\})?(?:\s+!.*)?$")
"""The qualifiers in braces, and the comment, that may follow a value."""
_ESCAPE = re.compile(r"\\(.)")
_SYNONYM_TAGS = ("synonym", "exact_synonym", "related_synonym", "narrow_synonym", "broad_synonym")
_REPLACED_BY = "IAO_0100001"


def read_obo_ontology(path: Path, language: str) -> Iterator[VocabularyEntry]:
    return map(_obo_term_to_vocabulary_entry, _read_obo_term_stanzas(path))


def _read_obo_term_stanzas(path: Path) -> Iterator[_Stanza]:
    term: _Stanza | None = None
    for number, line in enumerate(map(str.strip, read_lines_with_any_newline(path)), start=1):
        location = f"{path}:{number}"
        if line.startswith("[") and line.endswith("]"):
            yield from [term] if term else []
            term = Located(location, defaultdict(list)) if line == "[Term]" else None
        elif match := _TAG.fullmatch(line):
            if term:
                term.value[match[1]].append(Located(location, match[2]))
        elif line and not line.startswith("!"):
            raise UsageError(f"{location}: expected `tag: value` or [Term]; mend the line")
    yield from [term] if term else []


def _obo_term_to_vocabulary_entry(term: _Stanza) -> VocabularyEntry:
    def read_values(tag: str) -> list[str]:
        values = (_unescape_obo_value(_TRAILER.sub("", line.value)) for line in term.value[tag])
        return list(filter(None, values))

    if len(ids := read_values("id")) != 1:
        raise UsageError(f"{term.location}: this term has {len(ids)} ids; give each [Term] one")
    synonyms = []
    for tag in _SYNONYM_TAGS:
        for line in term.value[tag]:
            if not (match := _SYNONYM.fullmatch(line.value)):
                raise UsageError(f"{line.location}: put the synonym between double quotes")
            text, scope, kind = match.groups()
            synonyms += scope_ontology_synonym(_unescape_obo_value(text), scope or tag, kind)
    alternatives = (_ALTERNATIVE_TERM.match(line.value) for line in term.value["property_value"])
    synonyms += ((_unescape_obo_value(each[1]), Scope.EXACT) for each in alternatives if each)
    return VocabularyEntry(
        ids[0],
        next(iter(read_values("name")), ""),
        synonyms,
        other_ids=read_values("alt_id"),
        types=read_values("namespace"),
        is_obsolete=read_values("is_obsolete") == ["true"],
        replacements=read_values("replaced_by"),
    )


def _unescape_obo_value(value: str) -> str:
    return _ESCAPE.sub(lambda match: " " if match[1] in "nWt" else match[1], value)


def read_obo_graphs_json(path: Path, language: str) -> Iterator[VocabularyEntry]:
    content = read_json_value(path)
    with expecting_data_layout(path, 'OBO Graphs JSON, which has a list under "graphs"'):
        nodes = [node for graph in content["graphs"] for node in graph.get("nodes", ())]
    for number, node in enumerate(nodes, start=1):
        location = f"{path}, node {number}"
        reject_lone_surrogates(node, location)
        with expecting_data_layout(location, 'a node with an "id", and text for each of its names'):
            if node.get("type", "CLASS") == "CLASS":
                yield _obo_node_to_vocabulary_entry(node)


def _obo_node_to_vocabulary_entry(node: dict[str, Any]) -> VocabularyEntry:
    meta = node.get("meta", {})
    properties = meta.get("basicPropertyValues", ())
    synonyms = [
        scoped
        for synonym in meta.get("synonyms", ())
        for scoped in scope_ontology_synonym(
            synonym["val"].strip(), synonym.get("pred", ""), synonym.get("synonymType", "")
        )
    ]

    def read_values(predicate: str) -> list[str]:
        return [entry["val"].strip() for entry in properties if entry["pred"].endswith(predicate)]

    return VocabularyEntry(
        node["id"].strip(),
        node.get("lbl", "").strip(),
        synonyms,
        other_ids=read_values("hasAlternativeId"),
        types=read_values("hasOBONamespace"),
        is_obsolete=bool(meta.get("deprecated")),
        replacements=read_values(_REPLACED_BY),
    )
