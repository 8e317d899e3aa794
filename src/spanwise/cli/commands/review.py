"""The command `spanwise review`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from spanwise.cli.command import PATH, CliCommand, browser_option, port_option
from spanwise.core.errors import UsageError
from spanwise.io.settings import InputSettings
from spanwise.pipeline.settings import TaskSettings
from spanwise.steps.linking.settings import LinkingSettings

if TYPE_CHECKING:
    from spanwise.cli.invocation import CliConfigLoader
    from spanwise.cli.terminal import CliOutput


@click.command(cls=CliCommand, settings=(TaskSettings, InputSettings, LinkingSettings))
@click.argument("sources", type=PATH, nargs=-1, metavar="SOURCE...")
@click.option("--task", metavar="TASK", help="The task whose records are labelled.")
@click.option("--output", "-o", type=PATH, metavar="OUT", help="The new gold, a .jsonl file.")
@click.option(
    "--order",
    type=click.Choice(["file", "random", "confidence"]),
    help="Confidence puts the least sure first. Default: file, or random for a run.",
)
@click.option("--label", metavar="NAME", help="Only documents that have this label.")
@click.option(
    "--hold-out",
    type=float,
    metavar="SHARE",
    help="Keep a random share apart for measuring. Default: 0.2 by confidence or label.",
)
@click.option("--annotator", metavar="NAME", help="Your name, which the gold and its file get.")
@click.option("--team", metavar="NAMES", help="Deal the texts out to these, as in ann,bo.")
@click.option(
    "--overlap",
    type=float,
    metavar="SHARE",
    help="The share of the texts that all of the team label. Default: 0.2.",
)
@click.option("--adjudicate", is_flag=True, help="Make one gold of several people's files.")
@click.option(
    "--same-task",
    "is_same_task",
    is_flag=True,
    help="Keep the decisions, although the task's words have changed.",
)
@port_option
@browser_option
def command(
    terminal: CliOutput,
    invocation: CliConfigLoader,
    sources: tuple[Path, ...],
    task: str | None,
    output: Path | None,
    annotator: str | None,
    team: str | None,
    overlap: float | None,
    port: int,
    browser: bool,
    **choice: Any,
) -> None:
    """SOURCE is a run folder. With a task, it is the output of extract, any texts, or labels."""
    from spanwise.apps.review.start import open_review_session
    from spanwise.apps.review.team import Team
    from spanwise.cli.pages import serve_page
    from spanwise.evaluation.folder import RUN, is_spanwise_manifest

    config = invocation.load(task)
    if not sources:
        raise UsageError("name the texts, or the run folder, to review")
    if not 0 <= (choice["hold_out"] or 0) <= 0.9:
        raise UsageError("--hold-out takes a share from 0 to 0.9")
    named = [task] if task else []
    named += ["--config", str(invocation.config_file)] if invocation.config_file else []
    of_texts = task or (
        None if is_spanwise_manifest(sources[0] / RUN) else config[TaskSettings].task
    )
    choice |= {"linking": config[LinkingSettings], "reading": config[InputSettings]}
    members = tuple(name.strip() for name in team.split(",")) if team else ()
    choice["team"] = Team(annotator, members, overlap)
    with open_review_session(sources, of_texts, output, task_arguments=named, **choice) as session:
        serve_page(terminal, session, port, browser=browser)
        conclusion = session.conclude()
    for line in (*conclusion["findings"], *conclusion["commands"]):
        terminal.tell(line)
