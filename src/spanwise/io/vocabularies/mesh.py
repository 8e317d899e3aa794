"""Read MeSH's descriptors and supplementary records from the NLM's XML."""

from collections.abc import Iterator
from pathlib import Path

from spanwise.core.errors import UsageError
from spanwise.io.syntax.xml import Element, iter_xml_elements
from spanwise.io.vocabularies.entry import Scope, VocabularyEntry

_TYPE_OF_TREE = {"B": "Species", "C": "Disease", "D": "Chemical", "F03": "Disease"}
_TYPE_OF_CLASS = {"1": "Chemical", "3": "Disease", "4": "Species"}
_OTHER = "Other"


def read_mesh_vocabulary(path: Path, language: str) -> Iterator[VocabularyEntry]:
    for record in iter_xml_elements(path, ("DescriptorRecord", "SupplementalRecord")):
        ids = _find_xml_element_texts(record, "DescriptorUI", "SupplementalRecordUI")
        names = _find_xml_element_texts(
            record, "DescriptorName/String", "SupplementalRecordName/String"
        )
        if not (ids and names):
            raise UsageError(
                f"{path}:{record.sourceline}: this record lacks its id or its name; "
                "download the file again"
            )
        synonyms = [
            (term, scope)
            for yes, scope in (("Y", Scope.EXACT), ("N", Scope.NARROW))
            for term in _find_xml_element_texts(
                record, f"ConceptList/Concept[@PreferredConceptYN='{yes}']/TermList/Term/String"
            )
        ]
        yield VocabularyEntry(ids[0], names[0], synonyms, types=_list_mesh_entity_types(record))


def _find_xml_element_texts(record: Element, *paths: str) -> list[str]:
    texts = (element.text or "" for path in paths for element in record.iterfind(path))
    return list(filter(None, map(str.strip, texts)))


def _list_mesh_entity_types(record: Element) -> list[str]:
    if record.tag == "SupplementalRecord":
        return [_TYPE_OF_CLASS.get(record.get("SCRClass", "1"), _OTHER)]
    trees = _find_xml_element_texts(record, "TreeNumberList/TreeNumber")
    tops = (top for top in _TYPE_OF_TREE if any(tree.startswith(top) for tree in trees))
    types = {_TYPE_OF_TREE[top] for top in tops}
    return sorted(types) or [_OTHER]
