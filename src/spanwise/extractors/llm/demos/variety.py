"""Choose demonstrations that, between them, show as many of the task's labels as possible."""

from collections.abc import Iterator, Sequence
from statistics import median_high

from spanwise.core.document import Document
from spanwise.core.fields import Fields
from spanwise.core.record import Record, as_list

_CANDIDATES_PER_SHOT = 10


def varied_first(pool: Sequence[Document], fields: Fields, shots: int) -> list[Document]:
    """Reorder the pool so that its first `shots` documents show different labels.

    Texts without records get about their share of the pool, so that the model learns how often to
    find nothing. With three shots or more, there is one of them even if they are few.
    """
    waiting = list(range(min(len(pool), shots * _CANDIDATES_PER_SHOT)))
    if waiting and not any(pool[index].records for index in waiting):  # Records are rare.
        waiting += [index for index, each in enumerate(pool) if each.records][:1]
    labels = {index: set(labels_in(pool[index].records, fields)) for index in waiting}
    share = sum(not each.records for each in pool) / max(len(pool), 1)
    wanted = min(max(round(share * shots), shots > 2), shots - 1)
    empty = [index for index in waiting if not pool[index].records][:wanted]
    chosen = list(empty)
    shown = set[tuple[str, str]]()
    waiting = [index for index in waiting if index not in empty]
    while waiting and len(chosen) < shots:
        best = max(waiting, key=lambda i: (bool(labels[i] - shown), bool(pool[i].records)))
        waiting.remove(best)
        chosen.append(best)
        shown |= labels[best]
    return [pool[i] for i in sorted(chosen)] + [d for i, d in enumerate(pool) if i not in chosen]


def one_for_each_label(pool: Sequence[Document], fields: Fields) -> list[Document]:
    """Return the fewest documents, in order and short ones first, that show every label."""
    usual = median_high(len(each.text) for each in pool) if pool else 0
    chosen = []
    shown = set[tuple[str, str]]()
    for document in sorted(pool, key=lambda each: len(each.text) > usual):
        if new := set(labels_in(document.records, fields)) - shown:
            chosen.append(document)
            shown |= new
    return chosen


def labels_in(records: list[Record], fields: Fields) -> Iterator[tuple[str, str]]:
    """Yield the field name and the value of every label in the records."""
    for record in records:
        for name, field in fields.items():
            members = as_list(record.get(name))
            if field.kind == "group":
                yield from labels_in(members, field.fields)
            elif field.kind == "label":
                yield from ((name, label) for label in members)
