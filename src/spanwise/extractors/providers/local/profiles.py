"""A profile holds what was tuned for one family of models. Other models get none."""

import json
import mmap
import re
import struct
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from spanwise.core.task import EVIDENCE, EXPLANATION
from spanwise.extractors.providers.protocol import Request, Traits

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


Biases = tuple[tuple[str, float], ...]
"""Each of these tokens has a number added to its logit."""


@dataclass(frozen=True)
class Tuning:
    traits: Traits = field(default_factory=Traits)
    closing_biases: Biases = ()
    """These tokens end a mention."""
    bias_empty: Callable[[Request], float] = lambda _: 0
    """This gives the bias of an empty list of records."""
    cache_tag: str = """[['"}', 1.0], ['"},', 1.0]]"""
    """This stands for the biases in the keys of stored replies. A change discards those replies."""

    def biases_for(self, request: Request) -> Biases:
        """Return the biases under a grammar."""
        empty = self.bias_empty(request)
        return self.closing_biases + (((" []", empty),) if empty else ())


def _bias_empty_for_smollm3(request: Request) -> float:
    """It joins any two names that it sees, but overlooks single ones once it is shown `[]`."""
    mentions = _count_mentions(request.schema or {})
    if not mentions or json.dumps(request.schema).count('"type": "array"') > 1:
        return 0  # A list within a record would be pushed too.
    if mentions > 1:
        return 4
    answers = (each["content"] for each in request.messages if each["role"] == "assistant")
    return -2 if any(answer.endswith("[]}") for answer in answers) else 2


def _count_mentions(schema: dict[str, Any]) -> int:
    """Count the strings, other than labels, that every record must have."""
    if "items" in schema:
        return _count_mentions(schema["items"])
    if parts := schema.get("properties"):
        return sum(_count_mentions(parts[name]) for name in parts.keys() - {EVIDENCE, EXPLANATION})
    return schema.get("type") == "string" and "enum" not in schema


SMOLLM2 = Tuning(closing_biases=(('"}', 1.0), ('"},', 1.0)))
"""Two tokens can close a record, and split its probability. So its mentions would run on."""

SMOLLM3 = Tuning(
    Traits(writes_rows=False, needs_reminder=True),
    bias_empty=_bias_empty_for_smollm3,
    cache_tag="[[' []', 2.0]]",
)
"""In rows it goes on past its last record. The measurements are in docs/accuracy.md."""

_BY_SIGN = {"smollm3": SMOLLM3, "smollm": SMOLLM2}
"""A sign is part of a model's name, or is what its file calls its architecture or its tokenizer."""


def choose_profile(source: str) -> Tuning:
    """Return the profile for a GGUF file or, if `source` is not yet one, for a model's name."""
    if (path := Path(source).expanduser()).is_file():
        signs = [read_string(path, key) for key in ("general.architecture", "tokenizer.ggml.pre")]
    else:
        signs = re.findall("|".join(_BY_SIGN), source.lower())
    return next((_BY_SIGN[each] for each in signs if each in _BY_SIGN), Tuning())
