"""An extractor turns documents into documents with records. Every kind of model is one.

A new kind needs a `Plan`, an `Extractor`, and a case in `runs.plans.plan_extractor`. The commands,
the Python API, evaluation and Ray then work with it unchanged.
"""

from collections.abc import Iterable, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Protocol

from spanwise.core.document import Document
from spanwise.extractors.estimate import Estimate
from spanwise.extractors.llm.providers.resources import Resources
from spanwise.extractors.outcome import Outcome
from spanwise.extractors.provenance import Provenance


class Extractor(Protocol):
    """An extractor is open: it holds its model and its connections, and serves many calls."""

    @property
    def provenance(self) -> Provenance:
        """Describe the model and the settings, for signatures and run folders."""

    @property
    def batch_size(self) -> int:
        """`extract` is given up to this many documents at a time."""

    @property
    def concurrency(self) -> int:
        """One job keeps up to this many calls of `extract` going at once."""

    async def extract(self, documents: Sequence[Document]) -> list[Outcome]:
        """Return an outcome for each document, in order. The documents hold no gold.

        A document that goes wrong says so in its status. Raise `ProviderError` only if no further
        document could succeed.
        """


class Plan(Protocol):
    """A plan holds all that is needed to open an extractor, and can be pickled for Ray's workers.

    Making a plan checks the user's options, but downloads nothing and reaches no server.
    """

    @property
    def uses_all_cores(self) -> bool:
        """Tell whether one extractor keeps all of a machine's CPUs busy."""

    def open(self, resources: Resources) -> AbstractAsyncContextManager[Extractor]:
        """Load or connect to the model. `resources` holds the job's budget and reply cache."""

    def estimate(self, documents: Iterable[Document]) -> Estimate:
        """Estimate what these documents would cost, without running the model."""
