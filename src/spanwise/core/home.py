"""Locate the folder in which spanwise keeps what it can download or compute again."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def home() -> Path:
    """Return the folder of weights, corpora and cached replies. `SPANWISE_HOME` moves it."""
    chosen = os.environ.get("SPANWISE_HOME")
    return Path(chosen).expanduser() if chosen else user_cache_path("spanwise")
