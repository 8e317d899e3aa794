"""Scoring CoNLL03's test split, beside nervaluate and seqeval; and how long `--help` takes.

python benchmarks/scoring.py

The predictions are the gold with seeded faults, and all three must give the same F1.
"""

import json
import math
import random
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from peers import SPANWISE, script, spread, timed

import spanwise
from spanwise.scoring.align import Aligner
from spanwise.scoring.result import compute_evaluation_result

RUNS = 7


def spoiled(document: spanwise.Document, types: list[str], rng: random.Random) -> spanwise.Document:
    """A tenth of the mentions is lost, a tenth is typed anew, and a tenth keeps its first word."""
    records = []
    for record in document.records:
        mention, luck = record["text"], rng.random()
        first_word = mention.start, mention.start + len(mention.text.split()[0])
        if luck < 0.1:
            records.append(record | {"type": rng.choice(types)})
        elif luck < 0.2:
            records.append(record | {"text": spanwise.Mention.at(document.text, first_word)})
        elif luck > 0.3:
            records.append(record)
    return document.model_copy(update={"records": records})


def seconds_of(work: Callable[[], None]) -> Iterator[float]:
    for _ in range(RUNS):
        began = time.perf_counter()
        work()
        yield time.perf_counter() - began


def main(folder: Path) -> None:
    timed([*SPANWISE, "export", "conll03", "-o", folder / "gold.jsonl"])
    task, gold = spanwise.load_task("conll03"), spanwise.read(folder / "gold.jsonl")
    rng = random.Random(0)
    predictions = [spoiled(each, list(task.fields["type"].labels), rng) for each in gold]
    for name, documents in (("gold", gold), ("predictions", predictions)):
        for ending in ("jsonl", "conll"):
            spanwise.write(documents, folder / f"{name}.{ending}", task=task)

    def whole() -> None:
        spanwise.score(task, gold=gold, predictions=predictions, match="span")

    def unchecked() -> None:
        aligner = Aligner(task, task.scores[0].model_copy(update={"match": "span"}))
        compute_evaluation_result(
            task.name, aligner, list(map(aligner.align, gold, predictions)), ""
        )

    print(f"{len(gold):,} sentences; median seconds (range) of {RUNS} runs")
    print("scorer | F1 | from memory | as a command, from files")
    files = ["--gold", "gold.jsonl", "--predictions", "predictions.jsonl", "--match", "span"]
    runs = [timed([*SPANWISE, "score", "conll03", *files, "--json"], folder) for _ in range(RUNS)]
    f1 = json.loads(runs[0].output)["results"][0]["score"]
    times = seconds_of(whole), [each.seconds for each in runs]
    print("spanwise", f"{f1:.2f}", *map(spread, times), sep=" | ")
    print("its matching, scores and interval alone", "", spread(seconds_of(unchecked)), sep=" | ")
    for name in ("nervaluate", "seqeval"):
        command = [*script("with_scorers"), name, "gold.conll", "predictions.conll"]
        runs = [timed(command, folder) for _ in range(RUNS)]
        told = [json.loads(each.output) for each in runs]
        assert math.isclose(told[0]["f1"], f1), told
        times = [each["seconds"] for each in told], [each.seconds for each in runs]
        print(name, f"{told[0]['f1']:.2f}", *map(spread, times), sep=" | ")
    print("spanwise --help", spread(timed([*SPANWISE, "--help"]).seconds for _ in range(RUNS)))


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(Path(temporary))
