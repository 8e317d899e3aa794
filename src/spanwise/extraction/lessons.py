"""Order a pool of demonstrations so that the first few teach the most.

Most of a model's errors are about where a mention starts and stops. So a demonstration's lessons
are the words just outside each of its mentions, and its labels. A lesson is worth as much as it is
common in the pool, and only the first time that it is shown.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from math import ceil
from statistics import fmean, median_high

from spanwise.core.document import Document, Mention, Record, members_of
from spanwise.core.fields import Fields
from spanwise.core.segment import TOKEN

_CANDIDATES = 400
_REACH = 40
"""Characters beside a mention in which to look for its neighbour."""


def most_instructive_first(pool: Sequence[Document], fields: Fields, shots: int) -> list[Document]:
    """Choose greedily among the short, typical ones of the pool's first documents."""
    sample = pool[:_CANDIDATES]
    if not sample:
        return []
    lessons = [set(_lessons(each.text, each.records, fields)) or {"nothing"} for each in sample]
    worth = Counter(lesson for taught in lessons for lesson in taught)
    longest = median_high(len(each.text) for each in sample)
    # Dense documents have the most lessons, but teach a model to answer too much.
    densest = ceil(fmean(len(each.records) for each in sample))
    candidates = [
        index
        for index, each in enumerate(sample)
        if len(each.text) <= longest and len(each.records) <= densest
    ]
    chosen: list[int] = []
    while candidates and len(chosen) < shots:
        best = max(candidates, key=lambda index: sum(worth[each] for each in lessons[index]))
        candidates.remove(best)
        chosen.append(best)
        for lesson in lessons[best]:
            worth[lesson] = 0
    return [pool[index] for index in chosen] + [d for i, d in enumerate(pool) if i not in chosen]


def _lessons(text: str, records: list[Record], fields: Fields) -> Iterator[Hashable]:
    for record in records:
        for name, field in fields.items():
            for value in members_of(record.get(name)):
                if field.kind == "group":
                    yield from _lessons(text, [value], field.fields)
                elif field.kind == "label":
                    yield name, value
                elif isinstance(value, Mention) and value.span:
                    start, end = value.span
                    before = TOKEN.findall(text[max(start - _REACH, 0) : start].casefold())
                    after = TOKEN.findall(text[end : end + _REACH].casefold())
                    yield name, "after", *before[-1:]
                    yield name, "before", *after[:1]
