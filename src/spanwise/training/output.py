"""Write a model's folder, in such a way that an earlier model in its place is never lost."""

import os
import shutil
from collections.abc import Mapping
from itertools import count
from pathlib import Path

from spanwise.core.errors import UsageError
from spanwise.encoder.folder import is_model_folder
from spanwise.formats.atomic import staging_path


def check_place(folder: Path) -> None:
    """Refuse, before any training, a place where the model could not be written."""
    is_taken = folder.exists() and (folder.is_file() or any(folder.iterdir()))
    if is_taken and not is_model_folder(folder):
        raise UsageError(f"{folder} exists and is not a trained model; name a new folder")
    parent = next(each for each in folder.resolve().parents if each.exists())
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise UsageError(
            f"cannot write {folder}, as {parent} is no writable folder; choose another"
        )


def write_model(folder: Path, files: Mapping[str, bytes], *, may_replace: bool) -> Path:
    """Write the files, and return their folder. Unless it may replace a model, it goes beside it.

    The new model is complete on the disk before the old one is touched. Any files of the user's
    own in the old folder move into the new one.
    """
    if not is_model_folder(folder):
        return _write_new(folder, files)
    if not may_replace:
        return _write_new(_free_name(folder, "stopped"), files)
    target = folder.resolve()
    new = _write_new(_free_name(target, "new"), files)
    old = target.rename(_free_name(target, "old"))
    new.rename(target)
    for entry in old.iterdir():
        if entry.name not in files:
            entry.rename(target / entry.name)
    shutil.rmtree(old)
    return folder


def _write_new(folder: Path, files: Mapping[str, bytes]) -> Path:
    with staging_path(folder, folder=True) as draft:
        draft.mkdir()
        for name, contents in files.items():
            (draft / name).write_bytes(contents)
    return folder


def _free_name(folder: Path, purpose: str) -> Path:
    named = folder if folder.name not in ("", "..") else folder.resolve()
    suffixes = (purpose if number == 1 else f"{purpose}-{number}" for number in count(1))
    candidates = (named.with_name(f"{named.name}.{suffix}") for suffix in suffixes)
    return next(each for each in candidates if not each.exists())
