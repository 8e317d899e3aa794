"""Choose, from a shuffled pool, demonstrations that between them show the task's labels."""

from collections.abc import Iterator, Sequence
from statistics import median_high

from spanwise.core.document import Document, Record, members_of
from spanwise.core.fields import Fields

_CANDIDATES_PER_SHOT = 10


def varied_first(pool: Sequence[Document], fields: Fields, shots: int) -> list[Document]:
    """The pool's own order, but that one with a label not yet shown goes first.

    Of three or more, one has an empty answer. It teaches nothing else, however common it is.
    """
    waiting = list(range(min(len(pool), shots * _CANDIDATES_PER_SHOT)))
    labels = [set(labels_in(pool[index].records, fields)) for index in waiting]
    empty = [index for index in waiting if not pool[index].records][: shots > 2]
    chosen, shown = list(empty), set[tuple[str, str]]()
    waiting = [index for index in waiting if index not in empty]
    while waiting and len(chosen) < shots:
        best = max(waiting, key=lambda i: (bool(labels[i] - shown), bool(pool[i].records)))
        waiting.remove(best)
        chosen.append(best)
        shown |= labels[best]
    return [pool[i] for i in sorted(chosen)] + [d for i, d in enumerate(pool) if i not in chosen]


def one_for_each_label(pool: Sequence[Document], fields: Fields) -> list[Document]:
    """The first document, and a short one if it can be, that has each label not yet shown."""
    usual = median_high(len(each.text) for each in pool) if pool else 0
    chosen, shown = [], set[tuple[str, str]]()
    for document in sorted(pool, key=lambda each: len(each.text) > usual):
        if new := set(labels_in(document.records, fields)) - shown:
            chosen.append(document)
            shown |= new
    return chosen


def labels_in(records: list[Record], fields: Fields) -> Iterator[tuple[str, str]]:
    for record in records:
        for name, field in fields.items():
            members = members_of(record.get(name))
            if field.kind == "group":
                yield from labels_in(members, field.fields)
            elif field.kind == "label":
                yield from ((name, label) for label in members)
