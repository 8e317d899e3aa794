"""Choose the labelled texts that a prompt shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from spanwise.core.document import Document
from spanwise.extraction.locate import fold


@dataclass(frozen=True)
class Demonstrations:
    """The first `shots` of a pool, less any that would give a text's answer away.

    Nearly every text gets the same ones, so the prompt's prefix stays cached.
    """

    pool: Sequence[Document] = ()
    shots: int = 0
    origin: str = "none"
    """Where the pool comes from, for the result to say."""
    kin: str | None = None
    """A key of `meta` that lists a text's sources. Texts that share one are never paired."""

    def for_text(self, document: Document) -> list[Document]:
        marks = self._marks(document) if self.shots else set()
        unrelated = (shown for shown in self.pool if marks.isdisjoint(self._marks(shown)))
        return list(islice(unrelated, self.shots))

    def _marks(self, document: Document) -> set[tuple[str, str]]:
        sources = document.meta.get(self.kin, ()) if self.kin else ()
        listed = sources if isinstance(sources, list | tuple) else [sources]
        return {("text", fold(document.text)), *(("source", str(each)) for each in listed)}
