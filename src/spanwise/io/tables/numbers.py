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


def normalise_decimal_separators(rows: Sequence[NamedRow], columns: Iterable[str]) -> None:
    """Rewrite a table's numbers in place, with a decimal point and no thousands separators.

    Only the numbers in `columns` change. 1,234 may be a thousand or a little over one. The rest of
    its column has to tell which, or else the other columns of numbers. A point marks decimals
    unless any cell has a decimal comma.
    """
    shown = {
        column: _find_unambiguous_decimal_marks(row.value.get(column) for row in rows)
        for column in columns
    }
    in_any = set[str]().union(*shown.values())
    in_table = cache(
        lambda: _find_unambiguous_decimal_marks(cell for row in rows for cell in row.value.values())
    )
    for column, in_column in shown.items():
        for row in rows:
            cell = row.value.get(column)
            if not (isinstance(cell, str) and re.search(r"[.,\s'’]", cell := cell.strip())):
                continue
            marks = _list_possible_decimal_marks(cell)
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


def _list_possible_decimal_marks(cell: str) -> set[str]:
    """Return the decimal separators ("." or ",") with which a string parses as a number."""
    return {mark for mark, form in _FORMS.items() if form.fullmatch(cell)}


def _find_unambiguous_decimal_marks(cells: Iterable[object]) -> set[str]:
    """Return the decimal separators ("." or ",") used by the unambiguous numbers in some cells."""
    fitting = (
        _list_possible_decimal_marks(cell.strip()) for cell in cells if isinstance(cell, str)
    )
    return {mark for marks in fitting if len(marks) == 1 for mark in marks}
