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
    def __init__(self, sources: Iterable[Path]) -> None:
        """A receipt holds only for a command that names the same `sources`."""
        self._sources = sorted(str(each.resolve()) for each in sources)

    def keep(self, output: Path) -> None:
        with suppress(OSError):
            private_folder(_RECEIPTS)
            _receipt_of(output).write_bytes(_describe(output, self._sources))

    def is_untouched(self, output: Path) -> bool:
        try:
            return _receipt_of(output).read_bytes() == _describe(output, self._sources)
        except OSError:
            return False


def note_task(output: Path, task_hash: str) -> None:
    """Remember which task an output is from, in case somebody appends to it later."""
    with suppress(OSError):
        note = _receipt_of(output).with_suffix(".task")
        private_folder(_RECEIPTS)
        note.write_bytes(_describe(output, []) + task_hash.encode())


def find_noted_task(output: Path) -> str | None:
    """Return the hash that was noted, unless the output has changed since."""
    with suppress(OSError):
        state, _, task_hash = _receipt_of(output).with_suffix(".task").read_bytes().partition(b"\n")
        if state == _describe(output, []).rstrip():
            return task_hash.decode(errors="replace")
    return None


def _describe(output: Path, sources: list[str]) -> bytes:
    files = sorted(output.rglob("*")) if output.is_dir() else [output]
    stats = ((str(file.relative_to(output)), file.stat()) for file in files)
    facts = [(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats]
    return f"{_VERSION} {_digest([sources, facts])}\n".encode()


def _receipt_of(output: Path) -> Path:
    return home() / _RECEIPTS / _digest(str(output.resolve()))


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
