"""How near does `spanwise serve` come to the pace of `extract`, and does its memory grow?

python benchmarks/serving.py MODEL [REQUESTS]

MODEL was trained on CoNLL03, whose test sentences are sent. The clients share the machine's cores.
"""

import asyncio
import json
import re
import statistics
import subprocess
import sys
import threading
import time
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
import psutil
from peers import SPANWISE, spread, timed

from spanwise.benchmarks.dataset import Dataset

CLIENTS, MANY_CLIENTS, RUNS, SAMPLES = 32, 100, 3, 10
TEXTS = [each.text for each in Dataset.load("conll03").split("test")]


def time_extract(model: Path, texts: list[str]) -> float:
    with TemporaryDirectory() as folder:
        Path(folder, "in.jsonl").write_text("\n".join(json.dumps({"text": e}) for e in texts))
        command = [*SPANWISE, "extract", "conll03", "in.jsonl", "-o", "out.jsonl", "-m", model]
        return timed(command, folder).seconds


@contextmanager
def serving(model: Path) -> Iterator[tuple[str, psutil.Process]]:
    command = [*SPANWISE, "serve", "conll03", "--port", "0", "--model", model]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as service:
        log_reader = threading.Thread(target=deque, args=(service.stderr, 0))
        try:
            url = re.search(r"http\S+", service.stderr.readline())[0]
            log_reader.start()
            yield url, psutil.Process(service.pid)
        finally:
            service.terminate()
            log_reader.join()


async def send(url: str, texts: Iterable[str], clients: int = CLIENTS) -> list[float]:
    """Send each text in a request of its own, and return the milliseconds that each took."""
    remaining, times = iter(texts), []

    async def act_as_client(session: aiohttp.ClientSession) -> None:
        for text in remaining:
            began = time.perf_counter()
            async with session.post(f"{url}extract", json={"text": text}) as response:
                assert (await response.json())["status"] == "ok"
            times.append(1000 * (time.perf_counter() - began))

    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(act_as_client(session) for _ in range(clients)))
    return times


def describe(times: list[float]) -> str:
    slow = statistics.quantiles(times, n=100)[-1]
    return f"median {statistics.median(times):.0f} ms, 99th percentile {slow:.0f} ({len(times):,})"


def compare_throughput(model: Path) -> None:
    """The two take turns, so that a busy minute slows both. Neither pace counts the start-up."""
    extracted = []
    served, times = defaultdict(list), defaultdict(list)
    for _ in range(RUNS):
        extracted.append(len(TEXTS) / (time_extract(model, TEXTS) - time_extract(model, ["So."])))
        for clients in (CLIENTS, MANY_CLIENTS):
            with serving(model) as (url, _):
                began = time.perf_counter()
                times[clients] += asyncio.run(send(url, TEXTS, clients))
                served[clients].append(len(TEXTS) / (time.perf_counter() - began))
    print(f"extract: {spread(extracted, 0)} sentences a second")
    for clients, paces in served.items():
        shares = (100 * ours / theirs for ours, theirs in zip(paces, extracted, strict=True))
        pace = f"{spread(paces, 0)} a second, {spread(shares, 0)}% of that"
        print(f"{clients} clients: {pace}; {describe(times[clients])}", flush=True)
    with serving(model) as (url, _):
        print("one client:", describe(asyncio.run(send(url, TEXTS[:1000], 1))), flush=True)


def watch_memory(model: Path, requests: int) -> None:
    """Each text is numbered, so that no cache of words or texts can stay small by repeats."""
    texts = (f"{text} {number}" for number, text in enumerate(cycle(TEXTS)))
    with serving(model) as (url, process):
        for sample in range(1, SAMPLES + 1):
            asyncio.run(send(url, islice(texts, requests // SAMPLES)))
            megabytes = process.memory_info().rss / 2**20
            print(f"{sample * requests // SAMPLES:,} requests: {megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    compare_throughput(folder := Path(sys.argv[1]).resolve())
    if requests := int(sys.argv[2]) if sys.argv[2:] else 100_000:
        watch_memory(folder, requests)
