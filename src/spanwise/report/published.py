"""A paper's table on the terminal, with our column in it."""

from rich.console import Group, RenderableType

from spanwise.report.console import plain
from spanwise.report.scores import between, percent, table
from spanwise.studies.standing import Line, Standing


def show_standing(standing: Standing) -> RenderableType:
    suite, notes = standing.suite, dict[str, int]()

    def noted(title: str, note: str | None) -> str:
        return f"{title} [{notes.setdefault(note, len(notes) + 1)}]" if note else title

    def figure(published: float | None) -> str:
        return percent(published, suite.decimals)

    unlike = f"Not comparable with the paper: {', '.join(standing.departures)}."
    trained = any(line.row.supervised for line in standing.lines)
    headings = ["P", "R"] * suite.precision_and_recall
    headings += [noted("ours", unlike if standing.departures else None), "95% interval"]
    headings += [noted(system, caveat) for system, caveat in suite.systems.items()]
    headings += [noted("trained", suite.supervised_caveat)] if trained else []
    headings += (
        [noted("base", "Always giving the gold's commonest answer.")] if suite.baseline else []
    )
    made = table([suite.name], headings)

    def add(line: Line, style: str = "") -> None:
        row, ours = line.row, line.ours
        made.add_row(
            noted(row.title or row.benchmark, row.caveat),
            *[percent(ours.precision), percent(ours.recall)] * suite.precision_and_recall,
            plain(percent(ours.score), "bold"),
            between(ours.interval),
            *map(figure, row.published or [None] * len(suite.systems)),
            *[row.supervised or percent(None)] * trained,
            *[percent(line.baseline)] * suite.baseline,
            style=style,
        )

    for line in standing.lines:
        add(line)
    if standing.means:
        made.add_section()
        for line in standing.means[1:]:
            add(line)
        add(standing.means[0], "bold")
        if printed := suite.printed:
            ours = [""] * (len(headings) - len(suite.systems) - trained - suite.baseline)
            made.add_row(
                noted(printed.title, printed.caveat), *ours, *map(figure, printed.published)
            )
    return Group(made, "", *(plain(f"[{mark}] {note}", "dim") for note, mark in notes.items()))
