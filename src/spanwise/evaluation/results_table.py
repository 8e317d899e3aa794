"""Set the results of some models side by side, and beside the figures that papers published."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from spanwise.benchmarks.catalogue import PublishedRow, Suite, load_suite
from spanwise.benchmarks.task_list import to_file_name
from spanwise.core.text.words import generate_numbered_names
from spanwise.evaluation.folder import ZERO_SHOT
from spanwise.evaluation.means import mean, mean_over_wordings, mean_result
from spanwise.evaluation.result import SAMPLED, Evaluation
from spanwise.scoring.result import Result

_Runs = Mapping[str, Evaluation]
"""The runs of some models on one task, by the models' names."""


@dataclass(frozen=True)
class ResultRow:
    """A row of the results table, with each model's result for it."""

    row: PublishedRow
    results: dict[str, Result]
    baseline: float | None = None
    is_alike: bool = True
    """If true, the results are of the same documents, gold and matcher."""


@dataclass(frozen=True)
class Section:
    """The rows of one suite in the results table, or the rows that are in no paper's table."""

    suite: Suite | None
    lines: list[ResultRow]
    groups: list[ResultRow] = field(default_factory=list)
    means: list[ResultRow] = field(default_factory=list)
    """The mean of all the rows and, if a model lacks some, the mean of those that all have."""
    is_whole: bool = False
    """If true, there is a line for each of the suite's benchmarks that can be downloaded."""


@dataclass(frozen=True)
class ResultsTable:
    """The results of some models side by side, and beside the figures that papers published."""

    models: list[str]
    departures: dict[str, list[str]]
    """For each model, the ways in which its runs differ from those of the papers."""
    sections: list[Section]
    has_study: bool

    @property
    def is_telling(self) -> bool:
        """Tell whether this says more than the runs' own scores: it has a paper or a rival."""
        return len(self.models) > 1 or any(section.suite for section in self.sections)


def tabulate(evaluations: Iterable[Evaluation]) -> ResultsTable:
    systems = group_by_system(evaluations)
    tasks: dict[str | None, dict[str, dict[str, Evaluation]]] = defaultdict(dict)
    for name, runs in systems.items():
        for run in runs:
            suite, task = _place(run)
            tasks[suite].setdefault(task, {})[name] = run
    sections = [_tabulate_suite(load_suite(name), runs) for name, runs in tasks.items() if name]
    if others := [line for runs in tasks[None].values() for line in _list_scores(runs)]:
        sections.append(Section(None, others))
    departures = {
        name: list(
            dict.fromkeys(why for run in runs if run.setting for why in run.setting.departures)
        )
        for name, runs in systems.items()
    }
    has_study = any(run.wordings[1:] for runs in systems.values() for run in runs)
    return ResultsTable(list(systems), departures, sections, has_study)


def group_by_system(evaluations: Iterable[Evaluation]) -> dict[str, list[Evaluation]]:
    """Group runs by their model's name, so that each group has a task at most once.

    The runs of a model that has one twice are parted by their folders, and then by their order.
    """
    by_name = defaultdict(list)
    for run in evaluations:
        by_name[run.model].append(run)
    groups: dict[str, list[Evaluation]] = {}
    for name, runs in by_name.items():
        homes = list(map(_find_home, runs))
        is_parted = len(_name_tasks(runs)) < len(runs)
        for run, home in zip(runs, homes, strict=True):
            if is_parted and home:
                title = f"{name} ({home})" if name else home
            else:
                title = name or (home if len({*homes}) == 1 else "") or "ours"
            taken = {key for key, group in groups.items() if run.task.name in _name_tasks(group)}
            free = (
                candidate
                for candidate in generate_numbered_names(title, " ")
                if candidate not in taken
            )
            groups.setdefault(next(free), []).append(run)
    return {title: sorted(runs, key=_rank_as_in_paper) for title, runs in groups.items()}


def _name_tasks(runs: Iterable[Evaluation]) -> set[str]:
    return {run.task.name for run in runs}


def _rank_as_in_paper(run: Evaluation) -> tuple[bool, str, int]:
    suite, task = _place(run)
    rows = [row.full_name for row in load_suite(suite).rows] if suite else [task]
    return suite is None, suite or "", rows.index(task)


def _find_home(run: Evaluation) -> str:
    """Name the folder that a run's command was given, without those that it made within that."""
    made = {to_file_name(run.headline.benchmark), run.model, f"{ZERO_SHOT}-1"}
    names = run.folder.resolve().parts[-4:] if run.folder else ()
    return next((name for name in reversed(names) if name not in made), "")


