"""Write the report on some runs to a file: a page, its table, or one figure."""

from pathlib import Path
from typing import Any

from spanwise.core.errors import UsageError, suggest_spelling
from spanwise.core.settings import PathLike
from spanwise.display.detail_tables import DETAIL_TABLES, format_detail_table
from spanwise.display.pages.report import render_evaluation_report
from spanwise.display.results_table import format_results_table
from spanwise.display.study_tables import STUDY_TABLES, format_study_table
from spanwise.display.table import TABLE_WRITERS
from spanwise.evaluation.results_table import build_results_table, rank_as_in_paper
from spanwise.evaluation.stored import Runs, load_evaluations
from spanwise.io.saving.files import open_for_atomic_write, writing_atomically

_PICTURES = ("pdf", "svg", "png")


def write_report(
    runs: Runs, path: PathLike, *, figure: str | None = None, table: str | None = None
) -> None:
    """Write an HTML report, a table or a figure of evaluation runs, by the path's extension.

    Args:
        runs: Run folders or evaluations, alone or in a list.
        figure: For a picture, which one: "density", "errors" or "cost".
        table: One of the tables that `spanwise report --table` names.

    >>> gold = "examples/gold.jsonl"
    >>> run = spanwise.score("examples/adverse-events.yaml", gold=gold, predictions=gold)
    >>> write_report(run, "report.html")
    """
    output = Path(path)
    ending = _choose_report_format(output, figure)
    if table and ending not in TABLE_WRITERS:
        raise UsageError(f"--table needs an output that ends in .{', .'.join(TABLE_WRITERS)}")
    if table and table not in (known := [*DETAIL_TABLES, *STUDY_TABLES]):
        raise UsageError(f"unknown table '{table}'; {suggest_spelling(table, known)}")
    studies: list[dict[str, Any]] = []
    evaluations = list(load_evaluations(runs, studies))
    if figure:
        from spanwise.display.figures import write_results_figure  # Matplotlib is slow to import.

        with writing_atomically(output) as temporary:
            write_results_figure(figure, evaluations, temporary, ending)
        return
    if ending == "html":
        content = render_evaluation_report(evaluations, studies)
    elif table and table in DETAIL_TABLES:
        content = TABLE_WRITERS[ending](format_detail_table(table, evaluations))
    elif table:
        order = [run.headline.benchmark for run in sorted(evaluations, key=rank_as_in_paper)]
        studies.sort(key=lambda study: order.index(study["benchmark"]))
        content = TABLE_WRITERS[ending](format_study_table(table, studies))
    else:
        content = TABLE_WRITERS[ending](format_results_table(build_results_table(evaluations)))
    with open_for_atomic_write(output) as file:
        file.write(content)


def _choose_report_format(output: Path, figure: str | None) -> str:
    ending = output.suffix.lower().removeprefix(".")
    if ending in _PICTURES and not figure:
        raise UsageError(f"{output} is a picture; name one with --figure density, errors or cost")
    if ending not in (endings := _PICTURES if figure else ("html", *TABLE_WRITERS)):
        raise UsageError(f"cannot write {output}: end its name in .{', .'.join(endings)}")
    return ending
