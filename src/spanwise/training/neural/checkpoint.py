"""Keep the state of a training run on the disk, so that the same command resumes after a kill."""

import io
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch

_VERSION = 1


class Checkpoint:
    """A hidden file in a model's folder, with an entry for the plan and for each network."""

    def __init__(self, folder: Path, job: str) -> None:
        """Read a folder's checkpoint, if the same job wrote it.

        `job` is a hash of the task, the data and the settings.
        """
        self._path = folder / ".checkpoint.pt"
        self._stamp = {"version": _VERSION, "job": job}
        self.entries: dict[str, Any] = {}
        with suppress(OSError, RuntimeError, EOFError, pickle.UnpicklingError):
            stored = torch.load(self._path, map_location="cpu", weights_only=True)
            if stored["stamp"] == self._stamp:
                self.entries = stored["entries"]

    def save(self, name: str, entry: Any) -> None:
        self.entries[name] = entry
        temporary = self._path.with_suffix(".part")
        # Writing to a file, PyTorch would turn Ctrl-C or a full disk into an error of its own.
        torch.save({"stamp": self._stamp, "entries": self.entries}, buffer := io.BytesIO())
        temporary.write_bytes(buffer.getbuffer())
        temporary.replace(self._path)

    def delete(self) -> None:
        for path in (self._path, self._path.with_suffix(".part")):
            path.unlink(missing_ok=True)
