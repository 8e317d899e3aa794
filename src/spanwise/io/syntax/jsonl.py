"""Read and write JSON Lines, which is the native format of documents."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.settings import explain_error
from spanwise.io.input_file import InputFile
from spanwise.io.limits import check_json_nesting_depth
from spanwise.io.located import Located, OnError, raise_error
from spanwise.io.text import read_file_lines, repair_non_utf8_filename


def parse_json_lines(
    lines: Iterable[str], name: str, on_error: OnError = raise_error
) -> Iterator[Located[dict[str, Any]]]:
    """Parse JSON Lines, skipping blank lines. `name` is the file's name, for error messages."""
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            value = json.loads(line.removeprefix("\ufeff"), parse_constant=lambda _: None)
            if isinstance(value, list) and list(map(type, value)) == [str, dict]:
                value = {"text": value[0]} | value[1]  # This is spaCy's form.
            flaw = None if isinstance(value, dict) else "not a JSON object"
        except json.JSONDecodeError as error:
            flaw = f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.pos + 1})"
        except (ValueError, RecursionError):
            flaw = "too large a number, or too deeply nested"
        if flaw:
            on_error(UsageError(f"{name}:{number}: {flaw}; put one whole object on each line"))
        else:
            yield Located(f"{name}:{number}", value)


def to_documents(
    rows: Iterable[Located[dict[str, Any]]], on_error: OnError = raise_error
) -> Iterator[Located[Document]]:
    """Validate JSON rows as documents. A row without an id is named after its file and line."""
    for row in rows:
        fields = Document.model_fields
        keys = {
            key: value for key, value in row.value.items() if value is not None or key not in fields
        }
        if "text" not in keys:
            names = ", ".join(row.value) or "none"
            fault = f'no "text"; give --text-column (keys found: {names})'
            on_error(UsageError(f"{row.location}: {fault}"))
            continue
        if isinstance(name := keys.get("id", Path(row.location).name), float | str):
            keys["id"] = repair_non_utf8_filename(str(name))
        try:
            check_json_nesting_depth(keys, row.location)
            reject_lone_surrogates(keys, row.location)
            document = Document.model_validate(keys)
        except ValidationError as error:
            on_error(UsageError(f"{row.location}: {explain_error(error)}"))
        except UsageError as error:
            on_error(error)
        else:
            yield Located(row.location, document)


def reject_lone_surrogates(value: Any, location: str) -> None:
    """Raise an error if a JSON value holds half a surrogate pair, which UTF-8 cannot encode."""
    try:
        to_json_line(value).encode()
    except UnicodeEncodeError:
        raise UsageError(rf"{location}: half of a surrogate pair (\ud800); remove it") from None


def read_jsonl_input(file: InputFile) -> Iterator[Located[dict[str, Any]]]:
    return parse_json_lines(file.read_lines(), str(file.path), file.on_error)


def read_jsonl_objects(path: Path) -> Iterator[Located[dict[str, Any]]]:
    return parse_json_lines(read_file_lines(path), str(path))


def to_json_line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str) + "\n"
