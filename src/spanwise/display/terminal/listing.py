"""List the built-in benchmarks, and what the cache folder holds."""

from collections.abc import Iterator, Mapping
from typing import Any

from rich.console import Group, RenderableType
from rich.filesize import decimal
from rich.table import Table

from spanwise.benchmarks.catalogue import (
    list_benchmark_suites,
    list_corpus_names,
    load_corpus,
    load_suite,
)
from spanwise.benchmarks.load import explain_how_to_get_corpus, is_corpus_downloaded
from spanwise.core.errors import UsageError, suggest_spelling
from spanwise.display.terminal.console import make_table, to_plain_text


def list_benchmark_corpora(only: str | None) -> Iterator[dict[str, Any]]:
    """Yield the name, size, licence and download state of each built-in benchmark corpus.

    They come suite by suite, in the order of each source paper's table.
    """
    suites = map(load_suite, list_benchmark_suites())
    listed = [row.corpus.name for suite in suites for row in suite.rows]
    corpora = map(load_corpus, dict.fromkeys([*listed, *list_corpus_names()]))
    known = (*list_benchmark_suites(), *list_corpus_names())
    if only and only not in known:
        raise UsageError(f"there is no suite or corpus '{only}'; {suggest_spelling(only, known)}")
    for corpus in sorted(corpora, key=lambda corpus: corpus.suite):
        if only in (None, corpus.suite, corpus.name):
            yield {
                "name": corpus.name,
                "suite": corpus.suite,
                "task": corpus.about,
                "tasks": list(corpus.tasks),
                "documents": {name: split.documents for name, split in corpus.splits.items()},
                "terms": corpus.terms,
                "credit": corpus.credit,
                "downloaded": is_corpus_downloaded(corpus),
                "obtain": explain_how_to_get_corpus(corpus) if corpus.obtain else None,
            }


def render_benchmark_list(only: str | None) -> RenderableType:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for entry in list_benchmark_corpora(only):
        sizes = [f"{count:,} {split}" for split, count in entry["documents"].items() if count]
        details = [f"Suite {entry['suite']}"]
        if len(entry["tasks"]) > 1:
            details.append(f"Tasks: {', '.join(entry['tasks'])}")
        if sizes:
            details.append(f"Documents: {', '.join(sizes)}")
        state = "Downloaded" if entry["downloaded"] else "Not downloaded"
        details.append(entry["obtain"] or state)
        if grid.row_count:
            grid.add_row()
        grid.add_row(to_plain_text(entry["name"], "bold"), entry["task"])
        grid.add_row("", ". ".join(details))
        grid.add_row(
            "", to_plain_text(f"Terms: {entry['terms']}\nCredit: {entry['credit']}", "dim")
        )
    return grid


def render_cache_contents(described: Mapping[str, Any]) -> RenderableType:
    files = make_table(["path", "holds"], ["size"])
    for file in described["files"]:
        files.add_row(*map(to_plain_text, (file["path"], file["holds"], decimal(file["bytes"]))))
    replies = make_table(["model"], ["replies", "size", "oldest", "newest"])
    for cached in described["replies"]:
        amounts = f"{cached['replies']:,}", decimal(cached["bytes"])
        cells = cached["model"], *amounts, cached["oldest"], cached["newest"]
        replies.add_row(*map(to_plain_text, cells))
    total = decimal(sum(file["bytes"] for file in described["files"]))
    shown = (part for table in (files, replies) if table.row_count for part in ("", table))
    return Group(to_plain_text(f"{described['folder']} holds {total}"), *shown)
