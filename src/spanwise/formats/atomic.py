"""Output that appears whole or not at all, and never over an input."""

import errno
import glob
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from spanwise.core.errors import UsageError

OUT_OF_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def staged(path: Path, *, folder: bool = False) -> Iterator[Path]:
    """Where to write what takes `path`'s place when the block ends without an error."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.part")
    if target.is_dir() and not folder:
        raise UsageError(f"{path} is a folder; name a file to write")
    if folder and target.exists() and (target.is_file() or any(target.iterdir())):
        raise UsageError(f"{path} exists, and what it holds would be lost; name a new folder")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        for left in target.parent.glob(f".{glob.escape(target.name)}.*.part"):
            if _has_ended(left.suffixes[-2][1:]):
                _remove(left)
        yield draft
        if folder and target.exists():
            target.rmdir()
        draft.replace(target)
    except OSError as error:
        if error.errno in OUT_OF_ROOM:
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise UsageError(f"cannot write {path}: {error.strerror}; choose another place") from None
    finally:
        _remove(draft)


def _remove(draft: Path) -> None:
    with suppress(OSError):
        shutil.rmtree(draft) if draft.is_dir() else draft.unlink()


def _has_ended(process: str) -> bool:
    """Whether a draft's writer was killed. Windows cannot ask that without harm."""
    try:
        if os.name == "posix":
            os.kill(int(process), 0)
    except (OSError, ValueError, OverflowError) as error:
        return isinstance(error, ProcessLookupError)
    return False


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    with (
        staged(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        yield file


def refuse_to_overwrite(output: Path, inputs: Iterable[object]) -> None:
    """`inputs` may hold anything; those that name existing files count."""
    for source in inputs if output.exists() else ():
        with suppress(OSError):
            if isinstance(source, str | Path) and output.samefile(source):
                raise UsageError(f"{output} is also an input; write somewhere else")
