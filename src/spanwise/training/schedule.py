"""Plan a training run's phases and steps, within its time limit."""

import math
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from spanwise.core.document import Document
from spanwise.extractors.encoder.windows import batch_by_length
from spanwise.training.data import TrainingData
from spanwise.training.targets import TrainingExample

_ENOUGH_TOKENS = 500_000
_ENOUGH_PASSES = 4
"""Time is short if the model can read neither that many tokens, nor each text this often."""
_MIN_DEPTH = 1 / 3
_MIN_COMMONEST = 1000
"""This many examples of the commonest answer are kept, however rare the others are."""
_CHARACTERS_IN_TOKEN = 4
_MOST_CONTEXT_TOKENS = 256
"""A longer context is cut to fit the window."""
_READING_COST = 1 / 3
"""To read a text takes this share of the time that it takes to learn from it."""
_FINAL_READINGS = 2
"""The held-out texts are read after the last step, and again by the exported model."""
_EXPORT_SECONDS = 20


@dataclass(frozen=True)
class Budget:
    """A budget says how to spend the time. The default one is for a run without a limit."""

    deadline: float | None = None
    """The steps must end at this reading of `time.monotonic`."""
    depth: float = 1
    """The model keeps this share of the encoder's layers."""

    @property
    def is_short(self) -> bool:
        return self.depth < 1


def plan_budget(data: TrainingData, end: float, pace: float) -> Budget:
    """Plan to finish at `end`, if the whole encoder learns from `pace` tokens a second."""
    seconds = max(end - time.monotonic(), 0)
    wanted = min(_ENOUGH_TOKENS, _ENOUGH_PASSES * _estimate_tokens(data.learned))
    depth = min(max(seconds * pace / wanted, _MIN_DEPTH), 1)
    scoring = _FINAL_READINGS * _READING_COST * depth * _estimate_tokens(data.held_out) / pace
    return Budget(end - min(scoring + depth * _EXPORT_SECONDS, seconds / 3), depth)


def thin_commonest(
    examples: Sequence[TrainingExample], rng: random.Random
) -> list[TrainingExample]:
    """Let no answer, such as "nothing here", be that of more than half of the examples."""
    by_answer = defaultdict(list)
    for example in examples:
        answer = frozenset(value for values in example.decisions.values() for value in values)
        by_answer[answer].append(example)
    *rarer, commonest = sorted(by_answer.values(), key=len) or [[]]
    kept = [example for own in rarer for example in own]
    return kept + rng.sample(commonest, min(len(commonest), max(len(kept), _MIN_COMMONEST)))


def _estimate_tokens(documents: Sequence[Document]) -> float:
    """A text is read once for each of its given items, and each time with its context."""
    total = 0.0
    for document in documents:
        text = len(document.text) / _CHARACTERS_IN_TOKEN
        context = min(len(document.context or "") / _CHARACTERS_IN_TOKEN, _MOST_CONTEXT_TOKENS)
        total += (text + context) * max(len(document.given), 1)
    return total


_EPOCHS = 12
_MIN_STEPS = 300
_MAX_EPOCHS = 60
"""A handful of texts is learned by heart long before the least number of steps is reached."""
_MAX_STEPS = 2400
"""On two recent cores, these take about 20 minutes for sentences, and 45 for abstracts."""
_BATCH_WINDOWS, _MIN_BATCH_TOKENS, _MAX_BATCH_TOKENS = 12, 360, 800
_LAST_PHASE_SHARE = 2 / 3
"""The last phase has the best labels. So if steps are short, it gets up to this share of them."""
_SORTED_TOGETHER = 800
"""This many examples are sorted by length at a time, so batches differ from epoch to epoch."""
_WARM_UP = 0.08
_STEPS_TO_TIME = 5


@dataclass(frozen=True)
class Phase:
    """A phase is a run of steps over one set of examples, with its own rise and fall in rate."""

    name: str
    examples: Sequence[TrainingExample]
    batch_tokens: int
    steps_in_epoch: int
    steps: int

    def batches(self, rng: random.Random) -> Iterator[list[TrainingExample]]:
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
    examples: dict[str, list[TrainingExample]], budget: Budget, epochs: float | None
) -> list[Phase]:
    """Plan a phase for each set of examples. A time limit takes the place of our limit on steps."""
    phases = []
    for name, own in examples.items():
        lengths = [len(each.window.tokens) for each in own]
        wanted = 0 if budget.is_short else _BATCH_WINDOWS * statistics.median(lengths)
        batch_tokens = int(min(max(wanted, _MIN_BATCH_TOKENS), _MAX_BATCH_TOKENS))
        in_epoch = sum(1 for _ in batch_by_length([each.window for each in own], batch_tokens))
        steps = min(max(_EPOCHS * in_epoch, _MIN_STEPS), _MAX_EPOCHS * in_epoch)
        steps = math.ceil(epochs * in_epoch) if epochs else steps
        phases.append(Phase(name, own, batch_tokens, in_epoch, steps))
    if epochs or budget.deadline is not None:
        return phases
    *earlier, last = phases
    own_steps = min(last.steps, int(_MAX_STEPS * _LAST_PHASE_SHARE) if earlier else _MAX_STEPS)
    shortened = [replace(each, steps=min(each.steps, _MAX_STEPS - own_steps)) for each in earlier]
    return [*shortened, replace(last, steps=own_steps)]


class Schedule:
    """A schedule counts steps. If they will not all fit before the deadline, it drops some."""

    def __init__(self, phases: Sequence[Phase], deadline: float | None) -> None:
        """`deadline` is a reading of `time.monotonic`."""
        self._deadline = deadline
        self._started = time.monotonic()
        self._left = 0.0
        """The present phase has this many planned steps left."""
        self._later = sum(each.steps for each in phases)
        self.done = 0

    @property
    def total(self) -> int:
        """Estimate how many steps there will have been in the end."""
        return self.done + math.ceil(min(self._left + self._later, self._count_fitting_steps()))

    def walk(self, phase: Phase) -> Iterator[float]:
        """Yield, for each step, how far through the phase it will have come, up to 1."""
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
        """Return how many more steps fit before the deadline, at the pace so far."""
        if self._deadline is None or self.done < _STEPS_TO_TIME:
            return math.inf
        now = time.monotonic()
        return max(self._deadline - now, 0) * self.done / (now - self._started)


def learning_rate_share(progress: float) -> float:
    """Return the share of the full learning rate: it rises quickly, and then falls to nothing."""
    return min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))
