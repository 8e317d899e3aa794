"""The input file, as the reader of every format receives it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spanwise.core.errors import UsageError
from spanwise.io.located import Located, OnError, raise_error
from spanwise.io.text import TextDecoder, read_file_lines


@dataclass(frozen=True)
class InputFile:
    """An input file's path, with the user's settings for reading it, such as the encoding."""

    path: Path
    decoder: TextDecoder = field(default_factory=TextDecoder)
    text_column: str | None = None
    by_line: bool = False
    """Whether each line of plain text is a document of its own."""
    on_error: OnError = raise_error
    open_lines: Iterable[str] | None = None
    """The lines of a stream that is already open, such as standard input."""
    use_cache: bool = True
    """Whether what OCR reads may be kept on the disk."""

    def read_lines(self) -> Iterable[str]:
        return (
            read_file_lines(self.path, self.decoder) if self.open_lines is None else self.open_lines
        )

    def to_single_document(self, keys: dict[str, Any]) -> list[Located[dict[str, Any]]]:
        """Make one document of a whole file, with its path as the id. Raise if it has no text."""
        if not keys["text"].strip():
            raise UsageError(f"{self.path} holds no text; check that it is the right input")
        return [Located(str(self.path), {"id": str(self.path)} | keys)]
