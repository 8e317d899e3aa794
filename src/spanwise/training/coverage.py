"""Measure what share of the labels a model could give back if it learned them perfectly."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spanwise.core.document import Document
from spanwise.core.task import Score
from spanwise.extractors.encoder.candidates import IMPOSSIBLE, Logits
from spanwise.extractors.encoder.heads import Heads, learnable_fields
from spanwise.extractors.encoder.model import EncoderModel
from spanwise.extractors.encoder.profile import Thresholds
from spanwise.extractors.encoder.queries import Query
from spanwise.extractors.encoder.windows import Window, WindowCutter
from spanwise.scoring.align import Aligner
from spanwise.training.targets import TargetMaker, TrainingExample, value_targets

_SURE = 30.0


@dataclass(frozen=True)
class Coverage:
    """This counts the records that came back when the labels were encoded and decoded again."""

    records: int
    lost: list[tuple[Document, dict[str, object]]]
    """These are the records that did not come back, each with its document."""
    invented: int
    """This counts the records that came back changed, as with a mention widened to whole words."""


def measure_coverage(
    heads: Heads, cutter: WindowCutter, maker: TargetMaker, documents: Sequence[Document]
) -> Coverage:
    """Run the real decoder on the training targets, in place of a network's scores."""
    task = heads.task.model_copy(update={"fields": learnable_fields(heads.task)})
    match = "entity" if heads.profile.pooled else "span"
    aligner = Aligner(task, Score(match=match, repeats="once"))
    total = invented = 0
    lost = []
    for document in documents:
        examples = {_identify(each.window): each for each in maker.make(document)}

        def read(
            windows: Sequence[Window], examples: dict[object, TrainingExample] = examples
        ) -> _Oracle:
            return _Oracle(heads, [examples[_identify(each)] for each in windows])

        (decoded,) = EncoderModel(heads, cutter, read).extract([document], Thresholds())
        alignment = aligner.align(document, decoded)
        total += len(alignment.hits) + len(alignment.missed)
        invented += len(alignment.false)
        lost += [(document, unit.record) for unit in alignment.missed]
    return Coverage(total, lost, invented)


def _identify(window: Window) -> object:
    return id(window.item) if window.item else None, window.words[0].start


class _Oracle:
    """This reading of some windows is certain of their targets, and of nothing else."""

    def __init__(self, heads: Heads, examples: Sequence[TrainingExample]) -> None:
        self._heads = heads
        self._examples = examples
        length = max(len(each.window.words) for each in examples) + 1
        shape = len(examples), length, heads.profile.max_width, len(heads.channels)
        self.spans = np.full(shape, IMPOSSIBLE, np.float32)
        for index, example in enumerate(examples):
            for channel, spans in example.spans.items():
                for first, last in spans:
                    self.spans[index, first, last - first, channel] = _SURE

    def answer(self, queries: Sequence[Query]) -> Logits:
        logits = np.full((len(queries), self._heads.output_count), -_SURE, np.float32)
        for row, (index, head, choices) in zip(logits, queries, strict=True):
            decisions = self._examples[index].decisions
            if head.field.kind == "mention":
                is_right = choices[-1][1] in decisions.get((head, choices[:-1]), ())
                row[head.outputs] = _SURE if is_right else -_SURE
            else:
                targets = value_targets(head, decisions.get((head, choices), set()))
                row[head.outputs] = np.log(targets + np.exp(-2 * _SURE)) + _SURE
        return logits
