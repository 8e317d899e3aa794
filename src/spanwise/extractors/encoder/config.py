"""Name a trained model by its folder, or by the folder of a suite's models."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from spanwise.core.settings import is_existing_folder, join_path
from spanwise.extractors.config import ExtractorConfig

if TYPE_CHECKING:
    from spanwise.benchmarks.dataset import Dataset
    from spanwise.extractors.base import Extractor


class TrainedModelConfig(ExtractorConfig):
    """A model that `spanwise train` wrote."""

    usage = "FOLDER"

    @classmethod
    def serves(cls, model: Any) -> bool:
        return isinstance(model, str) and is_existing_folder(model)

    @classmethod
    def resolve_path(cls, model: str, folder: Path) -> str:
        is_path = model and (":" not in model or is_existing_folder(model, folder))
        return str(join_path(folder, model)) if is_path else model

    def build(self, model: Any, dataset: "Dataset") -> "Extractor":
        from spanwise.extractors.encoder.extractor import TrainedModelExtractor

        folder = join_path(Path(), model)
        return TrainedModelExtractor.load(dataset, folder, self.min_confidence, self.concurrency)
