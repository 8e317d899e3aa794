"""From the paths that users name to files."""

import glob
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

from spanwise.core.errors import UsageError
from spanwise.formats.detect import by_ending
from spanwise.formats.syntax.jsonl import OnError

log = logging.getLogger(__name__)

STANDARD_INPUT = Path("-")

_UNREAD = (None, "graphml")
_MOST_NAMES_TOLD = 3


def files_in(paths: Iterable[Path], on_error: OnError) -> Iterator[Path]:
    """Folders at any depth, and patterns that no shell expanded, each in order of name."""
    for path in paths:
        if path.is_dir():
            found = _in_folder(path)
        elif not path.exists() and set("*?[") & set(str(path)):
            matches = sorted(glob.glob(str(path), recursive=True))  # noqa: PTH207
            found = _without_twins([Path(each) for each in matches if not Path(each).is_dir()])
        else:
            found = [path]
        if not found:
            on_error(UsageError(f"{path} has no file that spanwise reads; check the path"))
        yield from found


def _in_folder(folder: Path) -> list[Path]:
    """Less hidden files, and the locks that Office leaves."""
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if not path.is_dir()
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    ]
    if unread := [path for path in files if by_ending(path) in _UNREAD and path.suffix != ".conf"]:
        names = ", ".join(path.name for path in unread[:_MOST_NAMES_TOLD])
        log.warning(
            "%s: %d files of other kinds are passed over, such as %s", folder, len(unread), names
        )
    return _without_twins([path for path in files if by_ending(path) not in _UNREAD])


def _without_twins(files: list[Path]) -> list[Path]:
    """A brat pair is read once, by its text."""
    texts = {path for path in files if path.suffix == ".txt"}
    return [
        path for path in files if path.suffix != ".ann" or path.with_suffix(".txt") not in texts
    ]
