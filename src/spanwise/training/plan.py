"""Choose the encoders, their depth and their shares of the time, for the machine at hand."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.training.data import TrainingData
from spanwise.training.presets import PRESETS
from spanwise.training.schedule import MAX_EPOCHS
from spanwise.training.settings import TrainingSettings

log = logging.getLogger(__name__)

EstimateSpeed = Callable[[str], float]
"""A function from an encoder's name to the tokens that it learns from in a second."""

_ENOUGH_TOKENS = 500_000
_ENOUGH_PASSES = 4
"""The passes that are enough. Time is short if neither they nor `_ENOUGH_TOKENS` fit."""
_ENOUGH_TEACHER_TOKENS = 100_000
_MIN_TAUGHT_SHARE = 0.1
"""The tokens that a teacher must have to label, as a share of those that are labelled already."""
_MIN_DEPTH = 1 / 3
_CHARACTERS_IN_TOKEN = 4
_MAX_CONTEXT_TOKENS = 256
"""The most tokens of context that count, since a longer one is cut to fit the window."""
_INFERENCE_COST = 0.4
"""The time to predict on a text, as a share of the time to learn from it."""
_FINAL_EVALUATIONS = 2
"""The runs over the held-out texts at the end: after the last step, and after the export."""
_EXPORT_TOKENS = 20_000
"""The time that an export takes, as the tokens that the encoder could learn from in it."""
TEACHING_SHARE, LABELLING_SHARE, _EMBEDDING_SHARE = 0.4, 0.2, 0.5
"""The largest shares of the time left for training teachers, their labels, and embeddings."""
_MAX_EMBEDDED_TOKENS = 700_000


@dataclass(frozen=True)
class TrainingPlan:
    """A training run's choices that depend on the machine's speed. A resumed run keeps them."""

    encoder: str
    depth: float
    """The share of the encoder's layers that the model keeps."""
    is_short: bool
    """Whether there is too little time to train the model as its preset would."""
    closing_seconds: float
    """The time to keep free after the last step, for scoring and exporting."""
    tries_embeddings: bool
    """Whether there is time to embed every text, for a linear model."""
    teacher: str | None
    teacher_tokens: float
    """The tokens that all teachers together have time to learn from."""


def plan_training(
    data: TrainingData,
    settings: TrainingSettings,
    seconds: float,
    estimate_speed: EstimateSpeed,
    download: Callable[[str], None],
) -> TrainingPlan:
    """Fit the preset to `seconds`, which are infinite without a limit, and get its encoders."""

    def choose_encoder(names: Sequence[str], least_speed: float) -> tuple[str, float]:
        """Return the first that is fast enough and can be had, or else the last, with its speed."""
        for name in names[:-1]:
            try:
                if (speed := estimate_speed(name)) >= least_speed:
                    download(name)
                    return name, speed
                log.info("There is no time for %s, so a smaller encoder is used", name)
            except UsageError:
                log.warning("%s cannot be downloaded, so a smaller encoder is used", name)
        download(names[-1])
        return names[-1], estimate_speed(names[-1])

    preset = PRESETS[settings.preset]
    labelled = _estimate_tokens(data.learned)
    held_out = _estimate_tokens(data.held_out)
    embedding = _INFERENCE_COST * (labelled + held_out) / estimate_speed(settings.embedder)
    tries_embeddings = labelled < _MAX_EMBEDDED_TOKENS and embedding < _EMBEDDING_SHARE * seconds

    wanted = min(_ENOUGH_TOKENS, _ENOUGH_PASSES * labelled)
    student_seconds = (1 - TEACHING_SHARE - LABELLING_SHARE) * seconds
    teacher, teacher_tokens, obstacle = None, 0.0, None
    teachable = min(_estimate_tokens([*data.silver, *data.unlabelled]), preset.labelled_tokens)
    if teachable <= _MIN_TAUGHT_SHARE * labelled:
        obstacle = "they would add little to so many labels"
    elif student_seconds * estimate_speed(settings.encoders[-1]) < preset.depth * wanted:
        obstacle = "there is no time for a teacher. Give more --max-minutes to learn from them"
    else:
        enough = min(_ENOUGH_TEACHER_TOKENS, MAX_EPOCHS * labelled)
        teacher, speed = choose_encoder(settings.teachers, enough / (TEACHING_SHARE * seconds))
        teacher_tokens, seconds = TEACHING_SHARE * seconds * speed, student_seconds
    if obstacle and data.unlabelled:
        log.warning("The unlabelled texts are left out, as %s", obstacle)

    encoder, speed = choose_encoder(settings.encoders, wanted / seconds)
    fitting_depth = seconds * speed / wanted
    depth = min(max(fitting_depth, _MIN_DEPTH), preset.depth)
    closing = depth * (_FINAL_EVALUATIONS * _INFERENCE_COST * held_out + _EXPORT_TOKENS) / speed
    return TrainingPlan(
        encoder=encoder,
        depth=depth,
        is_short=fitting_depth < preset.depth,
        closing_seconds=min(closing, seconds / 3),
        tries_embeddings=tries_embeddings,
        teacher=teacher,
        teacher_tokens=teacher_tokens,
    )


def count_kept_layers(layers: int, depth: float) -> int:
    """Return how many of an encoder's layers make up the share `depth`."""
    return layers - math.floor((1 - depth) * layers)


def _estimate_tokens(documents: Sequence[Document]) -> float:
    """Estimate how many tokens the encoder reads in one pass over some documents.

    A text and its context count once for each item, such as an entity pair, that is asked about.
    """
    total = 0.0
    for document in documents:
        text = len(document.text) / _CHARACTERS_IN_TOKEN
        context = min(len(document.context or "") / _CHARACTERS_IN_TOKEN, _MAX_CONTEXT_TOKENS)
        total += (text + context) * max(len(document.given), 1)
    return total
