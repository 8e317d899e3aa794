"""The seven types of error, from a scripted model."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import spanwise
from support import ENTITIES, PAIRS, TASKS, load

TEXT = "Ann Lee flew from Oslo to Lima in May."
GOLD = [{"text": "Ann Lee", "type": "person"}, {"text": "Oslo", "type": "city"}]
ANN, OSLO = ["Ann Lee", "person"], ["Oslo", "city"]
LINKS = {
    "instruction": "Find who met whom.",
    "fields": {
        "subject": "mention",
        "relation": {"kind": "label", "labels": ["met"]},
        "object": "mention",
    },
}


def evaluated(endpoint, reply, task=ENTITIES, text=TEXT, records=GOLD):
    endpoint.says(reply)
    recipe = spanwise.Recipe(verbatim=True, corrections=0)
    gold = [{"id": "a", "text": text, "records": records}]
    return spanwise.evaluate(task, gold=gold, model=endpoint.model(), recipe=recipe, out="run")


def found(counted):
    return {name: count for name, count in counted.items() if count}


@pytest.mark.parametrize(
    ("reply", "types"),
    [
        ([ANN, OSLO], {}),
        ([ANN], {"missing_span": 1}),
        ([ANN, OSLO, ["Paris", "city"]], {"unmentioned_span": 1}),
        ([ANN, OSLO, ["Lima", "city"]], {"unannotated_span": 1}),
        ([ANN, OSLO, OSLO], {"unannotated_span": 1}),
        ([ANN, OSLO, ["May", "month"]], {"unannotated_span": 1}),
        ([["Lee flew", "person"], OSLO], {"incorrect_offsets": 1}),
        ([["Ann", "person"], ["Lee", "drug"], OSLO], {"incorrect_offsets": 2}),
        ([ANN, ["Oslo", "capital"]], {"undefined_type": 1}),
        ([ANN, ["Oslo", "location"]], {"incorrect_type": 1}),
        ([ANN, {"type": "city"}], {"other": 1}),
        ("I cannot say.", {"other": 2}),
    ],
)
def test_each_type(endpoint, reply, types):
    assert found(evaluated(endpoint, reply).analysis.error_types) == types


def test_each_error_keeps_its_example(endpoint):
    evaluated(endpoint, [["Lee", "person"]])
    offsets, missing = load(Path("run/errors.jsonl"))
    assert (offsets["id"], offsets["type"]) == ("a", "incorrect_offsets")
    assert [offsets[side]["text"]["text"] for side in ("predicted", "missed")] == ["Lee", "Ann Lee"]
    assert (missing["predicted"], missing["missed"]["text"]["start"]) == (None, 18)


@pytest.mark.parametrize(
    ("said", "cause"),
    [(["Bo", "met", "Ann"], "wrong_direction"), (["Ann", "met", "Di"], "wrong_link")],
)
def test_right_mentions_that_are_wrongly_joined(endpoint, said, cause):
    records = [
        {"subject": subject, "relation": "met", "object": object_}
        for subject, object_ in (("Ann", "Bo"), ("Cy", "Di"))
    ]
    analysis = evaluated(endpoint, [said], LINKS, "Ann met Bo, and Cy met Di.", records).analysis
    assert found(analysis.false_positives) == {cause: 1}


def test_an_argument_of_the_wrong_event(endpoint):
    def event(trigger, kind, *arguments):
        listed = [{"text": text, "role": role} for text, role in arguments]
        return {"trigger": trigger, "type": kind, "arguments": listed}

    task = spanwise.load_task(TASKS / "events.yaml")
    (first, second), roles = list(task.fields["type"].labels.items())[:2], task.fields["arguments"]
    assert roles.is_list
    records = [
        event("hired", first[0], ("Acme", first[1].allows[0])),
        event("flew", second[0], ("Bo", second[1].allows[0])),
    ]
    reply = [event("flew", second[0], ("Acme", second[1].allows[0]))]
    analysis = evaluated(endpoint, reply, task, "Acme hired. Bo flew.", records).analysis
    assert found(analysis.false_positives) == {"wrong_link": 1}


WORDS = st.sampled_from(["Ann", "Ann Lee", "Lee flew", "Oslo", "Lima", "from Oslo"])
KNOWN = st.fixed_dictionaries({"text": WORDS, "type": st.sampled_from(["person", "city"])})
SAID = st.fixed_dictionaries(
    {"text": WORDS | st.just("Rome"), "type": st.sampled_from(["person", "city", "odd"])}
)


@given(
    st.lists(KNOWN, max_size=4),
    st.lists(SAID, max_size=5),
    st.sampled_from(["hard", "span", "soft"]),
)
def test_the_types_reconcile_with_fp_and_fn_in_any_order(wanted, said, match):
    def scored(records):
        gold, predictions = ([{"text": TEXT, "records": side}] for side in (wanted, records))
        return spanwise.score(ENTITIES, gold=gold, predictions=predictions, match=match)

    evaluation = scored(said)
    result, analysis = evaluation.headline, evaluation.analysis
    types = analysis.error_types
    assert types["missing_span"] + types["other"] + analysis.explained_misses == result.fn
    assert sum(types.values()) - types["missing_span"] - types["other"] == result.fp
    assert scored(said[::-1]).analysis.error_types == types


def test_a_wrong_edge_on_any_mention_of_an_entity_is_one_error():
    text = "Zinc. Gastralgia is common, and mild stomach pain followed."
    entities = [{"type": "effect", "ids": ["E1"], "mentions": ["Gastralgia"]}]
    entities[0]["mentions"].append({"text": "stomach pain", "start": 37, "end": 49})
    records = [{"drug": "Zinc", "effect": "Gastralgia"}]
    gold = [{"text": text, "entities": entities, "records": records}]
    said = [{"text": text, "records": [{"drug": "Zinc", "effect": "mild stomach pain"}]}]
    evaluation = spanwise.score(PAIRS, gold=gold, predictions=said, match="entity")
    assert [mistake.type for mistake in evaluation.analysis.mistakes] == ["incorrect_offsets"]
