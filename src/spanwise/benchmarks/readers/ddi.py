"""Read DDI from its zip, which has an XML file of sentences for each document."""

from pathlib import Path, PurePosixPath

from spanwise.benchmarks.readers._relations import typed_pair
from spanwise.core.document import Document
from spanwise.io.standoff.annotations import Annotation, entities_of
from spanwise.io.standoff.offsets import repaired_mention
from spanwise.io.syntax.rows import expecting
from spanwise.io.syntax.xml import Element, parse_xml
from spanwise.io.text import open_zip

_ENDS = ("e1", "e2")
_NAMES_ONLY = "Test for DrugNER task"
"""The documents in this folder have drug names marked, but no interactions."""


def read(files: list[Path], split: str) -> list[Document]:
    documents = []
    with open_zip(files[0]) as archive:
        for name in sorted(archive.namelist()):
            member = PurePosixPath(name)
            location = f"{files[0]}: {name}"
            is_xml = member.suffix == ".xml" and not member.name.startswith(".")
            if is_xml and split.capitalize() in member.parts:
                with expecting(location, "sentences with entities and pairs"):
                    documents.append(_document(member, parse_xml(archive.read(name), location)))
    return documents


def _document(member: PurePosixPath, root: Element) -> Document:
    sentences = root.findall("sentence")
    text = " ".join(sentence.attrib["text"] for sentence in sentences)
    annotations = {}
    offset = 0
    for sentence in sentences:
        for entity in sentence.findall("entity"):
            ranges = (each.split("-") for each in entity.attrib["charOffset"].split(";"))
            spans = [(offset + int(first), offset + int(last) + 1) for first, last in ranges]
            mention = repaired_mention(text, entity.attrib["text"], *spans)
            annotations[entity.attrib["id"]] = Annotation(entity.attrib["type"].upper(), mention)
        offset += len(sentence.attrib["text"]) + 1
    records = [
        # One pair has no type. The corpus's brat edition calls it INT.
        typed_pair(pair.get("type", "int").upper(), *(annotations[pair.attrib[e]] for e in _ENDS))
        for pair in root.iter("pair")
        if pair.attrib["ddi"] == "true"
    ]
    return Document(
        id=member.stem,
        text=text,
        meta={"annotated": "names" if _NAMES_ONLY in member.parts else "interactions"},
        records=records,
        entities=entities_of(annotations.values()),
    )
