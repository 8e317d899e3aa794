"""The base class of steps."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, Literal

from spanwise.core.document import Document

Keep = Literal["nothing", "people's", "all"]
"""Which of the ids and values that mentions already have a step leaves as they are."""


class Step(ABC):
    """A change to each document whose records have been found, such as linking its mentions."""

    settings: Mapping[str, Any] = MappingProxyType({})
    """Whatever about the step can change a score. A run's signature lists it."""

    @abstractmethod
    def apply(self, document: Document) -> Document: ...


def apply_steps(document: Document, steps: Sequence[Step]) -> Document:
    for step in steps:
        document = step.apply(document)
    return document
