"""Keep a finished training's weights until its model is written, in case the export fails."""

import pickle
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import torch

Weights = dict[str, torch.Tensor]

_VERSION = 1
_STORED_PREFIXES = {"encoder": "reader", "classifier": "judge"}
"""The names under which the file holds the weights of the network's two parts."""


class TrainingCheckpoint(NamedTuple):
    """A network's weights at the end of training, with its depth and the number of steps taken."""

    depth: float
    """The share of the pretrained encoder's layers that the network has."""
    steps: int
    weights: Weights


class CheckpointFile:
    """The hidden file in a model's folder that keeps trained weights until ONNX export succeeds."""

    def __init__(self, folder: Path, job: str) -> None:
        """Locate the checkpoint file in a model's folder, and tie it to one training job.

        `job` is a hash of the task, data and settings. A file saved by another job is ignored.
        """
        self.path = folder / ".checkpoint.pt"
        self._stamp = {"version": _VERSION, "job": job}

    def load(self) -> TrainingCheckpoint | None:
        with suppress(OSError, RuntimeError, EOFError, pickle.UnpicklingError):
            stored = torch.load(self.path, map_location="cpu", weights_only=True)
            if stored.pop("stamp") == self._stamp:
                prefixes = {old: new for new, old in _STORED_PREFIXES.items()}
                weights = _rename_state_dict_prefixes(stored.pop("weights"), prefixes)
                return TrainingCheckpoint(weights=weights, **stored)
        return None

    def save(self, checkpoint: TrainingCheckpoint) -> None:
        weights = _rename_state_dict_prefixes(checkpoint.weights, _STORED_PREFIXES)
        torch.save({"stamp": self._stamp, **checkpoint._asdict(), "weights": weights}, self.path)


def _rename_state_dict_prefixes(weights: Weights, prefixes: dict[str, str]) -> Weights:
    renamed = {}
    for name, tensor in weights.items():
        prefix, dot, rest = name.partition(".")
        renamed[prefixes.get(prefix, prefix) + dot + rest] = tensor
    return renamed
