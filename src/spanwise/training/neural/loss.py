"""Compute the loss of a batch: that of its spans, plus that of every decision about its records."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from spanwise.extractors.encoder.candidates import IMPOSSIBLE, Logits
from spanwise.extractors.encoder.heads import Head
from spanwise.extractors.encoder.queries import Choices, Query
from spanwise.extractors.encoder.windows import WordSpan
from spanwise.training.neural.network import Network
from spanwise.training.targets import TrainingExample, value_targets


def compute_loss(network: Network, examples: Sequence[TrainingExample], tokens: Tensor) -> Tensor:
    """Return the mean loss of the examples, whose padded tokens are given."""
    words, spans = network.reader(tokens)
    loss = _span_loss(examples, spans) if network.heads.channels else spans.new_zeros(())

    lessons: dict[Head, _Lesson] = defaultdict(_Lesson)
    for index, example in enumerate(examples):
        for (head, choices), values in example.decisions.items():
            if head.field.kind != "mention":
                lessons[head].add_values(Query(index, head, choices), values, example)
            elif head.needs_judge:
                for span in _candidates(head, choices, example):
                    query = Query(index, head, (*choices, (head, span)))
                    lessons[head].add_link(query, span in values, example)

    windows = [example.window for example in examples]
    for head, lesson in lessons.items():
        if lesson.queries:
            loss = loss + lesson.loss(head, network.ask(words, windows, lesson.queries))
    return loss / len(examples)


def _span_loss(examples: Sequence[TrainingExample], logits: Tensor) -> Tensor:
    targets = np.zeros(logits.shape, np.float32)
    for index, example in enumerate(examples):
        for channel, spans in example.spans.items():
            for first, last in spans:
                targets[index, first, last - first, channel] = 1
    right = torch.from_numpy(targets).to(logits.device)
    is_complete = torch.tensor([each.is_complete for each in examples], device=logits.device)
    counts = (logits > IMPOSSIBLE) & ((right > 0) | is_complete[:, None, None, None])
    return binary_cross_entropy_with_logits(logits, right, counts.float(), reduction="sum")


def _candidates(
    head: Head, choices: Choices, example: TrainingExample
) -> Iterator[WordSpan | None]:
    """Yield what a head has to choose among: the field's mentions, whichever record they are in."""
    spans = sorted(example.spans[head.channel])
    yield from (span for span in spans if head.may_follow(choices, span))
    if head.is_optional:
        yield None


@dataclass
class _Lesson:
    """A lesson holds one head's queries in a batch, and their targets."""

    queries: list[Query] = field(default_factory=list)
    targets: list[Logits] = field(default_factory=list)
    weights: list[Logits] = field(default_factory=list)
    bags: dict[Hashable, list[int]] = field(default_factory=lambda: defaultdict(list))
    """Queries about mentions of the same concepts share a bag, of which any one may be right."""

    def add_values(self, query: Query, values: set[object], example: TrainingExample) -> None:
        targets = value_targets(query.head, values)
        if values or example.is_complete:
            self.queries.append(query)
            self.targets.append(targets)
            self.weights.append(np.ones_like(targets) if example.is_complete else targets)

    def add_link(self, query: Query, is_right: bool, example: TrainingExample) -> None:
        if is_right or example.is_complete:
            concepts = (example.concepts.get(value, value) for _, value in query.choices)
            self.bags[query.window, is_right, *concepts].append(len(self.queries))
            self.queries.append(query)
            self.targets.append(np.array([is_right], np.float32))

    def loss(self, head: Head, outputs: Tensor) -> Tensor:
        logits = outputs[:, head.outputs]
        targets = torch.from_numpy(np.stack(self.targets)).to(logits.device)
        if head.is_exclusive:
            return cross_entropy(logits, targets, reduction="sum")
        if head.field.kind != "mention":
            weights = torch.from_numpy(np.stack(self.weights)).to(logits.device)
            return binary_cross_entropy_with_logits(logits, targets, weights, reduction="sum")
        # Each bag is padded with -1, which picks the impossible logit that is appended here.
        size = max(map(len, self.bags.values()))
        members = torch.tensor([bag + [-1] * (size - len(bag)) for bag in self.bags.values()])
        padded = torch.cat([logits[:, 0], logits.new_full([1], IMPOSSIBLE)])
        pooled = padded[members].logsumexp(1)
        return binary_cross_entropy_with_logits(pooled, targets[members[:, 0], 0], reduction="sum")
