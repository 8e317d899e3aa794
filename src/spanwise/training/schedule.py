"""Decide how many steps to train for, on which batches, and at what learning rate."""

import math
import random
import statistics
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from spanwise.encoder.windows import batch_by_length
from spanwise.training.targets import Example

_EPOCHS = 12
_MIN_STEPS = 300
_MAX_EPOCHS = 60
"""A handful of texts is learned by heart long before the least number of steps is reached."""
_MAX_STEPS = 2400
"""This keeps training within 20 minutes for sentences on two cores, and 45 for abstracts."""
_BATCH_WINDOWS, _MIN_BATCH_TOKENS, _MAX_BATCH_TOKENS = 12, 360, 800
_SORTED_TOGETHER = 800
"""This many examples are sorted by length at a time, so batches differ from epoch to epoch."""
_WARM_UP = 0.08
_STEPS_TO_TIME = 5


@dataclass(frozen=True)
class Phase:
    """A phase is a run of steps over one set of examples, with its own rise and fall in rate."""

    name: str
    examples: Sequence[Example]
    batch_tokens: int
    steps: int

    def batches(self, rng: random.Random) -> Iterator[list[Example]]:
        """Yield batches of examples of like length, for ever."""
        while True:
            shuffled = rng.sample(self.examples, len(self.examples))
            epoch = []
            for start in range(0, len(shuffled), _SORTED_TOGETHER):
                some = shuffled[start : start + _SORTED_TOGETHER]
                batches = batch_by_length([each.window for each in some], self.batch_tokens)
                epoch += [[some[index] for index in batch] for batch in batches]
            yield from rng.sample(epoch, len(epoch))


def plan_phases(
    examples: dict[str, list[Example]], *, epochs: float | None, has_time_limit: bool
) -> list[Phase]:
    """Plan a phase for each set of examples. A time limit takes the place of our limit on steps."""
    phases = []
    for name, own in examples.items():
        lengths = [len(each.window.tokens) for each in own]
        wanted = _BATCH_WINDOWS * statistics.median(lengths)
        batch_tokens = int(min(max(wanted, _MIN_BATCH_TOKENS), _MAX_BATCH_TOKENS))
        in_epoch = sum(1 for _ in batch_by_length([each.window for each in own], batch_tokens))
        steps = min(max(_EPOCHS * in_epoch, _MIN_STEPS), _MAX_EPOCHS * in_epoch)
        phases.append(
            Phase(name, own, batch_tokens, math.ceil(epochs * in_epoch) if epochs else steps)
        )
    if epochs or has_time_limit:
        return phases
    # The last phase has the best labels, so it gets its steps first.
    *earlier, last = phases
    own_steps = min(last.steps, _MAX_STEPS * 2 // 3 if earlier else _MAX_STEPS)
    shortened = [replace(each, steps=min(each.steps, _MAX_STEPS - own_steps)) for each in earlier]
    return [*shortened, replace(last, steps=own_steps)]


class Schedule:
    """A schedule counts steps. If they will not all fit before the deadline, it drops some."""

    def __init__(self, phases: Sequence[Phase], deadline: float | None) -> None:
        """`deadline` is a reading of `time.monotonic`."""
        self._planned = sum(each.steps for each in phases)
        self._deadline = deadline
        self._started = time.monotonic()
        self._skipped = 0.0
        """The steps so far stand for this many more of the planned ones."""
        self.done = 0

    @property
    def total(self) -> int:
        """Estimate how many steps there will have been in the end."""
        return self.done + math.ceil(self._planned_left / self._stride)

    def walk(self, phase: Phase) -> Iterator[float]:
        """Yield, for each step, how far through the phase it will have come, up to 1."""
        position = 0.0
        while position < phase.steps:
            stride = min(self._stride, phase.steps - position)
            position += stride
            yield position / phase.steps
            self.done += 1
            self._skipped += stride - 1

    @property
    def _planned_left(self) -> float:
        return max(self._planned - self.done - self._skipped, 0)

    @property
    def _stride(self) -> float:
        """Return how many planned steps each real one must stand for, to finish in time."""
        if self._deadline is None or self.done < _STEPS_TO_TIME:
            return 1
        now = time.monotonic()
        fitting = (self._deadline - now) * self.done / (now - self._started)
        return max(self._planned_left / max(fitting, 1), 1)


def learning_rate_share(progress: float) -> float:
    """Return the share of the full learning rate: it rises quickly, and then falls to nothing."""
    return min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))
