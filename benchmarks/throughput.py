"""How near each client comes to a scripted endpoint's limit, and the CPU time that it spends.

python benchmarks/throughput.py [CLIENT...]
"""

import json
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from peers import SPANWISE, script, spread, timed
from scripted import TASK, endpoint

TEXTS = [f"On day {n}, Anna walked from Town{n} to the coast, and slept well." for n in range(3000)]
DELAY, AT_ONCE = 0.25, 64
RUNS = {"spanwise": 3, "openai": 3, "langextract": 3, "inspect": 1}


def command(client: str, url: str, folder: Path) -> list[object]:
    Path(folder, "texts.txt").write_text("\n".join(TEXTS))
    if client == "spanwise":
        example = {"text": "Ada left.", "records": [{"name": "Ada"}]}
        Path(folder, "task.json").write_text(json.dumps(TASK | {"examples": [example]}))
        files = ["task.json", "texts.txt", "--lines", "-o", "found.jsonl"]
        model = ["--model", "openai:scripted", "--base-url", url, "--concurrency", AT_ONCE]
        return [*SPANWISE, "extract", *files, *model]
    if client == "langextract":
        example = "Ada left.", [{"extraction_class": "name", "extraction_text": "Ada"}]
        job = {"url": url, "key": "none", "concurrency": AT_ONCE, "texts": TEXTS}
        job |= {"instruction": TASK["instruction"], "examples": [example]}
        Path(folder, "job.json").write_text(json.dumps(job))
        return [*script("with_langextract"), "job.json"]
    return [*script(f"with_{client}"), "texts.txt", url, AT_ONCE]


def measure(client: str) -> tuple[float, float, float, float]:
    """The share of the limit from first request to last reply, and over the whole command."""
    asked: list[float] = []

    def delay(_: str) -> float:
        asked.append(time.monotonic())
        return DELAY

    with TemporaryDirectory() as folder, endpoint(delay) as url:
        run = timed(command(client, url, Path(folder)), folder, SPANWISE_HOME=folder)
    assert len(asked) == len(TEXTS), f"{client} sent {len(asked)} requests"
    least = 100 * len(TEXTS) * DELAY / AT_ONCE
    busy, cpu = asked[-1] + DELAY - asked[0], 1000 * run.cpu_seconds / len(TEXTS)
    return least / busy, least / run.seconds, cpu, run.peak_megabytes


if __name__ == "__main__":
    print("client | % of the limit | with start-up | CPU ms a text | peak MB | runs")
    for name in sys.argv[1:] or RUNS:
        figures = zip(*(measure(name) for _ in range(RUNS[name])), strict=True)
        print(name, *map(spread, figures, (1, 1, 2, 0)), RUNS[name], sep=" | ", flush=True)
