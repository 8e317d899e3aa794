"""Write a file so that it appears whole or not at all, and never replaces an input."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

from spanwise.core.errors import UsageError
from spanwise.io.saving.place import Place


class Pipe(Place):
    """A named pipe or a device is written to, and never replaced."""

    @contextmanager
    def _hold_workspace(self) -> Iterator[None]:
        with TemporaryDirectory() as self._temporary:
            yield

    @property
    def _workspace(self) -> Path:
        return Path(self._temporary)

    def publish(self, *, is_whole: bool = True, keeps_parts: bool = False) -> Path:
        with self.explaining_errors(), self.draft.open("rb") as draft, self.path.open("wb") as pipe:
            shutil.copyfileobj(draft, pipe)
        return self.path


def place_of_file(
    path: Path, sources: Sequence[Path] = (), protected: Iterable[object] = ()
) -> Place:
    with suppress(OSError):
        if path.is_fifo() or path.is_char_device():
            return Pipe(path)
    return Place(path, sources, protected)


def open_text(path: Path) -> TextIO:
    return path.open("w", encoding="utf-8", errors="backslashreplace", newline="")


@contextmanager
def open_atomically(path: Path) -> Iterator[TextIO]:
    """Open a text file for writing. It replaces `path` only if the block succeeds."""
    with drafting(path) as draft, open_text(draft) as file:
        yield file


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """Yield the path of a draft, which replaces `path` if the block succeeds."""
    place = place_of_file(path)
    with place.claim() as draft:
        with place.explaining_errors():
            yield draft
        place.publish()


def refuse_to_overwrite(output: Path, inputs: Iterable[object]) -> None:
    """Raise an error if `output` is one of the `inputs`. Inputs that are not paths are ignored."""
    with suppress(OSError):
        if not output.is_file():
            return
    for source in inputs:
        with suppress(OSError):
            if isinstance(source, str | Path) and output.samefile(source):
                raise UsageError(f"{output} is also an input; write somewhere else")
