"""Write a table of results as Markdown, CSV or LaTeX."""

import csv
import io
import re
from dataclasses import dataclass, field

from spanwise.formats.tables.write import escape_formula

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "–": "--",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
}


@dataclass
class TextTable:
    """This table holds strings that are ready to print."""

    headings: list[str]
    rows: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    summary_from: int | None = None
    """The rows from this index on summarise those above, and are set apart by a rule."""

    def render(self) -> dict[str, str]:
        """Return the table in each format, keyed by that format's file ending."""
        return {"md": self._markdown(), "csv": self._csv(), "tex": self._latex()}

    def _markdown(self) -> str:
        def escaped(words: str) -> str:
            return re.sub(r"([\\|*_<>\[\]`])", r"\\\1", " ".join(words.split()))

        lines = [f"| {' | '.join(map(escaped, row))} |" for row in (self.headings, *self.rows)]
        lines.insert(1, f"|---|{'---:|' * (len(self.headings) - 1)}")
        return "\n".join([*lines, *(f"\n{escaped(note)}" for note in self.notes)]) + "\n"

    def _csv(self) -> str:
        def cell(words: str) -> str:
            return words if re.fullmatch(r"[-+]?[\d.]+", words) else str(escape_formula(words))

        out = io.StringIO()
        rows = (self.headings, *self.rows, *([note] for note in self.notes))
        csv.writer(out).writerows(map(cell, row) for row in rows)
        return out.getvalue()

    def _latex(self) -> str:
        def escaped(words: str) -> str:
            return re.sub(
                r"[\\~^–<>&%$#_{}]",
                lambda m: _LATEX.get(m[0], f"\\{m[0]}"),
                " ".join(words.split()),
            )

        head, *body = (
            f"{{}}{' & '.join(map(escaped, row))} \\\\" for row in (self.headings, *self.rows)
        )
        if self.summary_from:
            body.insert(self.summary_from, r"\midrule")
        opening = rf"\begin{{tabular}}{{l{'r' * (len(self.headings) - 1)}}} % Needs booktabs."
        lines = [opening, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
        return "\n".join([*lines, *(f"\n{escaped(note)}" for note in self.notes)]) + "\n"
