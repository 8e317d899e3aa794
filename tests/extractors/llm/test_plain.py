"""Answers in plain words, and the correction loop of a verbatim recipe."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import spanwise
from support import NAMES, Said, load, read, run, save, spans

QUESTION = {"question": "Does it work?"}


def answer(task, reply, **options):
    item = {"pubmedqa": QUESTION, "biosses": {"sentence": "Another."}}.get(str(task))
    document = read(task, "It works.", reply, given=item, **options)
    return list(document.records[0].values())[-1] if document.records else None


@pytest.mark.parametrize(
    ("task", "reply", "label"),
    [
        ("pubmedqa", "Yes.", "yes"),
        ("pubmedqa", "**NO**", "no"),
        ("pubmedqa", "Answer: no, because there is no effect.", "no"),
        ("pubmedqa", "Yes, no doubt about it.", "yes"),
        ("pubmedqa", "Yes - it does.", "yes"),
        ("pubmedqa", "Is it yes or no? Maybe.", "maybe"),
        ("pubmedqa", "No harm was seen, so the answer is yes.", "yes"),
        ("pubmedqa", "<think>Yes.</think>No", "no"),
        ("pubmedqa", '"maybe"', "maybe"),
        ("pubmedqa", "Yes [1].", "yes"),
        ("pubmedqa", "Yes or no.", None),
        ("pubmedqa", "yes/no", None),
        ("pubmedqa", "Yes. No.", None),
        ("pubmedqa", "There is no way to tell.", None),
        ("pubmedqa", "I cannot say yes.", None),
        ("pubmedqa", "Does it work?", None),
        ("pubmedqa", "Yesterday.", None),
        ("blurb-ddi", "<mechanism>", "mechanism"),
        ("blurb-ddi", "DDI-advise.", "advice"),
        ("blurb-ddi", "The class is <int> here, as no effect is named.", "int"),
        ("blurb-ddi", "It is not mechanism; it is effect.", "effect"),
        ("blurb-ddi", "None", "none"),
        ("blurb-ddi", "mechanism, effect", None),
        ("blurb-ddi", "They have no effect.", None),
        ("blurb-chemprot", "CPR:4 (inhibitor)", "inhibitor"),
        ("blurb-chemprot", "An antagonist.", "antagonist"),
        ("blurb-chemprot", "CPR:44", None),
        ("gad", "1", "yes"),
        ("gad", "0.", "no"),
        ("gad", "0.5", None),
        ("biosses", "2.5", 2.5),
        ("biosses", "3/4", 3),
        ("biosses", "Score: 3 out of 4", 3),
        ("biosses", "The similarity of sentence 1 and sentence 2 is 3, as both name IL-2.", 3),
        ("biosses", "Both name miR-223 and p53. On a scale of 0 to 4, I would rate it a 1.", 1),
        ("biosses", "I give it a score of 2.2 (0-4).", 2.2),
        ("biosses", "Similarity (0 to 4): 4", 4),
        ("biosses", "The score is 2 or 3.", None),
        ("biosses", "2-3", None),
        ("biosses", "3/5", None),
        ("biosses", "Score: 3 out of 10", None),
        ("biosses", "They share 2 genes.", None),
        ("biosses", "The score is 7.", None),
    ],
)
def test_one_answer(task, reply, label):
    assert answer(task, reply) == label


def test_an_answer_that_was_cut_off_is_not_read():
    assert answer("pubmedqa", "Yes, or on second", finish="length") is None


def test_a_line_for_each_item():
    items = [QUESTION, {"question": "Is it safe?"}]
    records = read("pubmedqa", "It works.", "1. Yes\n2. No, sadly.", given=items).records
    assert [record["answer"] for record in records] == ["yes", "no"]
    assert read("pubmedqa", "It works.", "Yes", given=items).status == "failed"


@pytest.mark.parametrize(
    ("reply", "names"),
    [
        ("zinc, 1,2-diol and more", None),
        ("zinc, 1,2-diol", ["zinc", "1,2-diol"]),
        ("Names: zinc; 1,2-diol.", ["zinc", "1,2-diol"]),
        ("Here they are:\n- zinc\n- lead", ["zinc"]),
        ("None.", []),
        ("No names were found.", []),
        ("No idea.", None),
    ],
)
def test_a_list(reply, names):
    document = read(NAMES, "Add zinc to the 1,2-diol.", reply)
    extracted = [record["name"].text for record in document.records]
    assert (extracted if document.status == "ok" else None) == names


def test_a_list_of_labels():
    records = read("hoc", "x", "Inducing angiogenesis, and resisting cell death.").records
    assert [record["hallmark"] for record in records] == [
        "inducing angiogenesis",
        "resisting cell death",
    ]


@given(st.lists(st.sampled_from([*" .,:?<>/-\n(", "yes", "no", "4", "is", "ſ", "İ", "score", "٣"])))
def test_any_words_give_an_allowed_answer_or_none(pieces):
    assert answer(SMALL[0], "".join(pieces)) in ("yes", "no", "is", None)
    assert 0 <= (answer(SMALL[1], "".join(pieces)) or 0) <= 4


SMALL = [
    {"instruction": "Say.", "many": False, "fields": {"answer": field}}
    for field in (
        {"kind": "label", "labels": ["yes", "no", "is"]},
        {"kind": "number", "min": 0, "max": 4},
    )
]


def under_paper(endpoint, task, *gold):
    options = ["--gold", save("gold.jsonl", *gold), "--recipe", "paper", "--out", "run", "--json"]
    (figures,) = json.loads(run("eval", task, *options, *endpoint.options).stdout)["runs"]
    return figures


def asked(word):
    return {"id": word, "text": "It works.", "given": QUESTION, "records": [{"answer": word}]}


@pytest.mark.parametrize("faulty", ["It may.", "Maybe", "No, because it fails."])
def test_a_fault_gets_a_turn_that_quotes_it_and_restates_the_form(endpoint, faulty):
    endpoint.says(faulty, "Yes")
    figures = under_paper(endpoint, "pubmedqa", asked("yes"))
    first, second = (request["messages"] for request in endpoint.requests)
    assert "maybe" not in first[0]["content"]
    assert second[-2] == {"role": "assistant", "content": faulty}
    assert "one of yes, no." in second[-1]["content"]
    assert (figures["summary"]["asked_again"], figures["summary"]["changed"]) == (1, 1)
    assert figures["uncorrected"]["score"] == 0


def test_rounds_are_bounded_and_failures_stay_in_the_denominator(endpoint):
    endpoint.says(*(Said(f"Hm {number}.") for number in range(9)))
    save("gold.jsonl", asked("maybe"))
    paper = spanwise.Recipe(base="paper")
    evaluation = spanwise.evaluate(
        "pubmedqa", gold="gold.jsonl", model=endpoint.model(), recipe=paper
    )
    assert (len(endpoint.requests), evaluation.headline.score, evaluation.headline.fn) == (4, 0, 1)


def test_the_default_recipe_takes_an_answer_with_reasons_as_it_is(endpoint):
    endpoint.says("No, because it fails.")
    assert endpoint.extract("pubmedqa", asked("yes")).records[0]["answer"] == "no"
    assert len(endpoint.requests) == 1


def test_entities_that_are_not_in_the_text_are_corrected_or_cost(endpoint, tmp_path):
    gold = {"text": "X - linked gout , or gout", "records": [{"text": "X - linked gout"}]}
    endpoint.says(["X-linked gout", "flu"], ["X-linked gout", "gout", "gout"])
    figures = under_paper(endpoint, "ncbi-disease", gold)
    assert '"flu" is not in the text' in endpoint.requests[1]["messages"][-1]["content"]
    assert (figures["uncorrected"]["tp"], figures["uncorrected"]["fp"]) == (1, 1)
    (kept,) = load(tmp_path / "run" / "predictions.jsonl")
    assert spans(spanwise.Document(**kept)) == [(0, 15), (21, 25)]
