"""JSON files whose objects may be one list, or one on each line."""

import json
from pathlib import Path
from typing import Any

from spanwise.core.errors import UsageError
from spanwise.formats.syntax import jsonl
from spanwise.formats.syntax.jsonl import Placed
from spanwise.formats.text import read_text


def read_value(path: Path) -> Any:
    return _parse(read_text(path), path)


def read_objects(path: Path, key: str | None = None) -> list[Placed[Any]]:
    """If the file is one object that has a list under `key`, they are that list's."""
    text = read_text(path)
    first, _, rest = text.strip().partition("\n")
    if rest and first.startswith("{") and first.rstrip().endswith("}"):
        return list(jsonl.objects(text.split("\n"), str(path)))
    value = _parse(text, path)
    if isinstance(value, dict) and isinstance(value.get(key), list):
        value = value[key]
    members = value if isinstance(value, list) else [value]
    return [Placed(f"{path}, object {number}", each) for number, each in enumerate(members, 1)]


def _parse(text: str, path: Path) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        place = f"{path}:{error.lineno}" if isinstance(error, json.JSONDecodeError) else path
        raise UsageError(f"{place}: not valid JSON; check that the file is whole") from None
