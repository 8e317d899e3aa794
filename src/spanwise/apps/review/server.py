"""Serve a page of decisions to one person's browser on this machine."""

import asyncio
import logging
import secrets
from collections.abc import Callable
from typing import Protocol

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import ValidationError

from spanwise.apps.hosting import (
    SECURITY_HEADERS,
    is_correct_token,
    is_same_origin_request,
    open_listening_socket,
)
from spanwise.core.errors import SpanwiseError
from spanwise.core.settings import explain_error
from spanwise.display.pages.page import WEB, render_html_page
from spanwise.display.pages.views import View

log = logging.getLogger(__name__)

_LARGEST_BODY = 1_000_000
_IDLE_SECONDS = 2
"""How long the page must be quiet before its session does what can wait."""


class Session(Protocol):
    """What a page decides about."""

    module: str
    """The name of the page's script."""

    def describe_page(self) -> View: ...

    def respond(self, body: bytes) -> View:
        """Carry out a request of the page, and return what it is to show next."""

    def rest(self) -> None:
        """Do the work that can wait until the person pauses."""


class ReviewServer:
    """The local web server of a review, whether of documents or of facts.

    It answers one request at a time, so the review's state needs no lock.
    """

    def __init__(self, session: Session, port: int) -> None:
        self._socket = open_listening_socket("127.0.0.1", port)
        port = self._socket.getsockname()[1]
        self._session = session
        self._token = secrets.token_urlsafe(24)
        self._hosts = {f"{name}:{port}" for name in ("127.0.0.1", "localhost")}
        self._saving: asyncio.TimerHandle | None = None
        self.url = f"http://127.0.0.1:{port}/?token={self._token}"

    async def serve(self, on_ready: Callable[[], None]) -> None:
        """Serve the review page until cancelled, logging no URLs as they hold the access token."""
        app = web.Application(middlewares=[self._guard], client_max_size=_LARGEST_BODY)
        app.router.add_get("/", self._show_page)
        app.router.add_get(r"/web/review/{name:\w+}.js", _send_module)
        app.router.add_post("/decide", self._decide)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await runner.setup()
        try:
            await web.SockSite(runner, self._socket).start()
            on_ready()
            await asyncio.Event().wait()
        finally:
            await runner.cleanup()

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Refuse HTTP requests with a wrong token, Origin or Host (against DNS rebinding)."""
        headers, host = request.headers, request.headers.get("Host")
        is_page = request.method == "GET"
        token = request.query.get("token") if is_page else headers.get("Authorization")
        is_public = request.match_info.handler is _send_module  # An import can carry no token.
        is_allowed = is_public or is_correct_token(token, self._token)
        if not (is_allowed and host in self._hosts and is_same_origin_request(headers)):
            raise web.HTTPForbidden(text="Open the address that spanwise printed.")
        response = await handler(request)
        response.headers.update(SECURITY_HEADERS)
        return response

    async def _show_page(self, _: web.Request) -> web.Response:
        data = self._session.describe_page() | {"token": self._token}
        page = render_html_page(data["title"], [], data, module=f"review/{self._session.module}")
        return web.Response(text=page, content_type="text/html")

    async def _decide(self, request: web.Request) -> web.Response:
        try:
            answer = self._session.respond(await request.read())
        except ValidationError as error:
            raise web.HTTPBadRequest(text=explain_error(error)) from None
        except (SpanwiseError, OSError) as error:
            answer = {"error": str(error)}
        if self._saving:
            self._saving.cancel()
        self._saving = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self._save)
        return web.json_response(answer)

    def _save(self) -> None:
        try:
            self._session.rest()
        except (SpanwiseError, OSError) as error:
            log.warning("%s", error)


async def _send_module(request: web.Request) -> web.Response:
    file = WEB / "review" / f"{request.match_info['name']}.js"
    if not file.is_file():
        raise web.HTTPNotFound
    return web.Response(text=file.read_text("utf-8"), content_type="text/javascript")
