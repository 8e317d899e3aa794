"""Tell which documents are the same paper, and when each was published."""

import hashlib
import re
from collections.abc import Hashable, Sequence

from spanwise.core.document import Document
from spanwise.core.text.search import fold

_PAPER_IDS = {
    "pmid": re.compile(r"(?:pmid:? ?)?([1-9]\d*)"),
    "pmcid": re.compile(r"(?:pmc)?([1-9]\d*)"),
    "doi": re.compile(r".*?(10\.\d+/\S+)"),
}
_YEAR_KEYS = ("year", "publication year", "publication_year", "date")
_YEAR = re.compile(r"\b(?:1[5-9]|20)\d\d\b")


def number_papers(documents: Sequence[Document]) -> list[int]:
    """Give each document the number of the first that has its PubMed id, its DOI or its text."""
    parents = list(range(len(documents)))
    first_with: dict[Hashable, int] = {}

    def find_root(number: int) -> int:
        while parents[number] != number:
            parents[number] = parents[parents[number]]
            number = parents[number]
        return number

    for number, document in enumerate(documents):
        text = hashlib.sha256(fold(document.text).encode()).digest()
        for key in (text, *find_paper_ids(document).items()):
            roots = find_root(number), find_root(first_with.setdefault(key, number))
            parents[max(roots)] = min(roots)
    return list(map(find_root, range(len(documents))))


def find_paper_ids(document: Document) -> dict[str, str]:
    meta = _folded_meta(document)
    found = {name: form.fullmatch(meta.get(name, "")) for name, form in _PAPER_IDS.items()}
    return {name: each[1] for name, each in found.items() if each}


def find_year(document: Document) -> int | None:
    meta = _folded_meta(document)
    found = (_YEAR.search(meta.get(name, "")) for name in _YEAR_KEYS)
    return next((int(each[0]) for each in found if each), None)


def _folded_meta(document: Document) -> dict[str, str]:
    plain = (each for each in document.meta.items() if isinstance(each[1], str | int))
    return {name.casefold(): str(value).strip().casefold() for name, value in plain}
