"""What is tuned for each family of models in the embedded engine: prompts and logit biases."""

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spanwise.core.task import EVIDENCE, EXPLANATION
from spanwise.extractors.providers.local.weights import read_gguf_metadata
from spanwise.extractors.providers.protocol import Request
from spanwise.extractors.providers.provider import PromptStyle

Biases = tuple[tuple[str, float], ...]
"""Tokens, each with the number that is added to its logit."""
_MAX_BIAS = 4
"""Beyond this, SmolLM3 soon finds nothing at all."""


@dataclass(frozen=True)
class ModelFamilyTuning:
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
        """Return the logit biases for a grammar-constrained request to a local model."""
        empty = self.choose_empty_bias(request)
        return self.closing_biases + (((" []", empty),) if empty else ())


def _choose_smollm3_empty_list_bias(request: Request) -> float:
    """Choose SmolLM3's logit bias for `[]`, the reply that no records were found.

    It counters two habits: SmolLM3 relates any two names, and misses single ones once a
    demonstration has shown `[]`. Labelled texts move it by the change in the log odds of `[]`.
    """
    mentions = _count_mention_fields_in_schema(request.schema or {})
    if not mentions or json.dumps(request.schema).count('"type": "array"') > 1:
        return 0  # A list within a record would be pushed too.
    answers = (message["content"] for message in request.messages if message["role"] == "assistant")
    if mentions > 1:
        bias, chosen_at = 4, 0.8  # The share of empty texts where the bias was chosen.
    else:
        bias, chosen_at = -2 if any(answer.endswith("[]}") for answer in answers) else 2, 0.4
    if request.empty_share is None:
        return bias
    shift = max(_to_log_odds(request.empty_share) - _to_log_odds(chosen_at), -_MAX_BIAS)
    return min(max(round(bias + shift), -_MAX_BIAS), _MAX_BIAS)


def _to_log_odds(share: float) -> float:
    return math.log(share / (1 - share))


def _count_mention_fields_in_schema(schema: dict[str, Any]) -> int:
    """Count the string fields, other than labels, at any depth of a record's JSON Schema."""
    if "items" in schema:
        return _count_mention_fields_in_schema(schema["items"])
    if parts := schema.get("properties"):
        return sum(
            _count_mention_fields_in_schema(parts[name])
            for name in parts.keys() - {EVIDENCE, EXPLANATION}
        )
    return schema.get("type") == "string" and "enum" not in schema


SMOLLM2 = ModelFamilyTuning(closing_biases=(('"}', 1.0), ('"},', 1.0)))
"""SmolLM2's tuning. Two tokens close a record and split its probability, so mentions run on."""

SMOLLM3 = ModelFamilyTuning(
    PromptStyle(writes_rows=False, repeats_instruction=True, takes_empty_share=True),
    choose_empty_bias=_choose_smollm3_empty_list_bias,
    cache_tag="[[' []', 2.0]]",
)
"""SmolLM3's tuning. In rows it goes on past its last record: see docs/figures.md."""

_TUNINGS = {"smollm3": SMOLLM3, "smollm": SMOLLM2}
"""Each tuning, by a part of a model's name or by its file's architecture or tokenizer."""


def choose_model_family_settings(source: str) -> ModelFamilyTuning:
    """Choose the prompt style and logit biases for a model, by its GGUF metadata or its name."""
    if (path := Path(source).expanduser()).is_file():
        families = [
            read_gguf_metadata(path, key) for key in ("general.architecture", "tokenizer.ggml.pre")
        ]
    else:
        families = re.findall("|".join(_TUNINGS), source.lower())
    return next(
        (_TUNINGS[family] for family in families if family in _TUNINGS), ModelFamilyTuning()
    )
