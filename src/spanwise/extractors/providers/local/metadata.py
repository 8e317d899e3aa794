"""Read a string from the metadata of a GGUF file, and fix the date in a chat template."""

import mmap
import re
import struct
from datetime import datetime
from pathlib import Path

_STRING = 8
_LONGEST_HEADER = 64_000_000
_FIXED_DAY = datetime(2026, 1, 1)
_TODAY = re.compile(r"""\bstrftime_now\(\s*(["'])(?P<format>[^"'\\]*)\1\s*\)""")
_DATE_VARIABLES = {"date_string": "%d %b %Y", "datetime": "%b %d %Y"}
"""llama.cpp sets these variables to today's date, in these formats."""


def read_string(weights: Path, key: str) -> str:
    """Return a key's value, or an empty string if the file lacks the key.

    This searches for the key, since gguf's reader takes many seconds to pass a large vocabulary.
    """
    entry = struct.pack(f"<Q{len(key)}sI", len(key), key.encode(), _STRING)
    if not weights.stat().st_size:
        return ""
    with weights.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if (found := data.find(entry, 0, _LONGEST_HEADER)) < 0:
            return ""
        data.seek(found + len(entry))
        return data.read(int.from_bytes(data.read(8), "little")).decode(errors="replace")


def fix_date(template: str) -> str:
    """Return a chat template that writes the same date every day, so that replies stay the same."""
    settings = "".join(
        f'{{%- set {name} = "{_FIXED_DAY.strftime(form)}" -%}}'
        for name, form in _DATE_VARIABLES.items()
        if re.search(rf"\b{name}\b", template)
    )
    return settings + _TODAY.sub(lambda call: f'"{_FIXED_DAY.strftime(call["format"])}"', template)
