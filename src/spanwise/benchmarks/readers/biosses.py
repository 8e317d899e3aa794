"""Read BIOSSES, which has two sentences and their mean similarity rating on each row."""

from pathlib import Path

from spanwise.core.document import Document
from spanwise.io.syntax.rows import expecting, rows


def read(files: list[Path], split: str) -> list[Document]:
    documents = []
    for row in rows(files[0], "\t", header="pair_id"):
        with expecting(row.location, "an id, two sentences and a score, parted by tabs"):
            name, first, second, score = row.value
            record = {"sentence": second, "similarity": float(score)}
        documents.append(Document(id=name, text=first, records=[record]))
    return documents
