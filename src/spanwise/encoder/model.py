"""A model takes documents through its stages: cut into windows, read, decode, and merge."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from spanwise.core.document import CONFIDENCE, Document, mentions_in, mentions_with_paths
from spanwise.core.record_key import record_key
from spanwise.encoder.decoder import Decoder, Found, Reading
from spanwise.encoder.heads import Heads
from spanwise.encoder.profile import Thresholds
from spanwise.encoder.windows import Window, WindowCutter, batch_by_length
from spanwise.extraction.merge import mark_failed

TOKENS_IN_BATCH = 256
"""Larger batches are slower on a CPU, since their vectors no longer fit its cache."""

Answers = list[list[Found]]
"""These are a document's records, in a list for each given item, or in one list if it has none."""


@dataclass(frozen=True)
class EncoderModel:
    """This finds records with any network: an exported one, or one that is being trained."""

    heads: Heads
    cutter: WindowCutter
    read: Callable[[Sequence[Window]], Reading]
    map_batches: Callable[..., Iterable[Any]] = map
    """A thread pool's `map` works on several batches at once."""

    def extract(self, documents: Sequence[Document], thresholds: Thresholds) -> list[Document]:
        found = self.find(documents, thresholds)
        return [
            self.finish(document, answers, thresholds.record)
            for document, answers in zip(documents, found, strict=True)
        ]

    def find(self, documents: Sequence[Document], thresholds: Thresholds) -> list[Answers]:
        """Return what each document's windows hold, with the confidence of each record."""
        cut = [self.cutter.cut(document) for document in documents]
        windows = [window for items in cut for own in items for window in own]
        batches = [[windows[i] for i in own] for own in batch_by_length(windows, TOKENS_IN_BATCH)]

        def decode(batch: Sequence[Window]) -> list[list[Found]]:
            return Decoder(self.heads, thresholds, batch, self.read(batch)).decode()

        decoded = chain.from_iterable(self.map_batches(decode, batches))
        found = dict(zip(chain.from_iterable(batches), decoded, strict=True))
        return [[self._merge([found[each] for each in own]) for own in items] for items in cut]

    def finish(self, document: Document, answers: Answers, threshold: float) -> Document:
        """Give a document the records above the threshold, and the best where one is needed."""
        task = self.heads.task
        records = []
        for found in answers:
            kept = [each for each in found if each.confidence >= threshold]
            if task.needs_answers and not (task.many and kept):
                if not found:
                    return mark_failed(document, "the text has too few words for an answer")
                kept = [max(found, key=lambda each: each.confidence)]
            for record, confidence in kept:
                stated = {} if task.owns_confidence else {CONFIDENCE: round(confidence, 3)}
                records.append(record | stated)
        return document.model_copy(update={"records": records})

    def _merge(self, of_windows: Sequence[list[Found]]) -> list[Found]:
        """Merge the records of one item's windows, and those that differ only by symmetry.

        A record keeps its highest confidence. But if the whole text gets a single label, each
        window has a vote, and the confidence is their mean.
        """
        found = [each for own in of_windows for each in own]
        if len(found) < 2:
            return found
        task = self.heads.task
        if not task.many and not self.heads.channels:
            return self._take_votes(found, len(of_windows))
        if len(of_windows) == 1 and not self.heads.has_symmetry:
            return found
        best: dict[Hashable, Found] = {}
        for each in sorted(found, key=lambda each: -each.confidence):
            best.setdefault(record_key(task, each.value), each)
        kept = self._without_overlaps(best.values()) if len(of_windows) > 1 else best.values()
        return sorted(kept, key=lambda each: [m.span or (0, 0) for m in mentions_in(each.value)])

    def _take_votes(self, found: Sequence[Found], voters: int) -> list[Found]:
        votes: dict[Hashable, list[Found]] = defaultdict(list)
        for each in found:
            votes[record_key(self.heads.task, each.value)].append(each)
        return [
            Found(same[0].value, sum(each.confidence for each in same) / voters)
            for same in votes.values()
        ]

    def _without_overlaps(self, by_confidence: Iterable[Found]) -> list[Found]:
        """Drop each record that puts a mention's edges elsewhere than a more confident one does."""
        taken: dict[tuple[str, int], tuple[int, int]] = {}
        kept = []
        for each in by_confidence:
            claims = {
                (name, offset): mention.span
                for path, mention in mentions_with_paths(each.value)
                if (name := ".".join(path)) in self.heads.flat_channels and mention.span
                for offset in range(*mention.span)
            }
            if all(taken.get(place, span) == span for place, span in claims.items()):
                taken |= claims
                kept.append(each)
        return kept
