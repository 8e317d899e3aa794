"""A fact is what several records say in their different words."""

from dataclasses import dataclass, field

from spanwise.core.document import Record, Span


@dataclass(frozen=True)
class Statement:
    """A statement is the place where one document states a fact."""

    document: str | int
    record: Record
    sentence: str
    """This holds the sentences of the record's mentions. An ellipsis marks a gap between them."""
    spans: list[Span] = field(repr=False)
    """The mentions are at these offsets of `sentence`."""
    confidence: float | None = None
    year: int | None = None
    page: int | None = None
    section: str | None = None
    pmid: str | None = None
    doi: str | None = None


@dataclass(eq=False)
class Fact:
    """A fact has a statement from each distinct document that states it, the best first."""

    record: Record
    """These are the fields that make the fact, in the words that its records use most."""
    evidence: list[Statement] = field(repr=False)
    records: int
    """It was made from this many records."""
    conflicts: list["Fact"] = field(default_factory=list, repr=False)
    """These facts differ from it only in a label."""

    @property
    def documents(self) -> int:
        return len(self.evidence)

    @property
    def confidence(self) -> float | None:
        """Return the highest confidence of any of its records."""
        return max((e.confidence for e in self.evidence if e.confidence is not None), default=None)

    @property
    def years(self) -> list[int]:
        return sorted({each.year for each in self.evidence if each.year})
