"""Estimate what a job would take, before it is run."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from spanwise.core.document import Document
from spanwise.extractors.providers.prices import sum_costs

_MIN_SAMPLE, _MAX_SAMPLE = 5, 1000
"""The bounds on how many documents are sampled from each band of lengths."""
_SAMPLED_CHARACTERS = 2_000_000
"""About how much text is sampled from each band of lengths."""


@dataclass(frozen=True)
class CostEstimate:
    """The requests, tokens, cost and time that an extraction job is expected to take.

    Correction requests and reasoning tokens raise the real figures, and cached replies lower them.
    """

    documents: int = 0
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    """The cost in US dollars, or None if the price is not known."""
    most_cost: float | None = 0.0
    """The cost if every reply ran to its token limit and was asked for again."""
    seconds: float | None = 0.0
    """The time on this machine, or None unless the embedded model does the work."""
    extrapolated: int = 0
    """The number of documents that were only counted, and whose figures come from a sample."""

    def __add__(self, other: "CostEstimate") -> "CostEstimate":
        return CostEstimate(
            documents=self.documents + other.documents,
            requests=self.requests + other.requests,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost=sum_costs(self.cost, other.cost),
            most_cost=sum_costs(self.most_cost, other.most_cost),
            seconds=sum_costs(self.seconds, other.seconds),
            extrapolated=self.extrapolated + other.extrapolated,
        )

    def scaled(self, factor: float) -> "CostEstimate":
        """Multiply every figure of a cost estimate by `factor`."""
        return CostEstimate(
            documents=round(self.documents * factor),
            requests=round(self.requests * factor),
            input_tokens=round(self.input_tokens * factor),
            output_tokens=round(self.output_tokens * factor),
            cost=None if self.cost is None else self.cost * factor,
            most_cost=None if self.most_cost is None else self.most_cost * factor,
            seconds=None if self.seconds is None else self.seconds * factor,
            extrapolated=round(self.extrapolated * factor),
        )


def estimate_cost_from_sample(
    estimate: Callable[[list[Document]], CostEstimate],
    documents: Iterable[Document],
    max_sample: int = _MAX_SAMPLE,
) -> CostEstimate:
    """Estimate a job's cost by calling `estimate` on a sample of documents and scaling up.

    Every document is counted. The sample is stratified by each doubling of text length, so that a
    few long texts are never missed. The other documents are taken to cost what the sample would
    cost a second time, which leaves out what a job does once, such as explaining demonstrations.
    """
    rng = random.Random(0)
    counts = Counter[int]()
    samples: dict[int, list[Document]] = defaultdict(list)
    for document in documents:
        band = len(document.text).bit_length()
        counts[band] += 1
        sample = samples[band]
        if len(sample) < max(min(_SAMPLED_CHARACTERS >> band, max_sample), _MIN_SAMPLE):
            sample.append(document)
        elif (index := int(rng.random() * counts[band])) < len(sample):
            sample[index] = document
    total = estimate([document for sample in samples.values() for document in sample])
    for band, sample in samples.items():
        if others := counts[band] - len(sample):
            second_time = estimate(sample * 2) + estimate(sample).scaled(-1)
            total += replace(second_time.scaled(others / len(sample)), extrapolated=others)
    return total
