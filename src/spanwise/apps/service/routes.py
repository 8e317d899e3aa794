"""Answer the service's requests. Every answer but the page is JSON, and no text is logged."""

import asyncio
import json
import logging
from dataclasses import dataclass
from functools import partial
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from spanwise.apps.hosting import HEADERS
from spanwise.apps.service.access import Access
from spanwise.apps.service.batcher import Batcher, QueueFull, Readiness
from spanwise.apps.service.openapi import describe_service
from spanwise.apps.service.settings import ServiceSettings
from spanwise.core.document import Document
from spanwise.core.errors import ProviderError, UsageError
from spanwise.core.task import Task
from spanwise.display.pages.page import page
from spanwise.display.pages.views import document_view
from spanwise.io.limits import check_text
from spanwise.io.located import Located
from spanwise.io.syntax import jsonl
from spanwise.io.texts import to_inputs

log = logging.getLogger(__name__)

_OPEN_PATHS = ("/", "/health", "/ready")
"""These need no token. They tell nothing about the task."""

_UPLOAD_SECONDS = 60

_respond = partial(web.json_response, dumps=jsonl.to_line)


@dataclass(frozen=True)
class Routes:
    task: Task
    batcher: Batcher
    readiness: Readiness
    access: Access
    settings: ServiceSettings

    def make_app(self) -> web.Application:
        app = web.Application(middlewares=[self._guard], client_max_size=self.settings.max_body)
        app.router.add_get("/", self._show_page)
        app.router.add_get("/health", self._tell_health)
        app.router.add_get("/ready", self._tell_readiness)
        app.router.add_get("/openapi.json", self._describe)
        app.router.add_post("/extract", self._extract)
        app.router.add_post("/view", self._view)
        return app

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            self.access.check_site(request.headers)
            if request.path not in _OPEN_PATHS:
                self.access.check_token(request.headers)
            response = await handler(request)
        except web.HTTPException as error:
            kept = {k: v for k, v in error.headers.items() if k != "Content-Type"}
            response = _respond({"error": error.text}, status=error.status, headers=kept)
        except UsageError as error:
            response = _respond({"error": str(error)}, status=422)
        except QueueFull as error:
            response = _respond({"error": str(error)}, status=429, headers={"Retry-After": "1"})
        except ProviderError as error:
            response = _respond({"error": str(error)}, status=503)
        except Exception as error:
            log.error("A request failed with %s", type(error).__name__)
            response = _respond({"error": f"spanwise raised {type(error).__name__}"}, status=500)
        response.headers.update(HEADERS)
        return response

    async def _show_page(self, _: web.Request) -> web.Response:
        shown = page("spanwise", ["serve"], {"needsToken": bool(self.access.token)})
        return web.Response(text=shown, content_type="text/html")

    async def _tell_health(self, _: web.Request) -> web.Response:
        return _respond({"status": "ok", "waiting": self.batcher.unanswered})

    async def _tell_readiness(self, _: web.Request) -> web.Response:
        if not await self.readiness.is_ready():
            raise web.HTTPServiceUnavailable(text="the model is failing")
        return _respond({"status": "ok"})

    async def _describe(self, _: web.Request) -> web.Response:
        return _respond(describe_service(self.task, needs_token=bool(self.access.token)))

    async def _extract(self, request: web.Request) -> web.Response:
        stated = await self._read_json(request)
        is_list = isinstance(stated, list)
        found = await self.batcher.extract(self._to_documents(stated if is_list else [stated]))
        return _respond([each.to_dict() for each in found] if is_list else found[0].to_dict())

    async def _view(self, request: web.Request) -> web.Response:
        """Extract from one document, and describe it for the page. Only the page may rely on it."""
        (found,) = await self.batcher.extract(self._to_documents([await self._read_json(request)]))
        return _respond({"view": document_view(found, ()), "document": found.to_dict()})

    async def _read_json(self, request: web.Request) -> Any:
        too_large = (
            f"a body may have {self.settings.max_body:,} bytes; send less, or raise --max-body"
        )
        if (request.content_length or 0) > self.settings.max_body:
            raise web.HTTPRequestEntityTooLarge(self.settings.max_body, text=too_large)
        try:
            async with asyncio.timeout(_UPLOAD_SECONDS):
                return json.loads(await request.read(), parse_constant=lambda _: None)
        except TimeoutError:
            raise web.HTTPRequestTimeout(text=f"send the body within {_UPLOAD_SECONDS} s") from None
        except web.HTTPRequestEntityTooLarge:
            raise web.HTTPRequestEntityTooLarge(self.settings.max_body, text=too_large) from None
        except (ValueError, RecursionError, web.RequestPayloadError):
            remedy = 'send one such as {"text": "..."}, in UTF-8'
            raise web.HTTPBadRequest(text=f"the body is no JSON document; {remedy}") from None

    def _to_documents(self, stated: list[Any]) -> list[Document]:
        if len(stated) > (most := self.settings.max_queue):
            message = f"a request may have {most:,} documents; send fewer, or raise --max-queue"
            raise web.HTTPRequestEntityTooLarge(most, text=message)
        rows = []
        for number, each in enumerate(stated):
            if not (isinstance(each, dict) and isinstance(each.get("text"), str)):
                raise UsageError(f'document {number}: send an object that has a string as "text"')
            check_text(len(each["text"]), f"document {number}")
            named = each | {"id": str(number)} if each.get("id") is None else each
            rows.append(Located(f"document {number}", named))
        return list(to_inputs(self.task, jsonl.to_documents(rows)))
