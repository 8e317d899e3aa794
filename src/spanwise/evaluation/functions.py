"""Measure a model, or what a model produced elsewhere, against labelled documents."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Unpack

from spanwise.core.concurrency.loops import run_sync
from spanwise.core.recipe import Recipe
from spanwise.display.pages.progress import notebook_progress
from spanwise.evaluation.evaluator import Evaluator
from spanwise.evaluation.recorded import score_recorded
from spanwise.evaluation.result import Evaluation, System
from spanwise.io.labelled import Labelled
from spanwise.io.tasks import TaskSource
from spanwise.pipeline.arguments import (
    EvaluateArguments,
    PathLike,
    ScoreArguments,
    refuse_unknown,
    to_options,
    to_path,
    to_selection,
)


def evaluate(task: TaskSource, **options: Unpack[EvaluateArguments]) -> Evaluation:
    """Extract from labelled documents, and score the result against their labels.

    It takes `model`, `recipe`, `demos`, `vocabulary` and `synonyms` as `extract` does.

    Args:
        task: A benchmark's name, or any task together with `gold`.
        gold: Labelled documents, or a file, a folder or a DataFrame of them.
        data: Your own copy of a benchmark's files.
        split: The benchmark's split to score. The default is test.
        limit: Score a sample of this many documents.
        sample_seed: Draw another sample. The recipe's seed does not.
        match: How mentions are compared, in place of the task's own choice.
        threshold: The similarity that a soft match must exceed. The default is 0.5.
        out: Write a run folder here.
    """
    return run_sync(aevaluate(task, **options))


async def aevaluate(task: TaskSource, **options: Unpack[EvaluateArguments]) -> Evaluation:
    """Do as `evaluate` does, on the caller's event loop."""
    refuse_unknown(options, EvaluateArguments)
    chosen = to_options(options.get("model"), options.get("recipe"), options.get("demos"))
    evaluator = _load_evaluator(task, options, [chosen.demos])
    with notebook_progress(evaluator.dataset.name, len(evaluator.gold.chosen)) as progress:
        return await evaluator.run(evaluator.make_job(chosen), progress.advance)


def score(
    task: TaskSource,
    *,
    replies: PathLike | None = None,
    predictions: Labelled | None = None,
    name: str = "",
    answered_only: bool = False,
    recipe: Recipe | None = None,
    **options: Unpack[ScoreArguments],
) -> Evaluation:
    """Score recorded replies, or documents with predicted records. No model is asked.

    Gold documents without an answer count as misses, unless `answered_only`. Tables show the
    result under `name`. The other options are those of `evaluate`.
    """
    refuse_unknown(options, ScoreArguments)
    recipe = recipe or Recipe()
    evaluator = _load_evaluator(task, options, [replies, predictions])
    return score_recorded(
        replace(evaluator, system=System(name)),
        recipe,
        replies=to_path(replies),
        predictions=predictions,
        answered_only=answered_only,
    )


def _load_evaluator(
    task: TaskSource, options: ScoreArguments, inputs: Iterable[object]
) -> Evaluator:
    out = to_path(options.get("out"))
    return Evaluator.load(task, to_selection(options), out=out, inputs=inputs)
