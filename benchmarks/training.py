"""Train models with the presets' defaults, and score each once.

python benchmarks/training.py FOLDER [ROW...] [--replies FILE] [--seeds N...]

Each model is written to FOLDER, and one that is there is only scored again. The row `ade-silver`
needs a model's recorded replies on ADE.
"""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from paired import gain, interval

import spanwise
from spanwise.benchmarks.dataset import Dataset
from spanwise.scoring.align import Aligner

ROWS: dict[str, tuple[str, dict[str, Any]]] = {
    "conll03-200": ("conll03", {"limit": 200}),
    "ade-200": ("ade", {"limit": 200}),
    "ade-silver": ("ade", {"limit": 200}),
    "ade-mixed-1000": ("ade-mixed", {"limit": 1000}),
    "conll03": ("conll03", {}),
    "conll03-fast": ("conll03", {"preset": "fast"}),
    **{
        f"{name}-accurate": (name, {"preset": "accurate"})
        for name in ("conll03", "ade", "d20b-14res", "cdr")
    },
}


def outside_dev(documents: Sequence[spanwise.Document]) -> list[spanwise.Document]:
    """ADE has no train split. So it is scored on dev, and trained on the other abstracts."""
    dataset = Dataset.load("ade")
    kept = dataset.guard.exclude(dataset.split("test"), dataset.split("dev"))
    others = {document.id for document in kept}
    return [document for document in documents if document.id in others]


def train(row: str, seed: int, folder: Path, replies: Path | None) -> None:
    """Train a row's model. With few labels, the rest of the training texts are unlabelled."""
    name, options = ROWS[row]
    options = options | {"seed": seed}
    if name == "ade":
        options["gold"] = outside_dev(Dataset.load(name).split("test"))
    if row == "ade-silver":
        options["silver"] = outside_dev(spanwise.score(name, replies=replies).predictions)
    elif "limit" in options:
        options["unlabelled"] = options.get("gold") or Dataset.load(name).training_split().documents
    began = time.perf_counter()
    spanwise.train(name, folder, **options)
    (folder / "minutes.txt").write_text(f"{(time.perf_counter() - began) / 60:.1f}")


def describe_calibration(scored: spanwise.Evaluation) -> str:
    """Say how many of the records with a confidence near 0.9 are right."""
    aligner = Aligner(scored.task, scored.task.scores[0])
    alignments = list(map(aligner.align, scored.gold, scored.predictions))
    right, wrong = (
        np.array([unit.record["confidence"] for pair in alignments for unit in getattr(pair, kind)])
        for kind in ("hits", "false")
    )
    hits, misses = (int(np.sum(abs(part - 0.9) <= 0.05)) for part in (right, wrong))
    return f"{hits} of {hits + misses} right at 0.85 to 0.95"


def measure(row: str, seeds: Sequence[int], folder: Path, replies: Path | None) -> None:
    name = ROWS[row][0]
    split = "dev" if name == "ade" else "test"
    headlines = []
    for seed in seeds:
        model = folder / (f"{row}-seed-{seed}" if seed else row)
        if not (model / "minutes.txt").exists():
            train(row, seed, model, replies)
        scored = spanwise.evaluate(name, split=split, model=model)
        headlines.append(scored.headline)
        cells = [model.name, f"{(model / 'minutes.txt').read_text()} minutes", interval(scored)]
        cells += [f"{len(scored.gold):,} texts", f"{scored.headline.seen} seen"]
        cells.append(describe_calibration(scored))
        if row == "ade-silver":
            teacher = spanwise.score(name, split=split, replies=replies)
            cells += [f"the silver's model {interval(teacher)}", gain(teacher, scored)]
        print(*cells, sep=" | ", flush=True)
    if len(seeds) > 1:  # The seeds share their bootstrap samples of the test texts.
        low, high = np.percentile(np.mean([run.resampled for run in headlines], 0), [2.5, 97.5])
        mean = np.mean([run.score for run in headlines])
        print(f"{row} | mean of {len(seeds)} seeds | {mean:.1f} ({low:.1f} to {high:.1f})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("rows", nargs="*", default=list(ROWS))
    parser.add_argument("--replies", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", help="Default: three for few labels.")
    arguments = parser.parse_args()
    for row in arguments.rows:
        if row != "ade-silver" or arguments.replies:
            seeds = arguments.seeds or range(3 if "limit" in ROWS[row][1] else 1)
            measure(row, seeds, arguments.folder, arguments.replies)
