"""Run an exported network with ONNX Runtime."""

from collections.abc import Sequence

import numpy as np
import onnxruntime

from spanwise.extractors.encoder.heads import TaskHeads
from spanwise.extractors.encoder.queries import (
    ClassifierQuery,
    EncodedBatch,
    Logits,
    build_classifier_inputs,
)
from spanwise.extractors.encoder.windows import TokenWindow, pad_token_batch

_MAX_QUERIES = 2048
"""The most queries in one call of the classifier, which bounds its memory."""
_ERRORS_ONLY = 3


class OnnxNetwork:
    """A model's encoder and classifier as ONNX graphs. Several threads may use it at once."""

    def __init__(
        self, heads: TaskHeads, encoder: bytes, classifier: bytes, *, threads: int = 1
    ) -> None:
        """Load the encoder and classifier into ONNX Runtime. An encoder call uses `threads`."""
        self._heads = heads
        self.encoder = open_onnx_session(encoder, threads)
        self._classifier = open_onnx_session(classifier, 1)

    def encode(self, windows: Sequence[TokenWindow]) -> EncodedBatch:
        words, span_logits = self.encoder.run(None, {"tokens": pad_token_batch(windows)})

        def classify(queries: Sequence[ClassifierQuery]) -> Logits:
            logits = []
            for start in range(0, len(queries), _MAX_QUERIES):
                chunk = queries[start : start + _MAX_QUERIES]
                indexes, spans, features = build_classifier_inputs(self._heads, windows, chunk)
                inputs = {"words": words, "windows": indexes, "spans": spans, "features": features}
                logits += self._classifier.run(None, inputs)
            return np.concatenate(logits)

        return EncodedBatch(span_logits, classify)


def open_onnx_session(graph: bytes, threads: int) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = _ERRORS_ONLY
    options.enable_mem_pattern = False  # It would keep a plan for every shape of batch.
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
