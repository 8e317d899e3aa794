"""Run an exported network with ONNX Runtime."""

from collections.abc import Sequence

import numpy as np
import onnxruntime

from spanwise.extractors.encoder.heads import Heads
from spanwise.extractors.encoder.queries import EncodedBatch, Logits, Query, to_arrays
from spanwise.extractors.encoder.windows import Window, pad

_MAX_QUERIES = 2048
"""The most queries in one call of the classifier, which bounds its memory."""
_ERRORS_ONLY = 3


class OnnxNetwork:
    """A model's encoder and classifier as ONNX graphs. Several threads may use it at once."""

    def __init__(
        self, heads: Heads, encoder: bytes, classifier: bytes, *, threads: int = 1
    ) -> None:
        """Load the graphs. Each call of the encoder is spread over this many `threads`."""
        self._heads = heads
        self.encoder = _open_session(encoder, threads)
        self._classifier = _open_session(classifier, 1)

    def encode(self, windows: Sequence[Window]) -> EncodedBatch:
        words, span_logits = self.encoder.run(None, {"tokens": pad(windows)})

        def classify(queries: Sequence[Query]) -> Logits:
            logits = []
            for start in range(0, len(queries), _MAX_QUERIES):
                chunk = queries[start : start + _MAX_QUERIES]
                indexes, spans, features = to_arrays(self._heads, windows, chunk)
                inputs = {"words": words, "windows": indexes, "spans": spans, "features": features}
                logits += self._classifier.run(None, inputs)
            return np.concatenate(logits)

        return EncodedBatch(span_logits, classify)


def _open_session(graph: bytes, threads: int) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = _ERRORS_ONLY
    options.enable_mem_pattern = False  # It would keep a plan for every shape of batch.
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
