"""Plan a training run's phases and steps, within its time limit."""

import math
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from spanwise.core.document import Document
from spanwise.extractors.encoder.windows import batch_by_length
from spanwise.training.data import TrainingData
from spanwise.training.targets import TrainingExample

_ENOUGH_TOKENS = 500_000
_ENOUGH_PASSES = 4
"""The passes that are enough. Time is short if neither they nor `_ENOUGH_TOKENS` fit."""
_MIN_DEPTH = 1 / 3
_MIN_COMMONEST = 1000
"""The examples of the commonest answer that are kept, however rare the other answers are."""
_CHARACTERS_IN_TOKEN = 4
_MAX_CONTEXT_TOKENS = 256
"""The most tokens of context that count, since a longer one is cut to fit the window."""
_INFERENCE_COST = 1 / 3
"""The time to predict on a text, as a share of the time to learn from it."""
_FINAL_EVALUATIONS = 2
"""The runs over the held-out texts at the end: after the last step, and after the export."""
_EXPORT_SECONDS = 20

_EPOCHS = 12
_MIN_STEPS = 300
_MAX_EPOCHS = 60
"""The limit for a handful of texts, which are learned by heart long before `_MIN_STEPS`."""
_MAX_STEPS = 2400
"""The most steps: on two recent cores, about 20 minutes for sentences and 45 for abstracts."""
_BATCH_WINDOWS, _MIN_BATCH_TOKENS, _MAX_BATCH_TOKENS = 12, 360, 800
_LAST_PHASE_SHARE = 2 / 3
"""The largest share of scarce steps that goes to the last phase, which has the best labels."""
_BUCKET_SIZE = 800
"""How many examples are sorted by length at a time, so that batches differ between epochs."""
_WARM_UP = 0.08
_STEPS_TO_TIME = 5


@dataclass(frozen=True)
class TrainingTimeBudget:
    """A training run's deadline, and the share of encoder layers to keep so as to meet it.

    The default is for a run without a time limit.
    """

    deadline: float | None = None
    """The value of `time.monotonic` at which the steps must end."""
    depth: float = 1
    """The share of the pretrained encoder's layers that the model keeps."""

    @property
    def is_short(self) -> bool:
        return self.depth < 1


def plan_training_time_budget(
    data: TrainingData, end: float, throughput: float
) -> TrainingTimeBudget:
    """Choose the encoder's depth and the last step's deadline, so that training ends at `end`.

    `throughput` is the training speed of the whole encoder, in tokens per second.
    """
    seconds = max(end - time.monotonic(), 0)
    wanted = min(_ENOUGH_TOKENS, _ENOUGH_PASSES * _estimate_tokens_per_epoch(data.learned))
    depth = min(max(seconds * throughput / wanted, _MIN_DEPTH), 1)
    scored_tokens = _FINAL_EVALUATIONS * _estimate_tokens_per_epoch(data.held_out)
    scoring = _INFERENCE_COST * depth * scored_tokens / throughput
    return TrainingTimeBudget(end - min(scoring + depth * _EXPORT_SECONDS, seconds / 3), depth)


def downsample_majority_class(
    examples: Sequence[TrainingExample], rng: random.Random
) -> list[TrainingExample]:
    """Downsample the training examples of the commonest answer, such as "nothing here".

    As many are kept as there are other examples, or `_MIN_COMMONEST` if that is more.
    """
    by_answer = defaultdict(list)
    for example in examples:
        answer = frozenset(value for values in example.decisions.values() for value in values)
        by_answer[answer].append(example)
    *rarer, commonest = sorted(by_answer.values(), key=len) or [[]]
    kept = [example for group in rarer for example in group]
    return kept + rng.sample(commonest, min(len(commonest), max(len(kept), _MIN_COMMONEST)))


def _estimate_tokens_per_epoch(documents: Sequence[Document]) -> float:
    """Estimate how many tokens the encoder reads in one pass over some documents.

    A text and its context count once for each item, such as an entity pair, that is asked about.
    """
    total = 0.0
    for document in documents:
        text = len(document.text) / _CHARACTERS_IN_TOKEN
        context = min(len(document.context or "") / _CHARACTERS_IN_TOKEN, _MAX_CONTEXT_TOKENS)
        total += (text + context) * max(len(document.given), 1)
    return total


