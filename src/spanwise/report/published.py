"""A paper's table on the terminal, with our column in it."""

from collections.abc import Sequence
from string import ascii_lowercase

from rich.console import Group, RenderableType

from spanwise.report.console import plain
from spanwise.report.scores import between, percent, table
from spanwise.scoring.result import Result
from spanwise.studies.standing import Standing


def show_standing(standing: Standing) -> RenderableType:
    suite, notes = standing.suite, list[str]()

    def noted(title: str, note: str | None) -> str:
        if not note:
            return title
        notes.append(note)
        return f"{title} ({ascii_lowercase[len(notes) - 1]})"

    unlike = (
        standing.departures and f"Not comparable with the paper: {', '.join(standing.departures)}."
    )
    headings = [
        "P",
        "R",
        noted("our F1", unlike or None),
        "95% interval",
        *(noted(system, caveat) for system, caveat in suite.systems.items()),
        noted("trained", suite.supervised_caveat),
    ]
    made = table([suite.name], headings)

    def add(title: str, ours: Result, published: Sequence[float | None], supervised: str) -> None:
        made.add_row(
            title,
            percent(ours.precision),
            percent(ours.recall),
            plain(percent(ours.score), "bold"),
            between(ours.interval),
            *map(percent, published or [None] * len(suite.systems)),
            supervised or percent(None),
        )

    for row, result in standing.rows:
        add(noted(row.title, row.caveat), result, row.published, row.supervised)
    if standing.average:
        add("Average", standing.average, suite.average, "")
    footnotes = (f"({mark}) {note}" for mark, note in zip(ascii_lowercase, notes, strict=False))
    return Group(made, "", *(plain(footnote, "dim") for footnote in footnotes))
