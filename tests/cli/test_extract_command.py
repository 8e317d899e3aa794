import json
import os
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from support import COMMAND, NAMES, Failure, interruptible, load, run, save, texts_in


@pytest.fixture
def extract(endpoint):
    """The command's arguments, with a model that finds the capitalised words."""
    endpoint.answer = lambda request: re.findall(r"[A-ZÅ]\w+", texts_in(request)[-1])
    return ["extract", str(save("task.yaml", NAMES)), *endpoint.options]


def test_documents_come_back_in_order_with_all_that_they_had(extract):
    save("in.jsonl", {"id": 7, "text": "🙂 Oslo", "status": "draft", "year": 1}, {"text": "no"})
    Path("note.txt").write_bytes(b"go\r\nto Lima\r\n")
    done = run(*extract, "in.jsonl", "note.txt")
    first, second, third = load(done.stdout)
    assert first.pop("extractor").startswith("openai:scripted#")
    assert first == {
        "version": 1,
        "id": 7,
        "text": "🙂 Oslo",
        "meta": {"status": "draft", "year": 1},
        "status": "ok",
        "records": [{"name": {"text": "Oslo", "start": 2, "end": 6}}],
        "rejected": [],
        "usage": {
            "requests": 1,
            "corrections": 0,
            "input_tokens": 10,
            "output_tokens": 5,
            "cost": None,
        },
    }
    assert (second["id"], second["records"]) == ("in.jsonl:2", [])
    assert (third["text"], third["records"][0]["name"]["start"]) == ("go\r\nto Lima\r\n", 7)
    assert "3 documents (3 ok), 2 records\n3 replies, 30 tokens in, 15 out" in done.stderr

    again = run(*extract, "in.jsonl", "note.txt", "-o", "new/out.jsonl")
    assert (again.stdout, load(Path("new/out.jsonl"))) == ("", load(done.stdout))
    assert "3 from the cache" in again.stderr


@pytest.mark.parametrize(
    ("stdin", "flags", "texts"),
    [
        ("Oslo\nLima", [], ["Oslo\nLima"]),
        ("Oslo\n\nLima\n", ["-", "--lines"], ["Oslo", "Lima"]),
        ('\n{"text": "Oslo"}\n{"text": "Lima"}', [], ["Oslo", "Lima"]),
    ],
)
def test_standard_input(extract, stdin, flags, texts):
    assert [each["text"] for each in load(run(*extract, *flags, stdin=stdin).stdout)] == texts


def test_text_files_as_people_save_them(extract):
    encodings = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
    for encoding in encodings:
        Path(f"{encoding}.txt").write_bytes("“Ås”\r\n".encode(encoding))
    done = run(*extract, *(f"{encoding}.txt" for encoding in encodings))
    assert [each["text"] for each in load(done.stdout)] == ["“Ås”\r\n"] * 4


@pytest.mark.slow
def test_a_result_arrives_while_the_input_is_still_open(extract):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [*COMMAND, *extract], text=True, preexec_fn=interruptible, **pipes
    ) as process:
        watchdog = threading.Timer(60, process.kill)
        watchdog.start()
        print('{"text": "Oslo"}', file=process.stdin, flush=True)
        assert json.loads(process.stdout.readline())["text"] == "Oslo"
        process.send_signal(signal.SIGINT)
        assert (process.wait(), "Stopped" in process.stderr.read()) == (1, True)
        watchdog.cancel()


def test_bad_lines_and_files_are_reported_and_the_rest_is_done(extract):
    Path("in.jsonl").write_text('{"text": "Oslo"}\n{"text": \n{"body": "x"}\n{"text": 5}\n[]\n')
    Path("paper.pdf").write_bytes(b"%PDF")
    done = run(*extract, "missing.txt", "in.jsonl", "paper.pdf", status=1)
    assert len(load(done.stdout)) == 1
    for message in (
        "cannot read missing.txt",
        "in.jsonl:2: not valid JSON",
        'in.jsonl:3: no "text"; give --text-column (keys found: body)',
        "in.jsonl:4: text: expected a valid string",
        "in.jsonl:5: not a JSON object",
        "paper.pdf is not a whole PDF",
    ):
        assert message in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.txt", "-o", "old.jsonl"], "cannot read missing.txt"),
        (["old.jsonl", "-o", "./old.jsonl"], "also an input"),
        (["old.jsonl", "-o", "out.doc"], "end its name in .jsonl"),
        (["old.jsonl", "--recipe", "paper"], "only a built-in benchmark"),
        (["old.jsonl", "--shots", "3"], "give --demos"),
    ],
)
def test_wrong_usage_asks_nothing_and_loses_nothing(extract, endpoint, arguments, message):
    before = save("old.jsonl", {"text": "Oslo"}).read_text()
    assert message in run(*extract, *arguments, status=2).stderr
    assert (Path("old.jsonl").read_text(), endpoint.requests) == (before, [])
    assert sorted(path.name for path in Path().iterdir()) == ["old.jsonl", "task.yaml"]


def test_a_document_that_is_not_ok_gives_status_1(extract, endpoint):
    endpoint.says("Sorry.")
    assert load(run(*extract, stdin="Oslo", status=1).stdout)[0]["status"] == "failed"


def test_a_job_that_is_stopped_keeps_what_it_finished(extract, endpoint):
    endpoint.says(["Oslo"], Failure(429, {"type": "insufficient_quota", "message": "No credit"}))
    flags = ["--lines", "--concurrency", "1", "-o", "out.jsonl"]
    assert "No credit" in run(*extract, *flags, stdin="Oslo\nLima\nRome", status=1).stderr
    assert [each["text"] for each in load(Path("out.jsonl"))] == ["Oslo"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.slow
def test_a_terminal_shows_highlights_and_obeys_nothing_in_the_text(extract):
    import pty

    save("in.jsonl", {"id": "[red]a", "text": "🙂 [bold]in[/bold] Oslo \x1b]0;title\x07"})
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm-256color", "NO_COLOR": ""}
    subprocess.run([*COMMAND, *extract, "in.jsonl"], stdout=theirs, env=environment, check=True)
    screen = os.read(ours, 65536).decode()
    assert "🙂 [bold]in[/bold] \x1b[1;4;36mOslo\x1b[0m" in screen
    assert ("[red]a" in screen, "18–22" in screen, "\x1b]0" in screen) == (True, True, False)


def test_help_loads_no_heavy_library():
    listing = "import sys, spanwise.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", listing], text=True).split()
    assert not {"numpy", "pydantic", "openai", "xllamacpp"} & set(loaded)
