"""The writers of tables take any rows that have named columns."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

ColumnType = Any
"""This is an Arrow type. A name such as "int64" stands for one, and `[member]` for a list of it.

The names spare a CSV file the import of PyArrow.
"""

OwnColumns = dict[str, ColumnType | None]
"""These are the columns of the user's input that documents keep in `meta`, with any known type."""


class Rows(Protocol):
    @property
    def columns(self) -> Sequence[str]: ...

    @property
    def types(self) -> Mapping[str, ColumnType]:
        """A column that is not listed here takes its type from its cells."""

    @property
    def losses(self) -> Counter[str]:
        """A writer counts here what its format could not hold."""

    def __iter__(self) -> Iterator[Sequence[Any]]: ...


@dataclass(frozen=True)
class Sheet:
    """A sheet is a table that is already in memory."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    types: Mapping[str, ColumnType] = field(default_factory=dict)
    losses: Counter[str] = field(default_factory=Counter)

    def __iter__(self) -> Iterator[Sequence[Any]]:
        return iter(self.rows)
