"""Read BioRED, as PubTator or BioC."""

from pathlib import Path

from spanwise.benchmarks.readers._relations import as_document, read_articles, typed_pair
from spanwise.core.document import Document


def read(files: list[Path], split: str) -> list[Document]:
    articles = read_articles(files[0])
    return [as_document(article, typed_pair) for article in articles]
