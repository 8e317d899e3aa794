"""What three ways of fitting the default model's misses and false alarms to labelled texts gain.

python benchmarks/balance.py

The model runs once, with a strong bias against finding nothing. Each bias and threshold is then
replayed on its token probabilities: fitted on half the sentences, and scored on the others.
"""

import math
from dataclasses import replace
from unittest.mock import patch

import numpy as np

import spanwise
from spanwise.extractors.providers.layers import ReplyCostLayer
from spanwise.extractors.providers.local import tuning
from spanwise.scoring.align import Aligner
from spanwise.scoring.metrics import f1

SAMPLES = {"ade-mixed": 140, "ade": 60, "ncbi-disease": 80, "conll03": 60, "d20b-14res": 40}
BIASES, THRESHOLDS, SPLITS = range(-4, 7), (0, 0.1, 0.2, 0.3, 0.5), 1000
EAGER = replace(
    tuning.SMOLLM3,
    prompt_style=replace(tuning.SMOLLM3.prompt_style, takes_empty_share=False),
    choose_empty_bias=lambda _: BIASES[0],
    cache_tag="x-4",
)


def run_eagerly(name: str) -> tuple[spanwise.Evaluation, list[float], spanwise.Request]:
    """Return a run, the log odds of a record in each of its texts, and one of its requests."""
    exchanges, ask = [], ReplyCostLayer.ask

    async def listen(layer: ReplyCostLayer, request: spanwise.Request) -> spanwise.Reply:
        exchanges.append((request, await ask(layer, request)))
        return exchanges[-1][1]

    with patch.dict(tuning._TUNINGS, smollm3=EAGER), patch.object(ReplyCostLayer, "ask", listen):
        split = "dev" if name == "ade" else "train"
        run = spanwise.evaluate(name, split=split, limit=SAMPLES[name], shots=5)
    replies = (
        next(reply for request, reply in exchanges if each.text in request.messages[-1]["content"])
        for each in run.gold
    )
    return run, list(map(find_log_odds_of_record, replies)), exchanges[0][0]


def find_log_odds_of_record(reply: spanwise.Reply) -> float:
    opening = reply.text.index("[")
    chance = min(next(math.exp(each) for end, each in reply.logprobs if end > opening), 0.9997)
    return math.log(chance / (1 - chance)) * (-1 if reply.text[opening + 1] == "]" else 1)


def measure_gains(name: str) -> np.ndarray:
    """Return each split's gain from the share of empty texts, the best bias, and the best pair."""
    run, log_odds, request = run_eagerly(name)
    aligner = Aligner(run.task, run.scores[0])
    counts = np.zeros((len(run.gold), len(BIASES), len(THRESHOLDS), 1, 3))
    for text, row, column in np.ndindex(counts.shape[:3]):
        found = run.predictions[text]
        records = found.records if log_odds[text] > BIASES[row] else []
        kept = [each for each in records if each["confidence"] >= THRESHOLDS[column]]
        replayed = found.model_copy(update={"records": kept})
        counts[text, row, column] = aligner.align(run.gold[text], replayed).counts

    def choose_row(share: float | None) -> int:
        return BIASES.index(tuning.SMOLLM3.choose_empty_bias(replace(request, empty_share=share)))

    usual, rng, gains = choose_row(None), np.random.default_rng(0), []
    tie_break = 1e-6 * np.abs(np.arange(len(BIASES)) - usual)[:, np.newaxis]
    for _ in range(SPLITS):
        labelled, others = np.array_split(rng.permutation(len(counts)), 2)
        fitted, scored = (
            f1(counts[labelled].sum(axis=0)) - tie_break,
            f1(counts[others].sum(axis=0)),
        )
        share = np.clip(np.mean([not run.gold[each].records for each in labelled]), 0.01, 0.99)
        by_share, by_bias = scored[choose_row(share), 0], scored[fitted[:, 0].argmax(), 0]
        gains.append(np.array([by_share, by_bias, scored.flat[fitted.argmax()]]) - scored[usual, 0])
    return np.array(gains)


if __name__ == "__main__":
    print("task | sentences | share of empty texts | best bias | best bias and threshold")
    for task, size in SAMPLES.items():
        cells = (
            "{:+.1f} ({:+.1f} to {:+.1f})".format(each.mean(), *np.percentile(each, [2.5, 97.5]))
            for each in measure_gains(task).T
        )
        print(task, size, *cells, sep=" | ", flush=True)
