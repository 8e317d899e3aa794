"""One rule holds for every output: nothing complete is replaced by something that is not."""

import json
import os
import signal
import stat
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

import spanwise
from support import COMMAND, NAMES, Failure, capitals, load, numbered, run, save, texts_in

NO_CREDIT = Failure(402, {"message": "No credit"})
OUTPUTS = {
    "out.jsonl": "out.partial.jsonl",
    "out.xlsx": "out.partial.xlsx",
    "out.bioc.json": "out.partial.bioc.json",
    "out.brat": "out.brat.partial",
}


@pytest.fixture
def extract(endpoint):
    endpoint.answer = capitals
    task = save("task.yaml", NAMES)
    return ["extract", task, numbered(10), *endpoint.options, "--concurrency", 1]


@pytest.fixture
def measure(endpoint):
    """These are the arguments that `eval` and `study` share."""
    endpoint.answer = capitals
    gold = ({"id": n, "text": f"to Town{n}", "records": [{"name": f"Town{n}"}]} for n in range(6))
    flags = ["--gold", save("gold.jsonl", *gold), *endpoint.options, "--concurrency", 1]
    return [save("task.yaml", NAMES), *flags, "--out", "run"]


def stop_after(endpoint, count):
    goal = len(endpoint.requests) + count
    endpoint.answer = lambda asked: capitals(asked) if len(endpoint.requests) <= goal else NO_CREDIT


def contents(name):
    files = sorted(Path(name).rglob("*")) or [Path(name)]
    return {str(file): file.read_bytes() for file in files if file.is_file()}


def listing():
    return sorted(path.name for path in Path().iterdir())


@contextmanager
def halfway(endpoint, arguments, sigint=signal.SIG_DFL):
    """Start a job in a process of its own, and hold its fourth request."""
    reached, released = threading.Event(), threading.Event()
    goal = len(endpoint.requests) + 4

    def answer(asked):
        if len(endpoint.requests) == goal:
            reached.set()
            released.wait(60)
        return capitals(asked)

    endpoint.answer = answer
    with subprocess.Popen(
        [*COMMAND, *map(str, arguments)],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, sigint),
    ) as process:
        try:
            assert reached.wait(60)
            yield process
        finally:
            released.set()
            if process.returncode is None:
                process.communicate(timeout=60)


@pytest.mark.parametrize("name", OUTPUTS)
def test_a_stopped_job_leaves_its_part_beside_the_earlier_output(endpoint, extract, name):
    run(*extract, "-o", name)
    earlier, files = contents(name), listing()
    for allowed, finished in ((3, 3), (2, 5)):
        stop_after(endpoint, allowed)
        assert OUTPUTS[name] in run(*extract, "-o", name, "--seed", 2, status=1).stderr
        assert (contents(name), len(spanwise.read(OUTPUTS[name]))) == (earlier, finished)
    endpoint.answer = lambda _: []
    run(*extract, "-o", name, "--seed", 2)
    assert [len(each.records) for each in spanwise.read(name)] == [1] * 5 + [0] * 5
    assert listing() == files


@pytest.mark.parametrize("name", OUTPUTS)
def test_a_job_that_wholly_fails_replaces_nothing(endpoint, extract, name):
    extract.append(save("blank.jsonl", {"text": " "}))
    run(*extract, "-o", name)
    earlier = contents(name)
    endpoint.says(Failure(400))
    assert OUTPUTS[name] in run(*extract, "-o", name, "--seed", 2, status=1).stderr
    assert contents(name) == earlier


def test_a_job_that_ends_with_one_failed_document_does_replace(endpoint, extract):
    run(*extract, "-o", "out.jsonl")
    endpoint.answer = lambda asked: Failure(400) if texts_in(asked) == ["to Town3"] else []
    run(*extract, "-o", "out.jsonl", "--seed", 2, status=1)
    assert [each["status"] for each in load(Path("out.jsonl"))].count("failed") == 1


@pytest.mark.parametrize("fault", ["outage", "missing input"])
def test_a_job_that_lost_most_of_its_work_replaces_nothing(endpoint, extract, fault):
    extract += [save("more.jsonl", {"text": "Oslo"}), "-o", "out.jsonl", "--retries", 0]
    run(*extract)
    stop_after(endpoint, 2)
    run(*extract, "--seed", 2, status=1)
    if fault == "outage":
        endpoint.says(Failure(500))
    else:
        endpoint.answer = capitals
        Path("in.jsonl").unlink()
    assert "out.partial-2.jsonl" in run(*extract, "--seed", 2, status=1).stderr
    assert [len(load(Path(name))) for name in ("out.jsonl", "out.partial.jsonl")] == [11, 2]


