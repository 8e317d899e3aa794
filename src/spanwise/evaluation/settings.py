"""The settings that say what a run is scored on, and how."""

from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveInt

from spanwise.core.settings import NO_FLAG, DocumentSource, FilePath, Flag, Settings
from spanwise.core.task import Match
from spanwise.pipeline.settings import ModelSetting, TaskSetting


class EvalSettings(Settings):
    heading = "What is scored"
    section = "eval"

    tasks: Annotated[tuple[TaskSetting, ...], NO_FLAG] = ()
    """Several suites, benchmarks or tasks, in place of `task`. One may be written TASK=GOLD."""
    models: Annotated[tuple[ModelSetting, ...] | dict[str, ModelSetting], NO_FLAG] = ()
    """Several models to compare, in place of `model`. One may be written TITLE=MODEL@URL."""
    gold: DocumentSource = None
    """Your own labelled documents."""
    data: FilePath | None = None
    """Your own copy of the benchmark's files."""
    split: Annotated[str | None, Flag("NAME")] = None
    """The benchmark's split: train, dev or test. Default: test, unless you give gold."""
    limit: PositiveInt | None = None
    """Score a sample of N documents."""
    sample_seed: NonNegativeInt = 0
    """Draw another sample. The model's seed does not."""
    seeds: PositiveInt | None = None
    """Make N runs on the same documents, from --seed upwards, and give their mean and deviation."""
    match: Match | None = None
    """Compare mentions by their words, their offsets, similar words, the gold's concepts, their
    own ids, or their values. Default: as the task says."""
    threshold: Annotated[Annotated[float, Field(ge=0, le=1)] | None, Flag("T")] = None
    """The similarity that a soft match must exceed. Default: 0.5."""
    target_precision: Annotated[Annotated[float, Field(ge=0, le=1)] | None, Flag("P")] = None
    """Find the confidence above which at least this share of the records is right, as in 0.95."""
    replies: Annotated[FilePath | None, Flag("FILE")] = None
    """Score these raw replies, as lines of {"id", "reply"}, and ask no model."""
    predictions: DocumentSource = None
    """Score these documents with predicted records, and ask no model."""
    name: Annotated[str, Flag("TITLE")] = ""
    """What tables call the model that made the replies or the predictions."""
    answered_only: bool = False
    """Leave out the documents that have no reply or prediction. Otherwise they count as misses."""


RECORDED_KEYS = ("replies", "predictions", "name", "answered_only")
"""The settings that only `score` has flags for."""
