"""`spanwise serve` runs as a process of its own, and is called over loopback."""

import gzip
import json
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPConnection
from pathlib import Path
from urllib.request import urlopen

import jsonschema
import psutil
import pytest
from openapi_spec_validator import validate
from prometheus_client.parser import text_string_to_metric_families

import spanwise
from support import (
    COMMAND,
    NAMES,
    STORED_MODEL,
    TASKS,
    Failure,
    Said,
    capitals,
    load,
    run,
    save,
    texts_in,
)

pytestmark = pytest.mark.slow

TOKEN = "a-secret-of-some-length"
FINDER = """
import os, time

class Finder:
    def extract(self, documents):
        while documents[0].text == "Wait" and not os.path.exists("go"):
            open("busy", "w").close()
            time.sleep(0.01)
        if any("Poison" in each.text for each in documents):
            raise RuntimeError(documents[0].text)
        with open("batches", "a") as file:
            print(len(documents), file=file)
        return [[{"name": each.text}] for each in documents]
"""


def wait_until(is_so):
    deadline = time.monotonic() + 60
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Service:
    def __init__(self, process):
        self.process = process
        while not (match := re.search(r"http://\S+:(\d+)/", line := process.stderr.readline())):
            assert line, "the service ended"
        self.url, self.port = match[0], int(match[1])

    def call(self, path="/extract", body=None, **headers):
        """Return the status and the JSON of the answer."""
        content = body if isinstance(body, bytes | None) else json.dumps(body)
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request("GET" if body is None else "POST", path, content, named)
        with connection.getresponse() as response:
            answer = response.status, json.load(response)
        connection.close()
        return answer

    def post(self, body, **headers):
        return self.call("/extract", body, **headers)

    def wait_for_queue(self, size):
        wait_until(lambda: self.call("/health")[1]["waiting"] == size)

    def stop(self):
        """Return what was logged."""
        self.process.terminate()
        logged = self.process.communicate(timeout=60)[1]
        assert (self.process.returncode, "Traceback" in logged) == (0, False), logged
        return logged


@pytest.fixture
def serve():
    Path("finder.py").write_text(FINDER)
    with ExitStack() as stack:

        def start(task, *flags, token=""):
            task = save("task.yaml", task) if isinstance(task, dict) else task
            command = [*COMMAND, "serve", *map(str, [task, "--port", 0, *flags])]
            environment = os.environ | {"SPANWISE_SERVE_TOKEN": token}
            process = subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)
            stack.enter_context(process)
            stack.callback(process.kill)
            return Service(process)

        yield start


def check(value, schema, described):
    """Validate against a schema of the OpenAPI document. A key that it lacks is an error too."""

    def close(part):
        if not isinstance(part, dict):
            return part
        closed = {"additionalProperties": False} if "required" in part else {}
        return {key: close(inner) for key, inner in part.items()} | closed

    schema = schema["content"]["application/json"]["schema"]
    jsonschema.validate(value, schema | {"components": close(described["components"])})


