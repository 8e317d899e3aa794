"""Choose the facts that need a verdict, in the order that is most worth a curator's time."""

from collections.abc import Iterator
from itertools import zip_longest

from spanwise.facts.accuracy import STRATA, list_in_random_order
from spanwise.facts.fact import Fact
from spanwise.facts.store import FactStore

_RANDOM_EVERY = 5


def list_facts_to_judge(store: FactStore) -> list[int]:
    """Return the ranks of the new facts, and of the rejected ones that have gained evidence.

    Those with the most documents come first, as they weigh most and are most often right, and
    among equals the most confident. Every fifth is drawn at random, to measure how many are right.
    """
    rows = store.database.execute("""
        SELECT rank, verdict FROM facts WHERE documents AND verdict IS NOT 'accepted'
        ORDER BY documents DESC, confidence DESC, link_score DESC, rank
    """)
    due = [rank for rank, verdict in rows if not verdict or has_gained(Fact.load(store, rank))]
    drawn = _draw_undecided(store)
    ordered: dict[int, None] = {}
    for rank in due:
        ordered.setdefault(rank)
        if len(ordered) % _RANDOM_EVERY == _RANDOM_EVERY - 1:
            ordered.setdefault(next((each for each in drawn if each not in ordered), rank))
    return list(ordered)


def has_gained(fact: Fact) -> bool:
    """Tell whether a rejected fact has evidence that its curator cannot have seen."""
    row = fact.judgement
    if not row or row.verdict != "rejected" or row.documents is None:
        return False
    if fact.documents > row.documents or len(row.sources) < row.documents:
        return fact.documents > row.documents
    return any(str(statement.document) not in row.sources for statement in fact.evidence)


def _draw_undecided(store: FactStore) -> Iterator[int]:
    strata = (
        [rank for rank, verdict in list_in_random_order(store, name) if not verdict]
        for name in STRATA
    )
    return (rank for ranks in zip_longest(*strata) for rank in ranks if rank)
