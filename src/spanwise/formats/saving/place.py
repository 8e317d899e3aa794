"""A place is where one job's output goes.

A job claims its place before it starts, writes a hidden draft, and then publishes the draft.
"""

import logging
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from spanwise.core.errors import DISK_FULL, UsageError
from spanwise.formats.saving.receipts import Receipts

log = logging.getLogger(__name__)

_MOST_PARTS = 9


class Place:
    """This is the place of a file. Subclasses adapt it to folders and pipes."""

    def __init__(self, path: Path, sources: Sequence[Path] = ()) -> None:
        """A job that may be run again after it has ended names its input paths as `sources`."""
        self._is_repeatable = bool(sources)
        self.path = path
        self._target = Path(os.path.realpath(path))
        # When a command is run again, the shell may expand a pattern to its earlier output too.
        outputs = {self._target, self._name_part(1).resolve()}
        self._receipts = Receipts(each for each in sources if each.resolve() not in outputs)

    @property
    def draft(self) -> Path:
        """While the place is claimed, the output is written here."""
        return self._workspace / "draft"

    @contextmanager
    def claim(self) -> Iterator[Path]:
        """Refuse a place that cannot be written, or that another job has. Else yield the draft."""
        with ExitStack() as stack:
            with self.explaining_errors():
                self._check()
                stack.enter_context(self._hold_workspace())
            yield self.draft

    def publish(self, *, is_whole: bool = True) -> Path:
        """Move the draft into place, and return where it now is.

        A draft that is not whole never replaces an earlier result. It goes beside that, as a part,
        and stays there until a later draft is published.
        """
        with self.explaining_errors():
            if not self._may_replace(is_whole=is_whole):
                return self._move_beside()
            try:
                self._move_in()
            except KeyboardInterrupt:  # To stop now could leave half of each result.
                self._move_in()
            if self._is_repeatable or not is_whole:
                self._receipts.keep(self._target)
            self._remove_parts()
        return self.path

    def without_own_output(self, inputs: Sequence[Path]) -> list[Path]:
        """Leave out of the input files whatever an earlier run of the same command wrote."""
        outputs = filter(self._receipts.is_untouched, (self.path, *self._list_parts()))
        own = [each.resolve() for each in outputs]
        return [file for file in inputs if not any(file.resolve().is_relative_to(o) for o in own)]

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        """Make an `OSError` name the place, and not its draft."""
        try:
            yield
        except Timeout:
            raise UsageError(
                f"another job is writing {self.path}; let it finish, or write somewhere else"
            ) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            if error.errno in DISK_FULL:
                raise OSError(error.errno, error.strerror, str(self.path)) from None
            why = "Not a directory" if isinstance(error, FileExistsError) else error.strerror
            raise UsageError(f"cannot write {self.path}: {why}; choose another place") from None

    @property
    def _workspace(self) -> Path:
        return self._target.parent / f".{self._target.name}.part"

    @contextmanager
    def _hold_workspace(self) -> Iterator[None]:
        """Lock a private folder for the draft. A job that was killed may have left it behind."""
        self._workspace.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = self._workspace / "lock"
        try:
            with FileLock(lock, timeout=0):
                try:
                    for leftover in set(self._workspace.iterdir()) - {lock}:
                        _remove(leftover)
                    yield
                finally:
                    shutil.rmtree(self._workspace, ignore_errors=True)
        finally:
            with suppress(OSError):  # Windows deletes the lock's file only once it is released.
                self._workspace.rmdir()

    def _check(self) -> None:
        if self._target.is_dir():
            raise UsageError(f"{self.path} is a folder; name a file to write")

    def _may_replace(self, *, is_whole: bool) -> bool:
        return is_whole or not (self._target.exists() and self._target.stat().st_size)

    def _move_in(self) -> None:
        if self.draft.exists():
            replace_keeping_mode(self.draft, self._target)

    def _move_beside(self) -> Path:
        self._remove_parts()
        part = next(each for each in map(self._name_part, count(1)) if not each.exists())
        shutil.copymode(self._target, self.draft)
        shutil.move(self.draft, part)
        self._receipts.keep(part)
        log.warning("%s stays as it was. What this run has written is in %s", self.path, part)
        return part

    def _list_parts(self) -> list[Path]:
        return [each for each in map(self._name_part, range(1, _MOST_PARTS + 1)) if each.exists()]

    def _remove_parts(self) -> None:
        """Remove the parts of earlier runs, except any that the user has worked on."""
        for part in filter(self._receipts.is_untouched, self._list_parts()):
            _remove(part)

    def _name_part(self, number: int) -> Path:
        named = self._target if self.path.name in ("", "..") else self.path
        mark = "partial" if number == 1 else f"partial-{number}"
        return named.parent / self._mark_name(named, mark)

    def _mark_name(self, path: Path, mark: str) -> str:
        """Put a mark before a file's endings, since those tell its format."""
        endings = "".join(path.suffixes)
        return f"{path.name.removesuffix(endings)}.{mark}{endings}"


def replace_keeping_mode(source: Path, target: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.copymode(target, source)
    source.replace(target)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()
