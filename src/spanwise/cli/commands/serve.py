"""The command `spanwise serve`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from spanwise.apps.service.settings import HttpServiceSettings
from spanwise.cli.command import CliCommand
from spanwise.pipeline.settings import PIPELINE_SETTINGS

if TYPE_CHECKING:
    from spanwise.cli.invocation import CliConfigLoader
    from spanwise.cli.terminal import CliOutput


@click.command(
    cls=CliCommand,
    settings=(*PIPELINE_SETTINGS, HttpServiceSettings),
    main=("port", "host"),
    advice="",
)
@click.argument("task", required=False, metavar="TASK")
def command(terminal: CliOutput, invocation: CliConfigLoader, task: str | None) -> None:
    """TASK is as for extract."""
    import asyncio

    from spanwise.apps.service.service import serve_pipeline_over_http
    from spanwise.pipeline.pipeline import Pipeline

    asyncio.run(serve_pipeline_over_http(Pipeline.from_config(invocation.load(task))))
