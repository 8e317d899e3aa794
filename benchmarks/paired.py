"""Scores and their differences in words, each with its 95% interval."""

import spanwise
from spanwise.evaluation.run_comparison import compare_two_runs


def interval(run: spanwise.Evaluation) -> str:
    return "{:.1f} ({:.1f} to {:.1f})".format(run.headline.score, *run.headline.interval or ())


def gain(before: spanwise.Evaluation, after: spanwise.Evaluation) -> str:
    found = compare_two_runs(before, after).scores[0].overall
    return "{:+.1f} ({:+.1f} to {:+.1f})".format(found.difference, *found.interval or ())
