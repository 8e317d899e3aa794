"""A model that finds something in every text must not look good."""

from pathlib import Path

import pytest
from playwright.sync_api import expect
from scipy.stats import binomtest

import spanwise
from support import NAMES, load, run, save, texts_in

ANN = [{"name": "Ann"}]
CASES = [([], ANN, "ok")] * 2 + [([], [], "ok")] * 6 + [([], [], "failed")]
CASES += [(ANN, ANN, "ok"), (ANN, [{"name": "left"}], "ok"), (ANN, [], "ok")]


def score(cases, *flags):
    documents = [{"id": number, "text": f"Ann left {number}"} for number in range(len(cases))]
    pairs = list(zip(documents, cases, strict=True))
    gold = save("gold.jsonl", *(document | {"records": wanted} for document, (wanted, *_) in pairs))
    said = save(
        "said.jsonl",
        *(
            document | {"records": records, "status": status}
            for document, (_, records, status) in pairs
        ),
    )
    return run("score", save("task.yaml", NAMES), "--gold", gold, "--predictions", said, *flags)


def test_the_share_of_empty_texts_with_a_record_is_reported():
    shown = " ".join(score(CASES).stdout.split())
    assert "False alarms: 2 of 8 texts without a record got one (25.0%" in shown
    assert "2 of 3 texts with a record got one (66.7%" in shown
    alarms = load(score(CASES, "--json").stdout)[0]["runs"][0]["analysis"]["false_alarms"]
    assert alarms["interval"] == pytest.approx(
        [100 * bound for bound in binomtest(2, 8).proportion_ci(method="wilson")], abs=0.01
    )


def test_gold_without_empty_texts_says_nothing_of_false_alarms():
    assert "alarms" not in score(CASES[-3:]).stdout


def test_the_report_leads_to_the_false_alarms(page):
    score(CASES, "--out", "run")
    run("report", "run")
    page.goto(Path("report.html").resolve().as_uri())
    page.get_by_role("button", name="none in gold (2 of 8)").click()
    expect(page.locator("article")).to_have_count(2)


@pytest.mark.parametrize(
    ("empty", "shots", "shown"),
    [(160, 5, 4), (160, 10, 8), (100, 4, 2), (40, 5, 1), (0, 5, 0), (160, 1, 0), (199, 5, 4)],
)
def test_demonstrations_have_the_pools_share_of_empty_texts(endpoint, empty, shots, shown):
    demos = [{"text": f"It rained {number}", "records": []} for number in range(empty)]
    demos += [{"text": f"Ann left {number}", "records": ANN} for number in range(200 - empty)]
    recipe = spanwise.Recipe(shots=shots)
    spanwise.extract(NAMES, "Bo", model=endpoint.model(), recipe=recipe, demos=demos)
    texts = texts_in(endpoint.requests[0])[:-1]
    assert (len(texts), sum("rained" in text for text in texts)) == (shots, shown)
