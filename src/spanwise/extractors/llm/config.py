"""The kinds of language model. They share their settings, and differ in their provider."""

from abc import abstractmethod
from functools import partial
from typing import TYPE_CHECKING, Any

from spanwise.core.settings import DocumentSource, Settings
from spanwise.extractors.config import ExtractorConfig
from spanwise.extractors.llm.recipe import Recipe as Recipe
from spanwise.extractors.providers.settings import RequestSettings, ServerSettings
from spanwise.extractors.python_objects import PythonObjectConfig, load_object, name_object

if TYPE_CHECKING:
    from spanwise.benchmarks.dataset import Dataset
    from spanwise.extractors.base import Extractor
    from spanwise.extractors.providers.provider import Provider


class DemoSettings(Settings):
    heading = Recipe.heading

    demos: DocumentSource = None
    """Labelled documents to draw demonstrations from."""


class LlmConfig(RequestSettings, DemoSettings, Recipe, ExtractorConfig):
    family = "a language model"

    @abstractmethod
    def make_provider(self, model: Any) -> "Provider":
        """Return the provider. Each process makes its own, which reads that machine's keys."""

    def build(self, model: Any, dataset: "Dataset") -> "Extractor":
        from spanwise.extractors.llm.extractor import LlmExtractor

        make_provider = partial(self.model_copy(update={"demos": None}).make_provider, model)
        return LlmExtractor.load(dataset, self, self.demos, make_provider)


class LocalConfig(LlmConfig):
    """The embedded engine, with a model from the Hugging Face hub, a GGUF file or a folder."""

    usage = "local:NAME_OR_PATH"

    def uses(self, key: str) -> bool:
        """The engine answers one request at a time."""
        return super().uses(key) and (key != "concurrency" or self.concurrency == 1)

    def make_provider(self, model: Any) -> "Provider":
        from spanwise.extractors.providers.local.engine import LocalModel

        return LocalModel(self.strip_prefix(model), self)


class OpenAIConfig(ServerSettings, LlmConfig):
    """A model of OpenAI's, or one on any server that speaks Chat Completions."""

    usage = "openai:NAME"

    def make_provider(self, model: Any) -> "Provider":
        from spanwise.extractors.providers.remote.openai import OpenAIModel

        return OpenAIModel(self.strip_prefix(model), self)


class AnthropicConfig(ServerSettings, LlmConfig):
    """A model of Anthropic's."""

    usage = "anthropic:NAME"

    def make_provider(self, model: Any) -> "Provider":
        from spanwise.extractors.providers.remote.anthropic import AnthropicModel

        return AnthropicModel(self.strip_prefix(model), self)


class PythonChatConfig(PythonObjectConfig, LlmConfig):
    """A chat model of your own, with `ask(request)`."""

    method = "ask"

    def make_provider(self, model: Any) -> "Provider":
        from spanwise.extractors.providers.provider import UserModel

        return UserModel(load_object(model), name_object(model), self, self.concurrency)
