"""The kinds of language model. They share their settings, and differ in their provider."""

from abc import abstractmethod
from functools import partial
from typing import TYPE_CHECKING, Any

from spanwise.core.settings import DocumentSource, Settings
from spanwise.extractors.config import ExtractorConfig
from spanwise.extractors.llm.recipe import Recipe as Recipe
from spanwise.extractors.providers.settings import LlmRequestSettings, LlmServerSettings
from spanwise.extractors.python_objects import (
    UserObjectExtractorConfig,
    get_user_model_name,
    load_user_model,
)

if TYPE_CHECKING:
    from spanwise.benchmarks.dataset import Dataset
    from spanwise.extractors.base import Extractor
    from spanwise.extractors.providers.provider import Provider


class DemoSettings(Settings):
    heading = Recipe.heading

    demos: DocumentSource = None
    """Labelled documents to draw demonstrations from."""


class LlmConfig(LlmRequestSettings, DemoSettings, Recipe, ExtractorConfig):
    family = "a language model"

    @abstractmethod
    def make_provider(self, model: Any) -> "Provider":
        """Create the chat model's client. Each process makes its own, with its own API keys."""

    def build(self, model: Any, dataset: "Dataset") -> "Extractor":
        from spanwise.extractors.llm.extractor import LlmExtractor

        make_provider = partial(self.model_copy(update={"demos": None}).make_provider, model)
        return LlmExtractor.load(dataset, self, self.demos, make_provider)


class LocalLlmConfig(LlmConfig):
    """The embedded engine, with a model from the Hugging Face hub, a GGUF file or a folder."""

    usage = "local:NAME_OR_PATH"

    def uses(self, key: str) -> bool:
        """Tell whether a local model supports a setting. It allows no concurrency above 1."""
        return super().uses(key) and (key != "concurrency" or self.concurrency == 1)

    def make_provider(self, model: Any) -> "Provider":
        from spanwise.extractors.providers.local.engine import LocalLlamaCppModel

        return LocalLlamaCppModel(self.strip_prefix(model), self)


class OpenAIConfig(LlmServerSettings, LlmConfig):
    """A model of OpenAI's, or one on any server that speaks Chat Completions."""

    usage = "openai:NAME"

    def make_provider(self, model: Any) -> "Provider":
        from spanwise.extractors.providers.remote.openai import OpenAIModel

        return OpenAIModel(self.strip_prefix(model), self)


class AnthropicConfig(LlmServerSettings, LlmConfig):
    """A model of Anthropic's."""

    usage = "anthropic:NAME"

    def make_provider(self, model: Any) -> "Provider":
        from spanwise.extractors.providers.remote.anthropic import AnthropicModel

        return AnthropicModel(self.strip_prefix(model), self)


class PythonChatModelConfig(UserObjectExtractorConfig, LlmConfig):
    """A chat model of your own, with `ask(request)`."""

    method = "ask"

    def make_provider(self, model: Any) -> "Provider":
        from spanwise.extractors.providers.provider import UserChatModelAdapter

        return UserChatModelAdapter(
            load_user_model(model), get_user_model_name(model), self, self.concurrency
        )
