"""Answer the service's requests. No text is logged."""

import asyncio
import json
import logging
from dataclasses import dataclass
from functools import partial
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from spanwise.apps.hosting import SECURITY_HEADERS
from spanwise.apps.service.access import HttpAccessPolicy
from spanwise.apps.service.access_log import DOCUMENTS
from spanwise.apps.service.batcher import QueueFullError, RequestBatcher
from spanwise.apps.service.metrics import ServiceMetrics
from spanwise.apps.service.openapi import build_openapi_document
from spanwise.apps.service.settings import HttpServiceSettings
from spanwise.core.document import Document
from spanwise.core.errors import ProviderError, UsageError
from spanwise.core.task import Task
from spanwise.display.pages.page import render_html_page
from spanwise.display.pages.views import view_document
from spanwise.io.limits import check_text_length
from spanwise.io.located import Located
from spanwise.io.syntax import jsonl
from spanwise.io.texts import to_extractor_inputs

log = logging.getLogger(__name__)

_PUBLIC_PATHS = ("/", "/health", "/ready")
"""The paths that need no token. They tell nothing about the task."""

_UPLOAD_SECONDS = 60

_respond = partial(web.json_response, dumps=jsonl.to_json_line)


@dataclass(frozen=True)
class HttpServiceRoutes:
    """The request handlers of the HTTP extraction service, behind an access check."""

    task: Task
    batcher: RequestBatcher
    access: HttpAccessPolicy
    settings: HttpServiceSettings
    metrics: ServiceMetrics

    def make_app(self) -> web.Application:
        app = web.Application(middlewares=[self._guard], client_max_size=self.settings.max_body)
        app.router.add_get("/", self._show_page)
        app.router.add_get("/health", self._tell_health)
        app.router.add_get("/ready", self._tell_readiness)
        app.router.add_get("/metrics", self._tell_metrics)
        app.router.add_get("/openapi.json", self._describe)
        app.router.add_post("/extract", self._extract)
        app.router.add_post("/view", self._view)
        return app

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            self.access.check_site(request.headers)
            if request.path not in _PUBLIC_PATHS:
                self.access.check_token(request.headers)
            response = await handler(request)
        except web.HTTPException as error:
            kept = {name: value for name, value in error.headers.items() if name != "Content-Type"}
            response = _respond({"error": error.text}, status=error.status, headers=kept)
        except UsageError as error:
            response = _respond({"error": str(error)}, status=422)
        except QueueFullError as error:
            response = _respond({"error": str(error)}, status=429, headers={"Retry-After": "1"})
        except ProviderError as error:
            response = _respond({"error": str(error)}, status=503)
        except Exception as error:
            log.error("A request failed with %s", type(error).__name__)
            response = _respond({"error": f"spanwise raised {type(error).__name__}"}, status=500)
        response.headers.update(SECURITY_HEADERS)
        return response

    async def _show_page(self, _: web.Request) -> web.Response:
        page = render_html_page("spanwise", ["serve"], {"needsToken": bool(self.access.token)})
        return web.Response(text=page, content_type="text/html")

    async def _tell_health(self, _: web.Request) -> web.Response:
        return _respond({"status": "ok", "waiting": self.batcher.unanswered})

    async def _tell_readiness(self, _: web.Request) -> web.Response:
        if not await self.batcher.is_ready():
            raise web.HTTPServiceUnavailable(text="the model is failing")
        return _respond({"status": "ok"})

    async def _tell_metrics(self, _: web.Request) -> web.Response:
        body = generate_latest(self.metrics.registry)
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    async def _describe(self, _: web.Request) -> web.Response:
        return _respond(build_openapi_document(self.task, needs_token=bool(self.access.token)))

    async def _extract(self, request: web.Request) -> web.Response:
        body = await self._read_json(request)
        is_list = isinstance(body, list)
        documents = await self._extract_items(request, body if is_list else [body])
        answers = [document.to_dict() for document in documents]
        return _respond(answers if is_list else answers[0])

    async def _view(self, request: web.Request) -> web.Response:
        """Extract from one posted document, and return display data for the service's page.

        The response's format is private to that web page.
        """
        body = await self._read_json(request)
        (document,) = await self._extract_items(request, [body])
        return _respond({"view": view_document(document, ()), "document": document.to_dict()})

    async def _extract_items(self, request: web.Request, items: list[Any]) -> list[Document]:
        request[DOCUMENTS] = len(items)
        return await self.batcher.extract(self._to_documents(items))

    async def _read_json(self, request: web.Request) -> Any:
        limit = self.settings.max_body
        too_large = f"a body may have {limit:,} bytes; send less, or raise --max-body"
        if (request.content_length or 0) > limit:
            raise web.HTTPRequestEntityTooLarge(limit, text=too_large)
        try:
            async with asyncio.timeout(_UPLOAD_SECONDS):
                return json.loads(await request.read(), parse_constant=lambda _: None)
        except TimeoutError:
            raise web.HTTPRequestTimeout(text=f"send the body within {_UPLOAD_SECONDS} s") from None
        except web.HTTPRequestEntityTooLarge:
            raise web.HTTPRequestEntityTooLarge(limit, text=too_large) from None
        except (ValueError, RecursionError, web.RequestPayloadError):
            remedy = 'send one such as {"text": "..."}, in UTF-8'
            raise web.HTTPBadRequest(text=f"the body is no JSON document; {remedy}") from None

    def _to_documents(self, items: list[Any]) -> list[Document]:
        if len(items) > (most := self.settings.max_queue):
            message = f"a request may have {most:,} documents; send fewer, or raise --max-queue"
            raise web.HTTPRequestEntityTooLarge(most, text=message)
        rows = []
        for number, item in enumerate(items):
            if not (isinstance(item, dict) and isinstance(item.get("text"), str)):
                raise UsageError(f'document {number}: send an object that has a string as "text"')
            check_text_length(len(item["text"]), f"document {number}")
            named = item | {"id": str(number)} if item.get("id") is None else item
            rows.append(Located(f"document {number}", named))
        return list(to_extractor_inputs(self.task, jsonl.to_documents(rows)))
