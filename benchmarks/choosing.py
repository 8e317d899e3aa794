"""Is it better to label the documents of which a trained model is least sure, or random ones?

python benchmarks/choosing.py FOLDER [BENCHMARK...]

The gold plays the curator. The models stay in FOLDER, so a run that was stopped goes on.
"""

import statistics
import sys
from pathlib import Path

from paired import gain, interval

import spanwise
from spanwise import Document
from spanwise.apps.review.queue import order_documents_for_review
from spanwise.benchmarks.dataset import Dataset
from spanwise.core.hashing import shuffle_documents

FIRST, POOL, LABELLED, SCORED = 50, 2000, 200, 1500
SEEDS = (0, 1, 2)
BENCHMARKS = ("conll03", "d20b-14res")


def train(name: str, gold: list[Document], folder: Path, seed: int) -> Path:
    if not folder.exists():
        spanwise.train(name, folder, gold=gold, seed=seed)
    return folder


def compare(name: str, folder: Path) -> None:
    """Both ways start from the same few labels, whose model then reads a pool of further texts."""
    split = Dataset.load(name).training_split()
    drawn = shuffle_documents(split.documents, 0, "first labels")
    first, rest = drawn[:FIRST], drawn[FIRST:]
    chooser = train(name, first, folder / f"{name}-first", 0)
    differences = []
    for seed in SEEDS:
        pool = {
            f"{seed} {each.id}": each
            for each in shuffle_documents(rest, seed, "pool")[: min(POOL, len(rest) * 2 // 3)]
        }
        found = dict(
            zip(pool, spanwise.extract(name, list(pool.values()), model=chooser), strict=True)
        )
        runs = []
        for order in ("random", "confidence"):
            labelled = [pool[key] for key in order_documents_for_review(found, order)[:LABELLED]]
            model = train(name, first + labelled, folder / f"{name}-{order}-{seed}", seed)
            runs.append(spanwise.evaluate(name, model=model, limit=SCORED))
            size = sum(len(each.text.split()) for each in labelled)
            print(name, seed, order, interval(runs[-1]), f"{size:,} words", sep=" | ", flush=True)
        print(name, seed, "gain", gain(*runs), sep=" | ", flush=True)
        differences.append(runs[1].headline.score - runs[0].headline.score)
    print(name, "mean gain", f"{statistics.mean(differences):+.1f}", sep=" | ", flush=True)


if __name__ == "__main__":
    for benchmark in sys.argv[2:] or BENCHMARKS:
        compare(benchmark, Path(sys.argv[1]))
