"""Soft matching forgives a mention's edges, by moving it onto the most similar gold mention."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher

from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from spanwise.core.document import Document
from spanwise.core.mention import Mention
from spanwise.core.record import Record, mentions_with_paths, replace_mentions_with_paths
from spanwise.core.record_key import item_key
from spanwise.core.task import Task
from spanwise.core.text.words import casefold_text

_ROUNDING = 1e-5
_COMPARED_AT_ONCE = 256


class SoftMentionMatcher:
    """A lenient matcher for scoring, which snaps predicted mentions to the most similar gold ones.

    The candidates for a mention are the document's gold values of the same field for the same given
    item (such as a question), whatever their labels, and the mentions of the gold's `entities`.
    """

    def __init__(self, task: Task, gold: Document, threshold: float) -> None:
        self._task = task
        self._threshold = threshold
        labels = (label for field in task.fields.values() for label in field.labels.values())
        symmetric = any(label.symmetric for label in labels)
        self._swappable = {*task.unordered, *(task.arguments if symmetric else ())}
        self._entities = [mention for entity in gold.entities for mention in entity.mentions]
        self._candidates = self._group_by_slot(gold.records)

    def snap_to_gold(self, records: Sequence[Record]) -> list[Record]:
        moves = {
            slot: self._find_moves(mentions, self._candidates[slot])
            for slot, mentions in self._group_by_slot(records).items()
        }

        def snap(record: Record) -> Record:
            def move(path: tuple[str, ...], mention: Mention) -> Mention:
                return moves[self._find_slot(record, path)].get(
                    casefold_text(mention.words), mention
                )

            return dict(replace_mentions_with_paths(record, move)) | self._task.item_of(record)

        return list(map(snap, records))

    def _group_by_slot(self, records: Iterable[Record]) -> dict[Hashable, list[Mention]]:
        mentions = defaultdict(list)
        for record in records:
            for path, mention in mentions_with_paths(record):
                mentions[self._find_slot(record, path)].append(mention)
        return mentions

    def _find_slot(self, record: Record, path: tuple[str, ...]) -> Hashable:
        """Return the key of the group of gold mentions that a predicted one is compared with.

        The key holds the mention's field, and the given item (such as a question) that its record
        answers. Fields that may swap share a key.
        """
        return item_key(self._task, record), path[1:] if path[0] in self._swappable else path

    def _find_moves(self, mentions: list[Mention], of_field: list[Mention]) -> dict[str, Mention]:
        """Map each predicted mention's text to the most similar gold mention, if close enough.

        One of the two must also contain the other. If the most similar candidate fails that test,
        the next most similar is not tried. On a tie, the first in the text wins.
        """
        candidates = sorted(
            [*of_field, *self._entities], key=lambda mention: mention.span or (-1, -1)
        )
        by_words = {casefold_text(mention.words): mention for mention in candidates}
        inexact = list({casefold_text(mention.words) for mention in mentions} - by_words.keys())
        return {
            said: by_words[best]
            for said, best in _find_most_similar_strings(inexact, list(by_words), self._threshold)
            if said in best or best in said
        }


def _find_most_similar_strings(
    sought: list[str], choices: list[str], threshold: float
) -> Iterator[tuple[str, str]]:
    """Pair each string with its most similar candidate, if their similarity exceeds a threshold.

    Published scores use difflib's ratio, which is slow. The Indel similarity is fast and never
    below it, and so rules most candidates out.
    """
    for start in range(0, len(sought) if choices else 0, _COMPARED_AT_ONCE):
        block = sought[start : start + _COMPARED_AT_ONCE]
        all_bounds = cdist(block, choices, scorer=Indel.normalized_similarity)
        for said, bounds in zip(block, all_bounds, strict=True):
            least = max(SequenceMatcher(None, said, choices[bounds.argmax()]).ratio(), threshold)
            rivals = [choices[index] for index in (bounds > least - _ROUNDING).nonzero()[0]]
            ratios = {rival: SequenceMatcher(None, said, rival).ratio() for rival in rivals}
            best = max(ratios, key=ratios.__getitem__, default="")
            if best and ratios[best] > threshold:
                yield said, best
