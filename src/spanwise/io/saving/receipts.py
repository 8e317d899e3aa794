"""Tell what a command wrote earlier, and nobody has touched since, from the user's own files.

Only such an output may be deleted, or left out of a folder of inputs. A receipt is a digest in the
cache folder. If it is lost, the output counts as the user's, which is the safe mistake.
"""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from spanwise.core.home import home, private_folder

_VERSION = 1
_RECEIPTS = "receipts"


class Receipts:
    """The receipts of one command, which is known by the input paths that it names."""

    def __init__(self, sources: Iterable[Path]) -> None:
        self._sources = sorted(str(source.resolve()) for source in sources)

    def keep(self, output: Path) -> None:
        """Record the size and the time of each of an output's files, as they are at present."""
        with suppress(OSError):
            private_folder(_RECEIPTS)
            _locate_receipt(output).write_bytes(_fingerprint(output, self._sources))

    def is_untouched(self, output: Path) -> bool:
        try:
            return _locate_receipt(output).read_bytes() == _fingerprint(output, self._sources)
        except OSError:
            return False


def note_task(output: Path, task_hash: str) -> None:
    """Remember which task an output is from, in case somebody appends to it later."""
    with suppress(OSError):
        note = _locate_receipt(output).with_suffix(".task")
        private_folder(_RECEIPTS)
        note.write_bytes(_fingerprint(output, []) + task_hash.encode())


def find_noted_task(output: Path) -> str | None:
    """Return the hash that `note_task` stored, unless the output has changed since."""
    with suppress(OSError):
        note = _locate_receipt(output).with_suffix(".task")
        state, _, task_hash = note.read_bytes().partition(b"\n")
        if state == _fingerprint(output, []).rstrip():
            return task_hash.decode(errors="replace")
    return None


def _fingerprint(output: Path, sources: list[str]) -> bytes:
    files = sorted(output.rglob("*")) if output.is_dir() else [output]
    stats = ((str(file.relative_to(output)), file.stat()) for file in files)
    facts = [(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats]
    return f"{_VERSION} {_digest([sources, facts])}\n".encode()


def _locate_receipt(output: Path) -> Path:
    return home() / _RECEIPTS / _digest(str(output.resolve()))


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
