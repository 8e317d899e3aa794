"""These settings say how to train. The defaults suit every task."""

from pydantic import Field, NonNegativeInt

from spanwise.core.spec import Spec

DEFAULT_ENCODER = "intfloat/e5-small-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class TrainingSettings(Spec):
    encoder: str = Field(default=DEFAULT_ENCODER, min_length=1)
    epochs: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    max_minutes: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    seed: NonNegativeInt = Field(default=0, lt=2**63)
