"""Outputs that are folders of several files."""

import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from spanwise.core.errors import UsageError
from spanwise.io.saving.output import AtomicOutput, replace_file_keeping_permissions

SEEDS = "seeds"


def name_seed_folder(number: int) -> str:
    """Name the folder of a second or later run of `--seeds`, within that of the first."""
    return f"{SEEDS}/run-{number}"


def is_partial_output_folder(folder: Path) -> bool:
    """Tell whether a folder is an unfinished output, like run.partial, beside a finished one."""
    is_marked = re.fullmatch(r"\.partial(-\d+)?", folder.suffix)
    return bool(is_marked) and folder.with_suffix("").is_dir()


class _AtomicOutputFolder(AtomicOutput):
    """A base class for output folders, whose unfinished results are named like run.partial."""

    def _add_mark(self, path: Path, mark: str) -> str:
        return f"{path.name}.{mark}"


class ReplacingOutputFolder(_AtomicOutputFolder):
    """An output folder, such as a brat export, that is replaced whole unless someone edited it."""

    def _check(self) -> None:
        if not self._may_replace(is_whole=True):
            raise UsageError(
                f"{self.path} exists, and what it holds would be lost; name a new folder"
            )
        if self._target.is_mount():
            raise UsageError(f"{self.path} is a mount point; name a folder within it")

    def _may_replace(self, *, is_whole: bool) -> bool:
        target = self._target
        is_vacant = not target.exists() or (target.is_dir() and not any(target.iterdir()))
        return is_vacant or (is_whole and self._receipts.is_untouched(target))

    def _move_in(self) -> None:
        if self.temporary.exists() and self._target.exists():
            shutil.copymode(self._target, self.temporary)
            self._target.rename(self._workspace / "earlier")
        super()._move_in()


class MergingOutputFolder(_AtomicOutputFolder):
    """An output folder in which a job replaces only the files that it writes.

    So the folder may hold the user's own files, or be a mount point.
    """

    def __init__(
        self, path: Path, holds_result: Callable[[Path], bool], protected: Iterable[object] = ()
    ) -> None:
        """Set up an output folder. `holds_result` tells whether a folder has a full result."""
        super().__init__(path, protected=protected)
        self._holds_result = holds_result

    @contextmanager
    def claim(self) -> Iterator[Path]:
        with self.explaining_errors():
            new = [path for path in (self._target, *self._target.parents) if not path.exists()]
        try:
            with super().claim() as temporary:
                temporary.mkdir()
                yield temporary
        finally:
            with suppress(OSError):  # Only a folder that is still empty can be removed.
                for folder in new:
                    folder.rmdir()

    @property
    def _workspace(self) -> Path:
        return self._target / ".spanwise.part"

    def _name_part(self, number: int) -> Path:
        """Return the path for an unfinished result, normally beside the output folder.

        It goes inside the folder if that is a mount point, or if its parent is not writable.
        """
        beside, target = super()._name_part(number), self._target
        is_shut_in = os.path.ismount(target) or not os.access(target.parent, os.W_OK)
        return self.path / beside.name if is_shut_in else beside

    def _check(self) -> None:
        if self._target.is_file():
            raise UsageError(f"{self.path} is a file; name a folder")

    def _may_replace(self, *, is_whole: bool) -> bool:
        return is_whole or not self._holds_result(self._target)

    def _move_in(self) -> None:
        for file in [path for path in self.temporary.rglob("*") if path.is_file()]:
            target = self._target / file.relative_to(self.temporary)
            target.parent.mkdir(parents=True, exist_ok=True)
            replace_file_keeping_permissions(file, target)
