"""Write a file so that it appears whole or not at all, and never replaces an input."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

from spanwise.core.errors import UsageError
from spanwise.io.saving.output import AtomicOutput


class PipeOutput(AtomicOutput):
    """An output path that is a named pipe or a device, so it is written to and never replaced."""

    @contextmanager
    def _hold_workspace(self) -> Iterator[None]:
        with TemporaryDirectory() as self._folder:
            yield

    @property
    def _workspace(self) -> Path:
        return Path(self._folder)

    def commit(self, *, is_whole: bool = True, keeps_parts: bool = False) -> Path:
        with (
            self.explaining_errors(),
            self.temporary.open("rb") as temporary,
            self.path.open("wb") as pipe,
        ):
            shutil.copyfileobj(temporary, pipe)
        return self.path


def make_file_or_pipe_output(
    path: Path, sources: Sequence[Path] = (), protected: Iterable[object] = ()
) -> AtomicOutput:
    with suppress(OSError):
        if path.is_fifo() or path.is_char_device():
            return PipeOutput(path)
    return AtomicOutput(path, sources, protected)


def open_text(path: Path) -> TextIO:
    return path.open("w", encoding="utf-8", errors="backslashreplace", newline="")


@contextmanager
def open_for_atomic_write(path: Path) -> Iterator[TextIO]:
    """Open a text file for writing. It replaces `path` only if the block succeeds."""
    with writing_atomically(path) as temporary, open_text(temporary) as file:
        yield file


@contextmanager
def writing_atomically(path: Path) -> Iterator[Path]:
    """Yield the path of a temporary file, which replaces `path` if the block succeeds."""
    output = make_file_or_pipe_output(path)
    with output.claim() as temporary:
        with output.explaining_errors():
            yield temporary
        output.commit()


def refuse_to_overwrite(output: Path, inputs: Iterable[object]) -> None:
    """Raise an error if an output file is also an input. Inputs that are not paths are ignored."""
    with suppress(OSError):
        if not output.is_file():
            return
    for source in inputs:
        with suppress(OSError):
            if isinstance(source, str | Path) and output.samefile(source):
                raise UsageError(f"{output} is also an input; write somewhere else")
