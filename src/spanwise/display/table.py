"""Render a table of strings as Markdown, CSV or LaTeX."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from spanwise.display.formatting import MISSING, format_percent
from spanwise.io.tables.sheet import escape_spreadsheet_formula

FootnoteMarks = dict[str, tuple[str, int, str]]
"""Each text with a footnote mark, split into the text before, the mark's number, and the rest."""

Row = dict[tuple[str, str], str | float | None]
"""Each cell of a row, by its upper and its lower heading. A float is a percentage."""


def ungrouped(cells: Mapping[str, str | float | None]) -> Row:
    return {("", heading): cell for heading, cell in cells.items()}


@dataclass(frozen=True)
class TableColumn:
    title: str
    group: str = ""
    """The upper heading, shared with adjacent columns, in a format with two rows of headings."""
    short: str = ""
    """The lower heading, which replaces `title` below a `group`."""
    is_aside: bool = False
    """Whether a narrow format may put the column's cells below those to their left."""


@dataclass
class TextTable:
    """A table whose cells are strings that are ready to print, in any format."""

    columns: list[TableColumn]
    rows: list[list[str]] = field(default_factory=list)
    caption: str = ""
    notes: list[str] = field(default_factory=list)
    rules: list[int] = field(default_factory=list)
    """The numbers of the rows that have a horizontal line above them."""
    bold: list[tuple[int, int]] = field(default_factory=list)
    """The row and column of each cell that is set in bold."""
    marked: FootnoteMarks = field(default_factory=dict)

    @classmethod
    def from_rows(
        cls, rows: Sequence[Row], caption: str, notes: list[str], rules: list[int]
    ) -> "TextTable":
        """Make a table with a column for each heading that any of the rows has."""
        headings = dict.fromkeys(heading for row in rows for heading in row)
        columns = [
            TableColumn(f"{upper} {lower}".strip(), upper, lower) for upper, lower in headings
        ]
        cells = [
            [
                cell if isinstance(cell, str) else format_percent(cell)
                for cell in map(row.get, headings)
            ]
            for row in rows
        ]
        return cls(columns, cells, caption, notes, rules)

    def stack_asides(self) -> "TextTable":
        """Return a narrower table, with each `is_aside` cell below the cell to its left."""
        kept = [number for number, column in enumerate(self.columns) if not column.is_aside]

        def stack(row: list[str], number: int) -> str:
            has_aside = number + 1 not in (*kept, len(row)) and row[number + 1] != MISSING
            return f"{row[number]}\n{row[number + 1]}" if has_aside else row[number]

        rows = [[stack(row, number) for number in kept] for row in self.rows]
        bold = [(row, kept.index(column)) for row, column in self.bold]
        columns = [self.columns[number] for number in kept]
        return replace(self, columns=columns, rows=rows, bold=bold)

    def list_groups(self) -> list[tuple[str, int]]:
        """Return a table's column-group headings, with the number of columns that each spans."""
        groups = groupby(column.group for column in self.columns)
        return [(name, len(list(members))) for name, members in groups]


def table_to_markdown(table: TextTable) -> str:
    def escape(text: str) -> str:
        return re.sub(r"([\\|*_<>\[\]`&~$])", r"\\\1", " ".join(text.split()))

    rows = [list(map(escape, row)) for row in table.rows]
    for row, column in table.bold:
        rows[row][column] = f"**{rows[row][column]}**"
    headings = [escape(column.title) for column in table.columns]
    lines = [f"| {' | '.join(row)} |" for row in (headings, *rows)]
    lines.insert(1, f"|---|{'---:|' * (len(headings) - 1)}")
    below = (f"\n{escape(note)}" for note in (table.caption, *table.notes) if note)
    return "\n".join([*lines, *below]) + "\n"


def table_to_csv(table: TextTable) -> str:
    def escape(text: str) -> str:
        return text if re.fullmatch(r"[-+]?[\d.]+", text) else str(escape_spreadsheet_formula(text))

    out = io.StringIO()
    headings = [column.title for column in table.columns]
    rows = (headings, *table.rows, *([note] for note in table.notes))
    csv.writer(out).writerows(map(escape, row) for row in rows)
    return out.getvalue()


