"""The package and the files that it stores each have a version."""

from pathlib import Path

from spanwise.core.errors import UsageError

__version__ = "0.3.0"

FORMAT_VERSION = 1
"""Task files, documents and run folders have this version. One that states none has 1."""


def check_format(version: int) -> int:
    """Return `version`, or raise `ValueError` if only a later release can read it."""
    if version > FORMAT_VERSION:
        raise ValueError(
            f"format version {version} is newer than this spanwise reads; upgrade spanwise"
        )
    return version


def refuse_newer(file: Path, version: int, newest: int) -> None:
    """Check a file whose format has versions of its own, of which we know up to `newest`."""
    if version > newest:
        raise UsageError(f"{file} is from a newer spanwise than this one; upgrade spanwise")
