"""What is tuned for each family of models in the embedded engine: prompts and logit biases."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spanwise.core.task import EVIDENCE, EXPLANATION
from spanwise.extractors.providers.local.weights import read_metadata
from spanwise.extractors.providers.protocol import Request
from spanwise.extractors.providers.provider import PromptStyle

Biases = tuple[tuple[str, float], ...]
"""Tokens, each with the number that is added to its logit."""


@dataclass(frozen=True)
class Tuning:
    """The prompt style and the logit biases that suit one family of models."""

    prompt_style: PromptStyle = field(default_factory=PromptStyle)
    closing_biases: Biases = ()
    """The biases of the tokens that end a mention."""
    choose_empty_bias: Callable[[Request], float] = lambda _: 0
    """A function that gives a request's bias towards an empty list of records."""
    cache_tag: str = """[['"}', 1.0], ['"},', 1.0]]"""
    """The text that stands for the biases in cache keys. A change discards the cached replies.

    The default spells SmolLM2's biases, under which untuned models' replies are stored too.
    """

    def choose_biases(self, request: Request) -> Biases:
        """Return the logit biases for a request that has a grammar."""
        empty = self.choose_empty_bias(request)
        return self.closing_biases + (((" []", empty),) if empty else ())


def _choose_smollm3_empty_bias(request: Request) -> float:
    """Counter two habits: SmolLM3 joins any two names, and misses single ones once shown `[]`."""
    mentions = _count_mentions(request.schema or {})
    if not mentions or json.dumps(request.schema).count('"type": "array"') > 1:
        return 0  # A list within a record would be pushed too.
    if mentions > 1:
        return 4
    answers = (message["content"] for message in request.messages if message["role"] == "assistant")
    return -2 if any(answer.endswith("[]}") for answer in answers) else 2


def _count_mentions(schema: dict[str, Any]) -> int:
    """Count the strings, other than labels, that every record must have."""
    if "items" in schema:
        return _count_mentions(schema["items"])
    if parts := schema.get("properties"):
        return sum(_count_mentions(parts[name]) for name in parts.keys() - {EVIDENCE, EXPLANATION})
    return schema.get("type") == "string" and "enum" not in schema


SMOLLM2 = Tuning(closing_biases=(('"}', 1.0), ('"},', 1.0)))
"""SmolLM2's tuning. Two tokens close a record and split its probability, so mentions run on."""

SMOLLM3 = Tuning(
    PromptStyle(writes_rows=False, repeats_instruction=True),
    choose_empty_bias=_choose_smollm3_empty_bias,
    cache_tag="[[' []', 2.0]]",
)
"""SmolLM3's tuning. In rows it goes on past its last record: see docs/figures.md."""

_TUNINGS = {"smollm3": SMOLLM3, "smollm": SMOLLM2}
"""Each tuning, by a part of a model's name or by its file's architecture or tokenizer."""


def choose_tuning(source: str) -> Tuning:
    """Return the tuning for a GGUF file or, if `source` is not yet one, for a model's name."""
    if (path := Path(source).expanduser()).is_file():
        families = [
            read_metadata(path, key) for key in ("general.architecture", "tokenizer.ggml.pre")
        ]
    else:
        families = re.findall("|".join(_TUNINGS), source.lower())
    return next((_TUNINGS[family] for family in families if family in _TUNINGS), Tuning())
