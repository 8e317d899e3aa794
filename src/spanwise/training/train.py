"""Train a small model on labelled documents."""

import logging
import time
from importlib.util import find_spec
from pathlib import Path
from typing import TypedDict, Unpack

from pydantic import ValidationError

from spanwise.benchmarks.dataset import Dataset
from spanwise.core.errors import UsageError
from spanwise.core.spec import explain_error
from spanwise.display.terminal.console import measured_progress
from spanwise.extractors.encoder.heads import left_out_fields
from spanwise.io.labelled import Labelled
from spanwise.io.tasks import TaskSource
from spanwise.pipeline.arguments import PathLike, refuse_unknown, to_path
from spanwise.training.data import Sources, choose_data
from spanwise.training.output import place_of_model
from spanwise.training.result import TrainedModel
from spanwise.training.settings import TrainingSettings

log = logging.getLogger(__name__)


class TrainArguments(TypedDict, total=False):
    gold: Labelled | None
    silver: Labelled | None
    dev: Labelled | None
    data: PathLike | None
    split: str | None
    limit: int | None
    encoder: PathLike | None
    epochs: float | None
    max_minutes: float | None
    seed: int | None


def train(task: TaskSource, out: PathLike, **options: Unpack[TrainArguments]) -> TrainedModel:
    """Train a small model for a task, and write it to the folder `out`.

    Args:
        task: Anything that `load_task` takes. Without `gold` or `silver`, a benchmark's name also
            stands for its train split.
        gold: Documents that people labelled, or a file, a folder or a DataFrame of them.
        silver: Documents that a model labelled. They are learned first, and the gold after them.
        dev: Documents on which to choose and measure the model. The default holds out a tenth.
        data: Your own copy of a benchmark's files.
        split: The benchmark's split to train on.
        limit: Use a seeded sample of this many documents of the gold, or else of the silver.
        encoder: The name of an encoder on the Hugging Face hub, or a folder that holds one.
        epochs: Go through the documents this many times. The default depends on their number.
        max_minutes: Fit the training into this time.
        seed: The same seed gives the same model on a CPU, unless the time limit cuts it short.

    If it is interrupted, it returns the best model so far, whose `stopped` is true.
    """
    started = time.monotonic()
    refuse_unknown(options, TrainArguments)
    settings = _to_settings(options)
    dataset = Dataset.load(task, to_path(options.get("data")))
    if left_out := left_out_fields(dataset.task):
        log.warning(
            "A trained model cannot write free text, so it leaves out %s", ", ".join(left_out)
        )
    place = place_of_model(Path(out))
    if not all(map(find_spec, ("torch", "transformers", "onnx"))):
        raise UsageError("training needs PyTorch; run pip install 'spanwise[train]'")
    sources = Sources(
        gold=options.get("gold"),
        silver=options.get("silver"),
        dev=options.get("dev"),
        split=options.get("split"),
        limit=options.get("limit"),
    )
    data = choose_data(dataset, sources, settings.seed)
    log.info(
        "Learning from %s gold and %s silver texts, with %s held out",
        *(f"{len(each):,}" for each in (data.gold, data.silver, data.held_out)),
    )

    with place.claim():
        from spanwise.training.run import TrainingRun  # PyTorch takes seconds to import.

        run = TrainingRun(dataset.task, data, settings, place, started)
        with measured_progress("training") as show:
            return run.run(show)


def _to_settings(options: TrainArguments) -> TrainingSettings:
    stated = {
        k: v for k, v in options.items() if k in TrainingSettings.model_fields and v is not None
    }
    if "encoder" in stated:
        stated["encoder"] = str(stated["encoder"])
    try:
        return TrainingSettings.model_validate(stated)
    except ValidationError as error:
        raise UsageError(explain_error(error)) from None
