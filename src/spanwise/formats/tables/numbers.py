"""Read a column of numbers as a spreadsheet saved it, with a decimal comma or grouped digits."""

import re
from collections.abc import Sequence

from spanwise.core.errors import UsageError
from spanwise.formats.tables.columns import NamedRow

_FORMS = {
    mark: re.compile(
        rf"[-+−]?(?:\d*|[1-9]\d{{0,2}}(?:[{group}\s'’]\d{{3}})+)(?:[{mark}]\d+)?(?:[eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
"""These are the forms of a number, by its decimal mark."""


def normalise_numbers(rows: Sequence[NamedRow], column: str) -> None:
    """Rewrite a column's numbers with a decimal point and no groups. Other cells are left.

    1,234 may be a thousand or a little over one. The rest of the column has to tell which.
    """
    texts = [(row, cell.strip()) for row in rows if isinstance(cell := row.value.get(column), str)]
    fitting = [{mark for mark, form in _FORMS.items() if form.fullmatch(cell)} for _, cell in texts]
    certain = {mark for marks in fitting if len(marks) == 1 for mark in marks}
    for (row, cell), marks in zip(texts, fitting, strict=True):
        if not marks or not re.search(r"[.,\s'’]", cell):
            continue
        if len(marks) > 1 and len(certain) == 1:
            marks = certain
        elif len(marks) > 1 and "," in cell:
            raise UsageError(
                f'{row.location}: the comma in {column} "{cell}" may mark decimals or thousands; '
                "write it with a decimal point, and without separators"
            )
        mark = "," if marks == {","} else "."
        row.value[column] = re.sub(rf"[^-+−\deE{mark}]", "", cell).replace(mark, ".")
