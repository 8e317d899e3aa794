"""Measure several models on several tasks, or study them."""

import logging
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Unpack

from spanwise.benchmarks.members import TaskWithGold, list_members
from spanwise.display.formatting import describe_skipped
from spanwise.display.pages.notebook import table_as_html
from spanwise.display.pages.progress import notebook_progress
from spanwise.display.standings import format_standings
from spanwise.display.table import to_markdown
from spanwise.evaluation.folder import new_folder
from spanwise.evaluation.result import Evaluation
from spanwise.evaluation.series import Series
from spanwise.evaluation.standings import tabulate
from spanwise.evaluation.studies.study import plan_studies
from spanwise.io.tasks import TaskSource
from spanwise.pipeline.arguments import (
    ModelSource,
    SeriesArguments,
    name_models,
    refuse_unknown,
    to_options,
    to_path,
    to_selection,
)

log = logging.getLogger(__name__)

Models = ModelSource | Mapping[str, ModelSource] | Sequence[ModelSource]
Tasks = TaskSource | Sequence[TaskWithGold]


class _Evaluations(list[Evaluation]):
    """This list displays as the table of its results."""

    def __repr__(self) -> str:
        return to_markdown(format_standings(tabulate(self)))

    def _repr_html_(self) -> str:
        return table_as_html(format_standings(tabulate(self)))


def evaluate_all(
    tasks: Tasks, models: Models = (), **options: Unpack[SeriesArguments]
) -> list[Evaluation]:
    """Evaluate each model on each task, as `spanwise eval` does. The options are `evaluate`'s.

    Args:
        tasks: Suites, benchmarks and tasks of your own, which may come as `(task, gold)`.
        models: What `model` takes, in a list or by name. The default is the embedded model.
    """
    return _Evaluations(_load(tasks, models, options, to_path(options.get("out"))).run(_progress))


def study(
    tasks: Tasks,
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


def _load(tasks: Tasks, models: Models, options: SeriesArguments, out: Path | None) -> Series:
    refuse_unknown(options, SeriesArguments)
    selection = to_selection(options)
    members = list_members(_as_list(tasks), selection.gold, selection.data)
    if members.skipped:
        log.warning("%s", describe_skipped(members.skipped))
    named = models.items() if isinstance(models, Mapping) else [(None, e) for e in _as_list(models)]
    shared = options.get("recipe"), options.get("demos")
    chosen = [(name, to_options(model, *shared)) for name, model in named]
    chosen = chosen or [(None, to_options(None, *shared))]
    return Series.load(members, selection, name_models(chosen), out)


def _as_list(value: object) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


@contextmanager
def _progress(title: str, total: int) -> Iterator[Callable[[], None]]:
    with notebook_progress(title, total) as progress:
        yield progress.advance