def test_a_part_that_a_job_reads_is_kept(endpoint, measure):
    run("eval", *measure)
    stop_after(endpoint, 2)
    run("eval", *measure, "--seed", 2, status=1)
    run("score", *measure[:3], "--predictions", "run.partial/predictions.jsonl", "--out", "run")
    assert Path("run.partial/predictions.jsonl").exists()


def test_other_piped_texts_replace_no_brat_folder(endpoint):
    arguments = ["extract", save("task.yaml", NAMES), *endpoint.options, "-o", "out.brat"]
    run(*arguments, stdin="Oslo")
    assert "would be lost" in run(*arguments, stdin="Lima", status=2).stderr


def test_a_file_of_the_users_with_a_parts_name_is_kept(endpoint, extract):
    run(*extract, "-o", "out.jsonl")
    Path("out.partial.jsonl").write_text("mine")
    stop_after(endpoint, 2)
    assert "out.partial-2.jsonl" in run(*extract, "-o", "out.jsonl", "--seed", 2, status=1).stderr
    endpoint.answer = capitals
    run(*extract, "-o", "out.jsonl", "--seed", 2)
    assert [path.read_text() for path in Path().glob("out.partial*")] == ["mine"]


@pytest.mark.parametrize("how", ["stopped", "failed"])
@pytest.mark.parametrize("command", [["eval"], ["study", "--shots", 1]], ids=["eval", "study"])
def test_a_finished_run_or_study_survives(endpoint, measure, command, how):
    run(*command, *measure)
    Path("run/notes.txt").write_text("mine")
    earlier, files = contents("run"), listing()
    if how == "stopped":
        stop_after(endpoint, 3 if command == ["eval"] else 9)
    else:
        endpoint.says(Failure(400))
    assert "run.partial" in run(*command, *measure, "--seed", 2, status=1).stderr
    assert (contents("run"), bool(list(Path("run.partial").rglob("run.json")))) == (earlier, True)
    endpoint.answer = capitals
    run(*command, *measure, "--seed", 2)
    assert (contents("run").keys(), listing()) == (earlier.keys(), files)
    assert contents("run") != earlier


def test_a_report_on_several_runs_passes_over_a_part(endpoint, measure):
    measure[-1] = "runs/first"
    run("eval", *measure)
    stop_after(endpoint, 2)
    run("eval", *measure, "--seed", 2, status=1)
    run("report", "runs", "-o", "table.md")
    assert "100.0" in Path("table.md").read_text()


@pytest.mark.parametrize(
    "name", ["texts/found.jsonl", "texts/found.csv", "texts/found.brat", "found.brat"]
)
@pytest.mark.parametrize("shell_expands", [False, True])
def test_the_same_command_can_always_be_run_again(endpoint, name, shell_expands):
    Path("texts").mkdir()
    for number in range(6):
        Path(f"texts/{number}.txt").write_text(f"to Town{number}")
    flags = [*endpoint.options, "--concurrency", 1, "-o", name]

    def extract(status):
        inputs = (
            sorted(each for each in Path("texts").rglob("*") if each.is_file())
            if shell_expands
            else ["texts"]
        )
        run("extract", save("task.yaml", NAMES), *inputs, *flags, status=status)

    for status, allowed in ((1, 2), (1, 2), (0, 2), (0, 0)):
        stop_after(endpoint, allowed)
        extract(status)
    assert [each.text for each in spanwise.read(name)] == [f"to Town{n}" for n in range(6)]
    assert not list(Path().rglob("*part*"))


def test_an_output_is_not_taken_for_ours_once_it_is_edited_or_read_by_another_job(extract):
    run(*extract, "-o", "out.brat")
    with Path("out.brat/1.ann").open("a") as file:
        file.write("T2\tname 0 2\tto\n")
    assert "would be lost" in run(*extract, "-o", "out.brat", status=2).stderr
    run(*extract, "-o", "out.jsonl")
    extract[2:3] = ["out.jsonl", save("more.jsonl", {"text": "Oslo"})]
    assert "also an input" in run(*extract, "-o", "out.jsonl", status=2).stderr


@pytest.mark.parametrize("command", ["eval", "study", "extract"])
@pytest.mark.parametrize("place", ["task.yaml/run", "/proc/run"])
def test_a_place_that_cannot_be_made_costs_no_request(endpoint, extract, measure, command, place):
    arguments = [*extract, "--to", "brat"] if command == "extract" else [command, *measure[:-2]]
    done = run(*arguments, "--no-cache", "-o", place, status=2)
    assert (f"cannot write {place}" in done.stderr, endpoint.requests) == (True, [])


def test_a_files_mode_stays_and_its_part_has_it_too(endpoint, extract):
    Path("out.csv").touch(0o600)
    run(*extract, "-o", "out.csv")
    stop_after(endpoint, 2)
    run(*extract, "-o", "out.csv", "--seed", 2, status=1)
    assert [stat.S_IMODE(path.stat().st_mode) for path in Path().glob("out*")] == [0o600] * 2


