"""Read and check a trained model's folder, which holds no code and no training text."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from itertools import count, takewhile
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from spanwise.core.errors import UsageError
from spanwise.core.fields import Fields
from spanwise.core.settings import StrictModel, explain_error
from spanwise.core.task import Task
from spanwise.core.version import refuse_newer_format
from spanwise.extractors.encoder.heads import select_learnable_fields
from spanwise.extractors.encoder.profile import Calibration, Thresholds, TrainingDataProfile
from spanwise.io.saving.folders import name_seed_folder

MODEL_VERSION = 2
"""The version of the folder's format, which covers its files, inputs and heads.

Version 2 added the calibration and linear models, so a folder of version 1 reads as it is.
"""

MANIFEST, TASK, CARD = "model.json", "task.json", "README.md"
ENCODER, CLASSIFIER, LINEAR = "reader.onnx", "judge.onnx", "linear.npz"
WEIGHT_FILES = {ENCODER, CLASSIFIER, LINEAR}
"""A network has the first two files. A linear model has the last, and perhaps a frozen encoder."""
TOKENIZER, SEEN = "tokenizer.json", "seen.txt"

_SETTINGS = {"profile", "thresholds", "calibration"}
_SHAPE_OF_FIELD = {"kind", "is_list", "optional", "min_items", "min", "max", "integer"}
REMEDY = "copy the folder again, or train the model again"


class ModelManifest(StrictModel):
    """A trained model's model.json: its settings, thresholds, training facts and file hashes."""

    version: int = MODEL_VERSION
    spanwise: str
    encoder: str
    weights: Literal["int8", "float32"]
    profile: TrainingDataProfile
    thresholds: Thresholds
    calibration: Calibration = Calibration()
    training: dict[str, Any]
    """Facts for people to read: the amounts of data, the settings and the held-out scores."""
    files: dict[str, str]
    """The SHA-256 of each file that the model needs, by its name."""

    @property
    def fingerprint(self) -> str:
        """A short hash of the files and settings that determine a trained model's predictions."""
        deciding = self.model_dump_json(include={*_SETTINGS, "files"}, exclude_unset=True)
        return hashlib.sha256(deciding.encode()).hexdigest()[:8]

    def seal(self) -> "ModelManifest":
        """Return a copy of a model's manifest with a checksum of its settings, to detect edits."""
        settings = self.model_dump_json(include=_SETTINGS, exclude_defaults=True)
        return self.model_copy(
            update={"files": self.files | hash_file_contents({MANIFEST: settings.encode()})}
        )


def is_model_folder(path: Path) -> bool:
    """Tell whether a folder holds a model that spanwise trained, even a damaged one."""
    kinds = (ENCODER, CLASSIFIER), (LINEAR, SEEN)
    if any(all((path / name).is_file() for name in names) for names in kinds):
        return True
    try:
        return "spanwise" in dict(json.loads((path / MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError):
        return False


def list_further_model_folders(folder: Path) -> list[Path]:
    """List the models that `train --seeds` wrote after the one in `folder`."""
    further = (folder / name_seed_folder(number) for number in count(2))
    return list(takewhile(is_model_folder, further))


def read_model_manifest(folder: Path) -> ModelManifest:
    file = folder / MANIFEST
    if not file.is_file():
        raise UsageError(
            f"{folder} is not a trained model, as it has no {MANIFEST}; name a folder that "
            f"`spanwise train` wrote, or write local:{folder} for a language model"
        )
    try:
        stored = dict(json.loads(file.read_bytes()))
        refuse_newer_format(file, stored.get("version", 1), MODEL_VERSION)
        manifest = ModelManifest.model_validate(stored)
    except (ValueError, TypeError) as error:
        cause = explain_error(error) if isinstance(error, ValidationError) else error
        raise UsageError(f"{file} is damaged ({cause}); {REMEDY}") from None
    if MANIFEST in manifest.files and manifest != manifest.seal():
        raise UsageError(f"{file} is damaged, as its settings have been changed; {REMEDY}")
    return manifest


def read_verified_model_file(folder: Path, manifest: ModelManifest, name: str) -> bytes:
    """Read a file of a trained model, raising an error unless its hash matches the manifest."""
    file = folder / name
    if not file.is_file():
        raise UsageError(f"{file} is missing; {REMEDY}")
    contents = file.read_bytes()
    if hashlib.sha256(contents).hexdigest() != manifest.files.get(name):
        raise UsageError(f"{file} is damaged, or belongs to another model; {REMEDY}")
    return contents


def read_model_task(folder: Path, manifest: ModelManifest) -> Task:
    """Read the extraction task that a model was trained for, which is stored without examples."""
    return Task.model_validate(json.loads(read_verified_model_file(folder, manifest, TASK)))


def hash_file_contents(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: hashlib.sha256(contents).hexdigest() for name, contents in files.items()}


def check_task_matches_model(task: Task, trained_for: Task, folder: Path) -> None:
    """Raise an error unless a task has the record schema that a model was trained for.

    The wording of the two tasks may differ.
    """
    wanted, trained = (
        dict(_list_task_schema_properties(task)),
        dict(_list_task_schema_properties(trained_for)),
    )
    for name in trained | wanted:
        if wanted.get(name) != trained.get(name):
            raise UsageError(
                f"the model in {folder} was trained for the task '{trained_for.name}', which "
                f"differs from this one in {name}: the model has {trained.get(name, 'none')}, and "
                f"this task has {wanted.get(name, 'none')}; use that task, or train for this one"
            )


def _list_task_schema_properties(task: Task) -> Iterable[tuple[str, object]]:
    """Yield the name and value of each property of a task that a trained model must match.

    The names are worded for an error message.
    """
    yield "its fields", ", ".join(sorted(select_learnable_fields(task)))
    yield "its given fields", ", ".join(sorted(task.given)) or "none"
    yield from _list_field_schema_properties(task.given | select_learnable_fields(task), "")
    yield "`many`", task.many
    yield "`at_least_one`", task.at_least_one
    yield "`unordered`", sorted(task.unordered)


def _list_field_schema_properties(fields: Fields, prefix: str) -> Iterable[tuple[str, object]]:
    for name, field in fields.items():
        path = prefix + name
        shape = field.model_dump(include=_SHAPE_OF_FIELD, by_alias=True, exclude_defaults=True)
        yield f"the field '{path}'", shape
        yield f"the labels of '{path}'", ", ".join(sorted(field.labels)) or "none"
        for word, label in field.labels.items():
            allows = None if label.allows is None else sorted(label.allows)
            yield (
                f"the label '{word}' of '{path}'",
                {"symmetric": label.symmetric, "allows": allows},
            )
        yield from _list_field_schema_properties(field.fields, f"{path}.")
