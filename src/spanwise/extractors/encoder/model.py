"""Take documents through a model's stages: cut into windows, encode, decode, and merge."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from spanwise.core.document import Document
from spanwise.core.record import CONFIDENCE
from spanwise.extractors.encoder.decoder import BeamSearchDecoder
from spanwise.extractors.encoder.heads import TaskHeads
from spanwise.extractors.encoder.merge import WindowPredictionMerger
from spanwise.extractors.encoder.profile import Thresholds
from spanwise.extractors.encoder.queries import Encode
from spanwise.extractors.encoder.records import Prediction
from spanwise.extractors.encoder.windows import SlidingWindowCutter, TokenWindow, batch_by_length
from spanwise.extractors.passages import mark_failed

TOKENS_IN_BATCH = 256
"""The size of a batch. Larger ones are slower on a CPU, as their vectors overflow its cache."""
_MAX_PADDING = 20
"""The tokens that cost as much as one more call. It matters if texts are few, as in a service."""

PredictionsByItem = list[list[Prediction]]
"""A document's predicted records: a list for each given item, or one list if it has none."""


@dataclass(frozen=True)
class EncoderModel:
    """The inference pipeline of a trained model: cut texts into windows, encode, decode, merge.

    Its network may be an exported ONNX one, a linear one, or a PyTorch one that is in training.
    """

    heads: TaskHeads
    cutter: SlidingWindowCutter
    encode: Encode
    map_batches: Callable[..., Iterable[Any]] = map
    """The `map` that runs the batches. A thread pool's works on several at once."""
    calibrate: Callable[[float], float] = float
    """A function from a record's raw confidence to the one that it is written with."""

    def extract(self, documents: Sequence[Document], thresholds: Thresholds) -> list[Document]:
        predicted = self.predict(documents, thresholds)
        return [
            self.add_records(document, by_item, thresholds.record)
            for document, by_item in zip(documents, predicted, strict=True)
        ]

    def predict(
        self, documents: Sequence[Document], thresholds: Thresholds
    ) -> list[PredictionsByItem]:
        """Predict each document's records and confidences, merged across its text windows."""
        cut_documents = [self.cutter.cut(document) for document in documents]
        all_windows = [window for items in cut_documents for windows in items for window in windows]
        batches = list(batch_by_length(all_windows, TOKENS_IN_BATCH, _MAX_PADDING))

        def decode(batch: Sequence[TokenWindow]) -> list[list[Prediction]]:
            return BeamSearchDecoder(self.heads, thresholds, batch, self.encode(batch)).decode()

        decoded = chain.from_iterable(self.map_batches(decode, batches))
        by_window = dict(zip(chain.from_iterable(batches), decoded, strict=True))
        merger = WindowPredictionMerger(self.heads)
        return [
            [merger.merge([by_window[window] for window in windows]) for windows in items]
            for items in cut_documents
        ]

    def add_records(
        self, document: Document, by_item: PredictionsByItem, threshold: float
    ) -> Document:
        """Return a document with the predicted records that reach a confidence threshold.

        If the task requires an answer, the best prediction is kept however low its confidence.
        """
        task = self.heads.task
        records = []
        for predictions in by_item:
            kept = [prediction for prediction in predictions if prediction.confidence >= threshold]
            if task.needs_answers and not (task.many and kept):
                if not predictions:
                    return mark_failed(document, "the text has too few words for an answer")
                kept = [max(predictions, key=lambda prediction: prediction.confidence)]
            for record, confidence in kept:
                extra = {CONFIDENCE: self.calibrate(confidence)}
                records.append(record if task.has_confidence_field else record | extra)
        return document.model_copy(update={"records": records})
