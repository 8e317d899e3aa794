"""Serve the review's page to one person's browser on this machine."""

import json
import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any
from urllib.parse import parse_qs, urlsplit

from spanwise.core.errors import SpanwiseError
from spanwise.report.pages.page import page
from spanwise.review.session import Session

_LARGEST_BODY = 1_000_000


class ReviewServer(ThreadingHTTPServer):
    def __init__(self, session: Session, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.session = session
        self.token = secrets.token_urlsafe(24)
        self.turn = threading.Lock()
        self.hosts = {f"{name}:{self.server_port}" for name in ("127.0.0.1", "localhost")}
        self.url = f"http://127.0.0.1:{self.server_port}/?token={self.token}"

    def server_bind(self) -> None:
        """Bind the socket without looking up this machine's name, which can be slow."""
        TCPServer.server_bind(self)
        self.server_port = self.socket.getsockname()[1]


class _Handler(BaseHTTPRequestHandler):
    server: ReviewServer

    def do_GET(self) -> None:
        if self._admits(parse_qs(urlsplit(self.path).query).get("token", [""])[0]):
            task = self.server.session.task
            title = f"Review of {self.server.session.task.name}"
            fields = {
                name: field.model_dump(by_alias=True) for name, field in task.all_fields.items()
            }
            data = {"title": title, "token": self.server.token, "fields": fields}
            self._send(200, "text/html", page(title, "review", data))

    def do_POST(self) -> None:
        if not self._admits(self.headers.get("Authorization", "")):
            return
        try:
            size = int(self.headers.get("Content-Length", 0))
            asked = dict(json.loads(self.rfile.read(min(max(size, 0), _LARGEST_BODY))))
        except (ValueError, TypeError, RecursionError):
            self._send(400, "text/plain", "Expected a JSON object.")
            return
        self._send(200, "application/json", json.dumps(self._answer(asked)))

    def _answer(self, asked: dict[str, Any]) -> dict[str, Any]:
        session = self.server.session
        with self.server.turn:
            try:
                # A page that is out of date, as in a second tab, is only brought up to date.
                if "verdict" in asked and asked.get("step") == session.step:
                    session.decide(asked["verdict"], asked.get("record"))
            except (SpanwiseError, OSError) as error:
                return {"error": str(error).removeprefix("record 1: ")}
            return session.state()

    def _admits(self, token: str) -> bool:
        """Check the token, the origin and the host.

        Another site could point its name at loopback.
        """
        host = self.headers.get("Host")
        admitted = (
            host in self.server.hosts
            and self.headers.get("Origin") in (None, f"http://{host}")
            and secrets.compare_digest(token.encode(errors="replace"), self.server.token.encode())
        )
        if not admitted:
            self._send(403, "text/plain", "Open the address that spanwise review printed.")
        return admitted

    def _send(self, status: int, kind: str, body: str) -> None:
        content = body.encode()
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Frame-Options", "DENY")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_: Any) -> None:
        """Log nothing, since a request's address holds the token."""
