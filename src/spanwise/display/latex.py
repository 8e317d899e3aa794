"""Write a table of results as LaTeX, with booktabs."""

from collections.abc import Iterator

from spanwise.display.table import Marked, TextTable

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
