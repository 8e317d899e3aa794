"""An estimate says what a job would take, before it is run."""

from dataclasses import dataclass

from spanwise.models.prices import total


@dataclass(frozen=True)
class Estimate:
    """Corrections and reasoning add to an estimate, and cached replies take from it."""

    documents: int = 0
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    """The cost is in US dollars, and is None if the price is not known."""
    most_cost: float | None = 0.0
    """This is the cost if every reply ran to its token limit."""
    seconds: float | None = 0.0
    """This is the time on this machine, and is None unless the embedded model does the work."""

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(
            documents=self.documents + other.documents,
            requests=self.requests + other.requests,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost=total(self.cost, other.cost),
            most_cost=total(self.most_cost, other.most_cost),
            seconds=total(self.seconds, other.seconds),
        )

    def scaled(self, factor: float) -> "Estimate":
        """Extrapolate from a sample to `factor` times as many documents."""
        return Estimate(
            documents=round(self.documents * factor),
            requests=round(self.requests * factor),
            input_tokens=round(self.input_tokens * factor),
            output_tokens=round(self.output_tokens * factor),
            cost=None if self.cost is None else self.cost * factor,
            most_cost=None if self.most_cost is None else self.most_cost * factor,
            seconds=None if self.seconds is None else self.seconds * factor,
        )
