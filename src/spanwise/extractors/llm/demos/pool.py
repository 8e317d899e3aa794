"""A pool holds the labelled texts from which each prompt gets its demonstrations."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from spanwise.core.document import Document
from spanwise.core.fingerprints import fingerprint_labels
from spanwise.core.leakage import LeakageGuard
from spanwise.core.task import Task
from spanwise.extractors.llm.conventions.learner import Conventions
from spanwise.extractors.llm.demos.retrieval import Retriever


@dataclass(frozen=True)
class DemoPool:
    """Each text is shown the first `shots` documents, and then the `similar` ones most like it.

    A document that would give the text's answer away is skipped. So nearly every text gets the same
    shots, and the model can cache that part of the prompt.
    """

    documents: Sequence[Document] = ()
    shots: int = 0
    similar: int = 0
    origin: str = "none"
    """This says where the documents come from, such as `examples+train`, for the signature."""
    guard: LeakageGuard = field(default_factory=LeakageGuard)
    conventions: Conventions | None = None

    @property
    def count(self) -> int:
        """Return how many demonstrations a prompt has."""
        return self.shots + self.similar

    def choose_for(self, document: Document, passage: str | None = None) -> list[Document]:
        """Return the demonstrations for a document or its passage, with the most similar last."""
        if not self.count:
            return []
        keys = self.guard.keys(document)

        def without_leaks(documents: Iterable[Document]) -> Iterable[Document]:
            return (each for each in documents if keys.isdisjoint(self.guard.keys(each)))

        shots = list(islice(without_leaks(self.documents), self.shots))
        if not self.similar:
            return shots
        nearest: dict[str, Document] = {}
        for each in without_leaks(self._retriever.ranked(passage or document.text)):
            if all(each.text != shot.text for shot in shots):
                nearest.setdefault(each.text, each)
            if len(nearest) == self.similar:
                break
        return [*shots, *reversed(nearest.values())]

    def prepare(self) -> None:
        """Build the search index and learn the conventions now, instead of on first use."""
        if self.similar:
            self._retriever.ranked("")
        if self.conventions:
            self.conventions.prepare()

    def describe(self, task: Task) -> str | None:
        """Identify the documents that can affect a prediction, or return None if none can."""
        used = self.documents if self.similar or self.conventions else self.documents[: self.shots]
        return f"{self.count}*{self.origin}@{fingerprint_labels(task, used)}" if used else None

    @cached_property
    def _retriever(self) -> Retriever:
        return Retriever(self.documents)
