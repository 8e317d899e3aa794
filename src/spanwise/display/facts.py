"""Say in words what was counted, and how far the counts can be trusted."""

from collections import Counter
from collections.abc import Iterable

from spanwise.display.formatting import format_counts_in_brackets, format_interval, pluralise
from spanwise.facts.accuracy import ShareRight
from spanwise.facts.result import Facts


def describe_counts(facts: Facts) -> str:
    kinds = Counter[str]()
    for fact in facts:
        kinds["accepted"] += fact.verdict == "accepted"
        kinds["in several documents"] += fact.documents > 1
        kinds["in conflict"] += fact.conflict_count > 0
        kinds["with a link to check"] += fact.near > 0
        kinds["with an unlinked name"] += fact.is_unlinked
        kinds["only in the gold"] += not fact.found
    query = "SELECT count(*) FROM facts WHERE verdict IS 'rejected'"
    (rejected,) = facts.store.database.execute(query).fetchone()
    left_out = f", without {rejected:,} rejected" if rejected else ""
    return pluralise(len(facts), "fact") + format_counts_in_brackets(kinds) + left_out


def describe_errors(facts: Facts) -> list[str]:
    lines = describe_shares(facts.share_right)
    if sample := facts.store.sample:
        design, (value, low, high) = sample.design, sample.total
        unit = "document" if sample.unit == "paper" else "single text"
        lines.append(
            f"The model finds a fact in a {unit} {sample.found:,} times. A random "
            f"{design.size:,} of the {design.population:,} put the true number at {value:,.0f} "
            f"(95% interval {low:,}–{high:,})."
        )
        if more := design.count_documents_to_halve():
            lines.append(f"About {pluralise(more, f'more {unit}')} would halve the interval.")
    return lines


def describe_shares(shares: Iterable[ShareRight]) -> list[str]:
    def describe(each: ShareRight) -> str:
        interval = format_interval((each.low, each.high))
        basis = f"95% interval {interval}, from a random {each.judged:,}"
        return (
            f"Of the {pluralise(each.facts, 'fact')} in {each.stratum}, {each.share:.0f}% are "
            f"right ({basis if each.judged < each.facts else 'all are judged'})."
        )

    return list(map(describe, shares))
