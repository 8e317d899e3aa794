"""The command `spanwise extract`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from spanwise.cli.command import (
    PATH,
    CliCommand,
    dry_run_option,
    format_option,
    output_option,
    show_prompt_option,
)
from spanwise.core.errors import UsageError
from spanwise.io.settings import InputSettings
from spanwise.pipeline.settings import PIPELINE_SETTINGS

if TYPE_CHECKING:
    from spanwise.cli.invocation import CliConfigLoader
    from spanwise.cli.terminal import CliOutput


@click.command(
    cls=CliCommand, settings=(*PIPELINE_SETTINGS, InputSettings), main=("text_column", "demos")
)
@click.argument("words", nargs=-1, metavar="TASK [INPUT]...")
@output_option
@format_option
@click.option(
    "--append",
    is_flag=True,
    help="Keep what OUT holds, and work only on new, changed and failed documents. "
    "OUT is a .jsonl file, or a folder for Parquet files.",
)
@click.option(
    "--redo",
    is_flag=True,
    help="With --append, also work on the documents in OUT that another configuration made.",
)
@click.option(
    "--summary",
    "summary_file",
    type=PATH,
    metavar="FILE",
    help="Write the job's totals to this file as JSON, even if it stops.",
)
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Work on only N documents.")
@dry_run_option
@show_prompt_option
def command(
    terminal: CliOutput,
    invocation: CliConfigLoader,
    words: tuple[str, ...],
    output: Path | None,
    format: str | None,
    append: bool,
    redo: bool,
    summary_file: Path | None,
    limit: int | None,
    dry_run: bool,
    show_prompt: bool,
) -> bool:
    """TASK is a task file, a built-in name, or FILE.py:CLASS for a Pydantic model. Leave it out if
    the --config has one. INPUT is a file, a folder or a pattern. None, or -, is standard input.
    """
    from spanwise.display.formatting import describe_drift, format_cost_estimate, format_run_summary
    from spanwise.display.terminal.console import show_progress_bar
    from spanwise.display.terminal.documents import open_document_printer
    from spanwise.io.files import STANDARD_INPUT
    from spanwise.pipeline.files import OutputOptions
    from spanwise.pipeline.pipeline import Pipeline
    from spanwise.pipeline.summary_file import saving_summary

    with saving_summary(None if dry_run or show_prompt else summary_file, output) as keep:
        config, inputs = invocation.load_with_files(words)
        pipeline = Pipeline.from_config(config)
        if not (inputs or redo) and sys.stdin.isatty():
            raise UsageError("name the files to read, or pipe text in")
        inputs = inputs or ([] if sys.stdin.isatty() else [STANDARD_INPUT])
        destination = OutputOptions(output, format, append, terminal.stream, redo)
        job = pipeline.plan_job(inputs, destination, limit)
        if show_prompt:
            terminal.show_prompt(pipeline.build_first_prompt(job.read_documents()))
            return True
        if dry_run:
            terminal.show(format_cost_estimate(pipeline.estimate_job(job)), soft_wrap=True)
            return True
        keep(job.summary)
        is_for_eyes = output is None and format is None and terminal.stream.isatty()
        writer = (
            open_document_printer(job.task, terminal.console) if is_for_eyes else job.open_output()
        )
        try:
            job.run(writer, show_progress_bar(job.task.name, None))
        finally:
            if job.summary.documents:
                terminal.tell(format_run_summary(job.summary))
            for drift in job.summary.drift:
                terminal.tell(describe_drift(drift))
    return job.summary.is_complete
