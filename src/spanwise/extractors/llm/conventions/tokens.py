"""What all conventions are learned from: the words of labelled texts, and one-sided counts."""

from bisect import bisect_left, bisect_right
from typing import Self

from spanwise.core.document import Document
from spanwise.core.mention import Mention, Span
from spanwise.core.record import mentions_with_paths
from spanwise.core.task import Task
from spanwise.core.text.words import TOKEN

FieldPath = tuple[str, ...]
"""The names of the fields that lead from a record to one of its mentions."""


def clearly_outnumbers(cases: int, against: int) -> bool:
    """Tell whether one count clearly outnumbers another: `cases >= 2 + 2 * against`."""
    return cases >= 2 + 2 * against


class TokenizedText:
    """A text's words with their offsets, and the spans of its labelled mentions."""

    def __init__(self, text: str) -> None:
        tokens = list(TOKEN.finditer(text))
        self.text = text
        self.words = [token[0] for token in tokens]
        self.starts = [token.start() for token in tokens]
        self.ends = [token.end() for token in tokens]
        self.mentions: set[tuple[FieldPath, Span]] = set()

    @classmethod
    def from_document(cls, task: Task, document: Document) -> Self:
        text = cls(document.text)
        text.mentions = {
            (path, mention.span)
            for path, mention in mentions_with_paths(document.records)
            if mention.span and path[0] not in task.given and text.find_mention_words(mention)
        }
        return text

    def find_words(self, span: Span) -> range:
        """Return the indexes of the tokens that a character span overlaps."""
        return range(bisect_right(self.ends, span[0]), bisect_left(self.starts, span[1]))

    def find_mention_words(self, mention: Mention) -> range:
        """Return a mention's token indexes, or none if it is discontinuous or has no offsets."""
        return self.find_words(mention.span) if mention.span and not mention.fragments else range(0)
