"""Compute the loss of a batch: that of its spans, plus that of every decision about its records."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from spanwise.extractors.encoder.heads import ClassifierHead
from spanwise.extractors.encoder.queries import IMPOSSIBLE, ClassifierQuery
from spanwise.training.lessons import Lesson, Question
from spanwise.training.neural.network import Network

_AskedQuestion = tuple[int, Question]
"""A question, after the index of its window in the batch."""


def compute_training_loss(network: Network, lessons: Sequence[Lesson]) -> Tensor:
    """Return a batch's mean training loss: that of span detection plus that of classification."""
    windows = [lesson.window for lesson in lessons]
    words, spans = network(windows)
    loss: Tensor = spans.new_zeros(())
    if network.heads.mention_fields:
        loss = _compute_span_loss(lessons, spans)

    by_head: dict[ClassifierHead, list[_AskedQuestion]] = defaultdict(list)
    for index, lesson in enumerate(lessons):
        for question in lesson.questions:
            by_head[question.head].append((index, question))
    for head, asked in by_head.items():
        queries = [ClassifierQuery(index, head, question.choices) for index, question in asked]
        logits = network.classify(words, windows, queries)[:, head.outputs]
        loss = loss + _compute_head_loss(head, asked, logits)
    return loss / len(lessons)


def _compute_span_loss(lessons: Sequence[Lesson], logits: Tensor) -> Tensor:
    targets = np.zeros(logits.shape, np.float32)
    is_known = np.zeros(logits.shape, bool)
    for index, lesson in enumerate(lessons):
        is_known[index] = lesson.is_complete
        is_known[index, ..., list(lesson.unlabelled_channels)] = False
        for ((first, last), channel), probability in lesson.spans.items():
            targets[index, first, last - first, channel] = probability
            is_known[index, first, last - first, channel] = True
    right = torch.from_numpy(targets).to(logits.device)
    counts = (logits > IMPOSSIBLE) & torch.from_numpy(is_known).to(logits.device)
    return binary_cross_entropy_with_logits(logits, right, counts.float(), reduction="sum")


def _compute_head_loss(
    head: ClassifierHead, asked: Sequence[_AskedQuestion], logits: Tensor
) -> Tensor:
    targets = logits.new_tensor(np.stack([question.targets for _, question in asked]))
    if head.is_exclusive:
        return cross_entropy(logits, targets, reduction="sum")
    if head.field.kind != "mention":
        weights = logits.new_tensor(np.stack([question.weights for _, question in asked]))
        return binary_cross_entropy_with_logits(logits, targets, weights, reduction="sum")

    bags: dict[Hashable, list[int]] = defaultdict(list)
    for row, (index, question) in enumerate(asked):
        bags[index, question.bag or row].append(row)
    # Each bag is padded with -1, which picks the impossible logit that is appended here.
    size = max(map(len, bags.values()))
    members = torch.tensor([bag + [-1] * (size - len(bag)) for bag in bags.values()])
    pooled = torch.cat([logits[:, 0], logits.new_full([1], IMPOSSIBLE)])[members].logsumexp(1)
    return binary_cross_entropy_with_logits(pooled, targets[members[:, 0], 0], reduction="sum")
