"""Read MeSH's descriptors and supplementary records from the NLM's XML."""

from collections.abc import Iterator
from pathlib import Path

from spanwise.core.errors import UsageError
from spanwise.io.syntax.xml import Element, elements_in
from spanwise.io.vocabularies.entry import Entry

_TYPE_OF_TREE = {"B": "Species", "C": "Disease", "D": "Chemical", "F03": "Disease"}
_TYPE_OF_CLASS = {"1": "Chemical", "3": "Disease", "4": "Species"}
_OTHER = "Other"


def read_mesh(path: Path) -> Iterator[Entry]:
    for record in elements_in(path, ("DescriptorRecord", "SupplementalRecord")):
        ids = _texts(record, "DescriptorUI", "SupplementalRecordUI")
        names = _texts(record, "DescriptorName/String", "SupplementalRecordName/String")
        if not (ids and names):
            raise UsageError(
                f"{path}:{record.sourceline}: this record lacks its id or its name; "
                "download the file again"
            )
        preferred, other = (
            _texts(record, f"ConceptList/Concept[@PreferredConceptYN='{yes}']/TermList/Term/String")
            for yes in "YN"
        )
        yield Entry(ids[0], names[0], preferred, other, types=_types(record))


def _texts(record: Element, *paths: str) -> list[str]:
    found = (each.text or "" for path in paths for each in record.iterfind(path))
    return list(filter(None, map(str.strip, found)))


def _types(record: Element) -> list[str]:
    if record.tag == "SupplementalRecord":
        return [_TYPE_OF_CLASS.get(record.get("SCRClass", "1"), _OTHER)]
    trees = _texts(record, "TreeNumberList/TreeNumber")
    types = {kind for top, kind in _TYPE_OF_TREE.items() if any(t.startswith(top) for t in trees)}
    return sorted(types) or [_OTHER]
