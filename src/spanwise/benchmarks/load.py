"""A corpus's split as documents, from the pinned files or from the user's own copy."""

import logging
from importlib import import_module
from pathlib import Path, PurePosixPath

from spanwise.benchmarks.catalogue import Corpus, Split
from spanwise.benchmarks.download import digest_of, fetch, stored_at
from spanwise.core.document import Document
from spanwise.core.errors import UsageError

log = logging.getLogger(__name__)


def load_split(corpus: Corpus, split: str, copy: Path | None = None) -> list[Document]:
    """`copy` is the split's one file, or a folder that holds its files under their own names."""
    if split not in corpus.splits:
        raise UsageError(f"{corpus.name} has no split '{split}'; it has {', '.join(corpus.splits)}")
    pinned = corpus.splits[split].files
    if copy is None:
        files = [fetch(address, sha256) for address, sha256 in pinned.items()]
    else:
        files = _own_files(corpus.splits[split], copy)
        for file, sha256 in zip(files, pinned.values(), strict=True):
            if digest_of(file) != sha256:
                log.warning("%s is not the file that %s pins, byte for byte", file, corpus.name)

    reader = import_module(f"spanwise.benchmarks.readers.{corpus.reader}")
    documents: list[Document] = reader.read(files, split)
    if not documents:
        raise UsageError(f"{files[0]} holds no documents of {corpus.name}'s {split} split")
    return documents


def has_split(corpus: Corpus, split: str, copy: Path) -> bool:
    """Whether the user's copy has this split's files under their own names."""
    return all(_named(address, copy) for address in corpus.splits[split].files)


def is_downloaded(corpus: Corpus) -> bool:
    return all(stored_at(address).is_file() for address in corpus.splits["test"].files)


def _own_files(split: Split, copy: Path) -> list[Path]:
    if not copy.exists():
        raise UsageError(f"--data {copy} does not exist; check the path")
    if copy.is_file() and len(split.files) == 1:
        return [copy]
    files = []
    for address in split.files:
        if not (found := _named(address, copy if copy.is_dir() else copy.parent)):
            names = ", ".join(PurePosixPath(each).name for each in split.files)
            raise UsageError(f"--data {copy} lacks a file; give a folder that holds {names}")
        files.append(found)
    return files


def _named(address: str, copy: Path) -> Path | None:
    """The file of that name. Of several, the one whose folders are most like the original's."""
    wanted = PurePosixPath(address)
    if copy.is_file():
        return copy if copy.name == wanted.name else None
    found = sorted(path for path in copy.rglob(wanted.name) if path.is_file())
    return max(found, key=lambda path: len({*path.parts} & {*wanted.parts}), default=None)
