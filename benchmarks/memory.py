"""Peak memory of `spanwise extract` at two sizes of job, with one slow document in each.

python benchmarks/memory.py
"""

import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from peers import SPANWISE, timed
from scripted import TASK, endpoint

SLOW, DELAY = "to Town100", 2


def peak_megabytes(size: int) -> float:
    asked: list[float] = []

    def delay(text: str) -> float:
        asked.append(time.monotonic())
        return DELAY if text == SLOW else 0

    with TemporaryDirectory() as folder, endpoint(delay) as url:
        Path(folder, "task.json").write_text(json.dumps(TASK))
        with Path(folder, "in.txt").open("w") as file:
            file.writelines(f"to Town{number}\n" for number in range(size))
        arguments = ["extract", "task.json", "in.txt", "--lines", "-o", "out.jsonl"]
        arguments += ["--model", "openai:scripted", "--base-url", url]
        peak = timed([*SPANWISE, *arguments], folder, SPANWISE_HOME=folder).peak_megabytes
    meanwhile = sum(asked[100] < moment < asked[100] + DELAY for moment in asked)
    print(f"{size:,} documents: {peak:.0f} MB; {meanwhile:,} passed the slow one")
    return peak


if __name__ == "__main__":
    small, large = peak_megabytes(10_000), peak_megabytes(100_000)
    print(f"ratio {large / small:.2f}")
