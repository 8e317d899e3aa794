"""Texts that are older than a required field teach their other fields, and nothing about that."""

import pytest

import spanwise
import toy


def without(field, document):
    records = [{name: each[name] for name in each if name != field} for each in document["records"]]
    return document | {"records": records, "meta": {"unlabelled_fields": field}}


def test_the_field_is_not_learned_as_absent(train, network_only):
    about_gout = [each for each in toy.documents("pairs", 1500, seed=2) if "gout" in each["text"]]
    older = [without("effect", document) for document in about_gout]
    assert "no text is labelled in 'effect'" in train(gold=older, status=2).stderr
    train(gold=toy.GOLD + older, epochs=20)
    assert spanwise.evaluate(toy.TASK, gold=about_gout[:50], model="model").headline.recall > 90


@pytest.mark.parametrize("only", ["network_only", "baselines_only"])
def test_the_fields_that_a_model_decides_after_it_are_still_learned(train, request, only):
    """Only the older texts have trips, whose arguments are decided after the new label."""
    request.getfixturevalue(only)
    task = toy.task("events")
    task["fields"] = task["fields"] | {"tense": toy.label("past", "future")}
    gold = []
    for document in toy.documents("events", 300):
        records = [record | {"tense": "past"} for record in document["records"]]
        has_trip = any(record["type"] == "trip" for record in records)
        gold.append(without("tense", document) if has_trip else document | {"records": records})
    train(task=task, gold=gold, epochs=25)
    trips = [document for document in gold if "meta" in document]
    assert spanwise.evaluate(task, gold=trips[:50], model="model").headline.score > 85
