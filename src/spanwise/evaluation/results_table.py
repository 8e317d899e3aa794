"""Set the results of some models side by side, and beside the figures that papers published."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from spanwise.benchmarks.catalogue import PublishedRow, Suite, load_suite
from spanwise.benchmarks.task_list import task_to_file_name
from spanwise.core.text.words import generate_numbered_names
from spanwise.evaluation.folder import ZERO_SHOT
from spanwise.evaluation.result import SAMPLED, Evaluation
from spanwise.scoring.means import (
    average_score_results,
    mean_or_none,
)
from spanwise.scoring.result import Result

_Runs = Mapping[str, Evaluation]
"""The runs of some models on one task, by the models' names."""


@dataclass(frozen=True)
class ResultRow:
    """A row of a results table, with each model's score on one benchmark or on average."""

    row: PublishedRow
    results: dict[str, Result]
    baseline: float | None = None
    is_alike: bool = True
    """If true, the results are of the same documents, gold and matcher."""


@dataclass(frozen=True)
class ResultsTableSection:
    """A results table's rows for one benchmark suite, or for the tasks that are in no suite."""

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
    sections: list[ResultsTableSection]

    @property
    def is_telling(self) -> bool:
        """Tell whether a results table is worth showing: it has published or rival scores."""
        return len(self.models) > 1 or any(section.suite for section in self.sections)


def build_results_table(evaluations: Iterable[Evaluation]) -> ResultsTable:
    systems = group_runs_by_model(evaluations)
    tasks: dict[str | None, dict[str, dict[str, Evaluation]]] = defaultdict(dict)
    for name, runs in systems.items():
        for run in runs:
            suite, task = _find_run_suite_and_task(run)
            tasks[suite].setdefault(task, {})[name] = run
    sections = [
        _tabulate_benchmark_suite(load_suite(name), runs) for name, runs in tasks.items() if name
    ]
    if others := [
        line for runs in tasks[None].values() for line in _build_result_row_per_metric(runs)
    ]:
        sections.append(ResultsTableSection(None, others))
    departures = {
        name: list(
            dict.fromkeys(why for run in runs if run.setting for why in run.setting.departures)
        )
        for name, runs in systems.items()
    }
    return ResultsTable(list(systems), departures, sections)


def group_runs_by_model(evaluations: Iterable[Evaluation]) -> dict[str, list[Evaluation]]:
    """Group evaluation runs by model name, so that each group has a task at most once.

    If a model ran a task twice, its runs are split by their folders, and then by their order.
    """
    by_name = defaultdict(list)
    for run in evaluations:
        by_name[run.model].append(run)
    groups: dict[str, list[Evaluation]] = {}
    for name, runs in by_name.items():
        homes = list(map(_find_run_root_folder_name, runs))
        is_parted = len(_collect_task_names_of_runs(runs)) < len(runs)
        for run, home in zip(runs, homes, strict=True):
            if is_parted and home:
                title = f"{name} ({home})" if name else home
            else:
                title = name or (home if len({*homes}) == 1 else "") or "ours"
            taken = {
                key
                for key, group in groups.items()
                if run.task.name in _collect_task_names_of_runs(group)
            }
            free = (
                candidate
                for candidate in generate_numbered_names(title, " ")
                if candidate not in taken
            )
            groups.setdefault(next(free), []).append(run)
    return {title: sorted(runs, key=rank_as_in_paper) for title, runs in groups.items()}


def _collect_task_names_of_runs(runs: Iterable[Evaluation]) -> set[str]:
    return {run.task.name for run in runs}


def rank_as_in_paper(run: Evaluation) -> tuple[bool, str, int]:
    suite, task = _find_run_suite_and_task(run)
    rows = [row.full_name for row in load_suite(suite).rows] if suite else [task]
    return suite is None, suite or "", rows.index(task)


def _find_run_root_folder_name(run: Evaluation) -> str:
    """Return the name of a run's `--out` folder, skipping its model and task subfolders."""
    made = {task_to_file_name(run.headline.benchmark), run.model, f"{ZERO_SHOT}-1"}
    names = run.folder.resolve().parts[-4:] if run.folder else ()
    return next((name for name in reversed(names) if name not in made), "")


def compute_macro_average_weights(rows: Sequence[PublishedRow]) -> list[float]:
    """Return each benchmark's weight in a suite's mean score, where each group counts once."""
    sizes = Counter(map(_get_averaging_group_key, rows))
    return [1 / (len(sizes) * sizes[_get_averaging_group_key(row)]) for row in rows]