@pytest.mark.parametrize("name", ["pipe.jsonl", "pipe.parquet"])
def test_a_named_pipe_is_written_to(extract, name):
    os.mkfifo(pipe := Path(name))
    with ThreadPoolExecutor() as pool:
        received = pool.submit(pipe.read_bytes)
        run(*extract, "-o", pipe)
    (copy := Path(f"copy{pipe.suffix}")).write_bytes(received.result())
    assert (len(spanwise.read(copy)), pipe.is_fifo()) == (10, True)


@pytest.mark.slow
@pytest.mark.parametrize("sigint", [signal.SIG_DFL, signal.SIG_IGN], ids=["front", "background"])
def test_sigterm_acts_as_ctrl_c(endpoint, extract, sigint):
    run(*extract, "-o", "out.jsonl")
    files = listing()
    with halfway(endpoint, [*extract, "-o", "out.jsonl", "--seed", 2], sigint) as process:
        process.terminate()
        told = process.communicate(timeout=60)[1]
    assert (process.returncode, "Stopped." in told, "Traceback" in told) == (1, True, False), told
    assert [len(load(Path(name))) for name in ("out.jsonl", "out.partial.jsonl")] == [10, 3]
    assert listing() == sorted([*files, "out.partial.jsonl"])


@pytest.mark.slow
@pytest.mark.parametrize("command", ["extract", "eval"])
def test_a_second_writer_is_refused(endpoint, extract, measure, command, monkeypatch, tmp_path):
    arguments = [*extract, "-o", "out.jsonl"] if command == "extract" else ["eval", *measure]
    with halfway(endpoint, arguments) as first:
        monkeypatch.setenv("SPANWISE_HOME", str(tmp_path / "another-user"))
        assert "another job is writing" in run(*arguments, "--seed", 2, status=2).stderr
        assert len(endpoint.requests) == 4
    assert first.returncode == 0
    written = "out.jsonl" if command == "extract" else "run/predictions.jsonl"
    assert {each["status"] for each in load(Path(written))} == {"ok"}


@pytest.mark.parametrize("pages", [["1", "2"], "7", [None], {"a": 1}])
def test_an_inputs_own_page_starts_do_no_harm(extract, pages):
    save("in.jsonl", {"text": "to Oslo", "page_starts": pages, "section_starts": pages})
    run(*extract, "-o", "out.csv")
    assert [str(each.records[0]["name"]) for each in spanwise.read("out.csv")] == ["Oslo"]


def test_a_dry_run_of_a_large_input_says_that_it_sampled_and_misses_no_long_text(extract):
    texts = [{"text": f"to Town{n:05}"} for n in range(5000)] + [{"text": "A word. " * 1000}]
    save("in.jsonl", *texts)
    told = run(*extract, "--chunk-size", 1000, "--dry-run").stdout
    assert "sample of 1,001 documents" in told
    save("in.jsonl", texts[-1])
    alone = run(*extract, "--chunk-size", 1000, "--dry-run").stdout
    assert "sample" not in alone
    assert f"5,001 documents, {5000 + int(alone.split()[2]):,} requests" in told


def test_a_dry_run_of_a_large_input_explains_each_demonstration_once(extract):
    save("demos.jsonl", *({"text": f"to {name}", "records": [{"name": name}]} for name in "ABC"))
    save("in.jsonl", *({"text": "to Oslo" + "!" * (n % 2)} for n in range(5000)))
    told = run(*extract, "--demos", "demos.jsonl", "--chain-of-thought", "--dry-run").stdout
    assert "sample of 2,000 documents" in told
    assert "5,000 documents, 5,003 requests" in told


def test_parquet_has_one_type_for_a_column_that_changes_late():
    import pyarrow.parquet

    early = spanwise.Document(text="x" * 100_000, meta={"dose": 1, "code": 1, "year": None})
    late = spanwise.Document(text="y", meta={"dose": 0.5, "code": "A1", "year": 2020})
    spanwise.write([early] * 50 + [late], "out.parquet")
    assert pyarrow.parquet.ParquetFile("out.parquet").num_row_groups > 1
    table = pyarrow.parquet.read_table("out.parquet", columns=["dose", "code", "year"])
    assert json.dumps(table.to_pylist()[-2:]) == json.dumps(
        [{"dose": 1.0, "code": "1", "year": None}, {"dose": 0.5, "code": "A1", "year": 2020}]
    )


def test_a_name_without_an_ending_is_not_taken_for_brat(endpoint, extract):
    assert "--to brat" in run(*extract, "-o", "results", status=2).stderr
    assert (endpoint.requests, Path("results").exists()) == ([], False)
