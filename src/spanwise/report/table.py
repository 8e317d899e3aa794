"""A table of words, and its forms for a paper or a spreadsheet."""

import csv
import io
import re
from dataclasses import dataclass, field

from spanwise.formats.tables.write import armed

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "–": "--",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
}


@dataclass
class Sheet:
    headings: list[str]
    rows: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    summary_from: int | None = None
    """The first row that sums up those above."""

    def forms(self) -> dict[str, str]:
        """By their files' endings."""
        return {"md": self._markdown(), "csv": self._csv(), "tex": self._latex()}

    def _markdown(self) -> str:
        def escaped(words: str) -> str:
            return re.sub(r"([\\|*_<>\[\]`])", r"\\\1", " ".join(words.split()))

        lines = [f"| {' | '.join(map(escaped, row))} |" for row in (self.headings, *self.rows)]
        lines.insert(1, f"|---|{'---:|' * (len(self.headings) - 1)}")
        return "\n".join([*lines, *(f"\n{escaped(note)}" for note in self.notes)]) + "\n"

    def _csv(self) -> str:
        def cell(words: str) -> str:
            return words if re.fullmatch(r"[-+]?[\d.]+", words) else str(armed(words))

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
