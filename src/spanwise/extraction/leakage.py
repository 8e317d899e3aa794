"""Which labelled texts would give a text's answer away."""

from dataclasses import dataclass

from spanwise.core.document import Document
from spanwise.grounding.locate import fold

Mark = tuple[str, str]


@dataclass(frozen=True)
class Kinship:
    key: str | None = None
    """Of `meta`, if there is one that lists a text's sources."""

    def marks(self, document: Document) -> set[Mark]:
        """Documents that share one are kin: the same text, or from the same source."""
        sources = document.meta.get(self.key, ()) if self.key else ()
        listed = sources if isinstance(sources, list | tuple) else [sources]
        return {("text", fold(document.text)), *(("source", str(each)) for each in listed)}
