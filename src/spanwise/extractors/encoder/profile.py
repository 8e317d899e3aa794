"""What a trained model stores beside its weights: a profile of its data, and its thresholds."""

from pydantic import Field, PositiveInt

from spanwise.core.settings import StrictModel

MIN_THRESHOLD = 0.05
"""The decoder's lowest threshold. Below it, the number of records would explode."""


class TrainingDataProfile(StrictModel):
    """Statistics of the training texts that set a model's input length and classifier heads."""

    window: PositiveInt
    """The most tokens that the encoder reads at a time."""
    by_sentence: bool = False
    """Whether the model learned from single sentences, and so reads one sentence at a time."""
    splits_after_short_words: bool = False
    """Whether a word such as "Eva." may end a sentence. It never does for a model of 0.2."""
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