def test_answers_are_those_of_extract_and_fit_the_openapi_document(serve, endpoint):
    record = {"drugs": ["Zinc", "iron"], "route": "oral", "days": 3, "prescriber": {"name": "Bo"}}
    endpoint.says([record, record | {"drugs": ["lead"]}])
    Path("drugs.tsv").write_text("id\tname\nD1\tzinc")
    task, flags = TASKS / "every-kind.yaml", ["--vocabulary", "drugs=drugs.tsv", *endpoint.options]
    service = serve(task, *flags)
    _, described = service.call("/openapi.json")
    validate(described)
    operation = described["paths"]["/extract"]["post"]

    document = {"id": 7, "text": "Bo gave zinc and iron. 😀", "meta": {"ward": "A"}}
    (wanted,) = load(run("extract", task, save("in.jsonl", document), *flags).stdout)
    assert (wanted["records"][0]["drugs"][0]["ids"], len(wanted["rejected"])) == (["D1"], 1)
    for body, answer in ((document, wanted), ([document, document], [wanted, wanted]), ([], [])):
        assert service.post(body) == (200, answer)
        check(body, operation["requestBody"], described)
        check(answer, operation["responses"]["200"], described)
    with pytest.raises(jsonschema.ValidationError):
        check(
            wanted | {"records": [record | {"days": 99}]}, operation["responses"]["200"], described
        )

    bad = [b"", b"{", b"\xff", b"[" * 5000, 5, "text", {}, {"text": 5}, [document, {"id": 1}]]
    bad += [{"text": "\ud800"}, document | {"id": []}]
    answers = list(map(service.post, bad))
    assert [status for status, _ in answers] == [400] * 4 + [422] * 7
    for status, answer in answers:
        check(answer, operation["responses"][str(status)], described)
    assert "document 1" in answers[8][1]["error"]
    assert (service.call("/missing")[0], service.call("/extract")[0]) == (404, 405)


def test_a_trained_model_serves_concurrent_clients(serve):
    texts = [line["text"] for line in load(STORED_MODEL / "found.jsonl")]
    service = serve(STORED_MODEL / "task.json", "--model", STORED_MODEL)
    with ThreadPoolExecutor(8) as clients:
        answers = [
            answer for _, answer in clients.map(service.post, ({"text": text} for text in texts))
        ]
    wanted = spanwise.extract(STORED_MODEL / "task.json", texts, model=STORED_MODEL)
    for answer, document in zip(answers, wanted, strict=True):
        drugs = [record["drug"]["text"] for record in answer["records"]]
        assert answer["text"] == document.text
        assert drugs == [record["drug"].text for record in document.records]


def test_requests_share_a_batch_up_to_the_limits_and_are_finished_after_sigterm(serve):
    service = serve(NAMES, "-m", "python:finder:Finder", "--max-queue", 5, "--max-body", 500)
    Path("go").touch()
    status, answers = service.post([{"text": text} for text in ("Ann", "Poison Bo", "Cy")])
    assert (status, [answer["status"] for answer in answers]) == (200, ["ok", "failed", "ok"])
    large = json.dumps({"text": "x" * 500}).encode()
    assert service.post(large)[0] == service.post([{"text": "x"}] * 6)[0] == 413
    assert service.post(gzip.compress(large), Content_Encoding="gzip")[0] == 413
    Path("go").unlink()
    Path("batches").unlink()

    with ThreadPoolExecutor(5) as clients:
        calls = [clients.submit(service.post, {"text": "Wait"})]
        wait_until(Path("busy").exists)
        gone = HTTPConnection("127.0.0.1", service.port)
        gone.request("POST", "/extract", '{"text": "Gone"}')
        service.wait_for_queue(2)
        gone.close()
        service.wait_for_queue(1)
        calls += [clients.submit(service.post, {"text": f"Secret{i}"}) for i in range(4)]
        service.wait_for_queue(5)
        assert service.post({"text": "More"})[0] == 429
        slow = HTTPConnection("127.0.0.1", service.port, timeout=60)
        slow.request("POST", "/extract", "[", {"Content-Length": "2"})
        service.call("/health")
        service.process.send_signal(signal.SIGTERM)
        told = (line for line in service.process.stderr if not line.startswith("{"))
        assert "Finishing 6 requests" in next(told)
        slow.send(b"]")
        assert json.load(slow.getresponse()) == []
        Path("go").touch()
        names = [call.result()[1]["records"][0]["name"]["text"] for call in calls]
    assert names == ["Wait", "Secret0", "Secret1", "Secret2", "Secret3"]
    assert Path("batches").read_text().split() == ["1", "4"]
    assert (service.process.wait(60), list(told)) == (0, [])


