"""Build each vocabulary's index once, and keep it under the hash of the files' content."""

import hashlib
import logging
import sqlite3
import weakref
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock

from spanwise.core.errors import UsageError
from spanwise.core.home import home, private_folder
from spanwise.io.text import open_binary
from spanwise.io.vocabularies.read import read_vocabulary
from spanwise.steps.linking.build import build_index
from spanwise.steps.linking.index import VERSION, Index

log = logging.getLogger(__name__)

_SLOW_SIZE = 1_000_000
"""Files with more bytes than this take long enough that the user is told."""


def hash_files(paths: Sequence[Path]) -> str:
    """Hash the files' content, whatever their names are and whether they are gzipped."""
    whole = hashlib.sha256()
    for path in paths:
        with open_binary(path) as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()


def open_index(paths: Sequence[Path], digest: str, language: str) -> Index:
    """Open the index of these files, and build it first if it is missing or damaged."""
    folder = home() / "vocabularies"
    cached = folder / f"{digest[:32]}-{language}-{VERSION}.sqlite"
    with suppress(sqlite3.Error):
        return _open(cached)
    try:
        private_folder(folder.name)
        with FileLock(cached.with_suffix(".lock")):
            with suppress(sqlite3.Error):
                return _open(cached)  # Another process has built it meanwhile.
            _build(paths, language, cached)
            return _open(cached)
    except (OSError, sqlite3.Error) as error:
        raise UsageError(
            f"cannot keep the vocabulary's index in {folder}: {error}; "
            "make room there, or point SPANWISE_HOME at another folder"
        ) from None


def _build(paths: Sequence[Path], language: str, cached: Path) -> None:
    if sum(path.stat().st_size for path in paths) > _SLOW_SIZE:
        log.info("Indexing %s (once)", ", ".join(path.name for path in paths))
    draft = cached.with_suffix(".part")
    draft.unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(draft)) as database:
            build_index(database, ((str(path), read_vocabulary(path, language)) for path in paths))
        draft.replace(cached)
    finally:
        draft.unlink(missing_ok=True)


def _open(cached: Path) -> Index:
    address = f"{cached.absolute().as_uri()}?mode=ro&immutable=1"
    index = Index(database := sqlite3.connect(address, uri=True, check_same_thread=False))
    weakref.finalize(index, database.close)
    index.weigh_trigram("")  # This reads from the end of the file, and so finds one that was cut.
    return index
