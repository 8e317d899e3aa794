"""Write the report on some run folders to a file: a page, or just its tables."""

from collections.abc import Sequence
from pathlib import Path

from spanwise.core.errors import UsageError
from spanwise.evaluation.folder import STUDY
from spanwise.evaluation.stored import Run, find_run_folders, read_manifest
from spanwise.formats.saving.files import open_atomically
from spanwise.report.pages.page import report_page, result_tables


def write_report(folders: Sequence[Path], output: Path) -> None:
    """Write a report in the format that `output` ends in. A study shows its first zero-shot run."""
    ending = output.suffix.lower().removeprefix(".")
    if ending not in ("html", "md", "csv", "tex"):
        raise UsageError(f"cannot write {output}: end its name in .html, .md, .csv or .tex")
    runs, studies = [], []
    for folder in find_run_folders(folders):
        if (folder / STUDY).exists():
            studies.append(read_manifest(folder / STUDY))
            runs.append(Run.read(folder / "zero-shot-1"))
        else:
            runs.append(Run.read(folder))
    if ending == "html":
        content = report_page(runs, studies)
    else:
        content = "\n".join(table.render()[ending] for table in result_tables(runs))
    with open_atomically(output) as file:
        file.write(content)
