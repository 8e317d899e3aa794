"""A model takes documents through its stages: cut into windows, read, decode, and merge."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from spanwise.core.document import Document
from spanwise.core.record import CONFIDENCE
from spanwise.extractors.encoder.decoder import Decoder, Reading
from spanwise.extractors.encoder.heads import Heads
from spanwise.extractors.encoder.merge import Merger
from spanwise.extractors.encoder.profile import Thresholds
from spanwise.extractors.encoder.records import Found
from spanwise.extractors.encoder.windows import Window, WindowCutter, batch_by_length
from spanwise.extractors.passages import mark_failed

TOKENS_IN_BATCH = 256
"""Larger batches are slower on a CPU, since their vectors no longer fit its cache."""

Answers = list[list[Found]]
"""These are a document's records, in a list for each given item, or in one list if it has none."""


@dataclass(frozen=True)
class EncoderModel:
    """This finds records with any network: an exported one, or one that is being trained."""

    heads: Heads
    cutter: WindowCutter
    read: Callable[[Sequence[Window]], Reading]
    map_batches: Callable[..., Iterable[Any]] = map
    """A thread pool's `map` works on several batches at once."""

    def extract(self, documents: Sequence[Document], thresholds: Thresholds) -> list[Document]:
        found = self.find(documents, thresholds)
        return [
            self.finish(document, answers, thresholds.record)
            for document, answers in zip(documents, found, strict=True)
        ]

    def find(self, documents: Sequence[Document], thresholds: Thresholds) -> list[Answers]:
        """Return what each document's windows hold, with the confidence of each record."""
        cut = [self.cutter.cut(document) for document in documents]
        windows = [window for items in cut for own in items for window in own]
        batches = [[windows[i] for i in own] for own in batch_by_length(windows, TOKENS_IN_BATCH)]

        def decode(batch: Sequence[Window]) -> list[list[Found]]:
            return Decoder(self.heads, thresholds, batch, self.read(batch)).decode()

        decoded = chain.from_iterable(self.map_batches(decode, batches))
        found = dict(zip(chain.from_iterable(batches), decoded, strict=True))
        merger = Merger(self.heads)
        return [[merger.merge([found[each] for each in own]) for own in items] for items in cut]

    def finish(self, document: Document, answers: Answers, threshold: float) -> Document:
        """Give a document the records above the threshold, and the best where one is needed."""
        task = self.heads.task
        records = []
        for found in answers:
            kept = [each for each in found if each.confidence >= threshold]
            if task.needs_answers and not (task.many and kept):
                if not found:
                    return mark_failed(document, "the text has too few words for an answer")
                kept = [max(found, key=lambda each: each.confidence)]
            for record, confidence in kept:
                stated = {} if task.owns_confidence else {CONFIDENCE: round(confidence, 3)}
                records.append(record | stated)
        return document.model_copy(update={"records": records})
