"""Find the labelled texts that are most similar to a text, by BM25."""

import re
from collections.abc import Iterator, Sequence

from spanwise.core.document import Document
from spanwise.core.text.segment import TOKEN

_DIGITS = re.compile(r"\d+")


class Retriever:
    def __init__(self, pool: Sequence[Document]) -> None:
        import bm25s

        self._pool = pool
        self._index = bm25s.BM25()
        self._index.index([_terms(each.text) or [""] for each in pool], show_progress=False)

    def ranked(self, text: str) -> Iterator[Document]:
        """Yield the labelled texts, the most similar first. Ties keep the pool's order."""
        if not (terms := sorted(set(_terms(text)))):
            return iter(self._pool)
        scores = self._index.get_scores(terms)
        return (self._pool[index] for index in (-scores).argsort(kind="stable"))


def _terms(text: str) -> list[str]:
    """Split a text into terms. All numbers become 0, so that two rows of a table are similar."""
    return TOKEN.findall(_DIGITS.sub("0", text.casefold()))
