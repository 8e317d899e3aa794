"""Compute the loss of a batch: that of its spans, plus that of every decision about its records."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from spanwise.extractors.encoder.heads import Head
from spanwise.extractors.encoder.queries import IMPOSSIBLE, Choices, Logits, Query
from spanwise.extractors.encoder.windows import WordSpan
from spanwise.training.neural.network import Network
from spanwise.training.targets import TrainingExample, make_span_targets, make_value_targets


def compute_loss(network: Network, examples: Sequence[TrainingExample]) -> Tensor:
    """Return the mean loss of the examples."""
    windows = [example.window for example in examples]
    words, spans = network(windows)
    loss: Tensor = spans.new_zeros(())
    if network.heads.mention_fields:
        loss = _compute_span_loss(examples, spans)

    by_head: dict[Head, _HeadBatch] = defaultdict(_HeadBatch)
    for index, example in enumerate(examples):
        for (head, choices), values in example.decisions.items():
            if head.field.kind != "mention":
                by_head[head].add_values(Query(index, head, choices), values, example)
            elif head.needs_classifier:
                for span in _list_candidates(head, choices, example):
                    query = Query(index, head, (*choices, (head, span)))
                    by_head[head].add_mention(query, span in values, example)

    for head, batch in by_head.items():
        if batch.queries:
            loss = loss + batch.compute_loss(head, network.classify(words, windows, batch.queries))
    return loss / len(examples)


def _compute_span_loss(examples: Sequence[TrainingExample], logits: Tensor) -> Tensor:
    right = torch.from_numpy(make_span_targets(examples, logits.shape)).to(logits.device)
    is_complete = torch.tensor([example.is_complete for example in examples], device=logits.device)
    counts = (logits > IMPOSSIBLE) & ((right > 0) | is_complete[:, None, None, None])
    return binary_cross_entropy_with_logits(logits, right, counts.float(), reduction="sum")


def _list_candidates(
    head: Head, choices: Choices, example: TrainingExample
) -> Iterator[WordSpan | None]:
    """Yield what a head has to choose among: the field's mentions, whichever record they are in."""
    spans = sorted(example.spans[head.channel])
    yield from (span for span in spans if head.may_follow(choices, span))
    if head.is_optional:
        yield None


@dataclass
class _HeadBatch:
    """One head's queries in a batch of windows, and their targets."""

    queries: list[Query] = field(default_factory=list)
    targets: list[Logits] = field(default_factory=list)
    weights: list[Logits] = field(default_factory=list)
    bags: dict[Hashable, list[int]] = field(default_factory=lambda: defaultdict(list))
    """Groups of queries about the same concepts. Any one query of a bag may carry the answer."""

    def add_values(self, query: Query, values: set[object], example: TrainingExample) -> None:
        targets = make_value_targets(query.head, values)
        if values or example.is_complete:
            self.queries.append(query)
            self.targets.append(targets)
            self.weights.append(np.ones_like(targets) if example.is_complete else targets)

    def add_mention(self, query: Query, is_right: bool, example: TrainingExample) -> None:
        if is_right or example.is_complete:
            concepts = (example.concepts.get(value, value) for _, value in query.choices)
            self.bags[query.window, is_right, *concepts].append(len(self.queries))
            self.queries.append(query)
            self.targets.append(np.array([is_right], np.float32))

    def compute_loss(self, head: Head, outputs: Tensor) -> Tensor:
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
