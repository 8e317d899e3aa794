"""Keep a finished training's weights until its model is written, in case the export fails."""

import pickle
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import torch

_VERSION = 1


class Checkpoint(NamedTuple):
    depth: float
    """The network has this share of the encoder's layers."""
    steps: int
    weights: dict[str, torch.Tensor]


class CheckpointFile:
    def __init__(self, folder: Path, job: str) -> None:
        """`job` is a hash of the task, the data and the settings. Another job ignores the file."""
        self.path = folder / ".checkpoint.pt"
        self._stamp = {"version": _VERSION, "job": job}

    def load(self) -> Checkpoint | None:
        with suppress(OSError, RuntimeError, EOFError, pickle.UnpicklingError):
            stored = torch.load(self.path, map_location="cpu", weights_only=True)
            if stored.pop("stamp") == self._stamp:
                return Checkpoint(**stored)
        return None

    def save(self, checkpoint: Checkpoint) -> None:
        torch.save({"stamp": self._stamp, **checkpoint._asdict()}, self.path)
