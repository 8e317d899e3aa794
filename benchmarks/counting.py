"""Can the counts be trusted, and how many records can be counted?

python benchmarks/counting.py intervals       # coverage on GPT-4's recorded replies in ../shared
python benchmarks/counting.py precision RUN P...   # --target-precision on halves of a run
python benchmarks/counting.py size            # time and memory for made-up records
"""

import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from peers import SPANWISE

import spanwise
from spanwise.core.concepts import ConceptIdNormaliser
from spanwise.core.confidence import split_records_by_confidence
from spanwise.evaluation.stored import load_evaluation_run
from spanwise.facts.estimates import FactTally, SampleDesign
from spanwise.facts.grouping import Grouping
from spanwise.scoring.align import Aligner, sum_confusion_counts
from spanwise.scoring.guarantee import find_safe_threshold
from spanwise.scoring.proportions import bound_count

REPLIES = Path(__file__).parents[2] / "shared" / "replies"
SAMPLES, SAMPLE_SIZE, MOST_RARE = 1000, 100, 4
GROUPINGS = {"cdr": ["", "chemical"], "ade": ["", "drug"], "chemprot": ["", "relation"]}
GROUPINGS |= {name: [""] for name in ("ddi", "dce", "gda")}


def list_facts(grouping: Grouping, documents: list[spanwise.Document]) -> list[set[bytes]]:
    """Return each document's facts by their words, since the replies have no ids."""

    def strip(
        path: str, field: object, mention: spanwise.Mention, record: object
    ) -> spanwise.Mention:
        return spanwise.Mention(text=mention.words)

    bare = (grouping.task.replace_mentions(document, strip) for document in documents)
    return [set(map(grouping.make_key, document.records)) for document in bare]


def measure_intervals(name: str, by: str) -> None:
    run = spanwise.score(name, replies=REPLIES / f"{name}.gpt-4.explicit.jsonl", recipe="paper")
    grouping = Grouping(run.task, [by] if by else [], ConceptIdNormaliser())
    sides = list_facts(grouping, run.gold), list_facts(grouping, run.predictions)
    facts = sorted(set().union(*sides[0], *sides[1]))
    true, found = (np.array([[fact in own for fact in facts] for own in side]) for side in sides)
    truths, raw, population = true.sum(0), found.sum(0), len(true)
    totals = int(raw.sum()), int(np.square(found.sum(1)).sum())
    rows = []
    for seed in range(SAMPLES):
        drawn = random.Random(seed).sample(range(population), SAMPLE_SIZE)
        y, f = true[drawn], found[drawn]
        design = SampleDesign(population, SAMPLE_SIZE, ((y & f).sum() + 1) / (f.sum() + 2))
        tallies = np.stack([raw, f.sum(0), (y & f).sum(0), (y & ~f).sum(0)], 1)
        distinct, owners = np.unique(tallies, axis=0, return_inverse=True)
        own = [design.estimate(FactTally(*each)) for each in distinct.tolist()]
        alone = [bound_count(a + b, SAMPLE_SIZE, population) for *_, a, b in distinct.tolist()]
        total = design.estimate_total(y.sum(1), f.sum(1), *totals)
        total_alone = design.estimate_total(y.sum(1), [0] * SAMPLE_SIZE, 0, 0)[1:]
        rows.append(np.vstack([np.hstack([own, alone])[owners], [*total, *total_alone]]))
    value, low, high, low_alone, high_alone = np.moveaxis(np.array(rows), -1, 0)
    truths, raw = np.append(truths, truths.sum()), np.append(raw, raw.sum())
    is_total = np.arange(len(truths)) == len(facts)
    kinds = {
        "rare": truths <= MOST_RARE,
        "common": (truths > MOST_RARE) & ~is_total,
        "total": is_total,
    }
    for kind, chosen in kinds.items():
        if chosen.any():
            covered = ((low <= truths) & (truths <= high))[:, chosen].mean(0)
            outside = ((raw < low) | (raw > high))[:, chosen].mean()
            widths = (high - low)[:, chosen].mean(), (high_alone - low_alone)[:, chosen].mean()
            print(
                f"{name} by {by or 'all'}, {chosen.sum():,} {kind}: covered {covered.mean():.1%} "
                f"(least {covered.min():.1%}), width {widths[0]:.1f} against {widths[1]:.1f}, raw "
                f"outside {outside:.1%}, true {truths[chosen].mean():.2f}, estimated "
                f"{value[:, chosen].mean():.2f}, raw {raw[chosen].mean():.2f}"
            )


