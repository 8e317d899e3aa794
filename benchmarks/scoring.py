"""How long `spanwise score` takes on recorded replies, start-up and intervals included.

python benchmarks/scoring.py FOLDER

FOLDER holds replies files that are named BENCHMARK.ANYTHING.jsonl.
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path

RUNS = 5


def seconds(file: Path, recipe: str) -> float:
    benchmark = file.name.partition(".")[0]
    arguments = ["score", benchmark, "--replies", str(file), "--recipe", recipe, "--json"]
    began = time.perf_counter()
    subprocess.run([sys.executable, "-m", "spanwise", *arguments], check=True, capture_output=True)
    return time.perf_counter() - began


def main(folder: Path) -> None:
    largest = max(folder.glob("*.jsonl"), key=lambda file: file.stat().st_size)
    seconds(largest, "paper")  # Fetches the corpus.
    for recipe in ("paper", "default"):
        times = sorted(seconds(largest, recipe) for _ in range(RUNS))
        print(
            f"{largest.name}, {recipe}: median {statistics.median(times):.2f} s, "
            f"range {times[0]:.2f}-{times[-1]:.2f} s, {RUNS} runs"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__))
