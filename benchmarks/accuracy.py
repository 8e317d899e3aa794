"""The embedded model's scores, and what each setting of the recipe is worth.

python benchmarks/accuracy.py [alarms] [taught] [test] [votes] [tuning] [defaults]
    [replayed REPLIES]

Replies are cached, so only the first run takes hours. REPLIES are a model's, recorded on ADE.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from paired import gain, interval
from sklearn.metrics import roc_auc_score

import spanwise
from spanwise.benchmarks.dataset import Dataset
from spanwise.core.hashing import shuffle_documents
from spanwise.display.formatting import describe_false_alarm_rate
from spanwise.scoring import metrics
from spanwise.scoring.align import Aligner

README_TASK = Path(__file__).parent.parent / "examples" / "adverse-events.yaml"
BENCHMARKS = ("ade", "conll03")
EARLIER_DEFAULT = "local:HuggingFaceTB/SmolLM2-1.7B-Instruct"
SHAPES = (
    ("ncbi-disease", 44, 5),
    ("bc2gm", 26, 5),
    ("bc5-chem", 32, 0),
    ("conll03", 32, 5),
    ("conll04", 30, 5),
    ("d20b-14res", 32, 5),
    ("phee:joint", 14, 5),
)
"""The defaults are chosen on these tasks, with so many train sentences and so many shots."""
DEV_SIZE, TEST_SIZE, VOTED_SIZE, MIXED_SIZE = 60, 100, 60, 600
SILVER_SIZE = 1000


def five_shots(name: str, split: str, **changes: object) -> spanwise.Evaluation:
    limit = TEST_SIZE if split == "test" else DEV_SIZE
    recipe = spanwise.Recipe(shots=5, **changes)
    return spanwise.evaluate(name, split=split, limit=limit, recipe=recipe)


def readme_task(
    split: str,
    half: int = 50,
    model: str | None = None,
    size: int | None = MIXED_SIZE,
    **changes: object,
) -> spanwise.Evaluation:
    """Test on sentences as they come. Tune on train sentences, half of which have an event."""
    drawn = shuffle_documents(Dataset.load("ade-mixed").split(split), 0, "alarms")
    chosen = drawn[:size]
    if split == "train":
        chosen = [d for has in (0, 1) for d in [e for e in drawn if bool(e.records) == has][:half]]
    gold = [
        {"text": d.text, "records": [{"drug": r["drug"], "effect": r["ade"]} for r in d.records]}
        for d in chosen
    ]
    return spanwise.evaluate(README_TASK, gold=gold, model=model, recipe=spanwise.Recipe(**changes))


def detail(run: spanwise.Evaluation) -> str:
    """The pace is left out if any reply came from the cache."""
    score, summary, size = run.headline, run.summary, len(run.gold)
    pace = "" if summary.cached else f", {summary.seconds / size:.1f} s a text"
    tokens = summary.output_tokens / size
    return f"P {score.precision:.0f}, R {score.recall:.0f}, {tokens:.0f} tokens out{pace}"


def ranking(run: spanwise.Evaluation) -> str:
    """Give the chance that a right record is more confident than a wrong one (the ROC area)."""
    aligner = Aligner(run.task, run.scores[0])
    documents = [
        [(unit in each.hits, unit.record["confidence"]) for unit in each.hits + each.false]
        for each in map(aligner.align, run.gold, run.predictions)
    ]

    def area(indexes: np.ndarray) -> float:
        return roc_auc_score(*zip(*(pair for i in indexes for pair in documents[i]), strict=True))

    draws = np.random.default_rng(0).integers(len(documents), size=(1000, len(documents)))
    low, high = metrics.bootstrap_interval(np.array(list(map(area, draws))))
    whole, records = area(np.arange(len(documents))), sum(map(len, documents))
    return f"ROC area {whole:.2f} ({low:.2f} to {high:.2f}) on {records} records"


def report(*parts: object) -> None:
    print(*parts, sep=" | ", flush=True)


def alarms() -> None:
    run = readme_task("test")
    report(
        "README task",
        interval(run),
        detail(run),
        *describe_false_alarm_rate(run.analysis),
        ranking(run),
    )


def taught() -> None:
    """Train on the default model's labels alone."""
    drawn = shuffle_documents(Dataset.load("ade-mixed").split("train"), 0, "alarms")
    silver = spanwise.extract(
        README_TASK, [{"id": d.id, "text": d.text} for d in drawn[:SILVER_SIZE]]
    )
    with TemporaryDirectory() as folder:
        model = str(spanwise.train(README_TASK, folder, silver=silver).folder)
        report(
            "on the teacher's sample", gain(readme_task("test"), readme_task("test", model=model))
        )
        report("on all", interval(readme_task("test", model=model, size=None)))


