"""The command `spanwise export`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from spanwise.cli.command import CliCommand, format_option, output_option
from spanwise.core.errors import UsageError
from spanwise.evaluation.settings import RECORDED_KEYS, EvalSettings
from spanwise.extractors.llm.config import DemoSettings
from spanwise.extractors.llm.recipe import Recipe as Recipe
from spanwise.pipeline.settings import TaskSettings

if TYPE_CHECKING:
    from spanwise.cli.invocation import CliConfigLoader
    from spanwise.cli.terminal import CliOutput


_NOT_FOR_EXPORTS = (
    *("corrections", "conventions", "layout", "evidence", "passes", "votes", "logprobs"),
    *("min_confidence", "chunk_size", "chain_of_thought", "match", "threshold", *RECORDED_KEYS),
    "seeds",
)


@click.command(
    cls=CliCommand,
    settings=(TaskSettings, Recipe, DemoSettings, EvalSettings),
    without=_NOT_FOR_EXPORTS,
    main=("split", "limit"),
)
@click.argument("names", nargs=-1, metavar="BENCHMARK...")
@output_option
@format_option
@click.option("--prompts", is_flag=True, help="Write a request for each document, not its gold.")
def command(
    terminal: CliOutput,
    invocation: CliConfigLoader,
    names: tuple[str, ...],
    output: Path | None,
    format: str | None,
    prompts: bool,
) -> None:
    """For several tasks, OUT is a folder, which gets a file for each."""
    from spanwise.evaluation.exporting import plan_benchmark_exports
    from spanwise.evaluation.grid import list_configured_tasks

    config = invocation.load_several(names)
    flags = invocation.flags
    if not prompts and ("demos" in flags or Recipe(**Recipe.pick(flags)) != Recipe()):
        raise UsageError("the gold has no prompt; add --prompts, or leave out its options")
    tasks = list_configured_tasks(config)
    for export in plan_benchmark_exports(config, tasks, output, format):
        write = export.write_prompts if prompts else export.write_gold
        count = write(format, terminal.stream)
        terminal.tell(f"{export.name}: {count:,} {'prompts' if prompts else 'documents'}")
        if corpus := export.corpus:
            terminal.tell(f"By {corpus.credit}. Terms: {corpus.terms}.")
    if tasks.skipped:
        terminal.tell(tasks.describe_skipped())
