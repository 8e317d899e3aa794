"""Measure several models on several tasks, study them, compare them, and report on them."""

import logging
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Unpack

from spanwise.api.options import (
    ModelSource,
    PathLike,
    SeriesArguments,
    name_models,
    refuse_unknown,
    to_options,
    to_path,
    to_selection,
)
from spanwise.data.members import TaskWithGold, list_members
from spanwise.evaluation.folder import STUDY, new_folder
from spanwise.evaluation.result import Evaluation
from spanwise.evaluation.stored import Run, find_run_folders, read_manifest
from spanwise.report.files import choose_report_format, save_report
from spanwise.report.formatting import describe_skipped
from spanwise.report.pages.notebook import table_as_html
from spanwise.report.pages.progress import notebook_progress
from spanwise.report.standings import format_standings
from spanwise.report.table import to_markdown
from spanwise.studies.contest import Contest, hold_contest
from spanwise.studies.series import Series
from spanwise.studies.standings import group_by_system, tabulate
from spanwise.studies.study import plan_studies

log = logging.getLogger(__name__)

Models = Mapping[str, ModelSource] | Sequence[ModelSource]
Runs = PathLike | Evaluation | Iterable[PathLike | Evaluation]
"""Runs are given as folders, or as the evaluations that our functions return."""


class _Evaluations(list[Evaluation]):
    """This list displays as the table of its results."""

    def __repr__(self) -> str:
        return to_markdown(format_standings(tabulate(self)))

    def _repr_html_(self) -> str:
        return table_as_html(format_standings(tabulate(self)))


def evaluate_all(
    tasks: str | Sequence[TaskWithGold], models: Models = (), **options: Unpack[SeriesArguments]
) -> list[Evaluation]:
    """Evaluate each model on each task, as `spanwise eval` does. The options are `evaluate`'s.

    Args:
        tasks: Suites, benchmarks and tasks of your own, which may come as `(task, gold)`.
        models: What `model` takes, in a list or by name. The default is the embedded model.
    """
    return _Evaluations(_load(tasks, models, options, to_path(options.get("out"))).run(_progress))


def study(
    tasks: str | Sequence[TaskWithGold],
    models: Models = (),
    *,
    skip: Collection[str] = (),
    head: int | None = None,
    **options: Unpack[SeriesArguments],
) -> list[dict[str, Any]]:
    """Run `spanwise study`, and return the figures of each model on each task, as JSON values."""
    series = _load(tasks, models, options, to_path(options.get("out")) or new_folder())
    studies = plan_studies(series, skip=skip, head=head)
    series.check_folders()
    return [each.run(_progress).to_dict() | {"folder": str(each.folder)} for each in studies]


def compare(*runs: Runs) -> dict[str, Any]:
    """Compare each argument with the first, and return what `spanwise compare --json` prints.

    A single argument is split into the runs of its models.
    """
    return compare_runs(runs).to_dict()


def compare_runs(arguments: Sequence[Runs]) -> Contest:
    """Name each side after its model or, if that does not tell them apart, as it was given."""
    sides: list[tuple[str, str, list[Run]]] = []
    for number, argument in enumerate(arguments, start=1):
        runs = {id(run.evaluation): run for run in _read_runs(argument)}
        groups = group_by_system(run.evaluation for run in runs.values())
        tasks = [run.evaluation.task.name for run in runs.values()]
        if len(set(tasks)) == len(tasks):  # One side may have a model of its own for each task.
            groups = {" + ".join(groups): [run.evaluation for run in runs.values()]}
        given = os.fspath(argument) if isinstance(argument, str | os.PathLike) else f"run {number}"
        sides += [(name, given, [runs[id(each)] for each in own]) for name, own in groups.items()]
    names = [name for name, _, _ in sides]
    if len(set(names)) < len(names):
        names = [f"{name} ({given})" for name, given, _ in sides]
    names = [f"{e} {n + 1}" if e in names[:n] else e for n, e in enumerate(names)]
    return hold_contest({name: runs for name, (_, _, runs) in zip(names, sides, strict=True)})


def write_report(runs: Runs, path: PathLike, *, figure: str | None = None) -> None:
    """Write a page, a table or a figure about some runs, as `spanwise report` does."""
    choose_report_format(Path(path), figure)
    studies: list[dict[str, Any]] = []
    save_report(list(_read_runs(runs, studies.append)), studies, Path(path), figure)


def _read_runs(
    runs: Runs, on_study: Callable[[dict[str, Any]], None] | None = None
) -> Iterator[Run]:
    """Yield the runs. A study stands for its first zero-shot run, if there is `on_study`."""
    for each in [runs] if isinstance(runs, str | os.PathLike | Evaluation) else runs:
        if isinstance(each, Evaluation):
            yield Run(each, str(each.folder or ""))
            continue
        for folder in find_run_folders(Path(each)):
            if on_study and (folder / STUDY).exists():
                on_study(read_manifest(folder / STUDY))
                folder = folder / "zero-shot-1"
            yield Run.read(folder)


def _load(
    tasks: str | Sequence[TaskWithGold], models: Models, options: SeriesArguments, out: Path | None
) -> Series:
    refuse_unknown(options, SeriesArguments)
    selection = to_selection(options)
    members = list_members(
        [tasks] if isinstance(tasks, str) else tasks, selection.gold, selection.data
    )
    if members.skipped:
        log.warning("%s", describe_skipped(members.skipped))
    listed = [models] if isinstance(models, str | os.PathLike) else models
    named = listed.items() if isinstance(listed, Mapping) else [(None, each) for each in listed]
    shared = options.get("recipe"), options.get("demos")
    chosen = [(name, to_options(model, *shared)) for name, model in named]
    return Series.load(
        members, selection, name_models(chosen or [(None, to_options(None, *shared))]), out
    )


@contextmanager
def _progress(title: str, total: int) -> Iterator[Callable[[], None]]:
    with notebook_progress(title, total) as progress:
        yield progress.advance
