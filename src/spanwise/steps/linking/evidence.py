"""Turn the evidence for each of a mention's candidate concepts into a probability.

The model is a conditional logit. The weights of a candidate's evidence add up to its log odds
against "none of these", so two candidates that fit equally well share their probability.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from spanwise.core.concepts import LinkMethod
from spanwise.steps.linking.index import ConceptGroup
from spanwise.steps.linking.weights import WEIGHTS

Evidence = dict[str, float]
"""The amount of each kind of evidence in `WEIGHTS`, most often 1."""

SURE = 0.8
"""The probability that a link needs, so that a wrong id counts as four missing ones."""

DIFFERENT = "different"
"""The evidence that a name differs from a mention in a way that can make it another thing.

The odds of such a name stay below those of "none of these", so it is only ever a candidate.
"""
OUTDONE = "another is closer"
"""The evidence that another name fits better, which lowers that ceiling too."""


@dataclass(frozen=True)
class Match:
    """A concept that a mention may name, or several for a list, with the evidence for that."""

    concepts: ConceptGroup
    method: LinkMethod
    evidence: Evidence

    @cached_property
    def log_odds(self) -> float:
        total = sum(WEIGHTS[kind] * amount for kind, amount in self.evidence.items())
        if DIFFERENT not in self.evidence:
            return total
        outdone = WEIGHTS[OUTDONE] * self.evidence.get(OUTDONE, 0)
        return outdone - math.log1p(math.exp(min(outdone - total, 99)))

    def supported_by(self, kind: str, method: LinkMethod | None = None, amount: float = 1) -> Self:
        return replace(self, method=method or self.method, evidence=self.evidence | {kind: amount})


def rank_matches(matches: Iterable[Match]) -> list[Match]:
    """Keep the best match of each concept, and put the likeliest first."""
    best: dict[ConceptGroup, Match] = {}
    for match in sorted(matches, key=lambda match: (-match.log_odds, match.concepts)):
        best.setdefault(match.concepts, match)
    return list(best.values())


def compute_probability(ranked: list[Match]) -> float:
    """Return the probability that the first of a mention's matches is right."""
    odds = [math.exp(match.log_odds) for match in ranked]
    return odds[0] / (1 + sum(odds)) if odds else 0
