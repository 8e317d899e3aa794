"""The command `spanwise facts`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from spanwise.cli.command import PATH, CliCommand, browser_option, port_option
from spanwise.core.errors import UsageError
from spanwise.facts.settings import FactSettings
from spanwise.pipeline.settings import TaskSettings
from spanwise.steps.linking.settings import LinkingSettings

if TYPE_CHECKING:
    from spanwise.cli.invocation import CliConfigLoader
    from spanwise.cli.terminal import CliOutput


@click.command(cls=CliCommand, settings=(TaskSettings, FactSettings, LinkingSettings), advice="")
@click.argument("words", nargs=-1, metavar="TASK FILE...")
@click.option(
    "--output",
    "-o",
    type=PATH,
    metavar="OUT",
    help="A table (.xlsx, .csv, .tsv, .parquet), a graph (.graphml), a page (.html), or the judged "
    "evidence as labels for train (.jsonl).",
)
@click.option("--review", is_flag=True, help="First judge the new facts in your browser.")
@port_option
@browser_option
def command(
    terminal: CliOutput,
    invocation: CliConfigLoader,
    words: tuple[str, ...],
    output: Path | None,
    review: bool,
    port: int,
    browser: bool,
) -> None:
    """TASK is as for extract. FILE holds documents with records, in any format."""
    from spanwise.display.facts import describe_counts, describe_errors
    from spanwise.facts.functions import FactCounter

    config, inputs = invocation.load_with_files(words)
    if not (inputs and (output or review)):
        raise UsageError("name the files whose facts are to be counted, and an --output")
    counter = FactCounter(config, may_lack_verdicts=review)
    files = counter.find_inputs(inputs, output)
    if review:
        from spanwise.apps.verdicts.session import open_verdict_session
        from spanwise.cli.pages import serve_page

        with open_verdict_session(counter, files) as session:
            serve_page(terminal, session, port, browser=browser)
    facts = counter.count(files)
    if output:
        facts.write(output)
    for line in (describe_counts(facts), *describe_errors(facts)):
        terminal.tell(line)
