"""`--seeds` averages several runs, which tables, figures and comparisons all use."""

import json
from pathlib import Path

import pytest

import spanwise
from support import NAMES, capitals, run, save


@pytest.fixture
def flags(endpoint):
    """With the seed 1, the model finds nothing."""
    endpoint.answer = lambda body: [] if body.get("seed") == 1 else capitals(body)
    gold = ({"text": f"Town{n}", "records": [{"name": f"Town{n}"}]} for n in range(10))
    return save("task.yaml", NAMES), "--gold", save("gold.jsonl", *gold), *endpoint.options


def evaluate(*flags):
    (result,) = json.loads(run("eval", *flags, "--json").stdout)["results"]
    return result


def test_the_score_is_the_mean_of_the_runs_wherever_it_is_shown(flags):
    result = evaluate(*flags, "--seeds", 3, "--out", "three")
    assert (result["runs"], result["tp"]) == ([100, 0, 100], 7)
    assert (result["score"], result["deviation"]) == pytest.approx((66.67, 47.14), abs=0.01)
    assert evaluate("--config", "three/config.yaml")["runs"] == [100, 0, 100]
    assert "runs" not in evaluate(*flags, "--out", "one")
    assert spanwise.compare("three", "one")["results"][0]["a"] == pytest.approx(200 / 3)
    assert "left out" not in run("report", "three", "-o", "table.csv").stderr
    assert {"66.7", "47.1"} < {*Path("table.csv").read_text("utf-8").splitlines()[1].split(",")}
    run("report", "three", "--figure", "errors", "-o", "errors.svg")
    assert "66.7 ± 47.1" in run("eval", *flags, "--seeds", 3).stdout


def test_fewer_seeds_replace_an_earlier_run_and_a_dry_run_counts_them(flags):
    evaluate(*flags, "--seeds", 3, "--out", "run")
    evaluate(*flags, "--seeds", 2, "--out", "run")
    assert spanwise.compare("run", "run")["results"][0]["a"] == 50
    planned = json.loads(run("eval", *flags, "--seeds", 4, "--dry-run", "--json").stdout)
    assert planned["estimate"]["documents"] == 40


def test_ten_right_documents_leave_some_doubt(flags):
    done = run("eval", *flags, "--seed", 5, "--seeds", 2, "--json")
    assert json.loads(done.stdout)["results"][0]["interval"] == pytest.approx([72.2, 100], abs=0.1)
    assert "the seed changes nothing" in done.stderr