def test() -> None:
    for name in BENCHMARKS:
        run, bare = (five_shots(name, "test", conventions=on) for on in (True, False))
        report(name, interval(run), detail(run), ranking(run), "no conventions", interval(bare))


def votes() -> None:
    """Rank the same records, those of the first sample, by their votes and by their tokens."""
    single, voted, majority = (
        spanwise.evaluate("ade", limit=VOTED_SIZE, recipe=spanwise.Recipe(shots=5, **changes))
        for changes in ({}, {"votes": 3, "min_confidence": 0}, {"votes": 3})
    )
    predictions = []
    for first, every in zip(single.predictions, voted.predictions, strict=True):
        shares = {(r["drug"].span, r["ade"].span): r["confidence"] for r in every.records}
        records = [r | {"confidence": shares[r["drug"].span, r["ade"].span]} for r in first.records]
        predictions.append(first.model_copy(update={"records": records}))
    by_votes = spanwise.score("ade", limit=VOTED_SIZE, predictions=predictions)
    report("tokens", ranking(single))
    report("votes", ranking(by_votes), "with the other samples' records", ranking(voted))
    report("two votes of three", gain(single, majority), detail(majority))


def tuning() -> None:
    base = readme_task("train")
    report("README task", interval(base), "rows", gain(base, readme_task("train", layout="rows")))
    for name in BENCHMARKS:
        base = five_shots(name, "dev")
        report(name, interval(base), "rows", gain(base, five_shots(name, "dev", layout="rows")))


def defaults() -> None:
    """Compare the default model with the earlier one, on tasks of different shapes."""
    earlier, now = (readme_task("train", 30, model) for model in (EARLIER_DEFAULT, None))
    report(
        "README task", interval(now), gain(earlier, now), *describe_false_alarm_rate(now.analysis)
    )
    for name, size, shots in SHAPES:
        options = {"split": "train", "limit": size, "recipe": spanwise.Recipe(shots=shots)}
        earlier, now = (
            spanwise.evaluate(name, model=m, **options) for m in (EARLIER_DEFAULT, None)
        )
        report(name, interval(now), gain(earlier, now), *describe_false_alarm_rate(now.analysis))


class Replaying:
    def __init__(self, replies: Path) -> None:
        texts = {each.id: each.text for each in Dataset.load("ade").split("test")}
        lines = map(json.loads, replies.read_text("utf-8").splitlines())
        self._replies = {texts[each["id"]]: each["reply"] for each in lines}

    async def ask(self, request: spanwise.Request) -> str:
        return self._replies[request.messages[-1]["content"].removeprefix("Text:\n")]


def replayed(replies: Path) -> None:
    """Conventions alone: the replies stay as they were, whatever the prompt shows."""
    for split, limit in (("dev", None), ("test", 3000)):
        without, learned = (
            spanwise.evaluate("ade", split=split, limit=limit, model=Replaying(replies), recipe=how)
            for how in (spanwise.Recipe(shots=1, corrections=0, conventions=on) for on in (0, 1))
        )
        report(split, len(learned.gold), interval(without), gain(without, learned))


if __name__ == "__main__":
    asked = sys.argv[1:] or ["alarms", "taught", "test", "votes", "tuning", "defaults"]
    for part in (alarms, taught, test, votes, tuning, defaults):
        if part.__name__ in asked:
            part()
    if "replayed" in asked:
        replayed(Path(asked[asked.index("replayed") + 1]))
