"""Load a split of a corpus as documents, from the pinned files or from the user's own copy."""

import logging
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from spanwise.benchmarks.catalogue import Corpus, Split
from spanwise.benchmarks.download import fetch_all, hash_file, locate_download
from spanwise.core.document import Document
from spanwise.core.errors import UsageError

log = logging.getLogger(__name__)

_MAX_NAMES_SHOWN = 4


def load_split(corpus: Corpus, split: str, copy: Path | None = None) -> list[Document]:
    """Load a split. `copy` is the user's file, or a folder of files under their original names."""
    if split not in corpus.splits:
        raise UsageError(f"{corpus.name} has no split '{split}'; it has {', '.join(corpus.splits)}")
    wanted = corpus.splits[split]
    if copy is None and wanted.user_files:
        raise UsageError(f"{corpus.name} cannot be downloaded. {explain_how_to_get(corpus)}")
    files = [] if copy is None else _find_user_files(wanted, copy)
    if copy is None or wanted.user_files:
        files += fetch_all(wanted.pinned)
    else:
        for file, sha256 in zip(files, wanted.files.values(), strict=True):
            if hash_file(file) != sha256:
                log.warning("%s is not the file that %s pins, byte for byte", file, corpus.name)

    from spanwise.benchmarks.readers import READERS  # They import the parsers of many formats.

    documents = READERS[corpus.reader](files, split)
    if not documents:
        raise UsageError(f"{files[0]} holds no documents of {corpus.name}'s {split} split")
    return documents


def explain_how_to_get(corpus: Corpus) -> str:
    """Tell the user how to get a corpus that cannot be downloaded."""
    return f"{corpus.obtain}; then give the folder or its test file with --data PATH"


def has_split(corpus: Corpus, split: str, copy: Path) -> bool:
    """Tell whether the user's copy has this split's files under their original names."""
    return all(_find_in_copy(names, copy) for names in _list_file_names(corpus.splits[split]))


def is_downloaded(corpus: Corpus) -> bool:
    test = corpus.splits["test"]
    return not test.user_files and all(
        locate_download(address).is_file() for address in test.pinned
    )


def _list_file_names(split: Split) -> Sequence[Sequence[str]]:
    """List, for each file that a user's copy of the split needs, the names that it may have."""
    return split.user_files or [[address] for address in split.pinned]


def _find_user_files(split: Split, copy: Path) -> list[Path]:
    if not copy.exists():
        raise UsageError(f"--data {copy} does not exist; check the path")
    sought = _list_file_names(split)
    if copy.is_file() and len(sought) == 1:
        return [copy]
    matches = [_find_in_copy(names, copy if copy.is_dir() else copy.parent) for names in sought]
    if not all(matches):
        lacking = [names for names, files in zip(sought, matches, strict=True) if not files]
        names_lacking = (
            " or ".join(PurePosixPath(name).name for name in names) for names in lacking
        )
        listed = ", ".join(list(names_lacking)[:_MAX_NAMES_SHOWN])
        raise UsageError(f"--data {copy} lacks a file; give a folder that also holds {listed}")
    return [file for files in matches for file in files]


def _find_in_copy(names: Sequence[str], copy: Path) -> list[Path]:
    """Find the files that match the first of `names` that the copy has.

    If several files have that name, the one whose folders best match the expected path is taken.
    """
    for wanted in map(PurePosixPath, names):
        near = [copy] if copy.is_file() else sorted(copy.rglob(wanted.name))
        paths = [path for path in near if path.is_file() and path.match(wanted.name)]
        if not paths:
            continue
        if "*" in wanted.name:
            return paths
        ranks = {path: (len({*path.parts} & {*wanted.parts}), -len(path.parts)) for path in paths}
        best, *rivals = (path for path in paths if ranks[path] == max(ranks.values()))
        if rivals:
            raise UsageError(
                f"--data {copy} has both {best} and {rivals[0]}; name the right folder"
            )
        return [best]
    return []
