"""Corrections, token limits and long texts, against a scripted endpoint."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import spanwise
from spanwise.extractors.passages import split_into_passages
from support import ENTITIES, NAMES, TASKS, Failure, Said, spans, texts_in

CUT = Said('{"entities":[{"text":"Oslo","type":"city"},{"text":"Li', "length", (10, 8))
OVERFLOW = Failure(400, {"message": "too long", "code": "context_length_exceeded"})


def capitalised(request):
    return re.findall(r"\b[A-Z]\w+", texts_in(request)[-1])


@pytest.mark.parametrize(
    ("first", "told"), [("Sorry, no.", "no JSON"), (["Bergen"], '"Bergen" is not in the text')]
)
def test_the_model_is_told_its_fault_and_asked_again(endpoint, first, told):
    endpoint.says(first, ["Oslo"])
    document = endpoint.extract(NAMES, "Oslo is cold.")
    assert (document.status, spans(document), document.rejected) == ("ok", [(0, 4)], [])
    assert dict(document.usage) == {
        "requests": 2,
        "corrections": 1,
        "input_tokens": 20,
        "output_tokens": 10,
        "cost": None,
    }
    assert told in endpoint.requests[1]["messages"][-1]["content"]


@pytest.mark.parametrize("corrections", [0, 2, 4])
def test_corrections_are_bounded(endpoint, corrections):
    endpoint.answer = lambda _: f"No, {len(endpoint.requests)} times no."
    document = endpoint.extract(NAMES, "Oslo", corrections=corrections)
    assert (document.status, len(endpoint.requests)) == ("failed", corrections + 1)


@pytest.mark.parametrize("second", ["Sorry.", [], Failure(500)])
def test_a_correction_loses_nothing(endpoint, second):
    endpoint.says(["Oslo", "Bergen"], second)
    document = endpoint.extract(NAMES, "Oslo is cold.")
    assert (document.status, spans(document), len(document.rejected)) == ("ok", [(0, 4)], 1)


def test_a_name_from_an_example_is_rejected(endpoint):
    record = {"text": "Zorbex", "type": "drug"}
    task = ENTITIES | {"examples": [{"text": "Take Zorbex.", "records": [record]}]}
    endpoint.says([record])
    document = endpoint.extract(task, "It rained all day.")
    assert (document.records, [rejection.fault for rejection in document.rejected]) == (
        [],
        ["not_in_text"],
    )
    assert texts_in(endpoint.requests[0]) == ["Take Zorbex.", "It rained all day."]


def test_context_is_shown_and_never_grounded(endpoint):
    endpoint.says(["Norway"])
    document = endpoint.extract(NAMES, {"text": "Oslo", "context": "About Norway."})
    assert "About Norway." in endpoint.requests[0]["messages"][-1]["content"]
    assert (document.records, len(document.rejected)) == ([], 1)


def test_one_cut_off_reply_marks_only_its_document(endpoint):
    good = [{"text": "Rome", "type": "city"}]
    endpoint.answer = lambda request: CUT if "Lima" in texts_in(request)[-1] else good
    documents = endpoint.extract(ENTITIES, ["Rome", "Oslo and Lima", "To Rome"])
    assert [document.status for document in documents] == ["ok", "partial", "ok"]
    assert [spans(document) for document in documents] == [[(0, 4)], [(0, 4)], [(3, 7)]]


def test_a_cut_off_reply_gets_more_tokens_and_never_a_longer_prompt(endpoint):
    endpoint.says(CUT)
    document = endpoint.extract(ENTITIES, "Oslo and Lima", max_tokens=8)
    assert [request["max_tokens"] for request in endpoint.requests] == [8, 16, 32]
    assert all(
        request["messages"] == endpoint.requests[0]["messages"] for request in endpoint.requests
    )
    assert (document.usage.input_tokens, document.usage.output_tokens) == (30, 24)


@pytest.mark.parametrize("too_much", [Said('["Oslo", "Li', "length"), OVERFLOW])
def test_a_text_that_is_too_much_is_split(endpoint, too_much):
    endpoint.answer = lambda request: (
        too_much if len(capitalised(request)) > 1 else capitalised(request)
    )
    document = endpoint.extract(NAMES, "Oslo is cold. Lima is not. Rome is old.")
    assert (document.status, spans(document)) == ("ok", [(0, 4), (14, 18), (27, 31)])


def test_a_failed_chunk_is_named_and_a_rerun_asks_for_it_alone(endpoint):
    text = "Oslo is a cold place in a long winter.  Lima is a warm place all the year round."
    endpoint.answer = lambda request: (
        "Sorry, no." if "Lima" in capitalised(request) else capitalised(request)
    )
    document = endpoint.extract(NAMES, text, chunk_size=40)
    assert (document.status, spans(document)) == ("partial", [(0, 4)])
    assert "(40, 80)" in document.reason

    endpoint.requests.clear()
    endpoint.answer = capitalised
    document = endpoint.extract(NAMES, text, chunk_size=40)
    assert (document.status, spans(document)) == ("ok", [(0, 4), (40, 44)])
    assert [texts_in(request) for request in endpoint.requests] == [[text[40:]]]


def test_overlapping_chunks_give_each_mention_once(endpoint):
    text = " ".join(f"Town{number} is near." for number in range(200))
    endpoint.answer = capitalised
    document = endpoint.extract(NAMES, text, chunk_size=400)
    assert spans(document) == [match.span() for match in re.finditer(r"Town\d+", text)]
    assert sum(len(capitalised(request)) for request in endpoint.requests) > 200


def test_a_one_answer_task_is_never_cut(endpoint):
    endpoint.says(OVERFLOW)
    asked = {"text": "It works. " * 50, "question": "Does it?"}
    document = endpoint.extract(TASKS / "questions.yaml", asked, chunk_size=40)
    assert (document.status, len(endpoint.requests)) == ("failed", 1)
    assert "longer context" in document.reason


def test_a_refusal_is_reported_and_not_argued_with(endpoint):
    endpoint.says(Said(None, refusal="I will not."))
    document = endpoint.extract(NAMES, "Oslo")
    assert (document.status, len(endpoint.requests)) == ("failed", 1)
    assert "I will not." in document.reason


def test_fresh_attempts_change_only_the_seed(endpoint):
    endpoint.says("No.", "Never.", ["Oslo"])
    document = endpoint.extract(NAMES, "Oslo", corrections=0, attempts=3, seed=5)
    assert spans(document) == [(0, 4)]
    assert [(request["seed"], len(request["messages"])) for request in endpoint.requests] == [
        (5, 2),
        (6, 2),
        (7, 2),
    ]


def test_a_blank_text_needs_no_request(endpoint):
    assert endpoint.extract(NAMES, " \n").status == "ok"
    assert endpoint.requests == []


def test_a_text_is_never_its_own_demonstration(endpoint):
    demos = [{"text": name, "records": [{"name": name}]} for name in ("Oslo", "Lima", "Rome")]
    recipe = spanwise.Recipe(shots=2)
    spanwise.extract(NAMES, "OSLO ", demos=demos, recipe=recipe, model=endpoint.model())
    assert sorted(texts_in(endpoint.requests[0])[:-1]) == ["Lima", "Rome"]


@given(st.text("Ab .\n。杭", min_size=1, max_size=200), st.integers(1, 60))
def test_passages_cover_the_text_within_their_size(text, size):
    passages = split_into_passages(text, size)
    assert all(0 < end - start <= size for start, end in passages)
    assert {index for span in passages for index in range(*span)} == set(range(len(text)))


def test_demonstrations_show_different_things(endpoint):
    def labelled(text, label):
        return {"text": text, "records": [{"text": text.split()[1], "type": label}]}

    demos = [labelled(f"to Town{number} now", "city") for number in range(9)]
    demos.append(labelled("ask Ann why", "person"))
    for seed in range(3):
        recipe = spanwise.Recipe(shots=2, seed=seed)
        spanwise.extract(ENTITIES, "x", demos=demos, recipe=recipe, model=endpoint.model())
        assert sorted(text[:3] for text in texts_in(endpoint.requests[-1])) == ["ask", "to ", "x"]
