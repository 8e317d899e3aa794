"""Write output so that it appears whole or not at all, and never replaces an input."""

import glob
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from spanwise.core.errors import DISK_FULL, UsageError


@contextmanager
def staging_path(path: Path, *, folder: bool = False) -> Iterator[Path]:
    """Yield a temporary path, and move what is written there to `path` if the block succeeds."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    if target.is_dir() and not folder:
        raise UsageError(f"{path} is a folder; name a file to write")
    if folder and target.exists() and (target.is_file() or any(target.iterdir())):
        raise UsageError(f"{path} exists, and what it holds would be lost; name a new folder")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        for leftover in target.parent.glob(f".{glob.escape(target.name)}.*.part"):
            if _process_has_ended(leftover.suffixes[-2][1:]):
                _remove(leftover)
        yield draft
        if folder and target.exists():
            target.rmdir()
        draft.replace(target)
    except OSError as error:
        if error.errno in DISK_FULL:
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise UsageError(f"cannot write {path}: {error.strerror}; choose another place") from None
    finally:
        _remove(draft)


def _remove(draft: Path) -> None:
    with suppress(OSError):
        if draft.is_dir():
            shutil.rmtree(draft)
        else:
            draft.unlink()


def _process_has_ended(process: str) -> bool:
    """Tell whether the process with this id is gone. Windows has no harmless way to ask."""
    try:
        if os.name == "posix":
            os.kill(int(process), 0)
    except (OSError, ValueError, OverflowError) as error:
        return isinstance(error, ProcessLookupError)
    return False


@contextmanager
def open_atomically(path: Path) -> Iterator[TextIO]:
    """Open a text file for writing. It replaces `path` only if the block succeeds."""
    with (
        staging_path(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        yield file


def refuse_to_overwrite(output: Path, inputs: Iterable[object]) -> None:
    """Raise an error if `output` is one of the `inputs`. Inputs that are not paths are ignored."""
    if not output.exists():
        return
    for source in inputs:
        with suppress(OSError):
            if isinstance(source, str | Path) and output.samefile(source):
                raise UsageError(f"{output} is also an input; write somewhere else")
