"""Whether the time for one document grows in step with its length, and its offsets stay right.

python benchmarks/long_document.py
"""

import re
import statistics
import time

from scripted import TASK, endpoint

import spanwise

RUNS = 3


def seconds(size: int, model: spanwise.ModelSettings) -> float:
    sentences = (
        f"then Name{n % 997} saw the café, and went on to a quiet 🙂 place!\n\n"
        for n in range(size // 60)
    )
    text = "".join(sentences)[:size].rpartition("\n\n")[0]
    began = time.perf_counter()
    document = spanwise.extract(TASK, text, model=model)
    took = time.perf_counter() - began
    found = sorted(record["name"].span for record in document.records)
    assert found == [name.span() for name in re.finditer(r"Name\d+", text)]
    return took


def main() -> None:
    with endpoint() as url:
        model = spanwise.ModelSettings(name="openai:scripted", base_url=url, cache=False)
        seconds(10_000, model)  # Imports.
        medians = []
        for size in (500_000, 5_000_000):
            times = sorted(seconds(size, model) for _ in range(RUNS))
            medians.append(statistics.median(times))
            print(
                f"{size:,} characters: median {medians[-1]:.2f} s, "
                f"range {times[0]:.2f}-{times[-1]:.2f} s"
            )
    print(f"ratio {medians[1] / medians[0]:.1f}, every offset right, {RUNS} runs each")


if __name__ == "__main__":
    main()
