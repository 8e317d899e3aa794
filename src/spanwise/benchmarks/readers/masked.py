"""Read BLURB's relation files. Each row has an id, a sentence with its pair masked, and a label."""

from pathlib import Path

from spanwise.benchmarks.records import NO_RELATION, assign_ids
from spanwise.core.document import Document
from spanwise.io.syntax.rows import expecting, rows

_NEGATIVES = ("false", "DDI-false")


def read(files: list[Path], split: str) -> list[Document]:
    documents = []
    for row in rows(files[0], "\t", header="index"):
        with expecting(row.location, "an id, a sentence and a label, parted by tabs"):
            name, sentence, label = row.value
        record = {"relation": NO_RELATION if label in _NEGATIVES else label}
        own = "" if name.isdigit() else name  # A row's number starts afresh in each split.
        documents.append(Document(id=own, text=sentence, records=[record]))
    return assign_ids(documents, split)
