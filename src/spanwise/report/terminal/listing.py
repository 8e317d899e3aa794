"""The catalogue of benchmarks, as `spanwise list` shows it."""

from collections.abc import Iterator
from typing import Any

from rich.console import RenderableType
from rich.table import Table

from spanwise.catalogue import index as catalogue
from spanwise.catalogue.load import how_to_get, is_downloaded
from spanwise.core.errors import UsageError, suggest
from spanwise.report.terminal.console import plain


def entries(only: str | None) -> Iterator[dict[str, Any]]:
    """Each suite's corpora in the order of its table, then those that go with them."""
    suites = map(catalogue.suite, catalogue.suite_names())
    listed = [row.corpus.name for suite in suites for row in suite.rows]
    corpora = map(catalogue.corpus, dict.fromkeys([*listed, *catalogue.corpus_names()]))
    known = (*catalogue.suite_names(), *catalogue.corpus_names())
    if only and only not in known:
        raise UsageError(f"there is no suite or corpus '{only}'; {suggest(only, known)}")
    for corpus in sorted(corpora, key=lambda each: each.suite):
        if only in (None, corpus.suite, corpus.name):
            yield {
                "name": corpus.name,
                "suite": corpus.suite,
                "task": corpus.about,
                "tasks": list(corpus.tasks),
                "documents": {name: split.documents for name, split in corpus.splits.items()},
                "terms": corpus.terms,
                "credit": corpus.credit,
                "downloaded": is_downloaded(corpus),
                "obtain": how_to_get(corpus) if corpus.obtain else None,
            }


def show_listing(only: str | None) -> RenderableType:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for entry in entries(only):
        sizes = [f"{count:,} {split}" for split, count in entry["documents"].items() if count]
        facts = [f"Suite {entry['suite']}"]
        facts += [f"Tasks: {', '.join(entry['tasks'])}"] if len(entry["tasks"]) > 1 else []
        facts += [f"Documents: {', '.join(sizes)}"] if sizes else []
        facts.append(entry["obtain"] or ("Downloaded" if entry["downloaded"] else "Not downloaded"))
        if grid.row_count:
            grid.add_row()
        grid.add_row(plain(entry["name"], "bold"), entry["task"])
        grid.add_row("", ". ".join(facts))
        grid.add_row("", plain(f"Terms: {entry['terms']}\nCredit: {entry['credit']}", "dim"))
    return grid
