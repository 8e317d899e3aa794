"""JSON Lines, the native form of documents."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, NoReturn, TypeVar

from pydantic import ValidationError

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.spec import explain
from spanwise.formats.atomic import replacing
from spanwise.formats.limits import check_nesting
from spanwise.formats.text import read_lines

_T = TypeVar("_T")

OnError = Callable[[UsageError], None]
"""Told about each unreadable line or file. If it returns, reading goes on."""


def fail(error: UsageError) -> NoReturn:
    raise error from None


@dataclass
class Placed(Generic[_T]):
    """Something that was read, and its file and line, for messages."""

    place: str
    value: _T
    parts: Sequence[str] = ()
    """The place of each of a document's records, where they have places of their own."""


def objects(
    lines: Iterable[str], name: str, on_error: OnError = fail
) -> Iterator[Placed[dict[str, Any]]]:
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            value = json.loads(line.removeprefix("\ufeff"), parse_constant=lambda _: None)
            flaw = None if isinstance(value, dict) else "not a JSON object"
        except json.JSONDecodeError as error:
            flaw = f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.pos + 1})"
        except (ValueError, RecursionError):
            flaw = "too large a number, or too deeply nested"
        if flaw:
            on_error(UsageError(f"{name}:{number}: {flaw}; put one whole object on each line"))
        else:
            yield Placed(f"{name}:{number}", value)


def documents(
    rows: Iterable[Placed[dict[str, Any]]], on_error: OnError = fail
) -> Iterator[Placed[Document]]:
    """A row without an id is named after its file and line."""
    for row in rows:
        ours = Document.model_fields
        stated = {k: value for k, value in row.value.items() if value is not None or k not in ours}
        if "text" not in stated:
            keys = ", ".join(row.value) or "none"
            on_error(UsageError(f'{row.place}: no "text"; give --text-column (keys found: {keys})'))
            continue
        if isinstance(stated.get("id"), float):
            stated["id"] = str(stated["id"])
        try:
            check_nesting(stated, row.place)
            line(stated).encode()
            document = Document.model_validate({"id": Path(row.place).name} | stated)
        except ValidationError as error:
            on_error(UsageError(f"{row.place}: {explain(error)}"))
        except UsageError as error:
            on_error(error)
        except UnicodeEncodeError:
            on_error(UsageError(rf"{row.place}: half of a surrogate pair (\ud800); remove it"))
        else:
            yield Placed(row.place, document)


def read_objects(path: Path) -> Iterator[Placed[dict[str, Any]]]:
    return objects(read_lines(path), str(path))


def line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str) + "\n"


def write(path: Path, values: Iterable[Any]) -> None:
    with replacing(path) as file:
        file.writelines(map(line, values))
