"""Write the report on some runs to a file: a page, its table, or one figure."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from spanwise.core.errors import UsageError
from spanwise.display.pages.page import TABLE_FORMS, report_page
from spanwise.display.standings import format_standings
from spanwise.evaluation.result import Evaluation
from spanwise.evaluation.standings import tabulate
from spanwise.io.saving.files import drafting, open_atomically

_PICTURES = ("pdf", "svg", "png")


def choose_report_format(output: Path, figure: str | None) -> str:
    ending = output.suffix.lower().removeprefix(".")
    if ending in _PICTURES and not figure:
        raise UsageError(f"{output} is a picture; name one with --figure density, errors or cost")
    if ending not in (endings := _PICTURES if figure else ("html", *TABLE_FORMS)):
        raise UsageError(f"cannot write {output}: end its name in .{', .'.join(endings)}")
    return ending


def save_report(
    runs: Sequence[Evaluation],
    studies: Sequence[Mapping[str, Any]],
    output: Path,
    figure: str | None,
) -> None:
    ending = choose_report_format(output, figure)
    if figure:
        from spanwise.display.figures import write_figure  # Matplotlib is slow to import.

        with drafting(output) as draft:
            write_figure(figure, runs, draft, ending)
        return
    if ending == "html":
        content = report_page(runs, studies)
    else:
        content = TABLE_FORMS[ending](format_standings(tabulate(runs)))
    with open_atomically(output) as file:
        file.write(content)
