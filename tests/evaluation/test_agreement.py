"""Agreement between people's files equals what the field's libraries compute."""

import json
import random
from itertools import combinations
from statistics import fmean

import pytest
from sklearn.metrics import cohen_kappa_score, f1_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

import spanwise
from support import PAIRS, run, save

MOODS = ["glad", "sad", "calm"]
MOOD = {
    "instruction": "Which mood?",
    "many": False,
    "fields": {"mood": {"kind": "label", "labels": MOODS}},
}


def agreement(task, *people):
    files = [save(f"{number}.jsonl", *documents) for number, documents in enumerate(people)]
    assert "F1" in run("agreement", save("task.yaml", task), *files).stdout
    return json.loads(run("agreement", "task.yaml", *files, "--json").stdout)


@pytest.mark.parametrize("count", [2, 3, 4])
def test_kappa_and_f1_are_those_of_scikit_learn_and_statsmodels(count):
    chance = random.Random(count)
    truth = chance.choices(MOODS, [5, 3, 1], k=60)
    people = [
        [mood if chance.random() < 0.7 else MOODS[n % 3] for mood in truth] for n in range(count)
    ]
    files = (
        chance.sample(
            [{"text": f"Text {n}", "records": [{"mood": m}]} for n, m in enumerate(moods)], 60
        )
        for moods in people
    )
    found, pairs = agreement(MOOD, *files), list(combinations(people, 2))
    cohen = [cohen_kappa_score(*pair) for pair in pairs]
    fleiss = fleiss_kappa(aggregate_raters(list(zip(*people, strict=True)))[0])
    assert found["kappa"] == pytest.approx(cohen[0] if count == 2 else fleiss)
    assert [pair["kappa"] for pair in found["pairs"]] == pytest.approx(cohen)
    assert found["f1"] == pytest.approx(
        100 * fmean(f1_score(*pair, average="micro") for pair in pairs)
    )
    sad = fmean(f1_score(*pair, labels=["sad"], average="micro") for pair in pairs)
    assert found["labels"]["mood"]["sad"]["f1"] == pytest.approx(100 * sad)
    assert found["kappa_interval"][0] < found["kappa"] < found["kappa_interval"][1]


def note(number, *effects):
    records = [{"drug": "lead", "effect": effect} for effect in effects]
    return {"text": f"{number}: lead gave rash and fits.", "records": records}


def test_each_pair_is_compared_on_the_texts_that_both_labelled():
    first = [note(1, "rash", "fits"), note(2), note(9, "rash")]
    second, third = [note(3, "fits"), note(2), note(1, "rash")], [note(3, "rash")]
    found = agreement(PAIRS, first, second, third)
    assert [(pair["documents"], round(pair["f1"])) for pair in found["pairs"]] == [(2, 67), (1, 0)]
    assert (found["documents"], round(found["f1"]), "kappa" in found) == (3, 33, False)
    assert [round(each["f1"]) for each in found["fields"].values()] == [83, 33]


def test_an_item_that_one_person_skipped_is_no_disagreement():
    task = MOOD | {"given": {"person": "mention"}}
    given = [{"person": name} for name in ("Ann", "Bo", "Cy")]
    records = [item | {"mood": mood} for item, mood in zip(given, MOODS, strict=True)]
    whole, partly = (
        {"text": "Ann, Bo, Cy", "given": given, "records": records[:n]} for n in (3, 2)
    )
    for people in ([[whole], [partly]], [[partly], [whole]]):
        found = spanwise.measure_agreement(task, people)
        assert (found.f1.value, found.kappa.value) == (100, 1)


def test_undefined_figures_are_null():
    same = [{"text": text, "records": [{"mood": "sad"}]} for text in "ab"]
    assert agreement(MOOD, same, same)["kappa"] is None
    assert agreement(PAIRS, [note(1)], [note(1)])["f1"] is None


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["a.jsonl"], "at least two"),
        (["a.jsonl", "./a.jsonl"], "named twice"),
        (["a.jsonl", "b.jsonl"], "share no text"),
        (["a.jsonl", "b.jsonl", "c.jsonl"], "b.jsonl shares no text"),
    ],
)
def test_files_that_cannot_be_compared_are_refused(files, message):
    for name, number in {"a": 1, "b": 2, "c": 1}.items():
        save(f"{name}.jsonl", note(number, "rash"))
    assert message in run("agreement", save("task.yaml", PAIRS), *files, status=2).stderr


def test_people_who_agree_on_ten_texts_leave_some_doubt():
    labels = [{"text": f"Text {n}", "records": [{"mood": MOODS[n % 2]}]} for n in range(10)]
    found = agreement(MOOD, labels, labels)
    assert found["f1_interval"] == pytest.approx([72.2, 100], abs=0.1)
    assert found["kappa_interval"] == pytest.approx([0.445, 1], abs=0.001)
