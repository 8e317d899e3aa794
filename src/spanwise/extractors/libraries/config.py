"""The settings of other libraries' models. Each library is imported when its model is loaded."""

import hashlib
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import Field

from spanwise.core.errors import UsageError
from spanwise.core.settings import Flag, is_existing_folder, join_path
from spanwise.extractors.custom.config import SimpleExtractorConfig, identify_file

if TYPE_CHECKING:
    from spanwise.core.task import Task


class LibraryModelConfig(SimpleExtractorConfig):
    heading = "Another library's model"
    family = "another library's model"
    modules: ClassVar[tuple[str, ...]]
    """What it imports. The extra that installs those is called like its prefix."""

    rename_label: Annotated[dict[str, str], Flag("THEIRS=OURS")] = Field(default_factory=dict)
    """Read one of the model's labels as one of the task's."""

    @property
    def threshold(self) -> float:
        """Return the probability from which a label holds, if others may hold beside it."""
        return 0.5 if self.min_confidence is None else self.min_confidence

    def check(self, model: Any, task: "Task") -> None:
        if missing := next((name for name in self.modules if not find_spec(name)), None):
            extra = self.usage.partition(":")[0]
            raise UsageError(f"{model} needs {missing}; run pip install 'spanwise[{extra}]'")
        self._check_task(model, task)

    def _check_task(self, model: str, task: "Task") -> None:
        from spanwise.extractors.libraries.targets import find_target

        find_target(model, task)

    def locate(self, model: str) -> str:
        """Return the model's folder, or else the name by which its library knows it."""
        name = self.strip_prefix(model)
        return str(join_path(Path(), name)) if is_existing_folder(name) else name

    def name_model(self, model: Any) -> str:
        if not is_existing_folder(name := self.strip_prefix(model)):
            return str(model)
        folder = Path(self.locate(model)).resolve()
        files = sorted(identify_file(each) for each in folder.rglob("[!.]*") if each.is_file())
        digest = hashlib.sha256(repr(files).encode()).hexdigest()[:8]
        return f"{model.removesuffix(name)}{folder.name}@{digest}"


class HuggingFaceConfig(LibraryModelConfig):
    """A model of Transformers that classifies tokens or texts."""

    usage = "hf:NAME_OR_PATH"
    modules = ("torch", "transformers")

    def load(self, model: Any, task: "Task") -> Any:
        from spanwise.extractors.libraries.huggingface import HuggingFaceModel
        from spanwise.extractors.libraries.targets import find_target

        target = find_target(model, task)
        return HuggingFaceModel(self.locate(model), target, self.rename_label, self.threshold)


class SpacyConfig(LibraryModelConfig):
    """A spaCy pipeline with entities, span groups or categories."""

    usage = "spacy:NAME_OR_PATH"
    modules = ("spacy",)

    def load(self, model: Any, task: "Task") -> Any:
        from spanwise.extractors.libraries.spacy_pipeline import SpacyPipeline
        from spanwise.extractors.libraries.targets import find_target

        target = find_target(model, task)
        return SpacyPipeline(self.locate(model), target, self.rename_label, self.threshold)


class GlinerConfig(LibraryModelConfig):
    """A GLiNER2 model, which needs no labelled texts."""

    usage = "gliner:NAME_OR_PATH"
    modules = ("gliner2", "peft", "torch", "transformers")

    def _check_task(self, model: str, task: "Task") -> None:
        from spanwise.extractors.libraries.gliner_schemas import make_question

        make_question(task, self.rename_label, self.threshold)

    def load(self, model: Any, task: "Task") -> Any:
        from spanwise.extractors.libraries.gliner import GlinerModel

        return GlinerModel(self.locate(model), task, self.rename_label, self.threshold)