def _find_run_suite_and_task(run: Evaluation) -> tuple[str | None, str]:
    """Return the benchmark suite that a run belongs to, if any, and the name of its task."""
    if (setting := run.setting) and any(
        row.full_name == setting.benchmark for row in load_suite(setting.suite).rows
    ):
        return setting.suite, setting.benchmark
    return None, run.task.name


def _build_result_row_per_metric(runs: _Runs) -> Iterator[ResultRow]:
    names = dict.fromkeys(result.name for run in runs.values() for result in run.results)
    benchmark = next(iter(runs.values())).headline.benchmark
    for name in names:
        title = f"{benchmark}: {name}" if len(names) > 1 else benchmark
        yield _build_result_row(PublishedRow(benchmark=benchmark, title=title, score=name), runs)


def _build_result_row(row: PublishedRow, runs: _Runs) -> ResultRow:
    found = {name: run.find_result(row.score) for name, run in runs.items()}
    results = {name: result for name, result in found.items() if result}
    headlines = (runs[name] for name in results if results[name].name == runs[name].headline.name)
    baseline = next((run.baseline.score for run in headlines if run.baseline), None)
    return ResultRow(row, results, baseline, len({result.basis for result in results.values()}) < 2)


def _tabulate_benchmark_suite(suite: Suite, tasks: Mapping[str, _Runs]) -> ResultsTableSection:
    lines = [_build_result_row(row, tasks.get(row.full_name, {})) for row in suite.rows]
    lines = [line for line in lines if line.results]
    counted = [line for line in lines if line.row.averaged]
    if not suite.mean or len({line.row.benchmark for line in counted}) < 2:
        return ResultsTableSection(suite, lines)
    runs = (run for by_model in tasks.values() for run in by_model.values())
    is_sampled = any(run.setting and SAMPLED in run.setting.departures for run in runs)
    total, *groups = _build_suite_mean_rows(suite, counted, is_sampled=is_sampled)
    models = {name for line in counted for name in line.results}
    shared = [line for line in counted if line.results.keys() == models]
    means = [total] if total.results else []
    if 1 < len(shared) < len(counted):
        means.append(_build_suite_mean_rows(suite, shared, is_sampled=is_sampled)[0])
    is_whole = all(row.corpus.obtain for row in _find_missing_benchmarks(suite, counted))
    return ResultsTableSection(
        suite, lines, [group for group in groups if group.row.group], means, is_whole
    )


def _find_missing_benchmarks(suite: Suite, lines: Sequence[ResultRow]) -> list[PublishedRow]:
    present = [line.row for line in lines]
    return [row for row in suite.rows if row.averaged and row not in present]


def _build_suite_mean_rows(
    suite: Suite, lines: Sequence[ResultRow], *, is_sampled: bool
) -> list[ResultRow]:
    """Build a results table's row for a suite's mean score, then one for each benchmark group."""
    groups = [
        _average_result_rows(suite, list(members), title=group, group=group)
        for (group, _), members in groupby(
            lines, key=lambda line: _get_averaging_group_key(line.row)
        )
    ]
    lacking = ", ".join(
        dict.fromkeys(row.benchmark for row in _find_missing_benchmarks(suite, lines))
    )
    faults = [
        *([f"lacks {lacking}"] if lacking else []),
        *(["is of a sample"] if is_sampled else []),
    ]
    if not faults:
        return [_average_result_rows(suite, groups, title=suite.mean), *groups]
    caveat = f"This is not the paper's {suite.mean}: it {' and '.join(faults)}."
    return [_average_result_rows(suite, groups, title="partial mean", caveat=caveat), *groups]


def _get_averaging_group_key(row: PublishedRow) -> tuple[str, str]:
    return row.group, "" if row.group else row.benchmark


def _average_result_rows(suite: Suite, lines: Sequence[ResultRow], **row: str) -> ResultRow:
    """Average rows of a results table into one, for measured and published scores alike."""
    published = map(mean_or_none, zip(*(line.row.published for line in lines), strict=True))
    results = {}
    for name in (
        model for model in lines[0].results if all(model in line.results for line in lines)
    ):
        sizes = {line.row.benchmark: line.results[name].documents for line in lines}
        averaged = [line.results[name] for line in lines]
        results[name] = average_score_results(
            averaged, suite.name, row["title"], sum(sizes.values())
        )
    benchmarks = "+".join(dict.fromkeys(line.row.benchmark for line in lines))
    stated = PublishedRow.model_validate(row | {"benchmark": benchmarks, "published": [*published]})
    baseline = mean_or_none(line.baseline for line in lines)
    return ResultRow(stated, results, baseline, all(line.is_alike for line in lines))
