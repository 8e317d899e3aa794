"""Plan a network's phases and steps, and drop steps as needed to meet a deadline."""

import math
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from spanwise.extractors.encoder.windows import batch_by_length
from spanwise.training.lessons import Lesson

_MIN_COMMONEST = 1000
"""The lessons with the commonest answer that are kept, however rare the other answers are."""
_EPOCHS = 12
_MIN_STEPS = 300
_MIN_LATER_STEPS = 100
"""The fewest steps of a phase that only corrects an earlier one. More would wipe that one out."""
MAX_EPOCHS = 60
"""The limit for a handful of texts, which are learned by heart long before `_MIN_STEPS`."""
_BATCH_WINDOWS, _MIN_BATCH_TOKENS, _MAX_BATCH_TOKENS = 12, 360, 800
_LAST_PHASE_SHARE = 2 / 3
"""The largest share of scarce steps that goes to the last phase, which has the best labels."""
_BUCKET_SIZE = 800
"""How many lessons are sorted by length at a time, so that batches differ between epochs."""
_WARM_UP = 0.08
_STEPS_TO_TIME, _SHARE_TO_TIME = 5, 0.02
"""The steps and the share of the time after which the speed is known. The first steps are slow."""


def downsample_majority_class(lessons: Sequence[Lesson], rng: random.Random) -> list[Lesson]:
    """Downsample the lessons with the commonest answer, such as "nothing here".

    As many are kept as there are other lessons, or `_MIN_COMMONEST` if that is more.
    """
    by_answer = defaultdict(list)
    for lesson in lessons:
        by_answer[lesson.answer].append(lesson)
    *rarer, commonest = sorted(by_answer.values(), key=len) or [[]]
    kept = [lesson for group in rarer for lesson in group]
    return kept + rng.sample(commonest, min(len(commonest), max(len(kept), _MIN_COMMONEST)))


@dataclass(frozen=True)
class TrainingPhase:
    """A stage of training on one set of lessons, with its own learning rate warm-up and decay."""

    lessons: Sequence[Lesson]
    batch_tokens: int
    steps_in_epoch: int
    steps: int

    def draw_batches(self, seed: int) -> Iterator[list[Lesson]]:
        """Yield shuffled batches of lessons of similar length, epoch after epoch."""
        rng = random.Random(seed)
        while True:
            shuffled = rng.sample(self.lessons, len(self.lessons))
            epoch = []
            for start in range(0, len(shuffled), _BUCKET_SIZE):
                epoch += _batch_lessons(shuffled[start : start + _BUCKET_SIZE], self.batch_tokens)
            yield from rng.sample(epoch, len(epoch))


def _batch_lessons(lessons: Sequence[Lesson], max_tokens: int) -> list[list[Lesson]]:
    by_window = defaultdict(list)
    for lesson in lessons:
        by_window[lesson.window].append(lesson)
    batches = batch_by_length([lesson.window for lesson in lessons], max_tokens)
    return [[by_window[window].pop() for window in batch] for batch in batches]


def plan_training_phases(
    by_phase: Iterable[Sequence[Lesson]],
    *,
    epochs: float | None,
    max_steps: int | None,
    is_hurried: bool,
) -> list[TrainingPhase]:
    """Choose the batch size and the number of steps for each set of lessons that is not empty."""
    phases: list[TrainingPhase] = []
    for lessons in filter(None, by_phase):
        lengths = [len(lesson.window.tokens) for lesson in lessons]
        wanted = 0 if is_hurried else _BATCH_WINDOWS * statistics.median(lengths)
        batch_tokens = int(min(max(wanted, _MIN_BATCH_TOKENS), _MAX_BATCH_TOKENS))
        in_epoch = len(_batch_lessons(lessons, batch_tokens))
        least = _MIN_LATER_STEPS if phases else _MIN_STEPS
        steps = min(max(_EPOCHS * in_epoch, least), MAX_EPOCHS * in_epoch)
        steps = math.ceil(epochs * in_epoch) if epochs else steps
        phases.append(TrainingPhase(lessons, batch_tokens, in_epoch, steps))
    if max_steps is None:
        return phases
    *earlier, last = phases
    last_steps = min(last.steps, int(max_steps * _LAST_PHASE_SHARE) if earlier else max_steps)
    shortened = [
        replace(phase, steps=min(phase.steps, max_steps - last_steps)) for phase in earlier
    ]
    return [*shortened, replace(last, steps=last_steps)]


class TrainingStepSchedule:
    """A counter of training steps, which drops some if not all will fit before the deadline."""

    def __init__(self, phases: Sequence[TrainingPhase], deadline: float) -> None:
        """Start timing the training steps. `deadline` is a value of `time.monotonic`."""
        self._deadline = deadline
        self._started = time.monotonic()
        self._left = 0.0
        """The planned steps that are left in the present phase."""
        self._later = sum(phase.steps for phase in phases)
        self._done = 0

    @property
    def total(self) -> int:
        """The estimated total number of training steps, both done and still to come."""
        return self._done + math.ceil(min(self._left + self._later, self._count_fitting_steps()))

    def walk(self, phase: TrainingPhase, progress: float = 0) -> Iterator[float]:
        """Yield the progress through a training phase, up to 1, once for each step."""
        self._left = round(phase.steps * (1 - progress), 6)
        self._later -= phase.steps
        while self._left > 0:
            fitting = self._count_fitting_steps()
            reserved = min(self._later, (self._done + fitting) * _LAST_PHASE_SHARE)
            # If the phase no longer fits, each real step stands for several planned ones.
            stride = max(self._left / max(fitting - reserved, 1), 1)
            self._left = max(self._left - stride, 0)
            self._done += 1
            yield 1 - self._left / phase.steps

    def _count_fitting_steps(self) -> float:
        """Return how many more training steps fit before the deadline, at the speed so far."""
        now = time.monotonic()
        is_early = now - self._started < _SHARE_TO_TIME * (self._deadline - self._started)
        if self._done < _STEPS_TO_TIME or is_early:
            return math.inf
        return max(self._deadline - now, 0) * self._done / (now - self._started)


def compute_learning_rate_factor(progress: float) -> float:
    """Return the learning rate's multiplier: a short linear warm-up, then linear decay to zero."""
    return min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))
