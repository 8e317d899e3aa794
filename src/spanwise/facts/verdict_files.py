"""Find the rows of verdicts in a file, and tell from their columns what they are about."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from spanwise.core.errors import UsageError
from spanwise.core.task import Task
from spanwise.facts.columns import (
    name_own_column,
    read_cells,
)
from spanwise.facts.grouping import Grouping, list_periods
from spanwise.io.formats import FORMATS
from spanwise.io.input_file import InputFile
from spanwise.io.located import Located
from spanwise.io.tables.columns import normalise_name
from spanwise.io.tables.editing import Cells
from spanwise.io.writing import choose_table_format

Verdict = Literal["accepted", "rejected"]
SPELLINGS: dict[str, Verdict] = {
    **dict.fromkeys(["accepted", "accept", "yes", "y", "true"], "accepted"),
    **dict.fromkeys(["rejected", "reject", "no", "n", "false"], "rejected"),
}


def read_rows(path: Path, column: str) -> Iterator[Located[Cells]]:
    """Yield the rows of every sheet that has the column of verdicts."""
    read_tables = FORMATS[choose_table_format(path)].read_tables
    if not (read_tables and path.exists() and path.stat().st_size):
        return
    rows: list[Located[Cells]] = [
        Located(row.location, {normalise_name(name): cell for name, cell in row.value.items()})
        for table in read_tables(InputFile(path, text_column=column))
        for row in table.rows
    ]
    if rows and not any(column in row.value for row in rows):
        raise UsageError(f"{path} has no column '{column}'; add one, with accepted or rejected")
    yield from (row for row in rows if column in row.value)


def find_grouping(path: Path, counted: Grouping, rows: Sequence[Cells]) -> Grouping:
    """Tell from a table's columns which fields make its facts."""
    task, present = counted.task, {name for row in rows for name in row}
    if not present:
        return counted

    def has_column(name: str) -> bool:
        parts = r"(\..+|_id|_name|_value|_low)?"
        return any(re.fullmatch(re.escape(normalise_name(name)) + parts, each) for each in present)

    needed = (name for name, each in counted.fields.items() if not each.optional)
    if missing := [name for name in needed if not has_column(name)]:
        raise UsageError(
            f"{path} has no column for '{missing[0]}', so its verdicts are about other facts; add "
            "one, or give the --by that it was made with"
        )
    # The sheet of evidence has a column `year` of its own, so periods are sought among the facts.
    document = name_own_column("document", task.all_fields)
    filled = {name for cells in map(read_cells, rows) if document not in cells for name in cells}
    periods = [name for name in list_periods(task) if name in filled]
    usual = Grouping(task, (), counted.spellings).fields
    possible = dict.fromkeys([*usual, *counted.fields, *periods])
    optional = counted.fields.keys() - counted.periods.keys()
    names = [name for name in possible if has_column(name) or name in optional]
    if set(names) == counted.fields.keys() or not names:
        return counted
    if not (counted.fields.keys() <= {*names} or Grouping(task, names, counted.spellings).is_whole):
        raise UsageError(f"{path} is about other facts; give the --by that it was made with")
    return Grouping(task, names, counted.spellings)


def refuse_to_lose_verdicts(output: Path, task: Task, *, has_table: bool) -> None:
    """Raise if an earlier output has verdicts that a person wrote into it."""
    verdict, document = (name_own_column(name, task.all_fields) for name in ("verdict", "document"))

    def is_hers(cells: Mapping[str, str]) -> bool:
        given = SPELLINGS.get(cells.get(verdict, "").strip().casefold())
        # With a table, an output shows its accepted facts and its rejected evidence.
        shown = "rejected" if document in cells else "accepted"
        return bool(given) and not (has_table and given == shown)

    place = None
    with suppress(UsageError):  # It is no table of verdicts.
        rows = read_rows(output, verdict)
        place = next((row.location for row in rows if is_hers(read_cells(row.value))), None)
    if place:
        raise UsageError(
            f"{place} has a verdict, which would be lost; give that file as --verdicts and write "
            "another, or else remove it"
        )
