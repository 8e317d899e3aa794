"""Hold a table of results, and write it as Markdown or CSV."""

import csv
import io
import re
from dataclasses import dataclass, field, replace
from itertools import groupby

from spanwise.io.tables.write import escape_formula

Marked = dict[str, tuple[str, int, str]]
"""Each text that has a footnote's mark, as what precedes it, its number and the rest."""


@dataclass(frozen=True)
class Column:
    title: str
    group: str = ""
    """Where a format has two rows of headings, this spans its columns, each under its `short`."""
    short: str = ""
    is_aside: bool = False
    """If true, a format that lacks the width may set its cells below those to their left."""


@dataclass
class TextTable:
    """This table holds strings that are ready to print."""

    columns: list[Column]
    rows: list[list[str]] = field(default_factory=list)
    caption: str = ""
    notes: list[str] = field(default_factory=list)
    rules: list[int] = field(default_factory=list)
    """A line is drawn above each of these rows."""
    bold: list[tuple[int, int]] = field(default_factory=list)
    """These cells, given by their row and column, are stressed."""
    marked: Marked = field(default_factory=dict)

    def stack_asides(self) -> "TextTable":
        """Return the table with each aside on a second line of the cell to its left."""
        kept = [number for number, each in enumerate(self.columns) if not each.is_aside]

        def stack(row: list[str], number: int) -> str:
            has_aside = number + 1 not in (*kept, len(row)) and row[number + 1] != "–"
            return f"{row[number]}\n{row[number + 1]}" if has_aside else row[number]

        rows = [[stack(row, number) for number in kept] for row in self.rows]
        bold = [(row, kept.index(column)) for row, column in self.bold]
        columns = [self.columns[number] for number in kept]
        return replace(self, columns=columns, rows=rows, bold=bold)

    def list_groups(self) -> list[tuple[str, int]]:
        """Return the upper row of headings, with the number of columns that each spans."""
        return [(name, len([*own])) for name, own in groupby(each.group for each in self.columns)]


def to_markdown(table: TextTable) -> str:
    def escape(words: str) -> str:
        return re.sub(r"([\\|*_<>\[\]`&~$])", r"\\\1", " ".join(words.split()))

    rows = [list(map(escape, row)) for row in table.rows]
    for row, column in table.bold:
        rows[row][column] = f"**{rows[row][column]}**"
    headings = [escape(each.title) for each in table.columns]
    lines = [f"| {' | '.join(row)} |" for row in (headings, *rows)]
    lines.insert(1, f"|---|{'---:|' * (len(headings) - 1)}")
    below = (f"\n{escape(each)}" for each in (table.caption, *table.notes) if each)
    return "\n".join([*lines, *below]) + "\n"


def to_csv(table: TextTable) -> str:
    def escape(words: str) -> str:
        return words if re.fullmatch(r"[-+]?[\d.]+", words) else str(escape_formula(words))

    out = io.StringIO()
    rows = ([each.title for each in table.columns], *table.rows, *([note] for note in table.notes))
    csv.writer(out).writerows(map(escape, row) for row in rows)
    return out.getvalue()
