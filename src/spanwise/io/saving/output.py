"""The file to which one job writes.

A job claims its output before it starts, writes a hidden temporary file, and then commits that. A
part is an unfinished result that is kept beside a finished one, as found.partial.jsonl.
"""

import logging
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from spanwise.core.errors import DISK_FULL, UsageError
from spanwise.io.saving.receipts import OutputFingerprints

log = logging.getLogger(__name__)

_MOST_PARTS = 99


class AtomicOutput:
    """A job's output file, which is locked, written to a temporary path, and moved into place.

    Subclasses adapt it to folders and pipes.
    """

    def __init__(
        self, path: Path, sources: Sequence[Path] = (), protected: Iterable[object] = ()
    ) -> None:
        """Set up a job's output file, without touching the disk yet.

        Args:
            sources: The input paths by which a job is known when it is run again. Without any, a
                job never counts a whole output as its own.
            protected: Other things that the job reads. No part that holds one is removed.
        """
        self.path = path
        self._target = Path(os.path.realpath(path))
        self._protected = [Path(item) for item in protected if isinstance(item, str | Path)]
        # When a command is run again, the shell may expand a pattern to its earlier output too.
        outputs = self._target, self._name_part(1).resolve()
        self._sources = [source for source in sources if not _is_path_under_any(source, outputs)]
        self._receipts = OutputFingerprints(self._sources)

    @property
    def temporary(self) -> Path:
        """The temporary path that a job writes to, before its output is moved into place."""
        return self._workspace / "output"

    @contextmanager
    def claim(self) -> Iterator[Path]:
        """Lock an output file and yield a temporary path, or fail if busy or unwritable."""
        with ExitStack() as stack:
            with self.explaining_errors():
                self._check()
                stack.enter_context(self._hold_workspace())
            yield self.temporary

    def commit(self, *, is_whole: bool = True, keeps_parts: bool = False) -> Path:
        """Move a job's temporary file to its output path, and return where it ended up.

        An incomplete result never replaces an earlier one. It goes beside that, as in
        found.partial.jsonl, and stays there until a later commit. Set `keeps_parts` if this result
        may lack work that an earlier partial file has.
        """
        with self.explaining_errors():
            if not self._may_replace(is_whole=is_whole):
                if not keeps_parts:
                    self._remove_parts()
                return self._move_beside()
            try:
                self._move_in()
            except KeyboardInterrupt:  # To stop now could leave half of each result.
                self._move_in()
            if self._sources or not is_whole:
                self._receipts.keep(self._target)
            if is_whole:
                self._remove_parts()
        return self.path

    def drop_own_output(self, inputs: Sequence[Path]) -> list[Path]:
        """Filter a command's input files, dropping any that its own earlier run wrote."""
        outputs = filter(self._receipts.is_untouched, (self.path, *self._list_parts()))
        written = [output.resolve() for output in outputs]
        return [file for file in inputs if not _is_path_under_any(file, written)]

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        """Reword an `OSError` in writing to name the output path, not the temporary file."""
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
        """Lock a private folder for an output's temporary file, clearing any leftovers.

        A killed job may have left such a folder behind.
        """
        self._workspace.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = self._workspace / "lock"
        try:
            with FileLock(lock, timeout=0):
                try:
                    for leftover in set(self._workspace.iterdir()) - {lock}:
                        _remove_file_or_folder(leftover)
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
        if self.temporary.exists():
            replace_file_keeping_permissions(self.temporary, self._target)

    def _move_beside(self) -> Path:
        part = next(name for name in map(self._name_part, count(1)) if not name.exists())
        shutil.copymode(self._target, self.temporary)
        shutil.move(self.temporary, part)
        self._receipts.keep(part)
        log.warning("%s stays as it was. What this run has written is in %s", self.path, part)
        return part

    def _list_parts(self) -> list[Path]:
        return [part for part in map(self._name_part, range(1, _MOST_PARTS + 1)) if part.exists()]

    def _remove_parts(self) -> None:
        """Delete the partial outputs of earlier runs, except any that the user has edited."""
        for part in filter(self._receipts.is_untouched, self._list_parts()):
            if not any(
                _is_path_under_any(protected, [part.resolve()]) for protected in self._protected
            ):
                _remove_file_or_folder(part)

    def _name_part(self, number: int) -> Path:
        named = self._target if self.path.name in ("", "..") else self.path
        mark = "partial" if number == 1 else f"partial-{number}"
        return named.parent / self._add_mark(named, mark)

    def _add_mark(self, path: Path, mark: str) -> str:
        """Insert a word like "partial" before a file's extensions, which tell its format."""
        endings = "".join(path.suffixes)
        return f"{path.name.removesuffix(endings)}.{mark}{endings}"


def replace_file_keeping_permissions(source: Path, target: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.copymode(target, source)
    source.replace(target)


def _is_path_under_any(path: Path, roots: Iterable[Path]) -> bool:
    return any(Path(os.path.realpath(path)).is_relative_to(root) for root in roots)


def _remove_file_or_folder(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()
