"""Order a pool of demonstrations so that the first few are typical of it.

A model gives about as many records as it is shown. So the few have the pool's own spread of
record counts, which a draw by chance often lacks.
"""

from collections.abc import Iterator, Sequence
from statistics import median_high

from spanwise.core.document import Document, Record, members_of
from spanwise.core.fields import Fields

_CANDIDATES = 200
_EMPTY_PER_FILLED = 0.4
"""At most. Empty answers show nothing else, however common they are."""


def typical_first(pool: Sequence[Document], fields: Fields, shots: int) -> list[Document]:
    """One for each quantile of the record count: the first short one with the most new labels."""
    sample = pool[: max(_CANDIDATES, shots)]
    shots = max(min(shots, len(sample)), 0)
    sizes = sorted(len(each.records) for each in sample)
    filled = sum(map(bool, sizes))
    sizes = sizes[-max(shots, filled + int(filled * _EMPTY_PER_FILLED)) :]
    labels = [set(_labels(each.records, fields)) for each in sample]
    chosen: list[int] = []
    shown: set[tuple[str, str]] = set()
    for slot in range(shots):
        size = sizes[(2 * slot + 1) * len(sizes) // (2 * shots)]
        alike = [
            i for i, each in enumerate(sample) if len(each.records) == size and i not in chosen
        ]
        longest = median_high(len(sample[index].text) for index in alike)
        short = (index for index in alike if len(sample[index].text) <= longest)
        chosen.append(max(short, key=lambda index: len(labels[index] - shown)))
        shown |= labels[chosen[-1]]
    return [pool[i] for i in sorted(chosen)] + [d for i, d in enumerate(pool) if i not in chosen]


def _labels(records: list[Record], fields: Fields) -> Iterator[tuple[str, str]]:
    for record in records:
        for name, field in fields.items():
            members = members_of(record.get(name))
            if field.kind == "group":
                yield from _labels(members, field.fields)
            elif field.kind == "label":
                yield from ((name, label) for label in members)
