"""The versions of the package and of the formats that it stores."""

from pathlib import Path

from spanwise.core.errors import UsageError

__version__ = "0.3.0"

FORMAT_VERSION = 1
"""The format version of task files, documents and run folders. A file that states none has 1."""


def check_format_version(version: int) -> int:
    """Return a file's format version, or raise `ValueError` if only a later release can read it."""
    if version > FORMAT_VERSION:
        raise ValueError(
            f"format version {version} is newer than this spanwise reads; upgrade spanwise"
        )
    return version


def refuse_newer_format(file: Path, version: int, newest: int) -> None:
    """Raise `UsageError` if a file's format version is above the `newest` that can be read."""
    if version > newest:
        raise UsageError(f"{file} is from a newer spanwise than this one; upgrade spanwise")
