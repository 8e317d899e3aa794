"""Say what share of the facts is right, from the verdicts on a random sample of them.

The order of the facts' keys is random. So the facts from its start up to the first without a
verdict are a random sample, whatever else has been judged.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import takewhile
from typing import NamedTuple

from spanwise.facts.store import FactStore
from spanwise.scoring.proportions import compute_wilson_interval

STRATA = {"1 document": "found = 1", "2 documents": "found = 2", "3 or more documents": "found > 2"}
_MIN_JUDGED = 5


class ShareRight(NamedTuple):
    """The percentage of some facts that are right, between its 95% bounds."""

    stratum: str
    facts: int
    judged: int
    low: float
    share: float
    high: float


def list_in_random_order(store: FactStore, stratum: str) -> Iterable[tuple[int, str | None]]:
    """Return the rank and the stored verdict of each fact with some number of documents."""
    return store.database.execute(
        f"SELECT rank, verdict FROM facts WHERE {STRATA[stratum]} ORDER BY fact"
    )


def measure_share_right(
    store: FactStore, newer: Mapping[int, str | None] = {}
) -> Iterator[ShareRight]:
    """Yield the share for each number of documents. `newer` has later verdicts, by rank."""
    for stratum, condition in STRATA.items():
        verdicts = (
            newer.get(rank, stored) for rank, stored in list_in_random_order(store, stratum)
        )
        judged = list(takewhile(bool, verdicts))
        (total,) = store.database.execute(
            f"SELECT count(*) FROM facts WHERE {condition}"
        ).fetchone()
        if judged and len(judged) >= min(_MIN_JUDGED, total):
            shares = compute_wilson_interval(judged.count("accepted"), len(judged), total)
            yield ShareRight(stratum, total, len(judged), *(100 * share for share in shares))
