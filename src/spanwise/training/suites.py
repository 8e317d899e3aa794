"""Train a model for each benchmark of a suite, in a folder that `eval` takes as one model."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Unpack

from spanwise.benchmarks.members import is_suite, list_members
from spanwise.core.errors import UsageError
from spanwise.extractors.encoder.folder import is_model_folder, read_manifest
from spanwise.pipeline.arguments import to_path
from spanwise.training.data import NoTrainingSplit
from spanwise.training.result import TrainedModel
from spanwise.training.train import TrainArguments, train

log = logging.getLogger(__name__)


def train_each(name: str, out: Path, **options: Unpack[TrainArguments]) -> Iterable[TrainedModel]:
    """Train the model of a task, or the models of a suite."""
    return _train_suite(name, out, options) if is_suite(name) else [train(name, out, **options)]


def _train_suite(suite: str, out: Path, options: TrainArguments) -> Iterator[TrainedModel]:
    """Yield each model as it is finished. One that an earlier call finished is left as it is."""
    if stated := [name for name in ("gold", "silver", "dev", "split") if options.get(name)]:
        raise UsageError(f"--{stated[0]} is for one task; a suite trains on its own train splits")
    if out.is_file() or is_model_folder(out):
        raise UsageError(f"{out} exists and is not for the models of a suite; name a new folder")
    members = list_members([suite], data=to_path(options.get("data")))
    lacking = [corpus.name for corpus in members.skipped]
    for member in members.found:
        folder = out / member.file_name
        if is_model_folder(folder) and not read_manifest(folder).training.get("stopped"):
            log.info("%s is already trained; delete it to train it again", folder)
            continue
        own: TrainArguments = {**options, "data": member.data}
        try:
            model = train(member.task, folder, **own)
        except NoTrainingSplit:
            lacking.append(str(member.task))
            continue
        yield model
        if model.stopped:
            return
    if lacking:
        log.warning("Skipped, for want of a split to train on: %s", ", ".join(lacking))
