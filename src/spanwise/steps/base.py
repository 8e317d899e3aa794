"""The base class of steps."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, Literal

from spanwise.core.document import Document

Keep = Literal["nothing", "manual", "all"]
"""Which existing ids and values a step leaves as they are: none, a person's, or all."""


class PipelineStep(ABC):
    """The base class for post-processing a document after extraction, as entity linking does."""

    settings: Mapping[str, Any] = MappingProxyType({})
    """The step's settings that can change a score. A run's signature lists them."""

    @abstractmethod
    def apply(self, document: Document) -> Document: ...


def apply_postprocessing_steps(document: Document, steps: Sequence[PipelineStep]) -> Document:
    for step in steps:
        document = step.apply(document)
    return document
