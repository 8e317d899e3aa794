"""The writers of tables take any rows that have named columns."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol


class Rows(Protocol):
    @property
    def columns(self) -> Sequence[str]: ...

    @property
    def losses(self) -> Counter[str]:
        """A writer counts here what its format could not hold."""

    def __iter__(self) -> Iterator[Sequence[Any]]: ...


@dataclass(frozen=True)
class Sheet:
    """A sheet is a table that is already in memory."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    losses: Counter[str] = field(default_factory=Counter)

    def __iter__(self) -> Iterator[Sequence[Any]]:
        return iter(self.rows)
