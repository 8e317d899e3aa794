"""Run an exported network with ONNX Runtime."""

from collections.abc import Sequence

import numpy as np
import onnxruntime

from spanwise.extractors.encoder.candidates import Logits
from spanwise.extractors.encoder.heads import Heads
from spanwise.extractors.encoder.queries import Query, to_arrays
from spanwise.extractors.encoder.windows import Window, pad

_MAX_QUERIES = 2048
"""The heads answer this many queries at a time, which bounds their memory."""
_ERRORS_ONLY = 3


class OnnxNetwork:
    """This holds the two graphs of a model. Several threads may use it at once."""

    def __init__(self, heads: Heads, reader: bytes, judge: bytes, *, threads: int = 1) -> None:
        """Load the graphs. Each call of the reader is spread over this many `threads`."""
        self.heads = heads
        self.reader = _open_session(reader, threads)
        self.judge = _open_session(judge, 1)

    def read(self, windows: Sequence[Window]) -> "_Reading":
        return _Reading(self, windows)


class _Reading:
    def __init__(self, network: OnnxNetwork, windows: Sequence[Window]) -> None:
        self._network = network
        self._windows = windows
        self.words, self.spans = network.reader.run(None, {"tokens": pad(windows)})

    def answer(self, queries: Sequence[Query]) -> Logits:
        parts = (queries[at : at + _MAX_QUERIES] for at in range(0, len(queries), _MAX_QUERIES))
        return np.concatenate(list(map(self._answer_some, parts)))

    def _answer_some(self, queries: Sequence[Query]) -> Logits:
        windows, spans, features = to_arrays(self._network.heads, self._windows, queries)
        inputs = {"words": self.words, "windows": windows, "spans": spans, "features": features}
        logits: Logits = self._network.judge.run(None, inputs)[0]
        return logits


def _open_session(graph: bytes, threads: int) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = _ERRORS_ONLY
    options.enable_mem_pattern = False  # It would keep a plan for every shape of batch.
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
