"""Choosing and fetching a published GGUF, from a stand-in for the hub on loopback."""

import hashlib
import json
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support import COMMAND, NAMES, load, run, save

FILES = ["README.md", "mmproj-q4_k_m.gguf"]
FILES += [f"tiny-{kind}.gguf" for kind in ("bf16", "f16", "q4_k_m", "q8_0")]
PUBLISHED = ("acme/tiny-GGUF", "acme/huge", "ggml-org/SmolLM3-3B-GGUF")


@pytest.fixture
def hub(small_weights, monkeypatch, tmp_path):
    """It has only the repositories in `PUBLISHED`. Yields the files that were downloaded."""
    weights, downloads = small_weights.read_bytes(), []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.answer()

        def do_GET(self):
            self.wfile.write(self.answer())
            if "/resolve/" in self.path:
                downloads.append(self.path.rpartition("/")[2])

        def answer(self):
            listing = [{"type": "file", "path": name, "size": 1, "oid": "0"} for name in FILES]
            body = weights if "/resolve/" in self.path else json.dumps(listing).encode()
            is_published = any(f"/{repo}/" in self.path for repo in PUBLISHED)
            body = body if is_published else b"{}"
            # The hub's client would spend half a minute on retrying a status of 500.
            self.send_response(200 if is_published else 501 if "acme/down" in self.path else 404)
            is_huge = "acme/huge" in self.path and self.command == "HEAD"
            self.send_header("Content-Length", str(10**15 if is_huge else len(body)))
            self.send_header("ETag", hashlib.sha1(self.path.encode()).hexdigest())
            self.send_header("X-Repo-Commit", "0" * 40)
            self.end_headers()
            return body

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        yield downloads
        server.shutdown()


def extract(name, status=0):
    """Start a new process, since the hub's client reads its address only when it is imported."""
    task = save("task.yaml", NAMES | {"many": False})
    command = [*COMMAND, "extract", task, "--model", f"local:{name}"]
    done = subprocess.run(command, input="Oslo", capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr
    return done


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("acme/tiny", "tiny-q4_k_m.gguf"),
        ("acme/tiny-GGUF:F16", "tiny-f16.gguf"),
        ("HuggingFaceTB/SmolLM3-3B", "tiny-q4_k_m.gguf"),
    ],
)
def test_the_publishers_gguf_is_fetched_once(hub, name, file):
    for _ in range(2):
        assert load(extract(name).stdout)[0]["records"][0]["name"]["text"] == "Oslo"
    assert hub == [file]


def test_a_name_that_the_hub_lacks_is_explained(hub):
    assert "cannot download acme/other" in extract("acme/other", status=1).stderr
    assert "'Q2' in its name" in extract("acme/tiny:Q2", status=2).stderr


def test_a_hub_that_is_down_is_not_taken_to_lack_the_file(hub):
    assert "501" in extract("acme/down:F16", status=1).stderr


def test_a_model_that_is_too_large_is_refused_before_it_is_downloaded(hub):
    message = " ".join(extract("acme/huge", status=1).stderr.split())
    assert ("needs about 1000001.0 GB of memory" in message, hub) == (True, [])


def test_a_disk_that_is_too_full_is_found_before_the_weights_are_converted(
    small_weights, home, monkeypatch
):
    usage = shutil.disk_usage(home)._replace(free=100_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    model = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
    done = run("extract", save("task.yaml", NAMES), "--model", model, stdin="Oslo", status=1)
    assert "needs 0.1 GB on the disk" in " ".join(done.stderr.split())
    assert not list(home.rglob("*.gguf"))
