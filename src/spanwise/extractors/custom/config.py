"""The settings of extractors whose model is an object with `extract(documents)`."""

from abc import abstractmethod
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spanwise.extractors.config import ExtractorConfig
from spanwise.extractors.python_objects import PythonObjectConfig, load_object, name_object

if TYPE_CHECKING:
    from spanwise.benchmarks.dataset import Dataset
    from spanwise.core.task import Task
    from spanwise.extractors.base import Extractor


class CustomConfig(ExtractorConfig):
    """The simplest base for a new kind of extractor, which then needs only `usage` and `load`."""

    @abstractmethod
    def load(self, model: Any, task: "Task") -> Any:
        """Return an object whose `extract(documents)` gives a list of records for each document.

        It is called once in each process that extracts. The records are then checked against the
        task, and their mentions are found in the text, as for an object of the user's.
        """

    def name_model(self, model: Any) -> str:
        """Return the model's name in signatures. A path is cut down to the name of its file."""
        name = self.strip_prefix(model)
        return f"{model.removesuffix(name)}{Path(name).name if Path(name).exists() else name}"

    def build(self, model: Any, dataset: "Dataset") -> "Extractor":
        from spanwise.extractors.custom.extractor import CustomExtractor
        from spanwise.extractors.provenance import Provenance

        changed = {
            key: value.name if isinstance(value, Path) else value
            for key, value in self.values_by_key().items()
            if key not in ExtractorConfig.model_fields and not self.has_default(key)
        }
        provenance = Provenance(self.name_model(model), changed)
        load = partial(self.load, model, dataset.task)
        return CustomExtractor(dataset.task, provenance, load, self.concurrency)


class PythonExtractorConfig(PythonObjectConfig, CustomConfig):
    """An object of your own with `extract(documents)`, such as a set of rules."""

    method = "extract"

    def load(self, model: Any, task: "Task") -> Any:
        return load_object(model)

    def name_model(self, model: Any) -> str:
        return name_object(model)
