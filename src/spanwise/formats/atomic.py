"""Output that appears whole or not at all, and never over an input."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from spanwise.core.errors import UsageError


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """A UTF-8 file that takes `path`'s place when the block ends without an error."""
    target = path.resolve()
    unfinished = target.with_name(f".{target.name}.{os.getpid()}.part")
    if target.is_dir():
        raise UsageError(f"{path} is a folder; name a file to write")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with unfinished.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            yield file
        unfinished.replace(target)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}; choose another place") from None
    finally:
        with suppress(OSError):
            unfinished.unlink()


def refuse_to_overwrite(output: Path, inputs: Iterable[object]) -> None:
    """`inputs` may hold anything; those that name existing files count."""
    for source in inputs:
        with suppress(OSError):
            if isinstance(source, str | Path) and output.samefile(source):
                raise UsageError(f"{output} is also an input; write somewhere else")
