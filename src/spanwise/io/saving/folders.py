"""These are the places of outputs that have several files."""

import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from spanwise.core.errors import UsageError
from spanwise.io.saving.output import Output, replace_keeping_mode


def is_part(folder: Path) -> bool:
    """Tell by its name whether a folder is an unfinished output, beside a finished one."""
    return (
        bool(re.fullmatch(r"\.partial(-\d+)?", folder.suffix)) and folder.with_suffix("").is_dir()
    )


class _FolderOutput(Output):
    def _mark_name(self, path: Path, mark: str) -> str:
        return f"{path.name}.{mark}"


class ReplacedFolder(_FolderOutput):
    """This folder is replaced as a whole, unless people have worked in it, as they do with brat."""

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


class MergedFolder(_FolderOutput):
    """Only our own files are replaced in this folder, as it may hold the user's, or be mounted."""

    def __init__(
        self, path: Path, holds_result: Callable[[Path], bool], protected: Iterable[object] = ()
    ) -> None:
        """`holds_result` tells whether a folder has a complete result."""
        super().__init__(path, protected=protected)
        self._holds_result = holds_result

    @contextmanager
    def claim(self) -> Iterator[Path]:
        with self.explaining_errors():
            new = [each for each in (self._target, *self._target.parents) if not each.exists()]
        try:
            with super().claim() as draft:
                draft.mkdir()
                yield draft
        finally:
            with suppress(OSError):  # Only a folder that is still empty can be removed.
                for folder in new:
                    folder.rmdir()

    @property
    def _workspace(self) -> Path:
        return self._target / ".spanwise.part"

    def _name_part(self, number: int) -> Path:
        """If the part could not last beside the folder, as beside a mount, it goes within it."""
        beside, target = super()._name_part(number), self._target
        is_shut_in = os.path.ismount(target) or not os.access(target.parent, os.W_OK)
        return self.path / beside.name if is_shut_in else beside

    def _check(self) -> None:
        if self._target.is_file():
            raise UsageError(f"{self.path} is a file; name a folder")

    def _may_replace(self, *, is_whole: bool) -> bool:
        return is_whole or not self._holds_result(self._target)

    def _move_in(self) -> None:
        for file in [each for each in self.temporary.rglob("*") if each.is_file()]:
            target = self._target / file.relative_to(self.temporary)
            target.parent.mkdir(parents=True, exist_ok=True)
            replace_keeping_mode(file, target)
