"""Soft matching forgives a mention's edges, by moving it onto the most similar gold mention."""

from collections import defaultdict
from collections.abc import Hashable
from difflib import SequenceMatcher

from spanwise.core.document import (
    Document,
    Mention,
    Record,
    map_mentions_with_paths,
    mentions_with_paths,
)
from spanwise.core.record_key import item_key
from spanwise.core.task import Task
from spanwise.core.text.search import caseless


class SoftMatcher:
    """This moves one document's predicted mentions onto its gold mentions.

    The candidates for a mention are the gold's values of the same field for the same given item,
    whatever their labels, and the mentions of the gold's `entities`.
    """

    def __init__(self, task: Task, gold: Document, threshold: float) -> None:
        self._task = task
        self._threshold = threshold
        symmetric = any(
            label.symmetric for f in task.fields.values() for label in f.labels.values()
        )
        self._pooled = {*task.unordered, *(task.arguments if symmetric else ())}
        self._entities = [mention for entity in gold.entities for mention in entity.mentions]
        self._candidates: dict[Hashable, list[Mention]] = defaultdict(list)
        for record in gold.records:
            for path, mention in mentions_with_paths(record):
                self._candidates[self._slot(record, path)].append(mention)

    def snap_to_gold(self, record: Record) -> Record:
        def moved(path: tuple[str, ...], mention: Mention) -> Mention:
            return self._nearest(mention, self._candidates[self._slot(record, path)])

        return dict(map_mentions_with_paths(record, moved)) | self._task.item_of(record)

    def _slot(self, record: Record, path: tuple[str, ...]) -> Hashable:
        return item_key(self._task, record), path[1:] if path[0] in self._pooled else path

    def _nearest(self, mention: Mention, of_field: list[Mention]) -> Mention:
        """Return the most similar candidate if it is close enough, and else the mention itself.

        One of the two must also contain the other. If the most similar candidate fails that test,
        the next most similar is not tried. On a tie, the first in the text wins.
        """
        said = caseless(mention.words)
        candidates = sorted([*of_field, *self._entities], key=lambda each: each.span or (-1, -1))
        by_words = {caseless(each.words): each for each in candidates}
        if said in by_words or not any(said in words or words in said for words in by_words):
            return mention
        ratios = {words: SequenceMatcher(None, said, words).ratio() for words in by_words}
        best = max(ratios, key=lambda words: ratios[words])
        fits = (said in best or best in said) and ratios[best] > self._threshold
        return by_words[best] if fits else mention
