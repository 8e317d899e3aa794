"""Keep a text's answer from leaking in through the labelled texts that a model learns from."""

from collections.abc import Iterable
from dataclasses import dataclass

from spanwise.core.document import Document
from spanwise.core.text.words import fold_text

OverlapKey = tuple[str, str]


@dataclass(frozen=True)
class LeakageGuard:
    """A guard against test set leakage, which finds documents that share a text or an article."""

    source_key: str | None = None
    """The key of `meta` that lists a text's sources, such as PMIDs. None compares texts only."""

    def keys(self, document: Document) -> set[OverlapKey]:
        """Return a document's keys for detecting leakage: its normalised text and source ids."""
        sources = document.meta.get(self.source_key, ()) if self.source_key else ()
        if not isinstance(sources, list | tuple):
            sources = [sources]
        source_keys = {("source", str(source)) for source in sources if source not in (None, "")}
        return {("text", fold_text(document.text)), *source_keys}

    def exclude(self, documents: Iterable[Document], scored: Iterable[Document]) -> list[Document]:
        """Drop the documents that share a text or a source article with the test set."""
        taken = {key for document in scored for key in self.keys(document)}
        return [document for document in documents if taken.isdisjoint(self.keys(document))]