def test_the_budget_holds_and_no_text_is_logged(serve, endpoint):
    endpoint.answer = lambda request: Said(json.dumps(capitals(request)), tokens=(10, 1000))
    flags = ["--price", 0, 100, "--max-tokens", 1000, "--max-cost", 0.35, *endpoint.options]
    service = serve(NAMES, *flags)
    with ThreadPoolExecutor(8) as clients:
        answers = list(clients.map(service.post, ({"text": f"Secret{i}"} for i in range(8))))
    assert sorted(status for status, _ in answers) == [200] * 3 + [503] * 5
    assert "--max-cost" in service.post({"text": "Secret9"})[1]["error"]
    paid = next(answer for status, answer in answers if status == 200)
    assert (service.post({"text": paid["text"]}), len(endpoint.requests)) == ((200, paid), 3)
    service.post(b"Secret")
    assert "Secret" not in service.stop()


def test_other_sites_and_hosts_are_refused_and_a_token_is_needed_if_it_is_set(serve):
    flags = ["-m", "python:finder:Finder", "--allow-host", "notes.example"]
    service, body = serve(NAMES, *flags, token=TOKEN), {"text": "Ann"}
    good = {"Authorization": f"Bearer {TOKEN}"}
    for headers, status in [
        ({}, 401),
        ({"Authorization": "Bearer wröng"}, 401),
        (good, 200),
        (good | {"Host": "notes.example:443", "Origin": "https://notes.example:443"}, 200),
        (good | {"Host": "other.example"}, 403),
        (good | {"Origin": "http://other.example"}, 403),
        (good | {"Origin": "null"}, 403),
    ]:
        assert service.post(body, **headers)[0] == status, headers
    assert (service.call("/health")[0], service.call("/openapi.json")[0]) == (200, 401)
    assert TOKEN not in service.stop()


@pytest.mark.parametrize(
    ("flags", "fault"),
    [(["--host", "0.0.0.0"], "only with a token"), (["--batch"], "leave out --batch")],
)
def test_what_cannot_be_served_is_refused_at_once(endpoint, flags, fault):
    done = run("serve", save("task.yaml", NAMES), *flags, *endpoint.options, status=2)
    assert fault in done.stderr


def test_the_page_shows_a_texts_records(serve, endpoint, page):
    from playwright.sync_api import expect

    endpoint.answer = capitals
    page.goto(serve(NAMES, *endpoint.options, token=TOKEN).url)
    page.get_by_label("text").fill("to Oslo <img src=x> and Lima")
    page.get_by_label("token").fill(TOKEN)
    page.get_by_role("button", name="Extract").click(delay=400)  # The page loads the task.
    expect(page.locator("mark")).to_have_text(["Oslo", "Lima"])
    expect(page.locator(".text")).to_contain_text("<img src=x>")
    expect(page.locator("header")).to_contain_text("Find the names.")


@pytest.mark.parametrize("status", [401, 403])
def test_no_client_is_harmed_by_anothers_text_or_shown_it(serve, endpoint, status):
    def answer(request):
        text = texts_in(request)[-1]
        return (
            Failure(status, {"message": f"Not {text}"}) if "Secret" in text else capitals(request)
        )

    endpoint.answer = answer
    service = serve(NAMES, *endpoint.options)
    texts = [f"Town{i}" if i % 5 else f"Secret{i}" for i in range(1, 41)]
    with ThreadPoolExecutor(20) as clients:
        answers = list(clients.map(lambda text: service.post({"text": text}), texts))
    for text, (code, body) in zip(texts, answers, strict=True):
        assert set(re.findall(r"Secret\d+", str(body))) <= {text}
        assert (code == 200 and body["status"] == "ok") == text.startswith("Town")


