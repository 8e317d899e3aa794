"""What each preset trains: its encoder, its teachers, and how much work it may take."""

from dataclasses import dataclass
from typing import Literal

PresetName = Literal["fast", "balanced", "accurate"]

SMALL_ENCODER = "intfloat/e5-small-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_BASE_ENCODER = "FacebookAI/roberta-base"
_LARGEST_FIRST = ("FacebookAI/roberta-large", _BASE_ENCODER, SMALL_ENCODER)


@dataclass(frozen=True)
class Preset:
    """The choices that `train --preset` makes for its user.

    Work is limited by counts, so that a seed gives the same model on a fast machine and a faster
    one. The minutes cut it short only on a slow one.
    """

    encoders: tuple[str, ...] = (SMALL_ENCODER,)
    """The encoders for the model that is written. The first that fits the time is taken."""
    depth: float = 1
    """The share of the encoder's layers that the model keeps, from the bottom."""
    minutes: float = 30
    steps: int = 2400
    """The most steps for the model that is written, unless the user gives a time or epochs."""
    teachers: tuple[str, ...] = (_BASE_ENCODER, SMALL_ENCODER)
    """The encoders for a teacher. The first that fits the time is taken."""
    teacher_steps: int = 600
    """The most steps for all teachers together. If the labels need fewer, several are trained."""
    labelled_tokens: int = 200_000
    """The most tokens of unlabelled text that the teachers label together."""


PRESETS: dict[PresetName, Preset] = {
    "fast": Preset(depth=1 / 3, steps=9000),
    "balanced": Preset(),
    "accurate": Preset(
        encoders=_LARGEST_FIRST,
        minutes=150,
        steps=4000,
        teachers=_LARGEST_FIRST,
        teacher_steps=2000,
        labelled_tokens=600_000,
    ),
}
