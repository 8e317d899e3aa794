"""A confidence belongs to a record, whoever made it."""

from pathlib import Path
from types import SimpleNamespace

import pytest

import spanwise
from support import ENTITIES, NAMES, PAIRS, load, run, save

TEXT = "Aspirin gave hives and a cough."
ENTITY_RECORDS = [
    {"text": "Aspirin", "type": "drug", "confidence": 0.25},
    {"text": "hives", "type": "city"},
    {"text": "cough", "type": "city", "confidence": 1.0},
]
PAIR_RECORDS = [
    {"drug": "Aspirin", "effect": "hives", "confidence": 0.25},
    {"drug": "Aspirin", "effect": "cough", "confidence": 0.9},
]


class Says:
    def __init__(self, records):
        self.extract = lambda documents: [records for _ in documents]


def confidences(document):
    return [record.get("confidence") for record in document.records]


def extract(task, records, **recipe):
    return spanwise.extract(task, TEXT, model=Says(records), recipe=spanwise.Recipe(**recipe))


def test_nothing_is_rejected_unless_a_minimum_is_stated():
    assert confidences(extract(ENTITIES, ENTITY_RECORDS)) == [0.25, None, 1]
    assert confidences(extract(ENTITIES, ENTITY_RECORDS, min_confidence=0.25)) == [0.25, None, 1]
    document = extract(ENTITIES, ENTITY_RECORDS, min_confidence=0.5)
    assert (confidences(document), document.status) == ([None, 1], "ok")
    assert [(rejection.fault, rejection.said["confidence"]) for rejection in document.rejected] == [
        ("low_confidence", 0.25)
    ]


def test_an_answer_that_is_needed_stays_however_unsure():
    task = NAMES | {"at_least_one": True}
    records = [{"name": "hives", "confidence": 0.1}, {"name": "cough", "confidence": 0.2}]
    assert confidences(extract(task, records, min_confidence=0.9)) == [0.2]


@pytest.mark.parametrize("many", [False, True])
def test_of_two_repeats_the_more_confident_is_kept(many):
    records = [{"name": "hives", "confidence": confidence} for confidence in (0.2, 0.9)]
    assert confidences(extract(NAMES | {"many": many}, records, min_confidence=0.5)) == [0.9]


def test_a_stated_minimum_is_in_the_signature_even_if_it_is_the_default(endpoint):
    gold = [{"text": TEXT, "records": []}]
    signatures = [
        spanwise.evaluate(
            PAIRS, gold=gold, model=endpoint.model(), recipe=recipe
        ).headline.signature
        for recipe in (spanwise.Recipe(), spanwise.Recipe(min_confidence=0.5))
    ]
    assert ["min_confidence" in signature for signature in signatures] == [False, True]


def test_a_chat_model_may_state_one(endpoint):
    endpoint.says([PAIR_RECORDS[0] | {"confidence": "high"}, PAIR_RECORDS[1]])
    assert confidences(endpoint.extract(PAIRS, TEXT)) == [None, 0.9]
    assert confidences(endpoint.extract(PAIRS, TEXT, min_confidence=0.95)) == [None]


def test_a_minimum_that_has_nothing_to_go_by_is_refused(endpoint):
    endpoint.says(["Oslo"])
    with pytest.raises(spanwise.UsageError, match="--logprobs or --votes N"):
        endpoint.extract(NAMES, ["Oslo", "in Oslo"], min_confidence=0.9)


def test_a_reply_that_alone_lacks_a_confidence_is_not_ok(endpoint):
    sure = [{"name": "Oslo", "confidence": 0.95}]
    endpoint.answer = lambda body: ["Oslo"] if "in Oslo" in str(body) else sure
    documents = endpoint.extract(NAMES, ["Oslo", "in Oslo"], min_confidence=0.9)
    assert [document.status for document in documents] == ["ok", "partial"]


def test_the_minimum_holds_for_every_model_though_only_one_votes(endpoint):
    endpoint.says(["Oslo"])
    unsure = SimpleNamespace(extract=lambda texts: [[{"name": "Oslo", "confidence": 0.4}]])
    gold = [{"text": "Oslo", "records": [{"name": "Oslo"}]}]
    recipe = spanwise.Recipe(votes=2, min_confidence=0.7)
    voted, unvoted = spanwise.evaluate_all(
        [(NAMES, gold)], [endpoint.model(), unsure], recipe=recipe
    )
    assert (voted.headline.score, unvoted.headline.score) == (100, 0)
    assert "min_confidence=0.7" in unvoted.headline.signature


def test_recipes_that_act_differently_are_not_equal():
    recipe = spanwise.Recipe
    assert recipe(min_confidence=0.5) != recipe() == recipe(temperature=0)
    assert recipe(base="paper") != recipe(base="paper", corrections=2)


@pytest.mark.parametrize("with_task", [False, True])
@pytest.mark.parametrize("ending", ["jsonl", "json", "csv", "xlsx", "parquet", "brat", "xml"])
@pytest.mark.parametrize(("task", "records"), [(ENTITIES, ENTITY_RECORDS), (PAIRS, PAIR_RECORDS)])
def test_it_survives_writing_and_reading(task, records, ending, with_task):
    document = extract(task, records)
    spanwise.write([document], f"found.{ending}", task=task)
    (read,) = spanwise.read(f"found.{ending}", task=task if with_task else None)
    assert (confidences(read), "confidence" in read.meta) == (confidences(document), False)


def test_a_curators_own_confidence_column_stays_theirs():
    Path("gold.csv").write_text("text,name,confidence\nto Oslo,Oslo,high\n")
    (document,) = spanwise.read("gold.csv", task=NAMES)
    assert (confidences(document), document.meta) == ([None], {"confidence": "high"})


def test_it_applies_to_predictions_from_elsewhere():
    gold = save("gold.jsonl", {"text": TEXT, "records": PAIR_RECORDS[1:]})
    spanwise.write([extract(PAIRS, PAIR_RECORDS)], "found.csv")
    score = [
        "score",
        save("task.yaml", PAIRS),
        "--gold",
        gold,
        "--predictions",
        "found.csv",
        "--json",
    ]
    results = [
        load(run(*score, *flags).stdout)[0]["results"][0]
        for flags in ([], ["--min-confidence", 0.5])
    ]
    assert [(result["tp"], result["fp"]) for result in results] == [(1, 1), (1, 0)]
    assert "min_confidence=0.5" in results[1]["signature"]
