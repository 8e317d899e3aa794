"""The settings that say what to train on, and how. The defaults suit every task."""

import os
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, ValidationInfo

from spanwise.core.settings import DocumentSource, FilePath, Flag, Settings, find_config_file_folder

DEFAULT_ENCODER = "intfloat/e5-small-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def _resolve_encoder_path(encoder: Any, info: ValidationInfo) -> Any:
    """Resolve the path of a pretrained encoder's folder against the configuration file's folder.

    A name on the Hugging Face hub stays as it is, and so does a folder that was not named in a
    file.
    """
    folder = find_config_file_folder(info)
    is_path = isinstance(encoder, os.PathLike) or (
        isinstance(encoder, str) and folder.is_absolute() and (folder / encoder).is_dir()
    )
    return str(folder / encoder) if is_path else encoder


class TrainingSettings(Settings):
    heading = "Training"
    section = "train"

    gold: DocumentSource = None
    """Texts that people labelled. Without gold or silver, a benchmark's train split is used."""
    silver: DocumentSource = None
    """Texts that a model labelled. They are learned first, and the gold after them."""
    dev: DocumentSource = None
    """Labelled texts to choose and measure the model by. Default: a held-out tenth."""
    data: FilePath | None = None
    """Your own copy of the benchmark's files."""
    split: Annotated[str | None, Flag("NAME")] = None
    """The benchmark's split to train on. Default: train."""
    limit: PositiveInt | None = None
    """Use a seeded sample of N texts of the gold, or else of the silver."""
    encoder: Annotated[
        str, Field(min_length=1), BeforeValidator(_resolve_encoder_path), Flag("NAME")
    ] = DEFAULT_ENCODER
    """The encoder to start from: a name on the Hugging Face hub, or a folder."""
    epochs: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    """Passes over the texts. Default: by their number."""
    max_minutes: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    """Fit the training into this time."""
    seed: Annotated[NonNegativeInt, Field(lt=2**63)] = 0
    """The same seed gives the same model on a CPU, unless the time limit cuts it short."""
