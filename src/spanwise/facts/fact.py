"""A fact is what several records say in their different words."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

from spanwise.core.mention import Span
from spanwise.core.record import Record, mentions_in

_MOST_CONFLICTS = 5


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

    @property
    def link_score(self) -> float | None:
        """Return the score of the record's weakest link, if any of its mentions was linked."""
        links = (each.link for each in mentions_in(self.record) if each.ids and each.link)
        return min((each.score for each in links if each.score is not None), default=None)


@dataclass(eq=False)
class Fact:
    """A fact has a statement from each distinct document that states it, the best first."""

    record: Record
    """These are the fields that make the fact, in the words that its records use most."""
    evidence: list[Statement] = field(repr=False)
    records: int
    """It was made from this many records."""
    conflicts: list["Fact"] = field(default_factory=list, repr=False)
    """These facts differ from it only in a label. Of many, these are the most often stated."""
    conflict_count: int = 0

    def add_conflicts(self, others: Iterable["Fact"], count: int) -> None:
        """Note `count` conflicting facts, which come with the most often stated first."""
        listed = list(islice(others, _MOST_CONFLICTS))
        new = [other for other in listed if other not in self.conflicts]
        self.conflict_count += count - len(listed) + len(new)
        ranked = sorted([*self.conflicts, *new], key=lambda other: -other.documents)
        self.conflicts = ranked[:_MOST_CONFLICTS]

    @property
    def documents(self) -> int:
        return len(self.evidence)

    @property
    def confidence(self) -> float | None:
        """Return the highest confidence of any of its records."""
        return max((e.confidence for e in self.evidence if e.confidence is not None), default=None)

    @property
    def link_score(self) -> float | None:
        """Return the lowest link score of its evidence. Below 1, the links deserve a look."""
        return min(filter(None, (each.link_score for each in self.evidence)), default=None)

    @property
    def years(self) -> list[int]:
        return sorted({each.year for each in self.evidence if each.year})
