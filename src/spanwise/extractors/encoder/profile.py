"""What a trained model stores beside its weights: a profile of its data, and its tuning."""

import math
from typing import Literal

from pydantic import Field, PositiveInt

from spanwise.core.settings import StrictModel

MIN_THRESHOLD = 0.05
"""The decoder's lowest threshold. Below it, the number of records would explode."""


CONFIDENCE_MARGIN = 1e-15
"""How near to 0 or 1 a confidence is taken to be at most, so that its logit is finite."""


class TrainingDataProfile(StrictModel):
    """Statistics of the training texts that set a model's input length and classifier heads."""

    input_version: Literal[1, 2] = 1
    """The rules by which the model learned to read, and so must go on reading.

    By those of version 1, a short word such as "Eva." never ends a sentence, and a word in capitals
    is always tokenised as it stands.
    """
    window: PositiveInt
    """The most tokens that the encoder reads at a time."""
    by_sentence: bool = False
    """Whether the model learned from single sentences, and so reads one sentence at a time."""
    max_width: PositiveInt
    """The most words in a mention."""
    nested: tuple[str, ...] = ()
    """The fields whose mentions may overlap each other."""
    exclusive: tuple[str, ...] = ()
    """The label fields that have one value, given the fields that are decided before them."""
    scales: dict[str, tuple[float, ...]] = Field(default_factory=dict)
    """The points of each number field. A number is predicted as a weighted mean of them."""
    pooled: bool = False
    """Whether the task is scored by entity, so mentions with the same words share one score."""


class Thresholds(StrictModel):
    """The minimum confidences for a predicted record and a list item, tuned after training."""

    record: float = Field(default=0.4, gt=0, le=1)
    member: float = Field(default=0.4, gt=0, le=1)
    """The threshold for the members of a list within a record, such as an event's arguments."""


class Calibration(StrictModel):
    """A line through the logit of a model's raw confidence, fitted on held-out records.

    The default changes nothing.
    """

    slope: float = Field(default=1, gt=0)
    intercept: float = 0

    def apply(self, raw: float) -> float:
        """Return the share of the records with some raw confidence that are right."""
        return _to_probability(self.slope * _to_logit(raw) + self.intercept)

    def invert(self, confidence: float) -> float:
        return _to_probability((_to_logit(confidence) - self.intercept) / self.slope)


def _to_logit(probability: float) -> float:
    probability = min(max(probability, CONFIDENCE_MARGIN), 1 - CONFIDENCE_MARGIN)
    return math.log(probability / (1 - probability))


def _to_probability(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2
