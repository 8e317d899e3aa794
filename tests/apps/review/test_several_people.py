"""Texts are dealt out, each person keeps her own log, and a further one makes one gold."""

from pathlib import Path

import pytest

import spanwise
from reviews import ask, review
from spanwise.apps.review.session import ReviewPageRequest
from spanwise.apps.review.start import open_review_session
from spanwise.apps.review.team import Team
from support import ENTITIES, NAMES, TASKS, load, run, save

TEXTS = [{"text": f"Text {number}"} for number in range(110)]


def list_texts(name, members, documents):
    with review(NAMES, *documents, team=Team(name, members, 0.1)) as session:
        return {
            each["text"] for each in session.answer(ReviewPageRequest(action="list"))["documents"]
        }


def test_each_text_goes_to_one_person_or_to_all_however_each_lists_them():
    ann = list_texts("ann", ("ann", "bo", "cy"), TEXTS[:100])
    bo = list_texts("bo", ("cy", "bo", "ann"), TEXTS[99::-1])
    cy = list_texts("cy", ("bo", "ann", "cy"), TEXTS[:100])
    assert (len(ann | bo | cy), len(ann), len(bo), len(cy)) == (100, 40, 40, 40)
    assert (ann & bo == bo & cy == ann & cy, len(ann & bo)) == (True, 10)
    assert len(bo - list_texts("bo", ("ann", "bo", "cy"), TEXTS)) <= 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--team ann,bo", "with --annotator NAME"),
        ("--team ann,bo --annotator anne", "did you mean 'ann'"),
        ("--team ann,Ann --annotator ann", "two or more different names"),
        ("--team ann,bo --annotator ann --overlap 20", "a share from 0 to 1"),
        ("--annotator ../ann", "only letters"),
        ("--annotator bo -o found.ann.gold.jsonl", "the decisions of ann"),
        ("--adjudicate", "at least two labelled files"),
        ("found.ann.gold.jsonl", "add --adjudicate"),
    ],
)
def test_what_cannot_be_meant_is_refused(options, message):
    with review(NAMES, *TEXTS[:2], team=Team("ann")) as session:
        ask(session, "confirm")
    done = run("review", "found.jsonl", "--task", "task.yaml", *options.split(), status=2)
    assert message in " ".join(done.stderr.split())


def adjudicate(task, **files):
    paths = [save(f"{name}.jsonl", *documents) for name, documents in files.items()]
    file = task if isinstance(task, Path) else save("task.yaml", task)
    return open_review_session(paths, str(file), adjudicate=True)


def entities(text, **types):
    records = [{"text": words.replace("_", " "), "type": kind} for words, kind in types.items()]
    return {"text": text, "records": records}


def group_disputes(session):
    disputes = {}
    for entry in session.answer(ReviewPageRequest())["document"]["records"]:
        if "dispute" in entry:
            disputes.setdefault(entry["dispute"], []).append(entry)
    return list(disputes.values())


def test_three_people_are_reconciled_and_the_gold_says_by_whom():
    text = "Ann left New York for Oslo with Rex."
    files = {
        "ann": [entities(text, Ann="person", New_York="city", Oslo="city"), entities("Alone")],
        "bo": [entities(text, Ann="person", York="city", Oslo="location")],
        "cy": [entities(text, Ann="person", New_York="city", Oslo="drug", Rex="person")],
    }
    with adjudicate(ENTITIES, **files) as session:
        assert [line["text"] for line in load(Path("adjudicated.jsonl"))] == ["Alone"]
        disputes = group_disputes(session)
        holders = [[entry["holders"] for entry in dispute] for dispute in disputes]
        assert holders == [[("ann", "cy"), ("bo",)], [("ann",), ("bo",), ("cy",)], [("cy",)]]
        for dispute, sides in zip(disputes, (["cy"], [], ["bo"]), strict=True):
            ask(session, "settle", row=dispute[0]["row"], sides=sides)
        ask(session, "write", record={"text": "for Oslo", "type": "city"})
    with adjudicate(ENTITIES, **files) as session:
        ask(session, "confirm")
    settled, _ = spanwise.read("adjudicated.jsonl")
    assert [record["text"].text for record in settled.records] == ["Ann", "New York", "for Oslo"]
    notes = settled.meta["review"]
    assert [entry["by"] for entry in notes["confirmed"]] == [["ann", "cy"], ["adjudicator"]]
    assert len(notes["removed"]) == 5


def test_other_concepts_disagree_and_a_changed_file_is_settled_anew():
    def name(concept):
        return [{"text": "Ann", "records": [{"name": {"text": "Ann", "ids": [concept]}}]}]

    with adjudicate(NAMES, ann=name("1"), bo=name("2"), cy=name("3")) as session:
        ((first, _, _),) = group_disputes(session)
        ask(session, "settle", row=first["row"], sides=["cy"])
    for _ in range(2):
        with adjudicate(NAMES, ann=name("1"), bo=name("2"), cy=name("2")) as session:
            ((first, second),) = group_disputes(session)
            if "is_settled" not in second:
                ask(session, "settle", row=first["row"], sides=["bo"])
            else:
                ask(session, "confirm")
    assert spanwise.read("adjudicated.jsonl")[0].records[0]["name"].ids == ("2",)


def test_an_item_that_one_person_skipped_is_no_disagreement():
    given = [{"question": "Is it?"}, {"question": "Was it?"}]

    def answer(*answers):
        records = [item | {"answer": word} for item, word in zip(given, answers, strict=False)]
        return [{"text": "So it is.", "given": given, "records": records}]

    with adjudicate(TASKS / "questions.yaml", ann=answer("yes"), bo=answer("no", "no")) as session:
        ((first, _),) = group_disputes(session)
        ask(session, "settle", row=first["row"], sides=["ann"])
        ask(session, "confirm")
    assert [each["answer"] for each in load(Path("adjudicated.jsonl"))[0]["records"]] == [
        "yes",
        "no",
    ]
