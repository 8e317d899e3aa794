"""The public functions that measure models, or what a model produced elsewhere."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from spanwise.core import hooks
from spanwise.core.concurrency.loops import run_sync
from spanwise.core.errors import UsageError
from spanwise.core.settings import PathLike, Settings
from spanwise.evaluation.evaluator import Evaluator
from spanwise.evaluation.folder import make_default_run_path
from spanwise.evaluation.grid import list_configured_tasks
from spanwise.evaluation.recorded import score_saved_predictions
from spanwise.evaluation.result import EvaluatedModel, Evaluation
from spanwise.evaluation.series import EvaluationGrid
from spanwise.evaluation.settings import RECORDED_KEYS, EvalSettings
from spanwise.evaluation.studies.study import plan_prompt_studies
from spanwise.extractors.llm.recipe import Recipe as Recipe
from spanwise.io.labelled import LabelledSource
from spanwise.io.tasks import TaskSource
from spanwise.pipeline.config import Config
from spanwise.pipeline.pipeline import Pipeline
from spanwise.pipeline.settings import PIPELINE_SETTINGS
from spanwise.steps.linking.settings import LinkingSettings

log = logging.getLogger(__name__)


def evaluate(
    task: TaskSource | Pipeline,
    *,
    gold: LabelledSource | None = None,
    model: Any = None,
    out: PathLike | None = None,
    **settings: Any,
) -> Evaluation:
    """Extract from labelled documents, and score the result against their labels.

    Args:
        task: A benchmark's name; any task, together with `gold`; or a `Pipeline`.
        gold: Labelled documents, as a file, a folder, a list or a DataFrame.
        out: Write a run folder here.
        settings: Those of `Pipeline`, and the keys of a configuration's `eval`, such as `limit`
            and `match`.

    >>> pipeline = spanwise.Pipeline.from_config("examples/config.yaml")
    >>> headline = evaluate(pipeline, gold="examples/gold.jsonl").headline
    >>> headline.tp, headline.fp, headline.fn
    (4, 0, 1)
    """
    return run_sync(aevaluate(task, gold=gold, model=model, out=out, **settings))


async def aevaluate(
    task: TaskSource | Pipeline, *, out: PathLike | None = None, **settings: Any
) -> Evaluation:
    """Extract from labelled documents and score the result, as an asynchronous `evaluate`.

    >>> import asyncio
    >>> pipeline = spanwise.Pipeline.from_config("examples/config.yaml")
    >>> asyncio.run(aevaluate(pipeline, gold="examples/gold.jsonl", limit=2)).headline.documents
    2
    """
    if any(settings.get(key) is not None for key in RECORDED_KEYS):
        raise TypeError("evaluate runs a model; give replies or predictions to score")
    config = _build_evaluation_config(task, settings, *PIPELINE_SETTINGS)
    if config[EvalSettings].tasks or config[EvalSettings].models:
        raise UsageError("evaluate makes one run; give several tasks or models to evaluate_all")
    evaluator = Evaluator.load(config).with_folder(out)
    title, total = evaluator.dataset.name, evaluator.count_extractions()
    with hooks.load_display().show_notebook_progress(title, total) as advance:
        return await evaluator.run(advance)


def score(
    task: TaskSource | Pipeline,
    *,
    gold: LabelledSource | None = None,
    replies: PathLike | None = None,
    predictions: LabelledSource | None = None,
    out: PathLike | None = None,
    **settings: Any,
) -> Evaluation:
    """Score saved model `replies` or `predictions` against gold, without calling a model.

    Gold documents without an answer count as misses, unless `answered_only`. Tables show the result
    under `name`. The other arguments are those of `evaluate`.

    >>> gold = "examples/gold.jsonl"
    >>> score("examples/adverse-events.yaml", gold=gold, predictions=gold).headline.score
    100.0
    """
    settings |= {"gold": gold, "replies": replies, "predictions": predictions}
    config = _build_evaluation_config(task, settings, Recipe, LinkingSettings)
    evaluator = Evaluator.load(config).with_folder(out)
    return score_saved_predictions(
        replace(evaluator, system=EvaluatedModel(config[EvalSettings].name))
    )


class EvaluationList(list[Evaluation]):
    """A list of evaluations that prints as a table of their scores."""

    def __repr__(self) -> str:
        return hooks.load_display().to_text(self)

    def _repr_html_(self) -> str:
        return hooks.load_display().to_notebook(self)


def evaluate_all(
    tasks: Any, models: Any = (), *, out: PathLike | None = None, **settings: Any
) -> list[Evaluation]:
    """Evaluate each model on each task, as `spanwise eval` does.

    Args:
        tasks: Suites, benchmarks and tasks of your own, which may come as `(task, gold)`.
        models: What `model` takes, in a list or in a dict by title.
        settings: Those of `evaluate`, which all the runs share.

    >>> tasks = [("examples/adverse-events.yaml", "examples/gold.jsonl")]
    >>> runs = evaluate_all(tasks, {"rules": "python:examples.wordlist:finder"})
    >>> [(run.model, round(run.headline.score)) for run in runs]
    [('rules', 89)]
    """
    series = _load_evaluation_grid(tasks, models, settings, None if out is None else Path(out))
    return EvaluationList(series.run(hooks.load_display().show_notebook_progress))


def study(
    tasks: Any,
    models: Any = (),
    *,
    skip: Collection[str] = (),
    head: int | None = None,
    out: PathLike | None = None,
    **settings: Any,
) -> list[dict[str, Any]]:
    """Measure how LLMs' scores vary with prompt wording, few-shot examples and altered inputs.

    It takes what `evaluate_all` does, and `skip` and `head` as `spanwise study` does. For each
    model on each task, it returns the contents of study.json.

    >>> class Cautious:
    ...     def ask(self, request):
    ...         return '{"records": []}'
    >>> (found,) = study("examples/adverse-events.yaml", Cautious(), gold="examples/gold.jsonl")
    >>> list(found["settings"])
    ['zero-shot', 'few-shot', 'chain-of-thought']
    """
    series = _load_evaluation_grid(tasks, models, settings, Path(out or make_default_run_path()))
    studies = plan_prompt_studies(series, skip=skip, head=head)
    series.check_folders()
    progress = hooks.load_display().show_notebook_progress
    return [plan.run(progress).to_dict() | {"folder": str(plan.folder)} for plan in studies]


def _build_evaluation_config(
    task: TaskSource | Pipeline, settings: Mapping[str, Any], *groups: type[Settings]
) -> Config:
    config, source = (task.config, task.dataset) if isinstance(task, Pipeline) else (Config(), task)
    return config.with_settings(task=source).with_arguments(settings, *groups, EvalSettings)


def _load_evaluation_grid(
    tasks: Any, models: Any, settings: Mapping[str, Any], out: Path | None
) -> EvaluationGrid:
    config = Config().with_arguments(settings, *PIPELINE_SETTINGS, EvalSettings)
    models = dict(models) if isinstance(models, Mapping) else _wrap_in_tuple(models)
    config = config.with_settings(tasks=_wrap_in_tuple(tasks), models=models)
    listed = list_configured_tasks(config)
    if listed.skipped:
        log.warning("%s", listed.describe_skipped())
    return EvaluationGrid.load(config, listed, out)


def _wrap_in_tuple(value: object) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, list | tuple) else (value,)
