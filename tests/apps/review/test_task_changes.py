"""A task may grow while it is being labelled, but another task inherits no decision."""

import shutil
from pathlib import Path

import pytest

import spanwise
from reviews import GOLD, ask, review
from spanwise.apps.review.session import ReviewPageRequest
from support import ENTITIES, NAMES, PAIRS, ROOT, counts, load, run, save

SEVERITY = {"kind": "label", "labels": ["mild", "severe"]}
FOUND = [
    {"text": f"{drug} gave a rash.", "records": [{"drug": drug, "effect": "rash"}]}
    for drug in ("Aspirin", "Codeine", "Heparin")
]


def grown(task, **fields):
    return task | {"fields": task["fields"] | fields}


def confirm(task, *documents):
    with review(task, *documents) as session:
        for _ in documents:
            ask(session, "confirm")


def count(session):
    return session.answer(ReviewPageRequest())["counts"]


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (ENTITIES | {"instruction": "Find each drug."}, 'instruction is "Find the names."'),
        (grown(ENTITIES, type={"kind": "label", "labels": ["gene"]}), "'person' is a label"),
        (ENTITIES | {"fields": {"text": "mention"}}, "'type' is a field"),
    ],
)
def test_other_words_are_another_task_unless_the_person_says_not(other, words):
    confirm(ENTITIES, {"text": "Ann"})
    with (
        pytest.raises(spanwise.UsageError, match=f"{words}.*--same-task"),
        review(other, {"text": "Ann"}),
    ):
        pass
    for options in ({"is_same_task": True}, {}):
        with review(other, {"text": "Ann"}, **options) as session:
            assert count(session) == {"confirmed": 1}


@pytest.mark.parametrize(
    "other", [NAMES, ENTITIES | {"many": False}, grown(ENTITIES, type="mention")]
)
def test_another_shape_never_inherits_even_an_empty_text(other):
    confirm(ENTITIES, {"text": "Ann"})
    refusal = pytest.raises(spanwise.UsageError, match=r"another task.*another gold with -o$")
    with refusal, review(other, {"text": "Ann"}, is_same_task=True):
        pass


def test_a_log_that_does_not_know_its_task_refuses_one_with_other_fields():
    folder = Path(shutil.copytree(ROOT / "tests/stored/review-log-2", "old"))
    before = (folder / "found.gold.decisions.jsonl").read_bytes()
    texts = save("texts.jsonl", {"text": "Oslo"})
    arguments = ["--task", save("pairs.yaml", PAIRS), "-o", folder / "found.gold.jsonl"]
    assert "do not fit this task" in run("review", texts, *arguments, status=2).stderr
    assert (folder / "found.gold.decisions.jsonl").read_bytes() == before


def test_a_new_label_or_optional_field_keeps_the_gold(caplog):
    document = {"text": "Ann", "records": [{"text": "Ann", "type": "person"}]}
    confirm(ENTITIES, document)
    before = GOLD.read_bytes()
    labels = {"kind": "label", "labels": ["gene", *ENTITIES["fields"]["type"]["labels"]]}
    task = grown(ENTITIES, type=labels, severity=SEVERITY | {"optional": True})
    with review(task, document) as session:
        assert (count(session), GOLD.read_bytes()) == ({"confirmed": 1}, before)
    assert 'labelled without "gene"' in caplog.text


def test_a_new_required_field_is_unlabelled_until_it_is_given():
    confirm(PAIRS, *FOUND[:2])
    task = grown(PAIRS, severity=SEVERITY)
    with review(task, *FOUND) as session:
        assert count(session) == {"open": 3}
        with pytest.raises(spanwise.UsageError, match='"severity" is missing'):
            ask(session, "confirm")
        ask(session, "write", row=0, record=FOUND[0]["records"][0] | {"severity": "mild"})
        assert count(session) == {"confirmed": 1, "open": 2}
        assert "1 is not yet labelled in the field severity." in session.conclude()["findings"]
    assert [line["meta"].get("unlabelled_fields") for line in load(GOLD)] == [None, "severity"]
    (silver,) = load(GOLD.with_suffix(".model-labelled.jsonl"))
    assert silver["meta"] == {"unlabelled_fields": "severity"}

    # The first text's severity is wrong, and nobody knows about the second's.
    said = [each | {"records": [each["records"][0] | {"severity": "severe"}]} for each in FOUND[:2]]
    said = [each | {"id": line["id"]} for each, line in zip(said, load(GOLD), strict=True)]
    scores = [{"name": "all"}, {"name": "pairs", "fields": ["drug", "effect"]}]
    scores.append({"name": "severity", "fields": ["severity"]})
    run("convert", GOLD, "gold.csv", "--task", "task.yaml")
    for gold in (GOLD, "gold.csv"):
        results = spanwise.score(task | {"scores": scores}, gold=gold, predictions=said).results
        assert list(map(counts, results)) == [(1, 1, 1), (2, 0, 0), (0, 1, 1)]
    assert spanwise.measure_agreement(task, [GOLD, said]).f1.value == 50
    prompt = run("extract", "task.yaml", "--demos", GOLD, "--show-prompt", stdin="Hello").stdout
    assert ("Aspirin" in prompt, "Codeine" in prompt) == (True, False)

    with review(PAIRS, *FOUND, is_same_task=True) as session:
        assert count(session) == {"confirmed": 2, "open": 1}


def test_a_new_list_stays_unlabelled_in_a_spreadsheet():
    confirm(PAIRS, FOUND[0])
    with review(grown(PAIRS, tags=SEVERITY | {"list": True}), FOUND[0]):
        run("convert", GOLD, "gold.csv", "--task", "task.yaml")
    (document,) = spanwise.read("gold.csv", task="task.yaml")
    assert ("tags" in document.records[0], document.meta["unlabelled_fields"]) == (False, "tags")
