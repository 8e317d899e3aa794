"""Train a small model for a task, or one for each benchmark of a suite."""

import logging
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from spanwise.benchmarks.catalogue import is_suite
from spanwise.benchmarks.dataset import Dataset
from spanwise.benchmarks.task_list import resolve_requested_tasks
from spanwise.core.errors import UsageError
from spanwise.core.settings import PathLike
from spanwise.extractors.encoder.folder import is_model_folder, read_model_manifest
from spanwise.extractors.encoder.heads import log_skipped_free_text_fields
from spanwise.io.labelled import LabelledSource
from spanwise.io.saving.folders import MergingOutputFolder, name_seed_folder
from spanwise.io.tasks import TaskSource
from spanwise.pipeline.config import Config
from spanwise.scoring.means import average_seeds
from spanwise.training.data import NoTrainingSplitError, prepare_training_data
from spanwise.training.result import TrainedModel
from spanwise.training.settings import TrainingSettings

log = logging.getLogger(__name__)


def train(
    task: TaskSource,
    out: PathLike,
    *,
    gold: LabelledSource | None = None,
    silver: LabelledSource | None = None,
    unlabelled: LabelledSource | Iterable[str] | None = None,
    **settings: Any,
) -> TrainedModel:
    """Train a small model for a task, and write it to the folder `out`. It needs PyTorch.

    If it is interrupted, it returns the best model so far, whose `stopped` is true.

    Args:
        gold: Documents that people labelled, as a file, a folder, a list or a DataFrame.
        silver: Documents that a model labelled, which are learned first.
        unlabelled: More texts, which a large teacher labels for the model.
        settings: The other keys of a configuration's `train`, such as `preset` and `dev`.

    >>> model = train("examples/adverse-events.yaml", "model", gold="examples/gold.jsonl", epochs=1)
    >>> spanwise.extract("examples/adverse-events.yaml", "A rash.", model=model.folder).status
    'ok'
    """
    if isinstance(unlabelled, list):  # In a configuration, a list of strings would be of paths.
        unlabelled = tuple(unlabelled)
    settings |= {"gold": gold, "silver": silver, "unlabelled": unlabelled}
    config = Config().with_arguments(settings, TrainingSettings).with_settings(task=task)
    return _train_each_seed(config, Path(out))


def train_models(config: Config, out: Path) -> Iterable[TrainedModel]:
    """Train one model for an extraction task, or one for each benchmark of a suite."""
    return (
        _train_benchmark_suite(config, out)
        if is_suite(config.task)
        else [_train_each_seed(config, out)]
    )


def _train_each_seed(config: Config, out: Path) -> TrainedModel:
    """Train the first seed's model into `out`, and those of any further seeds into subfolders."""
    settings = config[TrainingSettings]
    if not settings.seeds:
        return _train_model(config, out)
    models: list[TrainedModel] = []
    for number in range(1, settings.seeds + 1):
        log.info("Model %d of %d", number, settings.seeds)
        seeded = config.with_settings(seed=settings.seed + number - 1)
        model = _train_model(seeded, out / name_seed_folder(number) if models else out)
        if model.stopped:
            return model
        models.append(TrainedModel.read(model.folder))
    caveats = dict.fromkeys(caveat for model in models for caveat in model.caveats)
    mean = average_seeds([model.result for model in models])
    return replace(models[0], result=mean, caveats=tuple(caveats))


def _train_model(config: Config, out: Path) -> TrainedModel:
    started = time.monotonic()
    settings = config[TrainingSettings]
    dataset = Dataset.load(config.task, settings.data)
    log_skipped_free_text_fields(dataset.task, logging.WARNING)
    if (out.is_file() or any(out.glob("[!.]*"))) and not is_model_folder(out):
        raise UsageError(f"{out} exists and is not a trained model; name a new folder")
    output = MergingOutputFolder(out, is_model_folder)
    if not all(map(find_spec, ("torch", "transformers", "onnx", "sklearn"))):
        raise UsageError(
            "training needs PyTorch and scikit-learn; run pip install 'spanwise[train]'"
        )
    corpus = prepare_training_data(dataset, settings)
    data = corpus.first
    if settings.seeds and _find_finished_job(out) == data.fingerprint_job(dataset.task, settings):
        log.info("%s is already trained; delete it to train it again", out)
        return TrainedModel.read(out)
    log.info(
        "Learning from %s gold, %s silver and %s unlabelled texts, with %s held out",
        *(f"{len(part):,}" for part in (data.gold, data.silver, data.unlabelled, data.held_out)),
    )
    with output.claim():
        from spanwise.training.run import TrainingRun  # PyTorch takes seconds to import.

        return TrainingRun(dataset.task, corpus, settings, output, started).run()


def _find_finished_job(folder: Path) -> str | None:
    """Return the fingerprint of the job whose whole model a folder holds, or None if it has none.

    It is empty for a model that does not record one.
    """
    facts = read_model_manifest(folder).training if is_model_folder(folder) else {"stopped": True}
    return None if facts.get("stopped") else str(facts.get("job", ""))


def _train_benchmark_suite(config: Config, out: Path) -> Iterator[TrainedModel]:
    """Train and yield a model for each benchmark of a suite, skipping those already trained."""
    settings = config[TrainingSettings]
    for_one_task = ("gold", "silver", "unlabelled", "dev", "split")
    if given := [name for name in for_one_task if getattr(settings, name)]:
        raise UsageError(f"--{given[0]} is for one task; a suite trains on its own train splits")
    if out.is_file() or is_model_folder(out):
        raise UsageError(f"{out} exists and is not for the models of a suite; name a new folder")
    tasks = resolve_requested_tasks([config.task], data=settings.data)
    lacking = [corpus.name for corpus in tasks.skipped]
    for listed in tasks.available:
        folder = out / listed.file_name
        last = folder / name_seed_folder(count) if (count := settings.seeds or 1) > 1 else folder
        if _find_finished_job(last) is not None:
            log.info("%s is already trained; delete it to train it again", folder)
            continue
        try:
            model = _train_each_seed(
                config.with_settings(task=listed.task, data=listed.data), folder
            )
        except NoTrainingSplitError:
            lacking.append(str(listed.task))
            continue
        yield model
        if model.stopped:
            return
    if lacking:
        log.warning("Skipped, for want of a split to train on: %s", ", ".join(lacking))
