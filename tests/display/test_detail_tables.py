"""`report --table` writes the details of any runs, beside those that the papers published."""

import csv
from pathlib import Path

import pytest

import spanwise
from spanwise.benchmarks.catalogue import load_suite
from support import ENTITIES, run


def read_table(name):
    run("report", "run", "--table", name, "-o", "table.csv")
    rows = csv.DictReader(Path("table.csv").read_text("utf-8").splitlines())
    return [row for row in rows if None not in row.values()]


def test_the_details_of_a_task_of_ones_own():
    (first, second, *_), text = ENTITIES["fields"]["type"]["labels"], "Ann Lee and Bo"

    def label(*pairs):
        return [{"text": text, "records": [{"text": t, "type": kind} for t, kind in pairs]}]

    gold, found = label(("Ann Lee", first), ("Bo", second)), label(("Lee", first), ("Bo", second))
    spanwise.score(ENTITIES, gold=gold, predictions=found, name="M", out="run")
    scores = [(row["label"], row["M gold"], row["M F1"]) for row in read_table("labels")]
    assert scores == [(first, "1", "0.0"), (second, "1", "100.0")]
    assert [(row["gold"], row["predicted"]) for row in read_table("boundaries")] == [
        ("Ann Lee", "Lee")
    ]
    assert [(row["M P"], row["M R"]) for row in read_table("precision")] == [("50.0", "50.0")]
    assert [row["scored gold"] for row in read_table("sizes")] == ["2"]
    for name, message in {"supervised": "needs a benchmark", "lables": "labels"}.items():
        assert message in run("report", "run", "--table", name, "-o", "t.md", status=2).stderr


def test_benchmarks_have_the_published_details(endpoint, samples):
    endpoint.answer = lambda _: []
    names = "cdr", "bc5-chem", "ebm-pico", "conll03"
    run("eval", *names, "--limit", 2, "--out", "run", *endpoint.options)
    by_task = {row["task"]: row for row in read_table("precision")}
    assert by_task["CDR"]["o1 (published) R"] == "41.2"
    assert by_task["bc5-chem"]["ChatGPT (published) R"] == "76.0"
    assert {row["system"]: row["CDR"] for row in read_table("supervised")}["Seq2Rel"] == "40.2/52.4"
    assert "4050" in {row["ChatGPT (published) gold"] for row in read_table("labels")}
    assert "5385" in {row["published test"] for row in read_table("sizes")}
    run("report", "run", "--figure", "errors", "-o", "errors.svg")
    assert "ChatGPT (published)" in Path("errors.svg").read_text("utf-8")


@pytest.mark.parametrize(("suite", "rounding"), [("biore", 0.15), ("blurb", 1)])
def test_each_published_f1_follows_from_its_precision_and_recall(suite, rounding):
    for row in load_suite(suite).rows:
        for precision, recall, f1 in zip(row.precision, row.recall, row.published, strict=False):
            assert 2 / (1 / precision + 1 / recall) == pytest.approx(f1, abs=rounding), row.title
