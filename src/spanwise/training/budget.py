"""Fit a training run into its time limit.

A model that gets only a hundred steps learns nothing. So if time is short, its steps are made
cheaper, with smaller batches and fewer layers, and are spent on the windows that teach most.
"""

import random
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from spanwise.core.document import Document
from spanwise.training.data import TrainingData
from spanwise.training.targets import Example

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


def thin_commonest(examples: Sequence[Example], rng: random.Random) -> list[Example]:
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
