"""Load a split of a corpus as documents, from the pinned files or from the user's own copy."""

import logging
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from spanwise.benchmarks.catalogue import Corpus, CorpusSplit
from spanwise.benchmarks.download import fetch_corpus_files, hash_file, locate_cached_corpus_file
from spanwise.core.document import Document
from spanwise.core.errors import UsageError

log = logging.getLogger(__name__)

_MAX_NAMES_SHOWN = 4


def load_corpus_split(corpus: Corpus, split: str, copy: Path | None = None) -> list[Document]:
    """Load a split of a benchmark corpus as documents, from a download or the user's `copy`.

    `copy` is one file, or a folder of files under their original names.
    """
    if split not in corpus.splits:
        raise UsageError(f"{corpus.name} has no split '{split}'; it has {', '.join(corpus.splits)}")
    wanted = corpus.splits[split]
    if copy is None and wanted.user_files:
        raise UsageError(f"{corpus.name} cannot be downloaded. {explain_how_to_get_corpus(corpus)}")
    files = [] if copy is None else _find_local_corpus_files(wanted, copy)
    if copy is None or wanted.user_files:
        files += fetch_corpus_files(wanted.pinned)
    else:
        for file, sha256 in zip(files, wanted.files.values(), strict=True):
            if hash_file(file) != sha256:
                log.warning("%s is not the file that %s pins, byte for byte", file, corpus.name)

    from spanwise.benchmarks.readers import READERS  # They import the parsers of many formats.

    documents = READERS[corpus.reader](files, split)
    if not documents:
        raise UsageError(f"{files[0]} holds no documents of {corpus.name}'s {split} split")
    return documents


def explain_how_to_get_corpus(corpus: Corpus) -> str:
    """Tell the user how to get a corpus that cannot be downloaded."""
    return f"{corpus.obtain}; then give the folder or its test file with --data PATH"


def local_corpus_has_split(corpus: Corpus, split: str, copy: Path) -> bool:
    """Tell whether the user's copy of a corpus has a split's files under their original names."""
    return all(
        _search_local_corpus_by_name(names, copy)
        for names in _list_expected_corpus_files(corpus.splits[split])
    )


def is_corpus_downloaded(corpus: Corpus) -> bool:
    test = corpus.splits["test"]
    return not test.user_files and all(
        locate_cached_corpus_file(address).is_file() for address in test.pinned
    )


def _list_expected_corpus_files(split: CorpusSplit) -> Sequence[Sequence[str]]:
    """List the accepted names of each file that a user's copy of a corpus split must have."""
    return split.user_files or [[address] for address in split.pinned]


def _find_local_corpus_files(split: CorpusSplit, copy: Path) -> list[Path]:
    if not copy.exists():
        raise UsageError(f"--data {copy} does not exist; check the path")
    sought = _list_expected_corpus_files(split)
    if copy.is_file() and len(sought) == 1:
        return [copy]
    matches = [
        _search_local_corpus_by_name(names, copy if copy.is_dir() else copy.parent)
        for names in sought
    ]
    if not all(matches):
        lacking = [names for names, files in zip(sought, matches, strict=True) if not files]
        names_lacking = (
            " or ".join(PurePosixPath(name).name for name in names) for names in lacking
        )
        listed = ", ".join(list(names_lacking)[:_MAX_NAMES_SHOWN])
        raise UsageError(f"--data {copy} lacks a file; give a folder that also holds {listed}")
    return [file for files in matches for file in files]


def _search_local_corpus_by_name(names: Sequence[str], copy: Path) -> list[Path]:
    """Search a user's copy of a corpus for files with the first of `names` that it has.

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
