"""Serve a page on which a person decides, for the commands that have one."""

import asyncio
import sys
import webbrowser
from contextlib import suppress

from spanwise.apps.review.server import ReviewServer, Session
from spanwise.cli.terminal import CliOutput


def serve_page(terminal: CliOutput, session: Session, port: int, *, browser: bool) -> None:
    """Serve a session's page until Ctrl-C."""
    server = ReviewServer(session, port)

    def announce() -> None:
        terminal.tell(f"Open {server.url}\nEach decision is saved at once. Stop with Ctrl-C.")
        if browser and sys.stderr.isatty():
            webbrowser.open(server.url)

    with suppress(KeyboardInterrupt):
        asyncio.run(server.serve(announce))
