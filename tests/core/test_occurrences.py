"""A record lands on the words that say it, or is marked if that cannot be known."""

import csv
import json
from pathlib import Path

import pytest

import spanwise
from support import ENTITIES, NAMES, PAIRS, read, run, save, spans

CLAIMS = PAIRS | {
    "fields": PAIRS["fields"] | {"status": {"kind": "label", "labels": ["asserted", "negated"]}}
}
FIRST = "Aspirin caused no rash in adults."
SECOND = "In children, however, the use of Aspirin was followed by a rash."
TEXT = f"{FIRST} {SECOND}"
IN_FIRST, IN_SECOND = [(0, 7), (18, 22)], [(67, 74), (93, 97)]
ASSERTED = {"drug": "Aspirin", "effect": "rash", "status": "asserted"}
NEGATED = ASSERTED | {"status": "negated"}


def other_places(document):
    return [
        [list(record[name].other_places) for name in ("drug", "effect")]
        for record in document.records
    ]


def test_one_sentence_outranks_the_exact_letter_case():
    text = "Linezolid-induced optic neuropathy. We stopped linezolid."
    document = read(PAIRS, text, [{"drug": "linezolid", "effect": "optic neuropathy"}])
    assert (spans(document), other_places(document)) == ([(0, 9), (18, 34)], [[[], []]])


def test_an_acronym_is_not_taken_for_a_word():
    document = read(PAIRS, "She has ALL. We gave all of them MTX.", [["MTX", "ALL"]])
    assert spans(document) == [(33, 36), (8, 11)]


def test_words_that_stand_together_twice_have_other_places():
    document = read(CLAIMS, TEXT, [ASSERTED])
    assert (spans(document), other_places(document)) == (IN_FIRST, [[[(67, 74)], [(93, 97)]]])


@pytest.mark.parametrize(
    ("records", "is_marked"), [([ASSERTED, ASSERTED], False), ([ASSERTED, NEGATED], True)]
)
def test_a_sentence_is_no_other_place_if_an_equal_record_took_it(records, is_marked):
    document = read(CLAIMS, TEXT, records)
    assert spans(document) == IN_FIRST + IN_SECOND
    assert [bool(drug) for drug, _ in other_places(document)] == [is_marked] * 2


def test_a_name_with_its_type_is_right_in_any_place():
    typed = ENTITIES["fields"] | {"text": {"kind": "mention", "type_from": "type"}}
    for task, record in ((NAMES, "rash"), (ENTITIES | {"fields": typed}, ["rash", "drug"])):
        assert "other_places" not in json.dumps(read(task, TEXT, [record]).to_dict())


def test_other_places_count_from_the_start_of_a_long_text(endpoint):
    filler = "Nothing happened on that day at all. " * 4
    endpoint.answer = lambda body: [ASSERTED] if "rash" in body["messages"][-1]["content"] else []
    document = endpoint.extract(CLAIMS, filler + TEXT, chunk_size=len(filler))
    ((start, end),) = document.records[0]["effect"].other_places
    assert (start - len(filler), end - len(filler)) == IN_SECOND[1]


def test_a_table_quotes_the_other_sentence_and_reads_back():
    document = read(CLAIMS, TEXT, [ASSERTED])
    for name in ("out.csv", "out.jsonl"):
        spanwise.write([document], name)
    (row,) = csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines())
    assert (row["evidence"], row["other_evidence"]) == (FIRST, SECOND)
    (again,) = spanwise.read("out.csv")
    assert (spans(again), again.meta) == (IN_FIRST, {})
    assert other_places(*spanwise.read("out.jsonl")) == other_places(document)


@pytest.mark.parametrize("quote", [SECOND, "in children, however", "followed by a rash"])
def test_the_model_can_say_where_it_read_a_record(endpoint, quote):
    endpoint.says([ASSERTED | {"evidence": quote}, NEGATED | {"evidence": FIRST}])
    document = endpoint.extract(CLAIMS, TEXT, evidence=True)
    assert (spans(document), other_places(document)) == (IN_SECOND + IN_FIRST, [[[], []]] * 2)
    assert list(document.records[0]) == ["drug", "effect", "status"]


def test_a_quote_that_decides_nothing_leaves_the_mark(endpoint):
    endpoint.says([ASSERTED | {"evidence": "Aspirin"}])
    assert other_places(endpoint.extract(CLAIMS, TEXT, evidence=True))[0][0] == [(67, 74)]


def test_a_mention_outside_the_quoted_sentence_goes_nearest_to_it(endpoint):
    text = "Aspirin is old. He has had no rash. Then he took Aspirin. It gave him a rash."
    endpoint.says([ASSERTED | {"evidence": "It gave him a rash."}])
    assert spans(endpoint.extract(CLAIMS, text, evidence=True)) == [(49, 56), (72, 76)]


def test_an_invented_quote_is_corrected_like_any_mention(endpoint):
    endpoint.says([ASSERTED | {"evidence": "It always itches."}], [ASSERTED | {"evidence": SECOND}])
    document = endpoint.extract(CLAIMS, TEXT, evidence=True)
    assert (spans(document), document.usage.corrections) == (IN_SECOND, 1)
    assert "is not in the text" in endpoint.requests[-1]["messages"][-1]["content"]


def test_demonstrations_and_the_schema_show_the_evidence(endpoint):
    records = [{"drug": "Codeine", "effect": "itch"}]
    example = {"text": "She came in. Codeine made her itch.", "records": records}
    task = save("task.yaml", PAIRS | {"examples": [example]})
    run("extract", task, "--evidence", *endpoint.options, stdin=TEXT)
    (body,) = endpoint.requests
    (shown,) = json.loads(body["messages"][2]["content"])["records"]
    assert shown == {"evidence": "Codeine made her itch.", "drug": "Codeine", "effect": "itch"}
    records = body["response_format"]["json_schema"]["schema"]["properties"]["records"]
    assert records["items"]["required"] == ["evidence", "drug", "effect"]


@pytest.mark.parametrize(
    ("fields", "remedy"),
    [({"topic": "text"}, "drop it"), ({"evidence": "mention"}, "rename the task's field")],
)
def test_evidence_is_refused_where_it_cannot_apply(endpoint, fields, remedy):
    task = save("task.yaml", NAMES | {"fields": fields})
    assert (
        remedy in run("extract", task, "--evidence", *endpoint.options, stdin="x", status=2).stderr
    )
