"""Locate the folder in which spanwise keeps what it can download or compute again."""

import os
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path


def cache_home() -> Path:
    """Return the cache folder for weights, corpora and model replies. `SPANWISE_HOME` moves it."""
    chosen = os.environ.get("SPANWISE_HOME")
    return Path(chosen).expanduser() if chosen else user_cache_path("spanwise")


def restrict_path_to_owner(path: Path) -> None:
    """Remove group and other permissions from a file or folder, if it exists, for privacy."""
    with suppress(FileNotFoundError, PermissionError):  # Only its owner can change it.
        path.chmod(path.stat().st_mode & 0o700)


def make_private_folder(name: str = "") -> Path:
    """Return a subfolder of the cache that only its owner can access, creating it if needed.

    An existing cache root keeps its permissions, since it may be shared for its weights and
    corpora.
    """
    cache_home().mkdir(0o700, parents=True, exist_ok=True)
    if name:
        (cache_home() / name).mkdir(exist_ok=True)
        restrict_path_to_owner(cache_home() / name)
    return cache_home() / name
