"""Measure what runs took, in one unit, so that their scores can be drawn against it."""

from collections.abc import Sequence

from spanwise.evaluation.result import Evaluation


def has_known_spending(run: Evaluation) -> bool:
    """What answers from elsewhere took is known only if their file counts the tokens."""
    return not run.provenance.is_recorded or _count_tokens(run) > 0


def measure_spending(runs: Sequence[Evaluation]) -> tuple[list[float], str]:
    """Return what each run took, and the unit: dollars if every cost is known, and else tokens."""
    costs = [each.summary.cost for each in runs]
    if any(costs) and None not in costs:
        dollars = [1000 * (each.summary.cost or 0) / len(each.gold) for each in runs]
        return dollars, "dollars for 1,000 documents"
    return [_count_tokens(each) / len(each.gold) for each in runs], "tokens for a document"


def _count_tokens(run: Evaluation) -> int:
    return run.summary.input_tokens + run.summary.output_tokens
