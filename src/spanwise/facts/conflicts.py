"""Find the facts that differ only in a label, such as asserted and negated."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, permutations, product
from typing import NamedTuple

from spanwise.core.fields import Fields
from spanwise.core.record import Record, as_list
from spanwise.facts.grouping import Grouping

_MOST_LISTED = 5


class Conflicts(NamedTuple):
    """The facts that contradict one: the ranks of the most often stated, and how many in all."""

    ranks: tuple[int, ...] = ()
    total: int = 0

    def add(self, ranks: Iterable[int], total: int) -> "Conflicts":
        """Add `total` more facts, whose ranks come in order. Some may be known already."""
        listed = list(islice(ranks, _MOST_LISTED))
        new = [rank for rank in listed if rank not in self.ranks]
        merged = tuple(sorted([*self.ranks, *new])[:_MOST_LISTED])
        return Conflicts(merged, self.total + total - len(listed) + len(new))


def drop_label_fields(fields: Fields) -> Fields:
    inner = {name: drop_label_fields(field.fields) for name, field in fields.items()}
    return {
        name: field.model_copy(update={"fields": inner[name]})
        for name, field in fields.items()
        if field.kind != "label" and (inner[name] or field.kind != "group")
    }


def make_unlabelled_keys(grouping: Grouping, unlabelled: Fields, record: Record) -> set[bytes]:
    """Return the keys that a fact shares with its rivals. A symmetric one has two."""
    names = grouping.find_swappable(record)
    orders = permutations(map(record.get, names))
    readings = (record | dict(zip(names, order, strict=True)) for order in orders)
    return {grouping.hash_fields(unlabelled, reading) for reading in readings}


def find_conflicts(
    rivals: Mapping[int, Record], fields: Fields
) -> Iterator[tuple[int, Iterable[int], int]]:
    """Yield each rival's rank, with the ranks and the number of those that contradict it.

    It avoids comparing every pair. A label that one fact leaves out is no disagreement.
    """
    labels = {rank: collect_record_labels(record, fields) for rank, record in rivals.items()}
    by_paths = defaultdict(list)
    for rank in sorted(rivals):
        by_paths[frozenset(labels[rank])].append(rank)

    def pick(rank: int, paths: list[str]) -> tuple[frozenset[str], ...]:
        return tuple(frozenset(labels[rank][path]) for path in paths)

    for (paths, group), (other_paths, others) in product(by_paths.items(), repeat=2):
        shared = sorted(paths & other_paths)
        agreeing = Counter(pick(other, shared) for other in others)
        for rank in group:
            picked = pick(rank, shared)
            if count := len(others) - agreeing[picked]:
                yield rank, (other for other in others if pick(other, shared) != picked), count


def collect_record_labels(record: Record, fields: Fields, prefix: str = "") -> dict[str, set[str]]:
    """Return the class labels in an extracted record, keyed by each field's dotted path."""
    labels = defaultdict(set)
    for name, field in fields.items():
        for value in as_list(record.get(name)):
            if field.kind == "label":
                labels[prefix + name].add(value)
            elif field.kind == "group":
                inner = collect_record_labels(value, field.fields, f"{prefix}{name}.")
                for path, its in inner.items():
                    labels[path] |= its
    return labels
