"""Tell what a command wrote earlier, and nobody has touched since, from the user's own files.

Only such an output may be deleted, or left out of a folder of inputs. A receipt is a digest in the
cache folder. If it is lost, the output counts as the user's, which is the safe mistake.
"""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from spanwise.core.home import cache_home, make_private_folder

_VERSION = 1
_RECEIPTS = "receipts"


class OutputFingerprints:
    """Stored fingerprints of a command's output files, which show whether anyone edited them.

    A command is identified by the input paths that it names.
    """

    def __init__(self, sources: Iterable[Path]) -> None:
        self._sources = sorted(str(source.resolve()) for source in sources)

    def keep(self, output: Path) -> None:
        """Store a fingerprint of an output's file sizes and times, to detect later edits."""
        with suppress(OSError):
            make_private_folder(_RECEIPTS)
            _locate_output_fingerprint(output).write_bytes(
                _fingerprint_output_files(output, self._sources)
            )

    def is_untouched(self, output: Path) -> bool:
        try:
            return _locate_output_fingerprint(output).read_bytes() == _fingerprint_output_files(
                output, self._sources
            )
        except OSError:
            return False


def save_output_task_hash(output: Path, task_hash: str) -> None:
    """Store the hash of the task that produced an output file, to check when it is appended to."""
    with suppress(OSError):
        note = _locate_output_fingerprint(output).with_suffix(".task")
        make_private_folder(_RECEIPTS)
        note.write_bytes(_fingerprint_output_files(output, []) + task_hash.encode())


def load_output_task_hash(output: Path) -> str | None:
    """Return the stored hash of the task that produced an output file, unless the file changed."""
    with suppress(OSError):
        note = _locate_output_fingerprint(output).with_suffix(".task")
        state, _, task_hash = note.read_bytes().partition(b"\n")
        if state == _fingerprint_output_files(output, []).rstrip():
            return task_hash.decode(errors="replace")
    return None


def _fingerprint_output_files(output: Path, sources: list[str]) -> bytes:
    files = sorted(output.rglob("*")) if output.is_dir() else [output]
    stats = ((str(file.relative_to(output)), file.stat()) for file in files)
    facts = [(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats]
    return f"{_VERSION} {_sha256_of_repr([sources, facts])}\n".encode()


def _locate_output_fingerprint(output: Path) -> Path:
    return cache_home() / _RECEIPTS / _sha256_of_repr(str(output.resolve()))


def _sha256_of_repr(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
