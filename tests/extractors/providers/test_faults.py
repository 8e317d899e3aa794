"""Faults, limits, and jobs that are stopped and taken up again."""

import random
import resource
import sqlite3
import subprocess
import threading
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest

import spanwise
from support import (
    COMMAND,
    DROP,
    EACH_PROVIDER,
    NAMES,
    Failure,
    capitals,
    load,
    numbered,
    run,
    save,
    texts_in,
)


@pytest.fixture
def extract(endpoint):
    endpoint.answer = capitals
    return ["extract", str(save("task.yaml", NAMES)), "in.jsonl"]


@pytest.mark.parametrize(("provider", "size"), [("openai", 2000), ("anthropic", 200)])
@pytest.mark.slow
def test_a_fifth_of_the_requests_fail_and_nothing_is_lost(endpoint, extract, provider, size):
    numbered(size)
    flags = [*extract, *endpoint.flags(provider), "--no-cache", "--concurrency", 32, "--timeout", 2]
    clean = run(*flags).stdout
    faults = [Failure(429), Failure(500), Failure(502), Failure(503), Failure(529), DROP, b"<html>"]
    tries = Counter()

    def answer(request):
        tries[text := texts_in(request)[-1]] += 1
        chance = random.Random(f"{text} {tries[text]}")
        if tries[text] == 1 and text.endswith("n77"):
            time.sleep(3)
        return chance.choice(faults) if chance.random() < 0.2 else capitals(request)

    endpoint.answer = answer
    assert run(*flags).stdout == clean
    assert 1.15 < tries.total() / size < 1.35
    assert [row["id"] for row in load(clean)] == list(range(size))


@pytest.mark.slow
def test_retry_after_is_obeyed(endpoint):
    times = []

    def answer(request):
        times.append((texts_in(request)[-1], time.monotonic()))
        return Failure(429, headers={"Retry-After": "2"}) if len(times) == 11 else capitals(request)

    endpoint.answer = answer
    documents = endpoint.extract(NAMES, [f"Town{number}" for number in range(20)])
    assert ({document.status for document in documents}, len(times)) == ({"ok"}, 21)
    first, second = (moment for text, moment in times if text == times[10][0])
    assert second - first >= 2


def test_concurrency_falls_under_pressure_and_rises_again(endpoint):
    lock, flying, seen = threading.Lock(), [0], []

    def answer(request):
        with lock:
            flying[0] += 1
            seen.append(flying[0])
            refused = 5 < len(seen) <= 25
        time.sleep(0.03)
        with lock:
            flying[0] -= 1
        return Failure(429) if refused else capitals(request)

    endpoint.answer = answer
    endpoint.extract(NAMES, [f"Town{number}" for number in range(120)])
    assert max(seen[22:26]) == 1
    assert max(seen[60:]) > 3


@pytest.mark.parametrize("limit", [{"requests_per_minute": 600}, {"tokens_per_minute": 9000}])
@pytest.mark.slow
def test_limits_by_the_minute(endpoint, limit):
    began = time.monotonic()  # Either limit allows a request of 15 tokens every 0.1 s.
    spanwise.extract(NAMES, [f"t{number}" for number in range(11)], model=endpoint.model(**limit))
    assert time.monotonic() - began >= 1


@pytest.mark.slow
def test_a_slow_document_does_not_stall_the_others(endpoint):
    others_done = threading.Event()

    def answer(request):
        if len(endpoint.requests) == 400:
            others_done.set()
        return (
            capitals(request) if texts_in(request) != ["Town0"] or others_done.wait(60) else "late"
        )

    endpoint.answer = answer
    assert {
        document.status
        for document in endpoint.extract(NAMES, [f"Town{number}" for number in range(400)])
    } == {"ok"}


