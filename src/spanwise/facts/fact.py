"""Facts, which records state in different words, and the statements that are their evidence."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

from spanwise.core.mention import Span
from spanwise.core.record import Record, mentions_in

_MOST_CONFLICTS = 5


@dataclass(frozen=True)
class FactEvidence:
    """One document's evidence for a fact: the extracted record, its sentence and its source."""

    document: str | int
    record: Record
    sentence: str
    """The sentences of the record's mentions. An ellipsis marks a gap between them."""
    spans: list[Span] = field(repr=False)
    """The offsets of the mentions in `sentence`."""
    confidence: float | None = None
    year: int | None = None
    page: int | None = None
    section: str | None = None
    pmid: str | None = None
    doi: str | None = None

    @property
    def has_near_link(self) -> bool:
        """Tell whether a mention was linked by a name that is only near its words."""
        return any(each.link and each.link.method == "nearest" for each in mentions_in(self.record))

    @property
    def link_score(self) -> float | None:
        """Return the lowest entity-linking score of a record's mentions, if any has one."""
        links = (
            mention.link for mention in mentions_in(self.record) if mention.ids and mention.link
        )
        return min((link.score for link in links if link.score is not None), default=None)


@dataclass(eq=False)
class Fact:
    """A claim aggregated from the equivalent records extracted from one or more documents."""

    record: Record
    """The fields that make the fact, in the words that its records use most."""
    evidence: list[FactEvidence] = field(repr=False)
    """A statement from each distinct document that states the fact, the best first."""
    records: int
    """The number of records that state the fact."""
    conflicts: list["Fact"] = field(default_factory=list, repr=False)
    """The facts that differ from it only in a label: the five most often stated, at most."""
    conflict_count: int = 0
    """The number of facts that differ from it only in a label, listed or not."""

    def add_conflicts(self, others: Iterable["Fact"], count: int) -> None:
        """Record that `count` other facts contradict a fact, and keep the five most often stated.

        `others` must come with the most often stated first.
        """
        listed = list(islice(others, _MOST_CONFLICTS))
        new = [other for other in listed if other not in self.conflicts]
        self.conflict_count += count - len(listed) + len(new)
        ranked = sorted([*self.conflicts, *new], key=lambda other: -other.documents)
        self.conflicts = ranked[:_MOST_CONFLICTS]

    @property
    def documents(self) -> int:
        """Return the number of distinct documents that state a fact."""
        return len(self.evidence)

    @property
    def confidence(self) -> float | None:
        """Return the highest extraction confidence among a fact's supporting records."""
        return max(
            (
                statement.confidence
                for statement in self.evidence
                if statement.confidence is not None
            ),
            default=None,
        )

    @property
    def link_score(self) -> float | None:
        """Return the probability of the least sure link in a fact's evidence."""
        return min(
            filter(None, (statement.link_score for statement in self.evidence)), default=None
        )

    @property
    def years(self) -> list[int]:
        return sorted({statement.year for statement in self.evidence if statement.year})
