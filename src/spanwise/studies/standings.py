"""Set our results on a suite's benchmarks beside the figures that its paper published."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from spanwise.catalogue.index import Row, Suite, load_suite
from spanwise.evaluation.paper import SAMPLED
from spanwise.evaluation.result import Evaluation
from spanwise.scoring.result import Result
from spanwise.studies.means import mean, mean_result


@dataclass(frozen=True)
class Line:
    """A line pairs a row of the paper's table with our result for it."""

    row: Row
    ours: Result
    baseline: float | None = None


@dataclass(frozen=True)
class PaperTable:
    suite: Suite
    lines: list[Line]
    means: list[Line]
    """The suite's mean comes first, then each group's. It is empty unless the whole suite ran."""
    departures: list[str]
    """These say how the runs differ from the paper's, so that the figures may not compare."""


def paper_tables(evaluations: Iterable[Evaluation]) -> Iterator[PaperTable]:
    """Yield a table for each suite of which at least one test split was run."""
    runs: dict[str, dict[str, Evaluation]] = defaultdict(dict)
    for evaluation in evaluations:
        if setting := evaluation.setting:
            runs[setting.suite][setting.benchmark] = evaluation
    for name, found in runs.items():
        suite = load_suite(name)
        lines = [line for row in suite.rows if (line := _line(row, found.get(row.full_name)))]
        settings = (each.setting for each in found.values() if each.setting)
        departures = list(dict.fromkeys(why for each in settings for why in each.departures))
        if lines:
            yield PaperTable(suite, lines, _means(suite, lines, SAMPLED in departures), departures)


def _line(row: Row, run: Evaluation | None) -> Line | None:
    if run is None:
        return None
    for result in run.results:
        if row.score in (None, result.name):
            baseline = run.baseline if result is run.headline else None
            return Line(row, result, baseline.score if baseline else None)
    return None


def _means(suite: Suite, lines: Sequence[Line], sampled: bool) -> list[Line]:
    counted = [line for line in lines if line.row.averaged]
    present = [line.row for line in counted]
    lacking = [row for row in suite.rows if row.averaged and row not in present]
    if not suite.mean or not all(row.corpus.obtain for row in lacking):
        return []
    groups = [
        _mean_of(suite, list(members), title=group, group=group)
        for (group, _), members in groupby(counted, key=lambda line: _group_of(line.row))
    ]
    faults = [f"lacks {row.benchmark}" for row in lacking]
    if sampled:
        faults.append("is of a sample")
    if faults:
        caveat = f"This is not the paper's {suite.mean}: it {' and '.join(faults)}."
        total = _mean_of(suite, groups, title="partial mean", caveat=caveat)
    else:
        total = _mean_of(suite, groups, title=suite.mean)
    return [total, *(line for line in groups if line.row.group)]


def _group_of(row: Row) -> tuple[str, str]:
    return row.group, "" if row.group else row.benchmark


def _mean_of(suite: Suite, lines: Sequence[Line], **row: str) -> Line:
    """Average some lines. The published figures are averaged over the same rows as ours."""
    published = map(mean, zip(*(line.row.published for line in lines), strict=True))
    sizes = {line.row.benchmark: line.ours.documents for line in lines}
    ours = mean_result([line.ours for line in lines], suite.name, row["title"], sum(sizes.values()))
    stated = row | {"benchmark": "+".join(sizes), "published": [*published]}
    return Line(Row.model_validate(stated), ours, mean(line.baseline for line in lines))