_LATEX_ESCAPES = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "–": "--",
    "±": r"$\pm$",
    "“": "``",
    "”": "''",
    **{character: f"\\{character}" for character in "&%$#_{}"},
}
_LATEX = r"""% This needs \usepackage{{booktabs}}. With graphicx too, it shrinks to fit the page.
\begin{{table*}}
\centering\small\setlength{{\tabcolsep}}{{4pt}}
\providecommand{{\resizebox}}[3]{{#3}}
\def\stacked#1#2{{\begin{{tabular}}[t]{{@{{}}c@{{}}}}#1\\[-4pt]{{\tiny #2}}\end{{tabular}}}}
\caption{{{caption}}}\smallskip
\resizebox{{\ifdim\width>\linewidth\linewidth\else\width\fi}}{{!}}{{%
\begin{{tabular}}{{{alignment}}}
\toprule
{headings}
\midrule
{body}
\bottomrule
\end{{tabular}}}}
\par\smallskip
{{\raggedright\footnotesize
{notes}}}
\end{{table*}}
"""


def table_to_latex(table: TextTable) -> str:
    table = table.stack_asides()
    body = []
    for row, cells in enumerate(table.rows):
        if row in table.rules:
            body.append(r"\midrule")
        formatted = [
            _format_latex_cell(cell, table.marked, is_bold=(row, column) in table.bold)
            for column, cell in enumerate(cells)
        ]
        body.append(_join_latex_row(formatted))
    return _LATEX.format(
        caption=_escape_latex(table.caption),
        alignment="l" + "c" * (len(table.columns) - 1),
        headings="\n".join(_format_latex_header_rows(table)),
        body="\n".join(body),
        notes="".join(
            f"{_escape_latex_with_footnotes(note, table.marked)}\\par\n" for note in table.notes
        ),
    )


def _format_latex_header_rows(table: TextTable) -> Iterator[str]:
    groups, rules, first = table.list_groups(), "", 1
    for name, size in groups:
        rules += rf"\cmidrule(lr){{{first}-{first + size - 1}}}" if name else ""
        first += size
    if rules:
        spans = [rf"\multicolumn{{{size}}}{{c}}{{{_escape_latex(name)}}}" for name, size in groups]
        yield _join_latex_row(spans, guard="")
        yield rules
    titles = (column.short or column.title for column in table.columns)
    yield _join_latex_row(
        [_wrap_latex_heading(_escape_latex_with_footnotes(title, table.marked)) for title in titles]
    )


def _wrap_latex_heading(heading: str) -> str:
    """Put each word of a LaTeX column heading on its own line, to keep the column narrow."""
    lines = r"\\{}".join(heading.split())
    return rf"\shortstack{{{lines}}}" if " " in heading else heading


def _format_latex_cell(cell: str, marked: FootnoteMarks, *, is_bold: bool) -> str:
    figure, *aside = (_escape_latex_with_footnotes(line, marked) for line in cell.split("\n"))
    figure = rf"\textbf{{{figure}}}" if is_bold else figure
    figure = rf"\quad {figure}" if cell.startswith(" ") else figure
    return rf"\stacked{{{figure}}}{{{aside[0]}}}" if aside else figure


def _join_latex_row(cells: list[str], guard: str = "{}") -> str:
    """Join a LaTeX row. `guard` keeps a leading [ or * from being read as an option."""
    return rf"{guard}{' & '.join(cells)} \\"


def _escape_latex_with_footnotes(text: str, marked: FootnoteMarks) -> str:
    """Escape text for LaTeX, with its footnote marks as superscripts. Other brackets stay."""
    if text not in marked:
        return _escape_latex(text)
    before, mark, after = marked[text]
    rest = f" {_escape_latex(after)}" if after else ""
    return rf"{_escape_latex_with_footnotes(before, marked)}\textsuperscript{{{mark}}}{rest}"


def _escape_latex(text: str) -> str:
    return "".join(_LATEX_ESCAPES.get(character, character) for character in " ".join(text.split()))


TABLE_WRITERS = {"md": table_to_markdown, "csv": table_to_csv, "tex": table_to_latex}
"""The function that renders a table, for each file ending."""
