"""Removing repeats, voting, scoring and comparing agree on when two records are the same."""

import pytest

import spanwise
from support import counts, read, run

TASK = {
    "instruction": "Find who is related.",
    "fields": {
        "first": "mention",
        "second": "mention",
        "kind": {"kind": "label", "labels": {"married": {"symmetric": True}, "owns": ""}},
        "witnesses": {"kind": "mention", "list": True, "optional": True},
    },
}
TEXT = "Al, Bo, Cy and Di"
MARRIED = {"first": "Al", "second": "Bo", "kind": "married"}
OWNS = MARRIED | {"kind": "owns"}
SWAPPED = {"first": "Bo", "second": "Al"}


@pytest.mark.parametrize(
    ("record", "other", "is_same"),
    [
        (MARRIED, dict(reversed(MARRIED.items())), True),
        (MARRIED | {"confidence": 0.2}, MARRIED | {"confidence": 0.9}, True),
        (MARRIED, MARRIED | SWAPPED, True),
        (MARRIED, MARRIED | {"witnesses": []}, True),
        (OWNS | {"witnesses": ["Cy", "Di"]}, OWNS | {"witnesses": ["Di", "Cy"]}, True),
        (OWNS, OWNS | SWAPPED, False),
        (OWNS, MARRIED, False),
        (OWNS | {"witnesses": ["Cy"]}, OWNS | {"witnesses": ["Cy", "Di"]}, False),
    ],
)
def test_every_stage_agrees(endpoint, record, other, is_same):
    distinct = 1 if is_same else 2
    assert len(read(TASK, TEXT, [record, other]).records) == distinct

    endpoint.answer = lambda request: [other if request["seed"] else record]
    assert len(endpoint.extract(TASK, TEXT, votes=2).records) == distinct

    first, second = ([{"text": TEXT, "records": [side]}] for side in (record, other))
    scored = spanwise.score(TASK, gold=first, predictions=second, out="a")
    assert counts(scored.headline) == ((1, 0, 0) if is_same else (0, 1, 1))

    spanwise.score(TASK, gold=second, predictions=second, out="b")
    run("compare", "a", "b", status=0 if is_same else 2)  # It refuses runs with different gold.


def test_a_pair_and_its_reverse_are_two_items_even_with_a_symmetric_label(endpoint):
    task = TASK | {"given": {"first": "mention", "second": "mention"}, "many": False}
    task["fields"] = {"kind": TASK["fields"]["kind"]}
    endpoint.says([{"item": number, "kind": "married"} for number in (1, 2)])
    text = {"text": TEXT, "given": [{"first": "Al", "second": "Bo"}, SWAPPED]}
    assert [len(endpoint.extract(task, text, votes=votes).records) for votes in (1, 2)] == [2, 2]
