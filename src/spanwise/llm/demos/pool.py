"""Choose the labelled texts that a prompt shows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from spanwise.core.document import Document
from spanwise.extraction.leakage import Kinship
from spanwise.llm.conventions import Conventions
from spanwise.llm.demos.retrieval import Retriever


@dataclass(frozen=True)
class Demonstrations:
    """The first `shots` of a pool and then its `similar` texts, less any that give an answer away.

    Nearly every text gets the same shots, so that much of the prompt stays cached.
    """

    pool: Sequence[Document] = ()
    shots: int = 0
    similar: int = 0
    origin: str = "none"
    """Where the pool comes from, for the result to say."""
    kinship: Kinship = field(default_factory=Kinship)
    conventions: Conventions | None = None

    @property
    def count(self) -> int:
        return self.shots + self.similar

    def for_text(self, document: Document, passage: str | None = None) -> list[Document]:
        """The most similar comes last, next to the text or its `passage`."""
        if not self.count:
            return []
        marks = self.kinship.marks(document)

        def unrelated(documents: Iterable[Document]) -> Iterable[Document]:
            return (each for each in documents if marks.isdisjoint(self.kinship.marks(each)))

        shown = list(islice(unrelated(self.pool), self.shots))
        if not self.similar:
            return shown
        nearest: dict[str, Document] = {}
        for each in unrelated(self._retriever.ranked(passage or document.text)):
            if all(each.text != other.text for other in shown):
                nearest.setdefault(each.text, each)
            if len(nearest) == self.similar:
                break
        return [*shown, *reversed(nearest.values())]

    @cached_property
    def _retriever(self) -> Retriever:
        return Retriever(self.pool)
