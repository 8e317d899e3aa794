"""Write documents as they are finished."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from spanwise.core.errors import UsageError
from spanwise.formats import jsonl
from spanwise.formats.atomic import replacing
from spanwise.formats.inputs import JSON_LINES


@contextmanager
def line_writer(path: Path | None) -> Iterator[Callable[[Any], None]]:
    """JSON Lines to standard output (also `-`), or to a file that appears when the block ends.

    If the block stops early, the file holds what was finished. If nothing was, an earlier file
    stays as it is.
    """
    if path is None or path == Path("-"):
        yield lambda value: print(jsonl.line(value), end="", flush=True)
        return
    if path.suffix.lower() not in JSON_LINES:
        raise UsageError(f"cannot write {path}: end its name in .jsonl")
    stop = None
    with replacing(path) as file:

        def write(value: Any) -> None:
            file.write(jsonl.line(value))

        try:
            yield write
        except BaseException as error:
            if isinstance(error, OSError) or not file.tell():
                raise
            stop = error
    if stop:
        raise stop
