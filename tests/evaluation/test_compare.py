"""`spanwise compare`, and the tables of `spanwise report`."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import spanwise
from spanwise.evaluation.run_comparison import compare_two_runs
from spanwise.evaluation.stored import load_evaluation_run
from spanwise.scoring import metrics
from spanwise.scoring.paired import (
    PairedSystemCounts,
    holm_adjust_p_values,
    permutation_test_p_value,
)
from support import ENTITIES, run


def scored(out, right, size=100, task=ENTITIES, **options):
    def documents(correct):
        kinds = ("city" if n < correct else "drug" for n in range(size))
        return [
            {"id": n, "text": "Oslo", "records": [{"text": "Oslo", "type": k}]}
            for n, k in enumerate(kinds)
        ]

    return spanwise.score(
        task, gold=documents(size), predictions=documents(right), out=out, **options
    )


def test_a_paired_test_sees_what_an_unpaired_one_cannot():
    scored("a", 58)
    scored("b", 50, task=ENTITIES | {"instruction": "Other words."})
    printed = json.loads(run("compare", "a", "b", "--json").stdout)
    (result,), (details,) = printed["results"], printed["runs"]
    assert (result["difference"], result["p"]) == (pytest.approx(-8), 2 / 2**8)
    assert -15 < result["interval"][0] < -8 < result["interval"][1] < 0
    assert result["labels"]["type"]["city"]["p_adjusted"] == 2 * result["p"]
    assert [each["id"] for each in details["changed"]] == list(range(50, 58))
    assert details["settings"]["task.instruction"] == ["Find the names.", "Other words."]
    assert "8.0 points below A, which is more than noise" in run("compare", "a", "b").stdout
    scored("c", 56)
    assert "cannot be told from noise" in run("compare", "a", "c").stdout


def test_a_prompts_settings_are_listed_only_against_another_prompt(endpoint):
    gold = [{"id": 0, "text": "Oslo", "records": [{"text": "Oslo", "type": "city"}]}]
    for out, settings in {"plain": {}, "warm": {"temperature": 1, "min_confidence": 0.5}}.items():
        spanwise.evaluate(ENTITIES, gold=gold, model=endpoint.model(), out=out, **settings)
    scored("recorded", 1, size=1)
    prompted, recorded = spanwise.compare("warm", "plain", "recorded")["runs"]
    assert prompted["settings"] == {"temperature": (1, 0), "min_confidence": (0.5, None)}
    assert recorded["settings"].keys() == {"model", "min_confidence"}


def test_runs_on_different_documents_are_refused():
    scored("a", 5, size=10)
    scored("b", 5, size=9)
    assert "9 in common" in run("compare", "a", "b", status=2).stderr
    assert "not a run folder" in run("compare", "a", "missing", status=2).stderr


@pytest.mark.parametrize("size", [10, 80])
def test_the_test_is_scipys(size):
    a, b = np.random.default_rng(size).poisson([[[1.0]], [[1.15]]], (2, size, 3)).astype(float)
    b[:, 0] += np.arange(size) % 4 == 0
    rows = np.concatenate([a, b])[:, np.newaxis]

    def gap(first, second):
        return metrics.f1(rows[second.astype(int)].sum(axis=0)) - metrics.f1(
            rows[first.astype(int)].sum(axis=0)
        )

    split_in_half = np.arange(2 * size).reshape(2, size)
    theirs = stats.permutation_test(
        split_in_half, gap, permutation_type="samples", vectorized=False, rng=0
    )
    assert permutation_test_p_value(
        [PairedSystemCounts(rows[:size], rows[size:], metrics.f1)], [1]
    ) == pytest.approx(theirs.pvalue, abs=0.02 * (size > 10) + 1e-9)


def test_about_a_twentieth_of_equal_systems_are_told_apart():
    rng, rejected = np.random.default_rng(0), 0
    for _ in range(400):
        gold = rng.poisson(2, 40)
        hits = (rng.binomial(gold, 0.6) for _ in range(2))
        a, b = (
            np.stack([tp, rng.poisson(1, 40), gold - tp], 1)[:, np.newaxis].astype(float)
            for tp in hits
        )
        rejected += permutation_test_p_value([PairedSystemCounts(a, b, metrics.f1)], [1]) < 0.05
    assert 10 <= rejected <= 31


def test_holm():
    assert holm_adjust_p_values([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


@pytest.mark.parametrize("name", ["dce", "ddi", "biored"])
def test_gpt4s_two_modes(shared, name, size):
    runs = []
    for mode in ("inferred", "explicit"):
        replies = shared / "replies" / f"{name}.gpt-4.{mode}.jsonl"
        made = spanwise.score(
            name, replies=replies, recipe=spanwise.Recipe(base="paper"), out=mode, limit=size
        )
        runs.append(load_evaluation_run(Path(mode)))
        assert runs[-1].results == made.results
    found = compare_two_runs(*runs).scores[0].overall
    assert found.difference == pytest.approx(runs[1].headline.score - runs[0].headline.score)
    assert found.interval[0] <= found.difference <= found.interval[1]
    assert 0 < found.p <= 1


def test_the_papers_table_as_markdown_csv_and_latex(shared):
    run(
        "score",
        "dce",
        "--replies",
        shared / "replies" / "dce.gpt-4.inferred.jsonl",
        "--recipe",
        "paper",
        "--out",
        "a_b",
    )
    for name, row in (
        ("t.md", "| DCE positive | 58.9 |"),
        ("t.csv", "DCE positive,58.9,"),
        ("t.tex", "DCE positive & 58.9 &"),
    ):
        run("report", "a_b", "-o", name)
        assert row in Path(name).read_text("utf-8")
    assert r"a\_b" in Path("t.tex").read_text("utf-8")
