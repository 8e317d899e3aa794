"""A profile holds what a model must know about its training data, apart from its weights."""

from pydantic import Field, PositiveInt

from spanwise.core.settings import Spec

MIN_THRESHOLD = 0.05
"""The decoder never goes below this confidence, since the number of records would explode."""


class DataProfile(Spec):
    """A profile is measured on the labelled texts before training, and is stored with the model."""

    window: PositiveInt
    """The encoder reads at most this many tokens at a time."""
    by_sentence: bool = False
    """If true, the model learned from single sentences, so it reads one sentence at a time."""
    max_width: PositiveInt
    """A mention has at most this many words."""
    nested: tuple[str, ...] = ()
    """The mentions of each of these fields may overlap each other."""
    exclusive: tuple[str, ...] = ()
    """Each of these label fields has one value, given the fields that are decided before it."""
    scales: dict[str, tuple[float, ...]] = Field(default_factory=dict)
    """Each number field is predicted as a weighted mean of these points."""
    pooled: bool = False
    """If true, the task is scored by entity, so mentions with the same words share one score."""


class Thresholds(Spec):
    """These are the least confidences that the decoder accepts. They are tuned after training."""

    record: float = Field(default=0.4, gt=0, le=1)
    member: float = Field(default=0.4, gt=0, le=1)
    """This applies to the members of a list within a record, such as an event's arguments."""
