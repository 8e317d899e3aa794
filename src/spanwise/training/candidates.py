"""The models that compete in a training run, and what the winner hands over to be written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from spanwise.extractors.encoder.profile import TrainingDataProfile
from spanwise.extractors.encoder.words import SubwordTokeniser
from spanwise.training.data import TrainingData
from spanwise.training.tuning import Fold, HeldOutScore


@dataclass(frozen=True)
class ExportedModel:
    """A trained model as files that run without PyTorch, with the facts of its training."""

    files: dict[str, bytes]
    splitter: SubwordTokeniser
    profile: TrainingDataProfile
    encoder: str
    """The pretrained encoder that it started from, or whose tokenizer it uses."""
    weights: Literal["int8", "float32"]
    scored: HeldOutScore
    data: TrainingData
    steps: int = 0
    teacher: str | None = None
    dropped_layers: int = 0
    """The encoder's layers that were given up for want of time."""
    has_read_all: bool = True


@dataclass(frozen=True)
class Candidate:
    """One kind of model in a training run, with its held-out score. Only the best is exported."""

    name: str
    folds: Sequence[Fold]
    scored: HeldOutScore
    export: Callable[[], ExportedModel]
