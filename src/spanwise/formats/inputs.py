"""The documents in users' files and on standard input, one at a time."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.formats import jsonl
from spanwise.formats.jsonl import OnError, Placed
from spanwise.formats.text import decode_lines, read_lines

STANDARD_INPUT = Path("-")
JSON_LINES = (".jsonl", ".ndjson")
_PLAIN = (".txt", ".text", ".md")


def read_inputs(
    paths: Sequence[Path], *, by_line: bool = False, on_error: OnError = jsonl.fail
) -> Iterator[Placed[Document]]:
    """A text file is one document, or with `by_line` one for each line that is not blank."""
    for path in paths:
        try:
            yield from _read(path, by_line, on_error)
        except UsageError as error:
            on_error(error)


def _read(path: Path, by_line: bool, on_error: OnError) -> Iterator[Placed[Document]]:
    suffix = path.suffix.lower()
    if path.is_dir():
        raise UsageError(f"{path} is a folder; name its files, as in {path / '*.txt'}")
    if suffix not in ("", *JSON_LINES, *_PLAIN) and path.exists():
        raise UsageError(f"{path}: cannot read {suffix} files; save it as .txt or .jsonl")

    name = "stdin" if path == STANDARD_INPUT else str(path)
    lines: Iterable[str]
    lines = decode_lines(_standard_input(), name) if path == STANDARD_INPUT else read_lines(path)
    is_json = suffix in JSON_LINES
    if not suffix:
        is_json, lines = _sniff(lines)
    if is_json:
        yield from jsonl.documents(jsonl.objects(lines, name, on_error), on_error)
    elif by_line:
        for number, line in enumerate(lines, start=1):
            if line.strip():
                place = f"{name}:{number}"
                yield Placed(place, Document(id=place, text=line.rstrip("\r\n")))
    elif (text := "".join(lines)).strip():
        yield Placed(name, Document(id=name, text=text))
    else:
        raise UsageError(f"{name} holds no text; check that it is the right input")


def _standard_input() -> BinaryIO:
    """A reader of our own: at exit Python aborts if a thread is still waiting on `sys.stdin`."""
    return open(sys.stdin.fileno(), "rb", closefd=False)


def _sniff(lines: Iterable[str]) -> tuple[bool, Iterable[str]]:
    """Whether the first line that is not blank opens a JSON object, and all the lines again."""
    remaining, seen = iter(lines), []
    for line in remaining:
        seen.append(line)
        if line.strip():
            break
    return "".join("".join(seen).split()).startswith('{"'), chain(seen, remaining)
