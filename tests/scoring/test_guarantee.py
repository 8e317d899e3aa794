"""--target-precision finds a threshold whose promise is kept, though it was searched for."""

import json
import random

import pytest

import spanwise
from spanwise.core.document import Document
from spanwise.core.mention import Mention
from spanwise.scoring.align import Aligner
from spanwise.scoring.guarantee import find_safe_threshold
from spanwise.scoring.proportions import compute_binomial_tail
from support import NAMES, run, save

TEXT = "A B C D"


def draw(chance, size, *, is_clustered=False):
    """A record of confidence c is right with the chance c, so above t the precision is (1+t)/2."""
    for number in range(size):
        shared = chance.random(), chance.random()
        draws = [shared if is_clustered else (chance.random(), chance.random()) for _ in range(4)]
        names = [Mention.at(TEXT, (2 * n, 2 * n + 1)) for n in range(4)]
        said = [
            {"name": name, "confidence": round(c, 3)}
            for name, (c, _) in zip(names, draws, strict=True)
        ]
        right = [{"name": name} for name, (c, luck) in zip(names, draws, strict=True) if luck < c]
        yield tuple(Document(id=number, text=TEXT, records=each) for each in (right, said))


@pytest.mark.parametrize("is_clustered", [False, True])
def test_the_promise_is_kept_also_if_a_documents_errors_come_together(is_clustered):
    task, chance = spanwise.load_task(NAMES), random.Random(0)
    aligner = Aligner(task, task.scores[0])
    samples = ([*draw(chance, 400, is_clustered=is_clustered)] for _ in range(100))
    found = [find_safe_threshold(aligner, pairs, 0.75).min_confidence for pairs in samples]
    assert sum(each is not None and (1 + each) / 2 < 0.75 for each in found) <= 5
    assert sum(each is not None for each in found) >= (25 if is_clustered else 90)


def test_the_binomial_tail_is_scipys():
    from scipy.stats import binom

    for case in [(0, 80, 0.05), (31, 900, 0.05), (5000, 100_000, 0.05), (3, 3, 0.5)]:
        assert compute_binomial_tail(*case) == pytest.approx(binom.cdf(*case))


def score(size, *flags):
    sides = zip(*draw(random.Random(0), size), strict=True)
    gold, said = (save(f"{n}.jsonl", *(d.to_dict() for d in side)) for n, side in enumerate(sides))
    return run("score", save("t.yaml", NAMES), "--gold", gold, "--predictions", said, *flags).stdout


def test_the_command_gives_the_threshold_and_the_recall_that_it_leaves():
    (found,) = json.loads(score(1000, "--target-precision", 0.9, "--json"))["results"]
    (kept,) = json.loads(score(1000, "--min-confidence", found["min_confidence"], "--json"))[
        "results"
    ]
    assert (kept["precision"] > 90, kept["recall"]) == (True, pytest.approx(found["recall_left"]))
    assert "min_confidence" not in kept
    assert "precision is at least 90%" in " ".join(score(1000, "--target-precision", 0.9).split())


def test_too_little_gold_shows_none_and_says_how_much_would():
    (few,) = json.loads(score(20, "--target-precision", 0.9, "--json"))["results"]
    assert (few["min_confidence"], 10 < few["documents_needed"] < 1000) == (None, True)
    assert "no threshold shows a precision of 100%" in score(20, "--target-precision", 1)
