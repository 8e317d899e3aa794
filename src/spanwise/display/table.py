"""A table of results, as Markdown, CSV or LaTeX."""

import csv
import io
import re
from collections.abc import Iterator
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


_ESCAPES = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "–": "--",
    "“": "``",
    "”": "''",
    **{each: f"\\{each}" for each in "&%$#_{}"},
}
_TEMPLATE = r"""% This needs \usepackage{{booktabs}}. With graphicx too, it shrinks to fit the page.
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


def to_latex(table: TextTable) -> str:
    table = table.stack_asides()
    rows = [
        _join(
            [
                _format_cell(cell, table.marked, is_bold=(row, column) in table.bold)
                for column, cell in enumerate(cells)
            ]
        )
        for row, cells in enumerate(table.rows)
    ]
    return _TEMPLATE.format(
        caption=_escape_text(table.caption),
        alignment="l" + "c" * (len(table.columns) - 1),
        headings="\n".join(_list_headings(table)),
        body="\n".join(f"\\midrule\n{e}" if n in table.rules else e for n, e in enumerate(rows)),
        notes="".join(f"{_escape(note, table.marked)}\\par\n" for note in table.notes),
    )


def _list_headings(table: TextTable) -> Iterator[str]:
    groups, rules, first = table.list_groups(), "", 1
    for name, size in groups:
        rules += rf"\cmidrule(lr){{{first}-{first + size - 1}}}" if name else ""
        first += size
    if rules:
        yield _join(
            [rf"\multicolumn{{{n}}}{{c}}{{{_escape_text(e)}}}" for e, n in groups], guard=""
        )
        yield rules
    yield _join([_wrap(_escape(each.short or each.title, table.marked)) for each in table.columns])


def _wrap(heading: str) -> str:
    """Put each word of a heading on a line of its own, as the figures below it are narrow."""
    lines = r"\\{}".join(heading.split())
    return rf"\shortstack{{{lines}}}" if " " in heading else heading


def _format_cell(cell: str, marked: Marked, *, is_bold: bool) -> str:
    figure, *aside = (_escape(line, marked) for line in cell.split("\n"))
    figure = rf"\textbf{{{figure}}}" if is_bold else figure
    figure = rf"\quad {figure}" if cell.startswith(" ") else figure
    return rf"\stacked{{{figure}}}{{{aside[0]}}}" if aside else figure


def _join(cells: list[str], guard: str = "{}") -> str:
    """The guard keeps a first cell that opens with [ or * from being read as an option."""
    return rf"{guard}{' & '.join(cells)} \\"


def _escape(words: str, marked: Marked) -> str:
    """Escape some words, and raise the marks of footnotes, though not a name's own brackets."""
    if words not in marked:
        return _escape_text(words)
    before, mark, after = marked[words]
    rest = f" {_escape_text(after)}" if after else ""
    return rf"{_escape(before, marked)}\textsuperscript{{{mark}}}{rest}"


def _escape_text(words: str) -> str:
    return "".join(_ESCAPES.get(each, each) for each in " ".join(words.split()))
