"""Measure what share of the labels a model could give back if it learned them perfectly."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from spanwise.core.document import Document
from spanwise.core.task import Score
from spanwise.extractors.encoder.heads import TaskHeads, select_learnable_fields
from spanwise.extractors.encoder.model import EncoderModel
from spanwise.extractors.encoder.profile import Thresholds
from spanwise.extractors.encoder.queries import IMPOSSIBLE, ClassifierQuery, EncodedBatch, Logits
from spanwise.extractors.encoder.windows import SlidingWindowCutter, TokenWindow
from spanwise.scoring.align import Aligner
from spanwise.training.targets import (
    TrainingExample,
    TrainingExampleBuilder,
    make_classifier_targets,
)

_CERTAIN = 30.0
"""The logit of a decision that is certainly right."""


@dataclass(frozen=True)
class RecordCoverage:
    """Counts of the labelled records that survive encoding as training targets and decoding."""

    records: int
    lost: list[tuple[Document, dict[str, object]]]
    """The records that did not come back, each with its document."""
    invented: int
    """The number of records that came back changed, as with a mention widened to whole words."""


def measure_record_coverage(
    heads: TaskHeads,
    cutter: SlidingWindowCutter,
    maker: TrainingExampleBuilder,
    documents: Sequence[Document],
) -> RecordCoverage:
    """Count the labelled records that a perfectly trained model could reproduce.

    The real decoder is run on the training targets, in place of a network's scores.
    """
    task = heads.task.model_copy(update={"fields": select_learnable_fields(heads.task)})
    match = "entity" if heads.profile.pooled else "span"
    aligner = Aligner(task, Score(match=match, repeats="once"))
    total = invented = 0
    lost = []
    for document in documents:
        oracle = _OracleNetwork(heads, maker.make_examples(document))
        (decoded,) = EncoderModel(heads, cutter, oracle.encode).extract([document], Thresholds())
        alignment = aligner.align(document, decoded)
        total += len(alignment.hits) + len(alignment.missed)
        invented += len(alignment.false)
        lost += [(document, unit.record) for unit in alignment.missed]
    return RecordCoverage(total, lost, invented)


class _OracleNetwork:
    """A fake network whose logits give exactly one document's training targets, with certainty."""

    def __init__(self, heads: TaskHeads, examples: Sequence[TrainingExample]) -> None:
        self._heads = heads
        self._examples = {_make_window_key(example.window): example for example in examples}

    def encode(self, windows: Sequence[TokenWindow]) -> EncodedBatch:
        heads = self._heads
        examples = [self._examples[_make_window_key(window)] for window in windows]

        def classify(queries: Sequence[ClassifierQuery]) -> Logits:
            logits = np.full((len(queries), heads.output_count), -_CERTAIN, np.float32)
            for row, (index, head, choices) in zip(logits, queries, strict=True):
                decisions = examples[index].decisions
                if head.field.kind != "mention":
                    targets = make_classifier_targets(head, decisions.get((head, choices), set()))
                    row[head.outputs] = np.log(targets + np.exp(-2 * _CERTAIN)) + _CERTAIN
                elif choices[-1][1] in decisions.get((head, choices[:-1]), ()):
                    row[head.outputs] = _CERTAIN
            return logits

        length = max(len(window.words) for window in windows) + 1
        shape = len(windows), length, heads.profile.max_width, len(heads.mention_fields)
        span_logits = np.full(shape, IMPOSSIBLE, np.float32)
        for index, example in enumerate(examples):
            for channel, spans in example.spans.items():
                for first, last in spans:
                    span_logits[index, first, last - first, channel] = _CERTAIN
        return EncodedBatch(span_logits, classify)


def _make_window_key(window: TokenWindow) -> Hashable:
    """Return a window's lookup key, which stays the same if its document is split again."""
    return id(window.item) if window.item else None, window.words[0].start
