"""Write a model's folder, in such a way that a stopped run never costs an earlier model."""

import os
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from spanwise.core.errors import UsageError
from spanwise.encoder.folder import is_model_folder


def check_place(folder: Path) -> None:
    """Refuse, before any training, a place where the model could not be written."""
    is_taken = folder.is_file() or any(folder.glob("[!.]*"))
    if is_taken and not is_model_folder(folder):
        raise UsageError(f"{folder} exists and is not a trained model; name a new folder")
    target = folder.resolve()
    nearest = next(each for each in (target, *target.parents) if each.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise UsageError(
            f"cannot write {folder}, as {nearest} is no writable folder; choose another"
        )


def write_model(folder: Path, files: Mapping[str, bytes], *, may_replace: bool) -> Path:
    """Write the files, and return their folder. Unless it may replace a model, it goes beside it.

    The new model is complete on the disk before the old one is touched. The folder itself stays,
    since it may be a mount point, or hold files of the user's own.
    """
    if is_model_folder(folder) and not may_replace:
        folder = _name_beside(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", suffix=".part", dir=folder) as draft:
        for name, contents in files.items():
            Path(draft, name).write_bytes(contents)
        try:
            _move_files(Path(draft), folder)
        except KeyboardInterrupt:  # To stop now would leave half of each model.
            _move_files(Path(draft), folder)
    return folder


def _move_files(source: Path, target: Path) -> None:
    for file in list(source.iterdir()):
        file.replace(target / file.name)


def _name_beside(folder: Path) -> Path:
    named = folder if folder.name not in ("", "..") else folder.resolve()
    suffixes = ("stopped" if number == 1 else f"stopped-{number}" for number in count(1))
    candidates = (named.with_name(f"{named.name}.{suffix}") for suffix in suffixes)
    return next(each for each in candidates if not each.exists())
