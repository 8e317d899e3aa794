"""A profile holds what was tuned for one family of models. Other models get none."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spanwise.core.task import EVIDENCE, EXPLANATION
from spanwise.extractors.providers.local.metadata import read_string
from spanwise.extractors.providers.protocol import Request, Traits

Biases = tuple[tuple[str, float], ...]
"""Each of these tokens has a number added to its logit."""


@dataclass(frozen=True)
class Profile:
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


SMOLLM2 = Profile(closing_biases=(('"}', 1.0), ('"},', 1.0)))
"""Two tokens can close a record, and split its probability. So its mentions would run on."""

SMOLLM3 = Profile(
    Traits(writes_rows=False, needs_reminder=True),
    bias_empty=_bias_empty_for_smollm3,
    cache_tag="[[' []', 2.0]]",
)
"""In rows it goes on past its last record. The measurements are in docs/accuracy.md."""

_BY_SIGN = {"smollm3": SMOLLM3, "smollm": SMOLLM2}
"""A sign is part of a model's name, or is what its file calls its architecture or its tokenizer."""


def choose_profile(source: str) -> Profile:
    """Return the profile for a GGUF file or, if `source` is not yet one, for a model's name."""
    if (path := Path(source).expanduser()).is_file():
        signs = [read_string(path, key) for key in ("general.architecture", "tokenizer.ggml.pre")]
    else:
        signs = re.findall("|".join(_BY_SIGN), source.lower())
    return next((_BY_SIGN[each] for each in signs if each in _BY_SIGN), Profile())
