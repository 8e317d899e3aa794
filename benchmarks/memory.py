"""Peak memory of `spanwise extract` at two sizes of job, with one slow document in each.

python benchmarks/memory.py
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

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
        command, home = [sys.executable, "-m", "spanwise", *arguments], {"SPANWISE_HOME": folder}
        process = subprocess.Popen(command, cwd=folder, env=os.environ | home)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
    meanwhile = sum(asked[100] < moment < asked[100] + DELAY for moment in asked)
    print(f"{size:,} documents: {usage.ru_maxrss / 1024:.0f} MB; {meanwhile:,} passed the slow one")
    return usage.ru_maxrss / 1024


if __name__ == "__main__":
    small, large = peak_megabytes(20_000), peak_megabytes(200_000)
    print(f"ratio {large / small:.2f}")
