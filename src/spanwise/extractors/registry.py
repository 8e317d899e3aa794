"""The kinds of extractor. A class that is listed here gets its flags, its keys and its help."""

from collections.abc import Iterable
from typing import Any

from spanwise.core.errors import UsageError
from spanwise.extractors.config import ExtractorConfig
from spanwise.extractors.custom.config import PythonExtractorConfig
from spanwise.extractors.encoder.config import TrainedModelConfig
from spanwise.extractors.llm.config import (
    AnthropicConfig,
    LocalConfig,
    OpenAIConfig,
    PythonChatConfig,
)

EXTRACTORS: list[type[ExtractorConfig]] = [
    LocalConfig,
    OpenAIConfig,
    AnthropicConfig,
    PythonChatConfig,
    PythonExtractorConfig,
    TrainedModelConfig,
]


def find_extractor(model: Any) -> type[ExtractorConfig]:
    """Return the first kind that serves a value of `--model`."""
    if kind := next((kind for kind in EXTRACTORS if kind.serves(model)), None):
        return kind
    raise UsageError(f"unknown model '{model}'; write {_list_usages(EXTRACTORS)}")


def describe_users(key: str) -> str:
    """Say which models act on a setting, as in "a language model named as openai:NAME"."""
    kinds = [kind for kind in EXTRACTORS if kind.model_construct().uses(key)]
    families = {kind.family for kind in kinds}
    family = families.pop() if len(families) == 1 else ExtractorConfig.family
    return f"{family} named as {_list_usages(kinds)}"


def _list_usages(kinds: Iterable[type[ExtractorConfig]]) -> str:
    """Say how these kinds are named, as in "openai:NAME or anthropic:NAME"."""
    *others, last = dict.fromkeys(kind.usage for kind in kinds)
    return f"{', '.join(others)} or {last}" if others else last
