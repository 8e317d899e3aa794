"""The score of each field says which one is to blame."""

from dataclasses import astuple

import pytest

import spanwise
import toy

FIELDS = {
    "drug": "mention",
    "effects": toy.mention(list=True),
    "degree": toy.label("mild", "severe", optional=True),
}
TEXT = "A B C D x y z"


def score(gold, said, **task):
    task = {"instruction": "Find them.", "fields": FIELDS} | task
    sides = ([{"text": TEXT, "records": records}] for records in (gold, said))
    return spanwise.score(task, gold=next(sides), predictions=next(sides)).headline


def test_each_field_is_scored_where_the_others_are_right():
    gold = [
        {"drug": "A", "effects": ["x"], "degree": "mild"},
        {"drug": "B", "effects": ["x", "y"]},
        {"drug": "C", "effects": ["z"], "degree": "severe"},
        {"drug": "D", "effects": ["y"], "degree": "mild"},
    ]
    said = [gold[0], {"drug": "B", "effects": ["y"]}, {"drug": "C", "effects": ["z"]}]
    result = score(gold, said)
    assert result.score == pytest.approx(200 / 7)
    assert {name: astuple(each) for name, each in result.fields.items()} == {
        "drug": pytest.approx((100, 100, 100, 200 / 7)),
        "effects": pytest.approx((100, 200 / 3, 80, 400 / 7)),
        "degree": pytest.approx((100, 50, 200 / 3, 400 / 7)),
    }


def test_a_wrong_label_of_a_symmetric_pair_is_the_labels_fault():
    labels = {"mixes": {"symmetric": True}, "meets": {"symmetric": True}}
    fields = {"a": "mention", "b": "mention", "how": {"kind": "label", "labels": labels}}
    gold, said = [{"a": "A", "b": "B", "how": "mixes"}], [{"a": "B", "b": "A", "how": "meets"}]
    found = score(gold, said, fields=fields).fields
    assert [each.score_if_right for each in found.values()] == [0, 0, 100]


def test_a_task_of_one_field_has_no_scores_of_fields():
    assert "fields" not in score([{"a": "A"}], [{"a": "B"}], fields={"a": "mention"}).to_dict()
