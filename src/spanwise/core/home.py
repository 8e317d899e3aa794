"""Locate the folder in which spanwise keeps what it can download or compute again."""

import os
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path


def home() -> Path:
    """Return the folder of weights, corpora and cached replies. `SPANWISE_HOME` moves it."""
    chosen = os.environ.get("SPANWISE_HOME")
    return Path(chosen).expanduser() if chosen else user_cache_path("spanwise")


def make_private(path: Path) -> None:
    """Let only its owner into a file or a folder that holds users' texts, if it exists."""
    with suppress(FileNotFoundError, PermissionError):  # Only its owner can change it.
        path.chmod(path.stat().st_mode & 0o700)


def private_folder(name: str = "") -> Path:
    """Return a folder within the home that only its owner can enter. It is made if it is new.

    A home that exists may be shared, for its weights and corpora, so that stays as it is.
    """
    home().mkdir(0o700, parents=True, exist_ok=True)
    if name:
        (home() / name).mkdir(exist_ok=True)
        make_private(home() / name)
    return home() / name
