"""Read the numbers in a table, whether they have a decimal point or a decimal comma."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from spanwise.core.errors import UsageError
from spanwise.io.tables.columns import NamedRow

_FORMS = {
    mark: re.compile(
        rf"[-+−]?(?:\d*|[1-9]\d{{0,2}}(?:[{group}\s'’]\d{{3}})+)(?:[{mark}]\d+)?(?:[eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
"""The pattern of a number, for each decimal mark."""


def normalise_numbers(rows: Sequence[NamedRow], columns: Iterable[str]) -> None:
    """Rewrite the numbers in `columns` with a decimal point and no groups. Other cells are left.

    1,234 may be a thousand or a little over one. The rest of its column has to tell which, or else
    the other columns of numbers. A point marks decimals unless any cell has a decimal comma.
    """
    shown = {column: _find_marks(row.value.get(column) for row in rows) for column in columns}
    in_any = set[str]().union(*shown.values())
    in_table = cache(lambda: _find_marks(cell for row in rows for cell in row.value.values()))
    for column, in_column in shown.items():
        for row in rows:
            cell = row.value.get(column)
            if not (isinstance(cell, str) and re.search(r"[.,\s'’]", cell := cell.strip())):
                continue
            marks = _fit_marks(cell)
            if len(marks) > 1 and re.search("[.,]", cell):
                marks = in_column or in_any or (marks if "," in cell else {"."} | in_table())
                if len(marks) != 1:
                    raise UsageError(
                        f"{row.location}: the {'comma' if ',' in cell else 'point'} in {column} "
                        f'"{cell}" may mark decimals or thousands; write all numbers with a '
                        "decimal point, and without separators"
                    )
            if marks:
                mark = "," if marks == {","} else "."
                row.value[column] = re.sub(rf"[^-+−\deE{mark}]", "", cell).replace(mark, ".")


def _fit_marks(cell: str) -> set[str]:
    """Return the decimal marks with which a cell is a well-formed number."""
    return {mark for mark, form in _FORMS.items() if form.fullmatch(cell)}


def _find_marks(cells: Iterable[object]) -> set[str]:
    """Return the decimal marks of the cells that can be read in only one way."""
    fitting = (_fit_marks(cell.strip()) for cell in cells if isinstance(cell, str))
    return {mark for marks in fitting if len(marks) == 1 for mark in marks}
