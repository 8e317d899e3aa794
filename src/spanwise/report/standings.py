"""Lay out a source paper's table of results, with our column in it."""

from spanwise.report.formatting import format_interval, percent
from spanwise.report.table import TextTable
from spanwise.studies.paper_table import Line, PaperTable


def format_paper_table(paper: PaperTable) -> TextTable:
    suite = paper.suite
    notes = dict[str, int]()

    def with_footnote(title: str, note: str | None) -> str:
        return f"{title} [{notes.setdefault(note, len(notes) + 1)}]" if note else title

    def format_published(published: float | None) -> str:
        return percent(published, suite.decimals)

    unlike = f"Not comparable with the paper: {', '.join(paper.departures)}."
    trained = any(line.row.supervised for line in paper.lines)
    ours = ["P", "R"] if suite.precision_and_recall else []
    ours += [with_footnote("ours", unlike if paper.departures else None), "95% interval"]
    theirs = [with_footnote(system, caveat) for system, caveat in suite.systems.items()]
    others = []
    if trained:
        others.append(with_footnote("trained", suite.supervised_caveat))
    if suite.baseline:
        others.append(with_footnote("base", "Always giving the gold's commonest answer."))

    def cells(line: Line) -> list[str]:
        row = line.row
        result = line.ours
        filled = [with_footnote(row.title or row.benchmark, row.caveat)]
        if suite.precision_and_recall:
            filled += [percent(result.precision), percent(result.recall)]
        filled += [percent(result.score), format_interval(result.interval)]
        filled += map(format_published, row.published or [None] * len(theirs))
        if trained:
            filled.append(row.supervised or percent(None))
        if suite.baseline:
            filled.append(percent(line.baseline))
        return filled

    rows = [cells(line) for line in (*paper.lines, *paper.means[1:], *paper.means[:1])]
    if paper.means and (printed := suite.printed):
        title = with_footnote(printed.title, printed.caveat)
        rows.append(
            [
                title,
                *[""] * len(ours),
                *map(format_published, printed.published),
                *[""] * len(others),
            ]
        )
    footnotes = [f"[{mark}] {note}" for note, mark in notes.items()]
    summary_from = len(paper.lines) if paper.means else None
    return TextTable([suite.name, *ours, *theirs, *others], rows, footnotes, summary_from)
