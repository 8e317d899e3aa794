"""What the tests share: a scripted endpoint on loopback, the command, and a few tasks."""

import io
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryFile
from unittest.mock import patch

import pytest

import spanwise
from spanwise.benchmarks.dataset import Dataset
from spanwise.cli import app
from spanwise.core.record import mentions_in

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
TASKS = ROOT / "tests" / "tasks"
STORED_MODEL = ROOT / "tests" / "stored" / "version-1" / "model"
"""This tiny model was trained on `toy.documents("pairs", 150)`."""
COMMAND = [sys.executable, "-m", "spanwise"]
EACH_PROVIDER = pytest.mark.parametrize("provider", ["openai", "anthropic"])

ENTITIES = {
    "instruction": "Find the names.",
    "key": "entities",
    "fields": {
        "text": "mention",
        "type": {"kind": "label", "labels": ["person", "location", "city", "drug"]},
    },
}
PAIRS = {
    "instruction": "Find drugs and their effects.",
    "fields": {"drug": "mention", "effect": "mention"},
}
NAMES = {"instruction": "Find the names.", "fields": {"name": "mention"}}


@dataclass
class Said:
    """A scripted completion."""

    content: str | None
    finish: str = "stop"
    tokens: tuple[int, int] = (10, 5)
    refusal: str | None = None
    more_usage: dict = field(default_factory=dict)
    logprobs: object = None


@dataclass
class Failure:
    """A scripted HTTP error."""

    status: int
    error: dict = field(default_factory=lambda: {"message": "scripted failure"})
    headers: dict = field(default_factory=lambda: {"Retry-After-Ms": "1"})


@dataclass
class Raw:
    """A scripted response of any shape."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


DROP = object()
"""The connection closes without an answer."""


class Endpoint(ThreadingHTTPServer):
    """Speaks Chat Completions and Anthropic's Messages.

    `answer` maps a request's body to a reply, `Said`, `Failure` or `DROP`. `other` is the rest.
    """

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.options = ["--model", "openai:scripted", "--base-url", self.url]
        self.requests, self.keys = [], []
        self.says({"records": []})
        self.other = lambda method, path, content: (404, {"error": {"message": "no such route"}})

    def flags(self, provider, name="scripted"):
        model = self.model(name, provider)
        return ["--model", model.name, "--base-url", model.base_url]

    def says(self, *replies):
        """These in turn, and the last from then on."""
        queue = list(replies)
        self.answer = lambda _: queue.pop(0) if len(queue) > 1 else queue[0]

    def model(self, name="scripted", provider="openai", **settings):
        url = self.url.removesuffix("/v1") if provider == "anthropic" else self.url
        return spanwise.ModelSettings(name=f"{provider}:{name}", base_url=url, **settings)

    def extract(self, task, texts, **recipe):
        return spanwise.extract(task, texts, model=self.model(), recipe=spanwise.Recipe(**recipe))

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        if not isinstance(sys.exception(), ConnectionError):  # A client may hang up.
            raise


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        size = int(self.headers.get("Content-Length", 0))
        if len(content := self.rfile.read(size)) < size:
            return
        route = self.path.partition("?")[0]
        if self.command == "GET" or not route.endswith(("/completions", "/messages")):
            self._send(*self.server.other(self.command, self.path, content))
            return
        self.server.requests.append(body := json.loads(content))
        self.server.last_headers = self.headers
        self.server.keys.append(self.headers["Authorization"] or self.headers["X-Api-Key"])
        if (said := self.server.answer(body)) is not DROP:
            self._send(*response(said, route), getattr(said, "headers", {}))

    do_GET = do_POST

    def _send(self, status, payload, headers=()):
        data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        for header in ({"Content-Type": "application/json"} | dict(headers)).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@dataclass
class Manifest:
    """What the shared folder states about a suite's corpora."""

    suite: str

    def __getitem__(self, name):
        entries = json.loads((SHARED / "corpora" / f"{self.suite}.json").read_bytes())
        return next(entry for entry in entries if entry["name"].lower() == name.lower())

    def file(self, name, part):
        """The one whose split is `part`, or whose path ends so."""
        files = self[name]["files"]
        file = next(f for f in files if f.get("split") == part or f["path"].endswith(part))
        return SHARED / "corpora" / file["repo"] / file["commit"] / file["path"]


class Replaying:
    """A model that gives the replies that were recorded for a benchmark's texts."""

    def __init__(self, benchmark, path):
        texts = {each.id: each.text for each in Dataset.load(benchmark).split("test")}
        self._replies = {texts[each["id"]]: each["reply"] for each in load(path)}

    async def ask(self, request):
        return self._replies[texts_in({"messages": request.messages})[-1]]


