"""Tell whether a run's share of empty, failed or unlinked documents is unlike the earlier runs'."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from spanwise.core.concepts import UNLINKED
from spanwise.core.document import Document
from spanwise.core.record import mentions_in
from spanwise.scoring.proportions import compute_fisher_p_value

RUNS_KEPT = 10
_RISK = 0.01
"""The chance that a run of the same kind of texts is said to differ in any share."""
_KINDS = "empty", "failed", "unlinked"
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
        if kind in run and (rows := [each[kind] for each in earlier if kind in each]):
            (count, total), (before, among) = run[kind], map(sum, zip(*rows, strict=True))
            is_large = abs(count / total - before / among) >= _MIN_CHANGE
            if is_large and compute_fisher_p_value(count, total, before, among) < _RISK / len(
                _KINDS
            ):
                yield Drift(kind, count / total, total, before / among, among)