def weigh_rows(rows: Sequence[PublishedRow]) -> list[float]:
    """Return each row's weight in a suite's mean, in which each group counts once."""
    sizes = Counter(map(_group_of, rows))
    return [1 / (len(sizes) * sizes[_group_of(row)]) for row in rows]


def _place(run: Evaluation) -> tuple[str | None, str]:
    """Return the suite in whose table a run has a row, if any, and the name of its task."""
    if (setting := run.setting) and any(
        row.full_name == setting.benchmark for row in load_suite(setting.suite).rows
    ):
        return setting.suite, setting.benchmark
    return None, run.task.name


def _list_scores(runs: _Runs) -> Iterator[ResultRow]:
    names = dict.fromkeys(result.name for run in runs.values() for result in run.results)
    benchmark = next(iter(runs.values())).headline.benchmark
    for name in names:
        title = f"{benchmark}: {name}" if len(names) > 1 else benchmark
        yield _line(PublishedRow(benchmark=benchmark, title=title, score=name), runs)


def _line(row: PublishedRow, runs: _Runs) -> ResultRow:
    found = {name: mean_over_wordings(run, row.score) for name, run in runs.items()}
    results = {name: result for name, result in found.items() if result}
    headlines = (runs[name] for name in results if results[name].name == runs[name].headline.name)
    baseline = next((run.baseline.score for run in headlines if run.baseline), None)
    return ResultRow(row, results, baseline, len({result.basis for result in results.values()}) < 2)


def _tabulate_suite(suite: Suite, tasks: Mapping[str, _Runs]) -> Section:
    lines = [_line(row, tasks.get(row.full_name, {})) for row in suite.rows]
    lines = [line for line in lines if line.results]
    counted = [line for line in lines if line.row.averaged]
    if not suite.mean or len({line.row.benchmark for line in counted}) < 2:
        return Section(suite, lines)
    runs = (run for by_model in tasks.values() for run in by_model.values())
    is_sampled = any(run.setting and SAMPLED in run.setting.departures for run in runs)
    total, *groups = _average(suite, counted, is_sampled=is_sampled)
    models = {name for line in counted for name in line.results}
    shared = [line for line in counted if line.results.keys() == models]
    means = [total] if total.results else []
    if 1 < len(shared) < len(counted):
        means.append(_average(suite, shared, is_sampled=is_sampled)[0])
    is_whole = all(row.corpus.obtain for row in _find_lacking(suite, counted))
    return Section(suite, lines, [group for group in groups if group.row.group], means, is_whole)


def _find_lacking(suite: Suite, lines: Sequence[ResultRow]) -> list[PublishedRow]:
    present = [line.row for line in lines]
    return [row for row in suite.rows if row.averaged and row not in present]


def _average(suite: Suite, lines: Sequence[ResultRow], *, is_sampled: bool) -> list[ResultRow]:
    """Return the mean of some lines, and then that of each of their groups."""
    groups = [
        _mean_of(suite, list(members), title=group, group=group)
        for (group, _), members in groupby(lines, key=lambda line: _group_of(line.row))
    ]
    lacking = ", ".join(dict.fromkeys(row.benchmark for row in _find_lacking(suite, lines)))
    faults = [
        *([f"lacks {lacking}"] if lacking else []),
        *(["is of a sample"] if is_sampled else []),
    ]
    if not faults:
        return [_mean_of(suite, groups, title=suite.mean), *groups]
    caveat = f"This is not the paper's {suite.mean}: it {' and '.join(faults)}."
    return [_mean_of(suite, groups, title="partial mean", caveat=caveat), *groups]


def _group_of(row: PublishedRow) -> tuple[str, str]:
    return row.group, "" if row.group else row.benchmark


def _mean_of(suite: Suite, lines: Sequence[ResultRow], **row: str) -> ResultRow:
    """Average some lines. The published figures are averaged over the same rows as ours."""
    published = map(mean, zip(*(line.row.published for line in lines), strict=True))
    results = {}
    for name in (
        model for model in lines[0].results if all(model in line.results for line in lines)
    ):
        sizes = {line.row.benchmark: line.results[name].documents for line in lines}
        averaged = [line.results[name] for line in lines]
        results[name] = mean_result(averaged, suite.name, row["title"], sum(sizes.values()))
    benchmarks = "+".join(dict.fromkeys(line.row.benchmark for line in lines))
    stated = PublishedRow.model_validate(row | {"benchmark": benchmarks, "published": [*published]})
    baseline = mean(line.baseline for line in lines)
    return ResultRow(stated, results, baseline, all(line.is_alike for line in lines))
