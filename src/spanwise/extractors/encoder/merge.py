"""Merge what the overlapping windows of one text have found, so that each record comes out once."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence

from spanwise.core.fields import Fields
from spanwise.core.record import Record, mentions_in, mentions_with_paths
from spanwise.core.record_key import record_key
from spanwise.extractors.encoder.heads import Heads
from spanwise.extractors.encoder.records import Found, combine, text_order


class Merger:
    """A merger takes the records of each window of one text, or of one given item."""

    def __init__(self, heads: Heads) -> None:
        self._heads = heads
        self._task = task = heads.task
        own = heads.root.heads
        self._labels = _select(task.fields, {h.name for h in own if h.field.kind == "label"})
        self._mentions = _select(task.fields, {h.name for h in own if h.field.kind == "mention"})
        self._identity = _select(
            task.fields, {h.name for h in own if not (h.is_exclusive or h.is_optional)}
        )
        """Two windows have found the same record if they agree on these fields."""

    def merge(self, of_windows: Sequence[list[Found]]) -> list[Found]:
        if self._heads.has_symmetry:
            of_windows = [self._without_repeats(own) for own in of_windows]
        found = [each for own in of_windows for each in own]
        if len(of_windows) < 2 or not found:
            return found
        if not self._task.many:
            return [self._merge_answers(found)]
        merged = sorted(self._merge_findings(of_windows), key=_most_confident_first)
        return sorted(self._without_overlaps(merged), key=lambda each: text_order(each.value))

    def _merge_answers(self, found: Sequence[Found]) -> Found:
        """Make the text's one record from that of each window.

        If it has mentions, the windows that found most of them count first, since the others may
        only have looked in the wrong place. Otherwise the windows vote on its labels.
        """
        if self._mentions:
            return self._combine(
                sorted(found, key=lambda each: (-self._count_mentions(each), -each.confidence))
            )
        votes: dict[Hashable, float] = defaultdict(float)
        for each in found:
            votes[self._key(each.value, self._labels)] += each.confidence / len(found)
        ranked = sorted(found, key=lambda each: -votes[self._key(each.value, self._labels)])
        return self._combine(ranked)._replace(confidence=max(votes.values()))

    def _merge_findings(self, of_windows: Sequence[list[Found]]) -> Iterator[Found]:
        """Combine the windows' versions of a record, such as an event with some arguments each."""
        versions: dict[Hashable, list[tuple[int, Found]]] = defaultdict(list)
        for window, own in enumerate(of_windows):
            for each in own:
                versions[self._key(each.value, self._identity)].append((window, each))
        for same in versions.values():
            windows, found = zip(*same, strict=True)
            if len(set(windows)) == len(windows):
                yield self._combine(sorted(found, key=_most_confident_first))
            else:  # One window has several of them, so they are different records after all.
                yield from self._without_repeats(found)

    def _combine(self, ranked: Sequence[Found]) -> Found:
        best, values = ranked[0], [each.value for each in ranked]
        if self._heads.restricts_labels:  # Other labels may allow what the best one's do not.
            labels = self._key(best.value, self._labels)
            values = [each for each in values if self._key(each, self._labels) == labels]
        return Found(best.value | combine(values, self._task.fields), best.confidence)

    def _without_repeats(self, found: Iterable[Found]) -> list[Found]:
        best: dict[Hashable, Found] = {}
        for each in sorted(found, key=_most_confident_first):
            best.setdefault(record_key(self._task, each.value), each)
        return sorted(best.values(), key=lambda each: text_order(each.value))

    def _without_overlaps(self, by_confidence: Iterable[Found]) -> list[Found]:
        """Drop each record that puts a mention's edges elsewhere than a more confident one does."""
        taken: dict[tuple[str, int], tuple[int, int]] = {}
        kept = []
        for each in by_confidence:
            claims = {
                (name, offset): mention.span
                for path, mention in mentions_with_paths(each.value)
                if (name := ".".join(path)) in self._heads.flat_channels and mention.span
                for offset in range(*mention.span)
            }
            if all(taken.get(place, span) == span for place, span in claims.items()):
                taken |= claims
                kept.append(each)
        return kept

    def _key(self, record: Record, fields: Fields) -> Hashable:
        return record_key(self._task, record, fields=fields)

    def _count_mentions(self, found: Found) -> int:
        return sum(1 for _ in mentions_in([found.value.get(name) for name in self._mentions]))


def _most_confident_first(found: Found) -> float:
    return -found.confidence


def _select(fields: Fields, names: Collection[str], prefix: str = "") -> Fields:
    """Return the fields with these dotted names, within the groups that hold them."""
    selected = {}
    for name, field in fields.items():
        if prefix + name in names:
            selected[name] = field
        elif inner := _select(field.fields, names, f"{prefix}{name}."):
            selected[name] = field.model_copy(update={"fields": inner})
    return selected
