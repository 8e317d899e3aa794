"""Check that this machine has the disk and the memory for a model, before it spends either."""

import logging
import shutil
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from spanwise.core.errors import ProviderError

log = logging.getLogger(__name__)

_BESIDE_WEIGHTS = 1_000_000_000
"""The context and the program take about this many bytes of memory."""
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
_SMALLER = "name a smaller model, such as --model local:HuggingFaceTB/SmolLM2-360M-Instruct"


def check_disk(name: str, needs: Iterable[tuple[Path, int]]) -> None:
    """Raise an error unless each folder has room for its bytes. Folders may share a disk."""
    folders: dict[int, Path] = {}
    totals = Counter[int]()
    for folder, size in needs:
        existing = next(each for each in (folder, *folder.absolute().parents) if each.exists())
        folders.setdefault(disk := existing.stat().st_dev, existing)
        totals[disk] += size
    for disk, needed in totals.items():
        if (free := shutil.disk_usage(folders[disk]).free) < needed:
            raise ProviderError(
                f"{name} needs {gigabytes(needed)} on the disk of {folders[disk]}, which has "
                f"{gigabytes(free)} free. Make room, set SPANWISE_HOME and HF_HOME to another "
                f"disk, or {_SMALLER}"
            )


def check_memory(name: str, size: int) -> None:
    """Raise an error if weights of this size could not run here even with nothing else running."""
    if (total := _within_container(psutil.virtual_memory().total)) < size + _BESIDE_WEIGHTS:
        raise ProviderError(
            f"{name} needs about {gigabytes(size + _BESIDE_WEIGHTS)} of memory, and this machine "
            f"has {gigabytes(total)}; {_SMALLER}, or a server. To try it all the same, download "
            "its GGUF file and name that"
        )


def warn_of_little_memory(weights: Path) -> None:
    """Only warn, since a GPU or swap may hold what the free memory cannot."""
    needed = weights.stat().st_size + _BESIDE_WEIGHTS
    if (free := _within_container(psutil.virtual_memory().available)) < needed:
        message = "The model needs about %s of memory, and %s is free. If it stalls or dies, %s"
        log.warning(message, gigabytes(needed), gigabytes(free), _SMALLER)


def gigabytes(size: int) -> str:
    return f"{size / 1e9:.1f} GB"


def _within_container(memory: int) -> int:
    with suppress(OSError, ValueError):
        return min(memory, int(_CONTAINER_LIMIT.read_bytes()))
    return memory