def response(said, path):
    if isinstance(said, Raw):
        return said.status, said.body
    if isinstance(said, Failure):
        return said.status, {"type": "error", "error": said.error}
    if isinstance(said, bytes):
        return 200, said
    if not isinstance(said, Said):
        said = Said(said if isinstance(said, str) else json.dumps(said))
    if path.endswith("/messages"):
        usage = dict(zip(("input_tokens", "output_tokens"), said.tokens, strict=True))
        content = [{"type": "thinking", "thinking": "[]"}, {"type": "text", "text": said.content}]
        reason = {"stop": "end_turn", "length": "max_tokens"}.get(said.finish, said.finish)
        return 200, {"content": content, "stop_reason": reason, "usage": usage | said.more_usage}
    message = {"role": "assistant", "content": said.content, "refusal": said.refusal}
    usage = dict(zip(("prompt_tokens", "completion_tokens"), said.tokens, strict=True))
    choice = {
        "index": 0,
        "message": message,
        "finish_reason": said.finish,
        "logprobs": said.logprobs,
    }
    return 200, {"choices": [choice], "usage": usage | said.more_usage}


def capitals(request):
    """The reply of a model that finds the capitalised words."""
    return {"records": [{"name": name} for name in re.findall(r"[A-Z]\w+", texts_in(request)[-1])]}


def numbered(count):
    return save("in.jsonl", *({"id": n, "text": f"to Town{n}"} for n in range(count)))


def texts_in(request):
    """The demonstrations' texts, and last the text that is asked about."""
    turns = (each["content"] for each in request["messages"] if each["role"] == "user")
    turns = (turn if isinstance(turn, str) else turn[0]["text"] for turn in turns)
    return [turn.partition("Text:\n")[2] for turn in turns if "Text:\n" in turn]


def run(*arguments, stdin="", status=0):
    """Run the command in this process. Tests of signals and pipes start `COMMAND` instead."""
    stdout, stderr = io.StringIO(), io.StringIO()
    with TemporaryFile("w+", encoding="utf-8", newline="") as piped:
        piped.write(stdin)
        piped.seek(0)
        with (
            patch.multiple(sys, stdin=piped, stdout=stdout, stderr=stderr),
            pytest.raises(SystemExit) as exited,
        ):
            app(list(map(str, arguments)), prog_name="spanwise")
    assert "Traceback" not in stderr.getvalue(), stderr.getvalue()
    assert exited.value.code == status, stderr.getvalue()
    return subprocess.CompletedProcess(arguments, status, stdout.getvalue(), stderr.getvalue())


def find_program(*names):
    """Return the first of some programs that is installed. Without any, only CI fails."""
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {names[0]} on the PATH")
    return path


def interruptible():
    """For a child process. One that a background job starts would ignore Ctrl-C."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def save(name, *values):
    """JSON Lines; with one value also a task file, since JSON is YAML."""
    path = Path(name)
    path.write_text("".join(json.dumps(value) + "\n" for value in values), encoding="utf-8")
    return path


def load(source):
    text = source.read_text(encoding="utf-8") if isinstance(source, Path) else source
    return [json.loads(line) for line in text.split("\n") if line]


def without_extractor(documents):
    """Leave out the key that the documents of earlier releases lack."""
    return [{key: each[key] for key in each if key != "extractor"} for each in documents]


def read(task, text, reply, *, finish="stop", given=None, **recipe):
    """The document that one reply gives, by way of the public `score`."""
    save("replies.jsonl", {"id": "a", "reply": reply, "finish_reason": finish})
    loaded = spanwise.load_task(task)
    numbers = {name: f.min or 0 for name, f in loaded.fields.items() if f.kind == "number"}
    answer = {name: next(iter(f.labels), text) for name, f in loaded.fields.items()} | numbers
    items = [given] if isinstance(given, dict) else given or [{}]
    records = [item | answer for item in items] if loaded.needs_answers else []
    gold = [{"id": "a", "text": text, "given": given, "records": records}]
    how = spanwise.Recipe(**recipe)
    return spanwise.score(task, gold=gold, replies="replies.jsonl", recipe=how).predictions[0]


def as_replies(task, documents):
    """A replies file from a model that knows the gold."""
    task = spanwise.load_task(task)

    def reply(document):
        records = []
        for record in document.records:
            item = {name: value for name, value in record.items() if name in task.given}
            answer = {name: value for name, value in record.items() if name in task.fields}
            records.append(answer | ({"item": document.given.index(item) + 1} if item else {}))
        if task.marks_all_occurrences:  # A name is listed once, however often it occurs.
            records = list({json.dumps(r, default=str).casefold(): r for r in records}.values())
        return json.dumps({task.key: records}, default=str)

    return save("replies.jsonl", *({"id": each.id, "reply": reply(each)} for each in documents))


def spans(document):
    """Every mention's offsets, checked against the text."""
    mentions = list(mentions_in(document.records))
    assert all(document.text[each.start : each.end] == each.text for each in mentions)
    return [each.span for each in mentions]


def check_split(documents, size):
    """Check the number of documents, that their ids differ, and that their offsets are true."""
    assert len({each.id for each in documents}) == len(documents) == size
    for each in documents:
        placed = (mention for mention in mentions_in(each.records) if mention.span)
        assert all(each.text[m.start : m.end] == m.text for m in placed)


def counts(result):
    return result.tp, result.fp, result.fn
