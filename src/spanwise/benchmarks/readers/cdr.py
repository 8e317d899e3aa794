"""Read CDR, as PubTator or BioC."""

from pathlib import Path

from spanwise.benchmarks.readers._relations import as_document, read_articles
from spanwise.core.document import Document
from spanwise.core.record import Record
from spanwise.io.standoff.annotations import Annotation


def read(files: list[Path], split: str) -> list[Document]:
    articles = read_articles(files[0])
    return [as_document(article, _record) for article in articles]


def _record(_: str, chemical: Annotation, disease: Annotation) -> Record:
    return {"chemical": chemical.mention, "disease": disease.mention}
