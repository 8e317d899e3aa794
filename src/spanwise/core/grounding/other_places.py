"""Mark the records whose place is a guess, as their words stand together in several sentences."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

from spanwise.core.confidence import without_confidence
from spanwise.core.grounding.locate import Locator, Occurrence
from spanwise.core.grounding.place import Placer
from spanwise.core.record import Record, map_mentions, mentions_in
from spanwise.core.text.search import fold

_MOST_LISTED = 10


def mark_other_places(
    locator: Locator,
    placer: Placer,
    said: Sequence[Record],
    quotes: Sequence[str],
    placed: Sequence[Record],
) -> list[Record]:
    """Give the mentions of the `placed` records their `other_places`.

    `said` holds the same records as they were before they were placed. A sentence that an equal
    record has taken is no other place, since the model then named them both.
    """
    claims = [repr(map_mentions(without_confidence(one), lambda m: fold(m.text))) for one in said]
    taken: dict[str, set[int]] = defaultdict(set)
    for claim, record in zip(claims, placed, strict=True):
        taken[claim] |= {locator.sentence_at(m.start or 0) for m in mentions_in(record)}

    marked = list(placed)
    for index, (claim, record) in enumerate(zip(claims, said, strict=True)):
        mentions = mentions_in(record)
        if mentions and not any(each.span for each in mentions):
            readings = placer.find_readings(record, quotes[index] if quotes else "")
            free = (each for number, each in readings.items() if number not in taken[claim])
            if others := list(islice(free, _MOST_LISTED)):
                marked[index] = _with_other_places(placed[index], others)
    return marked


def _with_other_places(record: Record, readings: Sequence[Sequence[Occurrence]]) -> Record:
    places = (tuple(one[:2] for one in each) for each in zip(*readings, strict=True))
    return dict(map_mentions(record, lambda m: m.model_copy(update={"other_places": next(places)})))
