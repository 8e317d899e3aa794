"""Measure how time and memory grow with the size of a job.

python benchmarks/growth.py [scoring|brat|parquet|dry-run...]

Time should grow at most 12 times for ten times the work, and Parquet's memory should stay flat.
"""

import gc
import json
import logging
import random
import statistics
import string
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from peers import SPANWISE, spread, timed
from scripted import TASK, endpoint

import spanwise

RUNS = 5
PAIRS = {"instruction": "Find the pairs.", "fields": {"drug": "mention", "effect": "mention"}}


def words(count: int, rng: random.Random) -> Iterator[str]:
    for _ in range(count):
        yield "".join(rng.choices(string.ascii_lowercase, k=rng.randint(4, 9)))


def dense_document(size: int) -> tuple[spanwise.Document, spanwise.Document]:
    """Return the gold and a prediction in which every third record has a mention cut short."""
    rng = random.Random(0)
    text, gold, predicted = "", [], []
    for number in range(size):
        drug, first, last = words(3, rng)
        start = len(text)
        text += f"{drug} caused {first} {last}. "
        record = {"drug": spanwise.Mention.at(text, (start, start + len(drug)))}
        effect = start + len(drug) + len(" caused "), len(text) - 2
        found = effect if number % 3 else (effect[0], effect[0] + len(first))
        gold.append(record | {"effect": spanwise.Mention.at(text, effect)})
        predicted.append(record | {"effect": spanwise.Mention.at(text, found)})
    return (
        spanwise.Document(id="a", text=text, records=gold),
        spanwise.Document(id="a", text=text, records=predicted),
    )


def compare(name: str, size: int, prepare: Callable[[int], Callable[[Path], object]]) -> None:
    """Time some work, which gets an empty folder, at a size and at ten times that."""
    medians = []
    for count in (size, 10 * size):
        work, seconds = prepare(count), []
        for _ in range(RUNS):
            with TemporaryDirectory() as folder:
                began = time.perf_counter()
                work(Path(folder))
                seconds.append(time.perf_counter() - began)
        medians.append(statistics.median(seconds))
        print(f"{name}, {count:,}: {spread(seconds)} s")
    print(f"{name}: {medians[1] / medians[0]:.1f} times as long")


def measure_scoring() -> None:
    def prepare(size: int) -> Callable[[Path], object]:
        gold, predicted = dense_document(size)
        return lambda out: spanwise.score(PAIRS, gold=[gold], predictions=[predicted], out=out)

    def prepare_command(size: int) -> Callable[[Path], object]:
        gold, predicted = dense_document(size)
        files = {"t.json": PAIRS, "g.jsonl": gold.to_dict(), "p.jsonl": predicted.to_dict()}

        def score(folder: Path) -> None:
            for name, value in files.items():
                (folder / name).write_text(json.dumps(value))
            flags = ["--gold", "g.jsonl", "--predictions", "p.jsonl", "--analysis"]
            timed([*SPANWISE, "score", "t.json", *flags], folder)

        return score

    compare("scoring one document's records, as a command", 300, prepare_command)
    compare("the same within Python", 300, prepare)


def measure_writing(name: str, size: int) -> None:
    def prepare(count: int) -> Callable[[Path], object]:
        documents = [dense_document(3)[0]] * count
        return lambda folder: spanwise.write(documents, folder / name, task=PAIRS)

    compare(f"writing documents with one id to {name}", size, prepare)


def save_texts(folder: str, count: int, length: int) -> None:
    rng = random.Random(0)
    Path(folder, "task.json").write_text(json.dumps(TASK))
    with Path(folder, "in.jsonl").open("w") as file:
        for number in range(count):
            text = " ".join(
                each.title() if n % 40 == 0 else each for n, each in enumerate(words(length, rng))
            )
            print(json.dumps({"id": number, "text": f"{text}."}), file=file)


def measure_parquet() -> None:
    measure_writing("out.parquet", 2000)
    for count in (1000, 10_000, 30_000):
        with TemporaryDirectory() as folder, endpoint() as url:
            save_texts(folder, count, 200)
            command = [*SPANWISE, "extract", "task.json", "in.jsonl", "-o", "out.parquet"]
            command += ["--model", "openai:scripted", "--base-url", url]
            peak = timed(command, folder, SPANWISE_HOME=folder).peak_megabytes
        print(f"extract of {count:,} abstracts to Parquet: {peak:.0f} MB")


def measure_dry_run() -> None:
    with TemporaryDirectory() as folder:
        save_texts(folder, 1_000_000, 20)
        command = [*SPANWISE, "extract", "task.json", "in.jsonl", "--dry-run"]
        runs = [timed(command, folder) for _ in range(3)]
    print(f"--dry-run on a million rows: {spread(each.seconds for each in runs)} s")
    print(runs[0].output)


MEASURES: dict[str, Callable[[], None]] = {
    "scoring": measure_scoring,
    "brat": lambda: measure_writing("out.brat", 600),
    "parquet": measure_parquet,
    "dry-run": measure_dry_run,
}

if __name__ == "__main__":
    logging.disable(logging.WARNING)
    gc.set_threshold(100_000)  # The command does the same.
    for chosen in sys.argv[1:] or MEASURES:
        MEASURES[chosen]()
