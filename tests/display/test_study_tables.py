"""`report --table` writes a study's figures, beside those that Han et al. published."""

import csv
from pathlib import Path

import pytest

import spanwise
from spanwise.benchmarks.catalogue import load_suite
from spanwise.evaluation.studies.figures import StudyFigures
from support import NAMES, capitals, run


def read_table(name):
    run("report", "study", "--table", name, "-o", "table.csv")
    rows = csv.DictReader(Path("table.csv").read_text("utf-8").splitlines())
    return [row for row in rows if row["model"]]


def test_the_tables_have_what_the_study_measured(endpoint):
    task = NAMES | {"wordings": ["Do nothing."]}
    endpoint.answer = lambda body: [] if "Do " in str(body["messages"][0]) else capitals(body)
    gold = [{"text": f"Town{n}", "records": [{"name": f"Town{n}"}]} for n in range(4)]
    spanwise.study([(task, gold)], endpoint.model(), skip=["chain-of-thought"], out="study")
    hard, soft = read_table("spread")
    figures = [hard[f"zero-shot {name}"] for name in ("max", "min", "mean", "SD")]
    assert (figures, soft["match"]) == (["100.0", "0.0", "50.0", "50.0"], "soft")
    assert read_table("prompts")[0]["few-shot mean"] == "100.0"
    (context,) = read_table("context")
    assert float(context["change"]) == pytest.approx(float(context["with"]) - 50, abs=0.1)
    assert [(row["errors"], row["missing span"]) for row in read_table("errors")] == [
        ("4", "100.0")
    ]
    assert [(row["texts"], row["invalid (%)"]) for row in read_table("invalid")] == [("4", "0.0")]
    refused = run("report", "study", "--table", "swap", "-o", "table.csv", status=2)
    assert "no study here has" in refused.stderr


def test_a_benchmark_has_a_row_of_published_figures(endpoint, samples):
    endpoint.answer = lambda _: []
    skip = "--skip", "few-shot", "--skip", "chain-of-thought"
    run("study", "conll03", "--limit", 3, "--out", "study", *skip, *endpoint.options)
    expected = {
        "prompts": {"ratio": "63.5", "zero-shot SD": "3.8", "chain-of-thought mean": "74.6"},
        "soft": {"change": "2.0", "change (%)": "3.4"},
        "context": {"with": "46.1", "change (%)": "-23.3"},
        "errors": {"errors": "19348", "unannotated span": "32.9"},
    }
    for name, cells in expected.items():
        _, published = read_table(name)
        assert cells.items() < published.items()


def test_each_published_mean_lies_between_its_lowest_and_highest_score():
    for row in load_suite("ie").rows:
        study = {"benchmark": row.full_name, "settings": {"zero-shot": {"published": 1}}}
        figures = StudyFigures.from_paper(study)
        for spread in (*figures.hard.values(), *figures.soft.values()):
            assert spread.min <= spread.mean <= spread.max, row.benchmark
