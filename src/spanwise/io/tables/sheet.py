"""Tables as the readers of every format give them, and as the writers take them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from spanwise.io.located import Located

ColumnType = Any
"""An Arrow type. A name such as "int64" stands for one, and `[member]` for a list of it.

The names spare a CSV file the import of PyArrow.
"""

InputColumns = dict[str, ColumnType | None]
"""The columns of the user's input that documents keep in `meta`, with any known type."""


class WritableTable(Protocol):
    """The interface of a table to be written: named columns, and lazily generated rows."""

    @property
    def columns(self) -> Sequence[str]: ...

    @property
    def types(self) -> Mapping[str, ColumnType]:
        """The type of each table column. An unlisted column's type is inferred from its cells."""

    @property
    def losses(self) -> Counter[str]:
        """Counts, by kind, of the data lost because the output format could not hold it."""

    def __iter__(self) -> Iterator[Sequence[Any]]: ...


@dataclass(frozen=True)
class InMemoryTable:
    """An in-memory table of column names and rows, ready to be written to a file."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    types: Mapping[str, ColumnType] = field(default_factory=dict)
    losses: Counter[str] = field(default_factory=Counter)

    def __iter__(self) -> Iterator[Sequence[Any]]:
        return iter(self.rows)


class InputTable(NamedTuple):
    """A table that is being read from a file or a DataFrame."""

    name: str
    """The name from which a row without an id gets one, as in notes.csv#3."""
    rows: Iterable[Located[dict[str, Any]]]
    types: Mapping[str, ColumnType] = {}
    tag_names: Mapping[str, Sequence[str]] = {}
    """The names of the tags in each column that stores its tags as numbers."""


FORMULA_START = re.compile(r"'*[=+\-@\t\r]")
"""The start of a cell that a spreadsheet would run as a formula, or that is escaped as one."""


def escape_spreadsheet_formula(cell: Any) -> Any:
    """Put an apostrophe before a cell that a spreadsheet would otherwise run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and FORMULA_START.match(cell) else cell


def unescape_spreadsheet_formula(cell: Any) -> Any:
    return cell.removeprefix("'") if isinstance(cell, str) and FORMULA_START.match(cell) else cell
