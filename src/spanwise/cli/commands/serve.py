"""The command `spanwise serve`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from spanwise.apps.service.settings import ServiceSettings
from spanwise.cli.command import Command
from spanwise.pipeline.settings import PIPELINE_SETTINGS

if TYPE_CHECKING:
    from spanwise.cli.invocation import Invocation
    from spanwise.cli.terminal import Terminal


@click.command(
    cls=Command,
    settings=(*PIPELINE_SETTINGS, ServiceSettings),
    main=("port", "host"),
    advice="",
)
@click.argument("task", required=False, metavar="TASK")
def command(terminal: Terminal, invocation: Invocation, task: str | None) -> None:
    """TASK is as for extract."""
    import asyncio

    from spanwise.apps.service.service import serve
    from spanwise.pipeline.pipeline import Pipeline

    asyncio.run(serve(Pipeline.from_config(invocation.load(task))))
