"""`train --seeds` writes a model for each seed, and `eval --seeds` scores each of them."""

import json
import shutil
import statistics
from pathlib import Path

import pytest

import spanwise
from support import STORED_MODEL, run, save
from toy import GOLD, TASK, UNSEEN, read_facts

pytestmark = pytest.mark.usefixtures("baselines_only")
FOLDERS = "model", "model/seeds/run-2", "model/seeds/run-3"


def test_the_scores_are_those_of_each_seeds_own_model(train):
    done = train("--seeds", 3, "--seed", 4, "--limit", 8, "--json")
    (result,) = json.loads(done.stdout)["results"]
    assert [read_facts(folder)["seed"] for folder in FOLDERS] == [4, 5, 6]
    assert result["runs"] == [read_facts(folder)["held_out_score"]["score"] for folder in FOLDERS]
    assert result["deviation"] == pytest.approx(statistics.pstdev(result["runs"]))
    assert result["interval"][0] <= result["score"] <= result["interval"][1]

    own = [spanwise.evaluate(TASK, gold=UNSEEN, model=each).headline.score for each in FOLDERS]
    together = spanwise.evaluate(TASK, gold=UNSEEN, model="model", seeds=3, out="run")
    assert (together.headline.runs, len({*own}) > 1) == (own, True)
    repeated = run("eval", "--config", "run/config.yaml", "--json")
    assert json.loads(repeated.stdout)["results"][0]["runs"] == own
    with pytest.raises(spanwise.UsageError, match="has the models of 3 seeds"):
        spanwise.evaluate(TASK, gold=UNSEEN, model="model", seeds=4)


def test_finished_seeds_are_kept_until_the_first_model_is_trained_anew(train):
    train("--seeds", 2)
    more = train("--seeds", 3)
    assert (more.stderr.count("is already trained"), "±" in more.stdout) == (2, True)
    assert "already" not in train("--seeds", 2, gold=GOLD[:50]).stderr
    assert [Path(folder).exists() for folder in FOLDERS] == [True, True, False]


def test_a_stored_folder_of_two_seeds_opens():
    first = STORED_MODEL.parent.parent / "0.3" / "model"
    shutil.copytree(first, "model")
    shutil.copytree(STORED_MODEL, "model/seeds/run-2")
    flags = "model/task.json", "--gold", save("gold.jsonl", *UNSEEN), "-m", "model"
    run("eval", *flags, "--seeds", 2, "--out", "run")
    assert "trained:run-2@" in Path("run/seeds/run-2/run.json").read_text("utf-8")
