"""Compute the loss of a batch: that of its spans, plus that of every decision about its records."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from spanwise.extractors.encoder.heads import ClassifierHead
from spanwise.extractors.encoder.queries import IMPOSSIBLE, Choices, ClassifierQuery, Logits
from spanwise.extractors.encoder.windows import WordSpan
from spanwise.training.neural.network import Network
from spanwise.training.targets import TrainingExample, make_classifier_targets, make_span_targets


def compute_training_loss(network: Network, examples: Sequence[TrainingExample]) -> Tensor:
    """Return a batch's mean training loss: that of span detection plus that of classification."""
    windows = [example.window for example in examples]
    words, spans = network(windows)
    loss: Tensor = spans.new_zeros(())
    if network.heads.mention_fields:
        loss = _compute_span_loss(examples, spans)

    by_head: dict[ClassifierHead, _ClassifierHeadBatch] = defaultdict(_ClassifierHeadBatch)
    for index, example in enumerate(examples):
        for (head, choices), values in example.decisions.items():
            if head.field.kind != "mention":
                by_head[head].add_values(ClassifierQuery(index, head, choices), values, example)
            elif head.needs_classifier:
                for span in _list_candidate_spans(head, choices, example):
                    query = ClassifierQuery(index, head, (*choices, (head, span)))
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


def _list_candidate_spans(
    head: ClassifierHead, choices: Choices, example: TrainingExample
) -> Iterator[WordSpan | None]:
    """Yield the spans that a classifier head must choose among in one training example.

    They are the labelled mentions of its field, from any record, and None if the field is optional.
    """
    spans = sorted(example.spans[head.channel])
    yield from (span for span in spans if head.may_follow(choices, span))
    if head.is_optional:
        yield None


@dataclass
class _ClassifierHeadBatch:
    """One classifier head's inputs and targets in a training batch, for computing its loss."""

    queries: list[ClassifierQuery] = field(default_factory=list)
    targets: list[Logits] = field(default_factory=list)
    weights: list[Logits] = field(default_factory=list)
    bags: dict[Hashable, list[int]] = field(default_factory=lambda: defaultdict(list))
    """Groups of queries about the same concepts. Any one query of a bag may carry the answer."""

    def add_values(
        self, query: ClassifierQuery, values: set[object], example: TrainingExample
    ) -> None:
        targets = make_classifier_targets(query.head, values)
        if values or example.is_complete:
            self.queries.append(query)
            self.targets.append(targets)
            self.weights.append(np.ones_like(targets) if example.is_complete else targets)

    def add_mention(self, query: ClassifierQuery, is_right: bool, example: TrainingExample) -> None:
        if is_right or example.is_complete:
            concepts = (example.concepts.get(value, value) for _, value in query.choices)
            self.bags[query.window, is_right, *concepts].append(len(self.queries))
            self.queries.append(query)
            self.targets.append(np.array([is_right], np.float32))

    def compute_loss(self, head: ClassifierHead, outputs: Tensor) -> Tensor:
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
