"""The kinds of extractor. A class that is listed here gets its flags, its keys and its help."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from spanwise.core.errors import UsageError
from spanwise.extractors.config import ExtractorConfig
from spanwise.extractors.custom.config import PythonExtractorConfig
from spanwise.extractors.encoder.config import TrainedModelConfig
from spanwise.extractors.libraries.config import GlinerConfig, HuggingFaceConfig, SpacyConfig
from spanwise.extractors.llm.config import (
    AnthropicConfig,
    LocalLlmConfig,
    OpenAIConfig,
    PythonChatModelConfig,
)

EXTRACTORS: list[type[ExtractorConfig]] = [
    LocalLlmConfig,
    OpenAIConfig,
    AnthropicConfig,
    HuggingFaceConfig,
    SpacyConfig,
    GlinerConfig,
    PythonChatModelConfig,
    PythonExtractorConfig,
    TrainedModelConfig,
]


def find_extractor_config_class(model: Any) -> type[ExtractorConfig]:
    """Return the first registered extractor config class that handles a value of `--model`."""
    if kind := next((kind for kind in EXTRACTORS if kind.serves(model)), None):
        return kind
    if isinstance(model, str) and Path(model).is_absolute() and not Path(model).exists():
        raise UsageError(f"there is no model at {model}; name its folder with --model")
    raise UsageError(f"unknown model '{model}'; write {_list_model_name_formats(EXTRACTORS)}")


def describe_models_using_setting(key: str) -> str:
    """Say which models support a setting, as in "a language model named as openai:NAME"."""
    kinds = [kind for kind in EXTRACTORS if kind.model_construct().uses(key)]
    families = {kind.family for kind in kinds}
    family = families.pop() if len(families) == 1 else ExtractorConfig.family
    return f"{family} named as {_list_model_name_formats(kinds)}"


def _list_model_name_formats(kinds: Iterable[type[ExtractorConfig]]) -> str:
    """List the `--model` syntax of some extractor types, as in "openai:NAME or anthropic:NAME"."""
    *others, last = dict.fromkeys(kind.usage for kind in kinds)
    return f"{', '.join(others)} or {last}" if others else last