def test_an_outage_is_an_error_and_the_service_is_not_ready_until_it_ends(serve, endpoint):
    endpoint.answer = capitals
    service = serve(NAMES, *endpoint.options, "--retries", 1)
    assert (service.post({"text": "Oslo"})[0], service.call("/ready")[0]) == (200, 200)
    endpoint.says(Failure(502))
    assert {service.post({"text": f"Town{i}"})[0] for i in range(12)} == {503}
    assert service.post({"text": "Oslo"})[0] == 200  # The cache says nothing about the provider.
    assert (service.call("/ready")[0], service.call("/health")[0]) == (503, 200)
    endpoint.answer = capitals
    wait_until(lambda: service.call("/ready")[0] == 200)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit another process")
def test_silent_connections_are_closed_and_the_limit_of_files_takes_one_line(serve):
    service = serve(NAMES, "--model", "python:finder:Finder", token=TOKEN)
    psutil.Process(service.process.pid).rlimit(psutil.RLIMIT_NOFILE, (64, 64))
    with ExitStack() as stack:
        address = "127.0.0.1", service.port
        silent = [stack.enter_context(socket.create_connection(address, 60)) for _ in range(80)]
        silent[0].sendall(b"GET /health HTTP/1.1\r\nHo")
        assert (service.call("/health")[0], silent[0].recv(1)) == (200, b"")
    assert service.stop().count("Too many open files") == 1


def read_metrics(service):
    with urlopen(f"{service.url}metrics") as response:
        families = text_string_to_metric_families(response.read().decode())
    samples = (sample for family in families for sample in family.samples)
    return {
        (each.name.removeprefix("spanwise_"), *each.labels.values()): each.value for each in samples
    }


def test_metrics_and_the_log_count_requests_without_their_words(serve, endpoint):
    def answer(request):
        said = Said(json.dumps(capitals(request)), tokens=(10, 1000))
        return Failure(400) if "Secret0" in texts_in(request) else said

    endpoint.answer = answer
    service = serve(NAMES, "--price", 0, 100, *endpoint.options)
    with ThreadPoolExecutor(8) as clients:
        scrapes = [clients.submit(read_metrics, service) for _ in range(2)]
        list(clients.map(service.post, ({"text": f"Secret{n % 10}"} for n in range(20))))
    assert all(("queue_documents",) in each.result() for each in scrapes)
    service.call("/Secret?Secret", X_Request_ID="trace-7")
    service.call("/health", X_Request_ID="A Secret")
    expected = {
        ("requests_total", "/extract", "200"): 20,
        ("requests_total", "other", "404"): 1,
        ("request_duration_seconds_count", "/extract"): 20,
        ("documents_total", "ok"): 18,
        ("documents_total", "failed"): 2,
        ("tokens_total", "output"): 9000,
        ("cost_dollars_total",): pytest.approx(0.9),
        ("queue_documents",): 0,
    }
    found, logged = read_metrics(service), service.stop()
    assert {key: found[key] for key in expected} == expected
    lines = {each["request_id"]: each for each in map(json.loads, logged.splitlines())}
    assert (len(lines), lines["trace-7"]["status"]) == (25, 404)
    assert "Secret" not in logged + str(found)


def test_a_document_costs_no_more_once_its_client_has_left(serve, endpoint):
    may_answer = threading.Event()
    endpoint.answer = lambda request: may_answer.wait(60) and capitals(request)
    service = serve(NAMES, "--votes", 5, *endpoint.options)
    connection = HTTPConnection("127.0.0.1", service.port)
    connection.request("POST", "/extract", json.dumps({"text": "Oslo"}))
    wait_until(lambda: endpoint.requests)
    connection.close()
    wait_until(lambda: ("requests_total", "/extract", "499") in read_metrics(service))
    may_answer.set()
    assert service.post({"text": "Lima"})[0] == 200
    service.stop()
    assert [texts_in(each)[-1] for each in endpoint.requests] == ["Oslo", *["Lima"] * 5]


def test_a_log_that_nobody_reads_holds_up_no_answer(serve, endpoint):
    service = serve(NAMES, *endpoint.options)
    assert {service.call("/health")[0] for _ in range(1000)} == {200}
