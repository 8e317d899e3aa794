"""A step changes each finished document, and works after any extractor."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Protocol

from spanwise.core.document import Document
from spanwise.extractors.base import Extractor
from spanwise.extractors.outcome import Outcome
from spanwise.extractors.provenance import Provenance

Keep = Literal["nothing", "people's", "all"]
"""Which of the ids and values that mentions already have a step leaves as they are."""


class Step(Protocol):
    """A step, such as the confidence filter, changes a document after its records were found."""

    @property
    def settings(self) -> Mapping[str, Any]:
        """Return the step's settings, which become a part of the run's provenance."""

    def apply(self, document: Document) -> Document: ...


def apply_to_document(document: Document, steps: Sequence[Step]) -> Document:
    for step in steps:
        document = step.apply(document)
    return document


def apply_steps(outcome: Outcome, steps: Sequence[Step]) -> Outcome:
    return outcome.map_documents(lambda each: apply_to_document(each, steps)) if steps else outcome


def describe_steps(provenance: Provenance, steps: Sequence[Step]) -> Provenance:
    """Add the steps' settings to the provenance. A signature lists them, whatever their values."""
    settings = {name: value for step in steps for name, value in step.settings.items()}
    defaults = {name: value for name, value in provenance.defaults.items() if name not in settings}
    return replace(provenance.with_settings(settings), defaults=defaults)


class ExtractorWithSteps:
    """This extractor wraps another, and applies some steps to each of its documents."""

    def __init__(self, extractor: Extractor, steps: Sequence[Step]) -> None:
        self._extractor = extractor
        self._steps = steps
        self.batch_size = extractor.batch_size
        self.concurrency = extractor.concurrency

    @property
    def provenance(self) -> Provenance:
        return describe_steps(self._extractor.provenance, self._steps)

    async def extract(self, documents: Sequence[Document]) -> list[Outcome]:
        outcomes = await self._extractor.extract(documents)
        return [apply_steps(outcome, self._steps) for outcome in outcomes]
