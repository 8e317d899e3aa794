"""What each setting of the recipe is worth, and the embedded model's test scores.

python benchmarks/accuracy.py [ablation] [replayed REPLIES] [test]

Replies are cached, so only the first run takes hours. REPLIES are a model's, recorded on ADE.
"""

import json
import sys
from pathlib import Path

from paired import gain, interval

import spanwise
from spanwise.data.dataset import Dataset

TUNED_ON = {"ade": "dev", "conll03": "dev", "d20b-14res": "train"}  # The last has no dev split.
DEV_SIZE, TEST_SIZE = 60, 100
BASE = {"shots": 5}
CHANGES = [
    ({"conventions": False}, TUNED_ON),
    ({"layout": "json"}, TUNED_ON),
    ({"similar": 2}, TUNED_ON),
    ({"shots": 15}, ["ade"]),
    ({"votes": 3}, ["ade"]),
    ({"passes": 2}, ["d20b-14res"]),
]
TESTED = BASE


def on_dev(name: str, **changes: object) -> spanwise.Evaluation:
    recipe = spanwise.Recipe(**BASE | changes)
    return spanwise.evaluate(name, split=TUNED_ON[name], limit=DEV_SIZE, recipe=recipe)


def detail(run: spanwise.Evaluation) -> str:
    """The pace is left out if any reply came from the cache."""
    score, summary, size = run.headline, run.summary, len(run.gold)
    pace = "" if summary.cached else f", {summary.seconds / size:.1f} s a text"
    tokens = summary.output_tokens / size
    return f"P {score.precision:.0f}, R {score.recall:.0f}, {tokens:.0f} tokens out{pace}"


def ablation() -> None:
    for name in TUNED_ON:
        base = on_dev(name)
        print(name, BASE, interval(base), detail(base), sep=" | ", flush=True)
        for change in (change for change, names in CHANGES if name in names):
            changed = on_dev(name, **change)
            print(name, change, gain(base, changed), detail(changed), sep=" | ", flush=True)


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
        print(split, len(learned.gold), interval(without), gain(without, learned), sep=" | ")


def test() -> None:
    for name in TUNED_ON:
        runs = (
            spanwise.evaluate(
                name, limit=TEST_SIZE, recipe=spanwise.Recipe(**TESTED, conventions=on)
            )
            for on in (True, False)
        )
        print(name, *(f"{interval(run)}, {detail(run)}" for run in runs), sep=" | ", flush=True)


if __name__ == "__main__":
    asked = sys.argv[1:] or ["ablation", "test"]
    if "ablation" in asked:
        ablation()

    if "replayed" in asked:
        replayed(Path(asked[asked.index("replayed") + 1]))
    if "test" in asked:
        test()
