"""The base class of each kind of extractor's settings. It imports little, as `--help` needs it."""

from abc import abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import Field

from spanwise.core.settings import Flag, Settings, join_path
from spanwise.extractors.providers.settings import Concurrency

if TYPE_CHECKING:
    from spanwise.benchmarks.dataset import Dataset
    from spanwise.extractors.base import Extractor

MinConfidence = Annotated[
    Annotated[float, Field(ge=0, le=1)] | None,
    Field(
        description="Reject records with a lower confidence. Default: no limit, or 0.5 with votes."
    ),
    Flag("C"),
]


class ExtractorConfig(Settings):
    """The base class of an extractor type's settings, which also builds the extractor.

    A subclass says how `--model` names that type. Its docstring describes the type in the help, and
    its fields become command-line flags and configuration keys.
    """

    heading = "Any model"
    usage: ClassVar[str]
    """How `--model` names it, as in `openai:NAME`. If it ends in FILE or FOLDER, the name is a
    path, which starts from the configuration's folder. With NAME_OR_PATH, it may be one."""
    family: ClassVar[str] = "a model"
    """What a message calls this kind and those like it."""

    concurrency: Concurrency = None
    min_confidence: MinConfidence = None

    @abstractmethod
    def build(self, model: Any, dataset: "Dataset") -> "Extractor":
        """Build an extractor, checking its settings against the extraction task.

        No model is loaded, and no server is contacted.
        """

    @classmethod
    def serves(cls, model: Any) -> bool:
        """Tell whether this type of extractor handles a given value of `--model`."""
        return bool(cls.strip_prefix(model))

    @classmethod
    def strip_prefix(cls, model: Any) -> str:
        """Strip this extractor's prefix, like `openai:`, from a model name, or else return ""."""
        prefix, _, name = model.partition(":") if isinstance(model, str) else ("", "", "")
        return name if cls.usage.startswith(f"{prefix}:") else ""

    @classmethod
    def resolve_path(cls, model: str, folder: Path) -> str:
        """Resolve any relative file path in a `--model` value against `folder`."""
        name = cls.strip_prefix(model)
        is_path = cls.usage.endswith(("FILE", "FOLDER")) or (
            cls.usage.endswith("PATH") and (name.startswith(".") or (folder / name).exists())
        )
        return f"{model.removesuffix(name)}{join_path(folder, name)}" if name and is_path else model

    def uses(self, key: str) -> bool:
        """Tell whether this extractor supports a setting. Giving it any other is an error."""
        return key in self.fields_by_key()

    def find_title(self, model: Any) -> str | None:
        """Return a model's display name for results tables, or None to use its short name."""
        return None