@EACH_PROVIDER
@pytest.mark.parametrize(
    ("failure", "remedy"),
    [
        (Failure(401, {"message": "Bad key"}), "SPANWISE_API_KEY"),
        (Failure(404, {"message": "No model"}), "model's name"),
        (
            Failure(429, {"message": "Empty", "type": "insufficient_quota", "code": "new"}),
            "Add credit",
        ),
        (Failure(400, {"message": "Your credit balance is too low"}), "Add credit"),
        (Failure(429, {"message": "Tomorrow"}, {"Retry-After": "86400"}), "1440 minutes"),
    ],
)
def test_what_waiting_cannot_cure_stops_the_job_at_once(endpoint, provider, failure, remedy):
    endpoint.says(failure)
    with pytest.raises(spanwise.ProviderError, match=f"{failure.error['message']}.*{remedy}"):
        spanwise.extract(NAMES, map(str, range(100)), model=endpoint.model(provider=provider))
    assert len(endpoint.requests) <= 8


def test_an_outage_stops_the_job_rather_than_fail_every_document(endpoint, extract):
    numbered(500)
    endpoint.answer = lambda request: (
        capitals(request) if len(endpoint.requests) < 5 else Failure(503)
    )
    done = run(*extract, *endpoint.options, "--retries", 1, status=1)
    assert "requests in a row" in done.stderr
    assert "Run the same command again" in done.stderr
    assert len(endpoint.requests) < 100


@pytest.mark.slow
def test_killed_ten_times_it_gives_the_output_of_one_clean_run(endpoint, extract):
    numbered(300)
    flags = [*extract, *endpoint.options, "--concurrency", "4"]
    run(*flags, "--no-cache", "-o", "clean.jsonl")
    endpoint.requests.clear()
    points = sorted(random.Random(0).sample(range(1, 300), 10))
    for earlier, point in pairwise([0, *points]):
        reached, goal = threading.Event(), len(endpoint.requests) + point - earlier

        def answer(request, reached=reached, goal=goal):
            if len(endpoint.requests) >= goal:
                reached.set()
                time.sleep(0.2)
            return capitals(request)

        endpoint.answer = answer
        with subprocess.Popen([*COMMAND, *flags, "-o", "out.jsonl"]) as process:
            assert reached.wait(60)
            process.kill()
        assert not Path("out.jsonl").exists()
    endpoint.answer = capitals
    run(*flags, "-o", "out.jsonl")
    assert Path("out.jsonl").read_bytes() == Path("clean.jsonl").read_bytes()
    assert len(endpoint.requests) <= 300 + 10 * 4
    assert not list(Path().glob(".*.part"))


@pytest.mark.slow
def test_after_a_full_disk_the_same_command_finishes(endpoint, extract):
    numbered(200)
    flags = [*extract, *endpoint.options, "-o", "out.jsonl"]

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    full = subprocess.run([*COMMAND, *flags], preexec_fn=small_disk, capture_output=True, text=True)
    assert (full.returncode, "Make room" in full.stderr) == (1, True), full.stderr
    run(*flags)
    assert [row["id"] for row in load(Path("out.jsonl"))] == list(range(200))
    assert len(endpoint.requests) <= 200 + 16


@pytest.mark.slow
def test_two_processes_share_the_cache(endpoint, extract):
    numbered(200)
    commands = (
        [*COMMAND, *extract, *endpoint.options, "-o", name] for name in ("a.jsonl", "b.jsonl")
    )
    assert [process.wait() for process in list(map(subprocess.Popen, commands))] == [0, 0]
    assert Path("a.jsonl").read_bytes() == Path("b.jsonl").read_bytes()


@pytest.mark.parametrize("start", [0, 8192])
def test_a_damaged_cache_is_set_aside(endpoint, home, caplog, start):
    endpoint.answer = capitals
    before = endpoint.extract(NAMES, "Oslo")
    with (home / "replies.sqlite").open("r+b") as file:
        file.seek(start)
        file.write(b"\xff" * 8192)
    assert endpoint.extract(NAMES, "Oslo") == before
    assert "cache is damaged" in caplog.text
    assert len(list(home.glob("replies.damaged-*.sqlite"))) == 1
    assert sqlite3.connect(home / "replies.sqlite").execute(
        "PRAGMA integrity_check"
    ).fetchone() == ("ok",)