def measure_precision(folder: Path) -> None:
    """Choose a threshold on a random half of a run, and see if the other half keeps its promise."""
    run = load_evaluation_run(folder)
    aligner, pairs = (
        Aligner(run.task, run.scores[0]),
        [*zip(run.gold, run.predictions, strict=True)],
    )

    def count(
        gold: spanwise.Document, said: spanwise.Document, threshold: float
    ) -> tuple[int, ...]:
        kept, _ = split_records_by_confidence(run.task, said.records, threshold)
        return sum_confusion_counts(
            [aligner.align(gold, said.model_copy(update={"records": kept}))]
        )

    counts: dict[float, np.ndarray] = {}
    for target in map(float, sys.argv[3:]):
        missed, recalls = 0, []
        for seed in range(SAMPLES):
            order = random.Random(seed).sample(range(len(pairs)), len(pairs))
            first, second = order[: len(order) // 2], order[len(order) // 2 :]
            threshold = find_safe_threshold(
                aligner, [pairs[n] for n in first], target
            ).min_confidence
            if threshold is not None:
                if threshold not in counts:
                    counts[threshold] = np.array([count(*pair, threshold) for pair in pairs])
                tp, fp, fn = counts[threshold][second].sum(0)
                missed += tp < target * (tp + fp)
                recalls.append(100 * tp / (tp + fn))
        recall = f"{np.mean(recalls):.1f}" if recalls else "none"
        print(f"{target}: a threshold in {len(recalls)}, missed in {missed}, recall left {recall}")


def measure_size(records: int) -> None:
    """Count records of which most are facts of their own, two in each document."""
    chance = random.Random(0)
    label = {"kind": "label", "labels": ["causes", "treats"]}
    task = {
        "instruction": "Find.",
        "fields": {"drug": "mention", "effect": "mention", "how": label},
    }
    with TemporaryDirectory() as folder:
        Path(folder, "task.json").write_text(json.dumps(task))
        with Path(folder, "found.jsonl").open("w") as file:
            for number in range(records // 2):
                pairs = [
                    [f"{kind}{chance.randrange(records // 500)}" for kind in "de"] for _ in "ab"
                ]
                text = " ".join(f"In study {number}, {d} was followed by {e}." for d, e in pairs)
                found = [
                    {"drug": d, "effect": e, "how": chance.choice(label["labels"])}
                    for d, e in pairs
                ]
                print(json.dumps({"pmid": number + 1, "text": text, "records": found}), file=file)
        began = time.perf_counter()
        job = subprocess.Popen(
            [*SPANWISE, "facts", "task.json", "found.jsonl", "-o", "facts.parquet"], cwd=folder
        )
        _, status, usage = os.wait4(job.pid, 0)
    seconds = time.perf_counter() - began
    print(f"{records:,} records: {seconds:.0f} s, {usage.ru_maxrss / 1000:.0f} MB, status {status}")


if __name__ == "__main__":
    if sys.argv[1] == "intervals":
        for benchmark, groupings in GROUPINGS.items():
            for fields in groupings:
                measure_intervals(benchmark, fields)
    elif sys.argv[1] == "precision":
        measure_precision(Path(sys.argv[2]))
    else:
        for size in (100_000, 1_000_000):
            measure_size(size)
