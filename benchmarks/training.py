"""Train a model with the defaults on each benchmark, and score it once.

python benchmarks/training.py FOLDER [ROW...] [--replies FILE] [--seed N] [--encoder NAME]

Each model is written to FOLDER. The row `ade-silver` needs a model's recorded replies on ADE.
"""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from paired import gain, interval

import spanwise
from spanwise.benchmarks.dataset import Dataset

ROWS: dict[str, tuple[str, dict[str, Any]]] = {
    "conll03": ("conll03", {}),
    "conll03-200": ("conll03", {"limit": 200}),
    "conll03-50": ("conll03", {"limit": 50}),
    "ade": ("ade", {}),
    "ade-200": ("ade", {"limit": 200}),
    "ade-silver": ("ade", {"limit": 200}),
    "ade-mixed": ("ade-mixed", {"limit": 1000}),
    "d20b-14res": ("d20b-14res", {}),
    "cdr": ("cdr", {}),
}


def outside_dev(documents: Sequence[spanwise.Document]) -> list[spanwise.Document]:
    """ADE has no train split. So it is scored on dev, and trained on the other abstracts."""
    dataset = Dataset.load("ade")
    others = {
        each.id for each in dataset.guard.exclude(dataset.split("test"), dataset.split("dev"))
    }
    return [each for each in documents if each.id in others]


def measure(row: str, arguments: argparse.Namespace) -> str:
    name, options = ROWS[row]
    options = options | {"seed": arguments.seed, "encoder": arguments.encoder}
    split = "dev" if name == "ade" else "test"
    if name == "ade":
        options["gold"] = outside_dev(Dataset.load(name).split("test"))
    if row == "ade-silver":
        options["silver"] = outside_dev(spanwise.score(name, replies=arguments.replies).predictions)

    began = time.perf_counter()
    model = spanwise.train(name, arguments.folder / row, **options)
    minutes = (time.perf_counter() - began) / 60
    scored = spanwise.evaluate(name, split=split, model=model)
    cells = [row, f"{minutes:.1f} minutes", f"held out {model.result.score:.1f}"]
    cells += [f"{len(scored.gold):,} texts", f"{scored.headline.seen} seen", interval(scored)]
    if row == "ade-silver":
        teacher = spanwise.score(name, split=split, replies=arguments.replies)
        cells += [f"the teacher {interval(teacher)}", gain(teacher, scored)]
    return " | ".join(cells)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("rows", nargs="*", default=list(ROWS))
    parser.add_argument("--replies", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--encoder")
    arguments = parser.parse_args()
    for row in arguments.rows:
        if row != "ade-silver" or arguments.replies:
            print(measure(row, arguments), flush=True)
