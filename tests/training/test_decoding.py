"""What a trained model does with texts, items and labels that are unlike those it learned from."""

import pytest

import spanwise
import toy
from spanwise.core.record import mentions_in


@pytest.fixture
def train(tiny_encoder, network_only):
    def train(task, **sources):
        return spanwise.train(task, "model", encoder=tiny_encoder, **sources)

    return train


def test_a_single_record_is_put_together_from_all_the_windows(train):
    shape = "one record of mentions"
    model = train(toy.task(shape), gold=toy.documents(shape, 150))
    quiet = "All was well again. "
    texts = [
        f"1000: Anna and Carla flew home. {quiet * count}Boris flew to Lima. {quiet * 9}"
        for count in range(20, 40)
    ]
    by_text = [
        document.records for document in spanwise.extract(toy.task(shape), texts, model=model)
    ]
    whole = [
        list(map(str, mentions_in(records))) == ["Anna", "Carla", "Boris", "Lima"]
        for records in by_text
    ]
    assert sum(whole) >= 15  # The tiny model may miss a name at some places in a window.


def test_the_order_of_the_given_fields_does_not_matter(train):
    def document(number, words, order):
        first, second = words if order == "before" else words[::-1]
        record = {"subject": words[0], "object": words[1], "order": order}
        return {"text": f"{number}: So {first} meets {second}.", "records": [record]}

    pairs = [(drug, other) for drug in toy.DRUGS for other in toy.DRUGS if drug != other]
    gold = [
        document(number, pair, order)
        for number, pair in enumerate(pairs)
        for order in ("before", "after")
    ]
    task = {"instruction": "Say which is first.", "many": False}
    task |= {"fields": {"order": toy.label("before", "after")}}
    model = train(task | {"given": {"subject": "mention", "object": "mention"}}, gold=gold)
    reordered = task | {"given": {"object": "mention", "subject": "mention"}}
    assert spanwise.evaluate(reordered, gold=gold, model=model).headline.score > 90


def test_records_keep_rules_that_the_silver_breaks(train):
    fields = {
        "stars": {"kind": "number", "integer": True, "min": 1, "max": 5},
        "drugs": toy.mention(list=True, min_items=2, optional=True),
        "course": toy.group({"pills": "number", "days": "number"}, optional=True),
    }
    task = {"instruction": "Rate it.", "many": False, "fields": fields}
    silver = [
        {
            "text": f"{number}: {drug} and {other}.",
            "records": [{"stars": 10, "drugs": [drug, other]}],
        }
        for number, (drug, other) in enumerate(zip(toy.DRUGS * 9, toy.DRUGS[1:] * 9, strict=False))
        if drug != other
    ]
    course = {"stars": 10, "course": {"pills": 2, "days": 7}}
    silver += [{"text": f"{number}: All was well.", "records": [course]} for number in range(20)]
    model = train(task, silver=silver)
    extracted = spanwise.extract(task, ["9: aspirin and.", "9: All was well."], model=model)
    spanwise.write(extracted, "found.jsonl")
    records = [document.records[0] for document in spanwise.read("found.jsonl", task=task)]
    assert [(record["stars"], record.get("drugs")) for record in records] == [(5, None), (5, None)]
    assert [record.get("course") for record in records] == [None, course["course"]]


def test_a_name_is_not_cut_in_two_after_its_initials(train):
    names = ["D.A. Berg", "J. Berg", "Anna"]
    gold = [
        {"text": f"Cup {number} ( {name} ) .", "records": [{"name": name}]}
        for number, name in enumerate(names * 20)
    ]
    task = {"instruction": "Find the names.", "fields": {"name": "mention"}}
    found = spanwise.extract(task, "Cup 99 ( D.A. Berg ) .", model=train(task, gold=gold))
    assert [record["name"].text for record in found.records] == ["D.A. Berg"]
