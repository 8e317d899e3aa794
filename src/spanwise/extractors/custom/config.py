"""The settings of extractors whose model is an object with `extract(documents)`."""

import hashlib
import os
from abc import abstractmethod
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spanwise.extractors.config import ExtractorConfig
from spanwise.extractors.python_objects import (
    UserObjectExtractorConfig,
    get_user_model_name,
    load_user_model,
)

if TYPE_CHECKING:
    from spanwise.benchmarks.dataset import Dataset
    from spanwise.core.task import Task
    from spanwise.extractors.base import Extractor


class SimpleExtractorConfig(ExtractorConfig):
    """The simplest base class for a new extractor type, which needs only `usage` and `load`."""

    @abstractmethod
    def load(self, model: Any, task: "Task") -> Any:
        """Load a custom model, whose `extract(documents)` gives a list of records per document.

        It is called once in each process that extracts. The records are then validated against the
        task, and their mentions are located in the text, as for a user's own Python extractor.
        """

    def check(self, model: Any, task: "Task") -> None:
        """Raise `UsageError` if the model cannot serve the task. A dry run calls this too."""

    def name_model(self, model: Any) -> str:
        """Return the model's name in signatures, which is the same on every machine."""
        name = self.strip_prefix(model)
        is_path = os.path.exists(name)  # noqa: PTH110
        return f"{model.removesuffix(name)}{identify_file(Path(name)) if is_path else name}"

    def build(self, model: Any, dataset: "Dataset") -> "Extractor":
        from spanwise.extractors.custom.extractor import CustomExtractor
        from spanwise.extractors.provenance import Provenance

        self.check(model, dataset.task)
        changes = {
            key: identify_file(value) if isinstance(value, Path) else value
            for key, value in self.find_changes().items()
            if key not in ExtractorConfig.model_fields
        }
        provenance = Provenance(self.name_model(model), changes)
        load = partial(self.load, model, dataset.task)
        return CustomExtractor(dataset.task, provenance, load, self.concurrency)


class PythonExtractorConfig(UserObjectExtractorConfig, SimpleExtractorConfig):
    """An object of your own with `extract(documents)`, such as a set of rules."""

    method = "extract"

    def load(self, model: Any, task: "Task") -> Any:
        return load_user_model(model)

    def name_model(self, model: Any) -> str:
        return get_user_model_name(model)


def identify_file(path: Path) -> str:
    """Return a file's name with a hash of its content, so that an edit shows in signatures."""
    if not path.is_file():
        return path.name
    with path.open("rb") as file:
        return f"{path.name}@{hashlib.file_digest(file, 'sha256').hexdigest()[:8]}"
