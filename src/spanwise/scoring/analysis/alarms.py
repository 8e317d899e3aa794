"""Count the texts that got a record: of those that should have none, and of the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from spanwise.scoring.align import Alignment
from spanwise.scoring.metrics import wilson_interval


@dataclass(frozen=True)
class Share:
    """This many of some documents got at least one record, whether it was right or not."""

    count: int
    documents: int
    percent: float
    interval: tuple[float, float]

    @classmethod
    def among(cls, alignments: Sequence[Alignment]) -> Self | None:
        if not alignments:
            return None
        count, total = sum(bool(each.hits or each.false) for each in alignments), len(alignments)
        return cls(count, total, 100 * count / total, wilson_interval(count, total))


def is_false_alarm(alignment: Alignment) -> bool:
    return bool(alignment.false) and not (alignment.hits or alignment.missed)


def count_alarms(alignments: Sequence[Alignment]) -> tuple[Share | None, Share | None]:
    """Return the shares for the texts whose gold has no record, and for those whose gold has one.

    A text that got no answer is left out, since it would pass for one in which nothing was found.
    """
    answered = [each for each in alignments if each.predicted.status != "failed"]
    return (
        Share.among([each for each in answered if not (each.hits or each.missed)]),
        Share.among([each for each in answered if each.hits or each.missed]),
    )
