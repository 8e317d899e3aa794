"""Read and write JSON files, whether their objects form one list or stand one on each line."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.io.input_file import InputFile
from spanwise.io.located import Located
from spanwise.io.saving.files import open_text
from spanwise.io.syntax import jsonl
from spanwise.io.text import TextDecoder, read_text


def read_json_value(path: Path) -> Any:
    return _parse_json(read_text(path), path)


def read_json_objects(
    path: Path, key: str | None = None, decoder: TextDecoder | None = None
) -> list[Located[Any]]:
    """Read the objects in a JSON or JSON Lines file, each with its location for error messages.

    If the file is one object with a list under `key`, return that list.
    """
    text = read_text(path, decoder)
    first, _, rest = text.strip().partition("\n")
    if rest and first.startswith("{") and first.rstrip().endswith("}"):
        return list(jsonl.parse_json_lines(text.split("\n"), str(path)))
    value = _parse_json(text, path)
    if isinstance(value, dict) and isinstance(value.get(key), list):
        value = value[key]
    members = value if isinstance(value, list) else [value]
    return [Located(f"{path}, object {number}", member) for number, member in enumerate(members, 1)]


def read_json_input(file: InputFile) -> list[Located[Any]]:
    return read_json_objects(file.path, "documents", file.decoder)


def write_documents_as_json(
    documents: Iterable[Document], task: object, path: Path, losses: object
) -> None:
    """Write documents as a JSON list, one on each line. The format loses no information."""
    with open_text(path) as file:
        file.write("[")
        for number, document in enumerate(documents):
            file.write(",\n" if number else "\n")
            file.write(json.dumps(document.to_dict(), ensure_ascii=False))
        file.write("\n]\n")


def _parse_json(text: str, path: Path) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        location = f"{path}:{error.lineno}" if isinstance(error, json.JSONDecodeError) else path
        raise UsageError(f"{location}: not valid JSON; check that the file is whole") from None
