"""A text as conventions see it, and how much evidence overrules a model."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Hashable
from typing import Self

from spanwise.core.document import Document, Mention, Span, slots_of
from spanwise.core.task import Task
from spanwise.core.text.segment import TOKEN

Slot = tuple[str, ...]
"""The names of the fields that lead to a mention."""
Counts = Counter[Hashable]


def outweighs(cases: int, against: int) -> bool:
    """One case is never enough, and each case against takes two more."""
    return cases >= 2 + 2 * against


class Marked:
    """A text's words, and the places that are marked in it."""

    def __init__(self, text: str) -> None:
        tokens = list(TOKEN.finditer(text))
        self.text, self.words = text, [token[0] for token in tokens]
        self.starts, self.ends = [t.start() for t in tokens], [t.end() for t in tokens]
        self.mentions: set[tuple[Slot, Span]] = set()

    @classmethod
    def of(cls, task: Task, document: Document) -> Self:
        marked = cls(document.text)
        marked.mentions = {
            (slot, mention.span)
            for slot, mention in slots_of(document.records)
            if mention.span and slot[0] not in task.given and marked.covered(mention)
        }
        return marked

    def within(self, span: Span) -> range:
        """The indexes of the words that a span touches."""
        return range(bisect_right(self.ends, span[0]), bisect_left(self.starts, span[1]))

    def covered(self, mention: Mention) -> range:
        """The same for a mention, or none if it is not one stretch of the text."""
        return self.within(mention.span) if mention.span and not mention.fragments else range(0)
