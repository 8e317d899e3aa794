"""Read DCE, in which each JSON line has a sentence, its paragraph, and its drug combinations."""

from pathlib import Path
from typing import Any

from spanwise.core.document import Document
from spanwise.io.standoff.annotations import Annotation, entities_of
from spanwise.io.standoff.offsets import repaired_mention
from spanwise.io.syntax.jsonl import read_objects
from spanwise.io.syntax.rows import expecting

_LABELS = {
    "POS": "positive combination",
    "COMB": "non-positive combination",
    "NEG": "non-positive combination",
}


def read(files: list[Path], split: str) -> list[Document]:
    documents = []
    for row in read_objects(files[0]):
        with expecting(row.location, "doc_id, sentence, paragraph, spans and rels"):
            documents.append(_document(row.value))
    return documents


def _document(row: dict[str, Any]) -> Document:
    text = row["sentence"]
    drugs = {
        span["span_id"]: repaired_mention(text, span["text"], (span["start"], span["end"]))
        for span in row["spans"]
    }
    return Document(
        id=row["doc_id"],
        text=text,
        context=row["paragraph"],
        meta={"sources": [row["source"]]},
        records=[
            {"drugs": [drugs[n] for n in sorted(each["spans"])], "relation": _LABELS[each["class"]]}
            for each in row["rels"]
        ],
        entities=entities_of(Annotation("drug", mention) for mention in drugs.values()),
    )
