"""Tell whether a run's share of empty, failed or unlinked documents is unlike the earlier runs'."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median_high, median_low

from spanwise.core.concepts import UNLINKED
from spanwise.core.document import Document
from spanwise.core.record import mentions_in
from spanwise.scoring.proportions import compute_fisher_p_value

RUNS_KEPT = 10
_KINDS = "empty", "failed", "unlinked"
_RISK_PER_KIND = 0.01 / len(_KINDS)
"""With this, one run in a hundred of the same kind of texts is said to differ in any share."""
_MIN_CHANGE = 0.01
_UNSURE = set(UNLINKED) - {"no_concept"}

Shares = dict[str, list[int]]
"""For each kind, the number of such documents in a run, and the number that could have been."""


@dataclass(frozen=True)
class Drift:
    """A share of documents, from 0 to 1, that has moved beyond chance."""

    kind: str
    """Which documents: `empty`, `failed` or `unlinked`."""
    share: float
    documents: int
    earlier_share: float
    earlier_documents: int


def count_document(shares: Shares, document: Document) -> None:
    """Add a finished document to each share that it can be a part of."""
    outcomes = {"failed": document.status == "failed"}
    if document.status == "ok" and document.text.strip():
        outcomes["empty"] = not document.records
    if links := [mention.link for mention in mentions_in(document.records) if mention.link]:
        outcomes["unlinked"] = any(link.method in _UNSURE for link in links)
    for kind, applies in outcomes.items():
        count, total = shares.get(kind, (0, 0))
        shares[kind] = [count + applies, total + 1]


def find_drift(run: Shares, earlier: Sequence[Shares]) -> Iterator[Drift]:
    for kind in _KINDS:
        if kind in run and (tallies := [each[kind] for each in earlier if kind in each]):
            count, total = run[kind]
            before, among = map(sum, zip(*_drop_odd_runs(tallies), strict=True))
            if _differ(count, total, before, among):
                yield Drift(kind, count / total, total, before / among, among)


def _drop_odd_runs(tallies: list[list[int]]) -> list[list[int]]:
    """Keep the runs that are like the median one, which is the older if there are two.

    Otherwise one bad night would make each good night after it look like a change.
    """
    shares = [count / total for count, total in tallies]
    middle = median_low(shares), median_high(shares)
    usual = tallies[min(map(shares.index, middle))]
    return [tally for tally in tallies if not _differ(*tally, *usual)]


def _differ(count: int, total: int, other: int, other_total: int) -> bool:
    is_large = abs(count / total - other / other_total) >= _MIN_CHANGE
    return is_large and compute_fisher_p_value(count, total, other, other_total) < _RISK_PER_KIND
