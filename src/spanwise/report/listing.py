"""The catalogue of benchmarks, as `spanwise list` shows it."""

from collections.abc import Iterator
from typing import Any

from rich.console import RenderableType
from rich.table import Table

from spanwise.benchmarks import catalogue
from spanwise.benchmarks.load import is_downloaded
from spanwise.report.console import plain


def entries() -> Iterator[dict[str, Any]]:
    for suite in map(catalogue.suite, catalogue.suite_names()):
        for benchmark in filter(None, map(catalogue.find_benchmark, suite.benchmarks)):
            corpus = benchmark.corpus
            yield {
                "name": benchmark.name,
                "suite": suite.name,
                "task": corpus.about,
                "documents": {name: split.documents for name, split in corpus.splits.items()},
                "terms": corpus.terms,
                "credit": corpus.credit,
                "downloaded": is_downloaded(corpus),
            }


def show_listing() -> RenderableType:
    grid = Table.grid(padding=(0, 2))
    for entry in entries():
        sizes = ", ".join(f"{count:,} {split}" for split, count in entry["documents"].items())
        state = "downloaded" if entry["downloaded"] else "not downloaded"
        if grid.row_count:
            grid.add_row()
        grid.add_row(plain(entry["name"], "bold"), entry["task"])
        grid.add_row("", f"Suite {entry['suite']}. Documents: {sizes}; {state}")
        grid.add_row("", plain(f"Terms: {entry['terms']}\nCredit: {entry['credit']}", "dim"))
    return grid
