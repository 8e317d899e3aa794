"""A paper's table, with our column in it."""

from rich.console import Group, RenderableType

from spanwise.report.table import Sheet
from spanwise.report.terminal.console import plain
from spanwise.report.terminal.scores import between, percent, table
from spanwise.studies.paper_table import Line, Standing


def sheet_of(standing: Standing) -> Sheet:
    suite, notes = standing.suite, dict[str, int]()

    def noted(title: str, note: str | None) -> str:
        return f"{title} [{notes.setdefault(note, len(notes) + 1)}]" if note else title

    def figure(published: float | None) -> str:
        return percent(published, suite.decimals)

    unlike = f"Not comparable with the paper: {', '.join(standing.departures)}."
    trained = any(line.row.supervised for line in standing.lines)
    ours = ["P", "R"] * suite.precision_and_recall
    ours += [noted("ours", unlike if standing.departures else None), "95% interval"]
    theirs = [noted(system, caveat) for system, caveat in suite.systems.items()]
    others = [noted("trained", suite.supervised_caveat)] if trained else []
    others += (
        [noted("base", "Always giving the gold's commonest answer.")] if suite.baseline else []
    )

    def cells(line: Line) -> list[str]:
        row, result = line.row, line.ours
        return [
            noted(row.title or row.benchmark, row.caveat),
            *[percent(result.precision), percent(result.recall)] * suite.precision_and_recall,
            percent(result.score),
            between(result.interval),
            *map(figure, row.published or [None] * len(theirs)),
            *[row.supervised or percent(None)] * trained,
            *[percent(line.baseline)] * suite.baseline,
        ]

    rows = [cells(line) for line in (*standing.lines, *standing.means[1:], *standing.means[:1])]
    if standing.means and (printed := suite.printed):
        title = noted(printed.title, printed.caveat)
        rows.append(
            [title, *[""] * len(ours), *map(figure, printed.published), *[""] * len(others)]
        )
    footnotes = [f"[{mark}] {note}" for note, mark in notes.items()]
    summary_from = len(standing.lines) if standing.means else None
    return Sheet([suite.name, *ours, *theirs, *others], rows, footnotes, summary_from)


def show_standing(standing: Standing, width: int) -> RenderableType:
    sheet = sheet_of(standing)
    made = table(sheet.headings[:1], sheet.headings[1:])
    for column, cells in zip(made.columns, zip(*sheet.rows, strict=True), strict=True):
        column.width = max(map(len, [*cells, *str(column.header).split()]))
        column.style = "bold" if str(column.header).startswith("ours") else ""
    if sum((column.width or 0) + 2 for column in made.columns) > width:
        made.padding = (0, 0)
    for number, row in enumerate(sheet.rows, start=1):
        made.add_row(*map(plain, row), end_section=number == sheet.summary_from)
    return Group(made, "", *(plain(note, "dim") for note in sheet.notes))
