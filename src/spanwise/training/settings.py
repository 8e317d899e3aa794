"""The settings that say what to train on, and how. The defaults suit every task."""

import os
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, ValidationInfo

from spanwise.core.settings import DocumentSource, FilePath, Flag, Settings, find_config_file_folder
from spanwise.training.presets import PRESETS, SMALL_ENCODER, PresetName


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


_Encoder = Annotated[
    Annotated[str, Field(min_length=1)] | None, BeforeValidator(_resolve_encoder_path), Flag("NAME")
]


class TrainingSettings(Settings):
    heading = "Training"
    section = "train"

    gold: DocumentSource = None
    """Texts that people labelled. Without gold or silver, a benchmark's train split is used."""
    silver: DocumentSource = None
    """Texts that a model labelled. They are learned first, and the gold after them."""
    unlabelled: DocumentSource = None
    """More texts of the same kind, which a large teacher labels for the model. Any records in them
    are ignored."""
    preset: PresetName = "balanced"
    """What matters most in the model: its speed, its accuracy, or both."""
    dev: DocumentSource = None
    """Labelled texts to choose and measure the model by. Default: a held-out tenth."""
    data: FilePath | None = None
    """Your own copy of the benchmark's files."""
    split: Annotated[str | None, Flag("NAME")] = None
    """The benchmark's split to train on. Default: train."""
    limit: PositiveInt | None = None
    """Use a seeded sample of N texts of the gold, or else of the silver."""
    encoder: _Encoder = None
    """The encoder to start from: a name on the Hugging Face hub, or a folder. Default: the
    preset's."""
    teacher: _Encoder = None
    """The encoder to train as a teacher. Default: your encoder, or else the preset's teacher."""
    epochs: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    """Passes over the texts. Default: by their number."""
    max_minutes: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    """Fit the training into this time. Default: the preset's limit, or none with epochs."""
    seed: Annotated[NonNegativeInt, Field(lt=2**63)] = 0
    """The same seed gives the same model on a CPU, unless the time limit cuts it short."""
    seeds: PositiveInt | None = None
    """Train N models, from --seed upwards, and give their mean score and its deviation."""

    @property
    def minutes(self) -> float | None:
        """The time limit, if there is one."""
        return self.max_minutes or (None if self.epochs else PRESETS[self.preset].minutes)

    @property
    def encoders(self) -> tuple[str, ...]:
        """The encoders that the model may start from, the best first."""
        return (self.encoder,) if self.encoder else PRESETS[self.preset].encoders

    @property
    def teachers(self) -> tuple[str, ...]:
        """The encoders that a teacher may start from, the best first."""
        named = self.teacher or self.encoder  # The preset's may not read the user's language.
        return (named,) if named else PRESETS[self.preset].teachers

    @property
    def embedder(self) -> str:
        """The encoder whose frozen embeddings a linear model may use."""
        return self.encoder or SMALL_ENCODER
