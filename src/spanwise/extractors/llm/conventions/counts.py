"""Conventions are counts over the words of labelled texts. This module has what they share."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Hashable
from typing import Self

from spanwise.core.document import Document
from spanwise.core.mention import Mention, Span
from spanwise.core.record import mentions_with_paths
from spanwise.core.task import Task
from spanwise.core.text.words import TOKEN

FieldPath = tuple[str, ...]
"""A path holds the names of the fields that lead to a mention."""
Counts = Counter[Hashable]


def outweighs(cases: int, against: int) -> bool:
    """Tell whether the counts are one-sided: two cases, and two more for each case against."""
    return cases >= 2 + 2 * against


class TokenizedText:
    """This holds a text's words with their offsets, and the spans of its labelled mentions."""

    def __init__(self, text: str) -> None:
        tokens = list(TOKEN.finditer(text))
        self.text = text
        self.words = [token[0] for token in tokens]
        self.starts = [t.start() for t in tokens]
        self.ends = [t.end() for t in tokens]
        self.mentions: set[tuple[FieldPath, Span]] = set()

    @classmethod
    def of(cls, task: Task, document: Document) -> Self:
        marked = cls(document.text)
        marked.mentions = {
            (path, mention.span)
            for path, mention in mentions_with_paths(document.records)
            if mention.span and path[0] not in task.given and marked.words_of(mention)
        }
        return marked

    def word_range(self, span: Span) -> range:
        """Return the indexes of the words that a span touches."""
        return range(bisect_right(self.ends, span[0]), bisect_left(self.starts, span[1]))

    def words_of(self, mention: Mention) -> range:
        """Return the indexes of a mention's words, or none if it is discontinuous or unplaced."""
        return self.word_range(mention.span) if mention.span and not mention.fragments else range(0)