@dataclass(frozen=True)
class TrainingPhase:
    """A stage of training on one set of examples, with its own learning rate warm-up and decay."""

    examples: Sequence[TrainingExample]
    batch_tokens: int
    steps_in_epoch: int
    steps: int

    def draw_batches(self, rng: random.Random) -> Iterator[list[TrainingExample]]:
        """Yield shuffled batches of training examples of similar length, epoch after epoch."""
        while True:
            shuffled = rng.sample(self.examples, len(self.examples))
            epoch = []
            for start in range(0, len(shuffled), _BUCKET_SIZE):
                bucket = shuffled[start : start + _BUCKET_SIZE]
                epoch += _batch_examples_by_length(bucket, self.batch_tokens)
            yield from rng.sample(epoch, len(epoch))


def _batch_examples_by_length(
    examples: Sequence[TrainingExample], max_tokens: int
) -> list[list[TrainingExample]]:
    by_window = {example.window: example for example in examples}
    batches = batch_by_length(list(by_window), max_tokens)
    return [[by_window[window] for window in batch] for batch in batches]


def plan_training_phases(
    by_phase: Iterable[list[TrainingExample]], budget: TrainingTimeBudget, epochs: float | None
) -> list[TrainingPhase]:
    """Choose the batch size and the number of steps for each set of training examples.

    The total is capped at `_MAX_STEPS`, unless there is a time limit or a number of epochs.
    """
    phases = []
    for examples in by_phase:
        lengths = [len(example.window.tokens) for example in examples]
        wanted = 0 if budget.is_short else _BATCH_WINDOWS * statistics.median(lengths)
        batch_tokens = int(min(max(wanted, _MIN_BATCH_TOKENS), _MAX_BATCH_TOKENS))
        in_epoch = len(_batch_examples_by_length(examples, batch_tokens))
        steps = min(max(_EPOCHS * in_epoch, _MIN_STEPS), _MAX_EPOCHS * in_epoch)
        steps = math.ceil(epochs * in_epoch) if epochs else steps
        phases.append(TrainingPhase(examples, batch_tokens, in_epoch, steps))
    if epochs or budget.deadline is not None:
        return phases
    *earlier, last = phases
    last_steps = min(last.steps, int(_MAX_STEPS * _LAST_PHASE_SHARE) if earlier else _MAX_STEPS)
    left = _MAX_STEPS - last_steps
    shortened = [replace(phase, steps=min(phase.steps, left)) for phase in earlier]
    return [*shortened, replace(last, steps=last_steps)]


class TrainingStepSchedule:
    """A counter of training steps, which drops some if not all will fit before the deadline."""

    def __init__(self, phases: Sequence[TrainingPhase], deadline: float | None) -> None:
        """Start timing the training steps. `deadline` is a value of `time.monotonic`."""
        self._deadline = deadline
        self._started = time.monotonic()
        self._left = 0.0
        """The planned steps that are left in the present phase."""
        self._later = sum(phase.steps for phase in phases)
        self.done = 0

    @property
    def total(self) -> int:
        """The estimated total number of training steps, both done and still to come."""
        return self.done + math.ceil(min(self._left + self._later, self._count_fitting_steps()))

    def walk(self, phase: TrainingPhase) -> Iterator[float]:
        """Yield the progress through a training phase, from 0 to 1, once for each step."""
        self._left, self._later = phase.steps, self._later - phase.steps
        while self._left > 0:
            fitting = self._count_fitting_steps()
            reserved = min(self._later, (self.done + fitting) * _LAST_PHASE_SHARE)
            # If the phase no longer fits, each real step stands for several planned ones.
            stride = max(self._left / max(fitting - reserved, 1), 1)
            self._left = max(self._left - stride, 0)
            self.done += 1
            yield 1 - self._left / phase.steps

    def _count_fitting_steps(self) -> float:
        """Return how many more training steps fit before the deadline, at the speed so far."""
        if self._deadline is None or self.done < _STEPS_TO_TIME:
            return math.inf
        now = time.monotonic()
        return max(self._deadline - now, 0) * self.done / (now - self._started)


def compute_learning_rate_factor(progress: float) -> float:
    """Return the learning rate's multiplier: a short linear warm-up, then linear decay to zero."""
    return min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))
