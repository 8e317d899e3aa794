import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import spanwise
from spanwise.core.document import Document
from spanwise.extractors.llm.replies.format import choose_reply_format
from spanwise.extractors.llm.replies.parse_json import UnusableReplyError, parse_lenient_json_reply
from spanwise.extractors.llm.replies.reader import ModelReplyParser
from support import ENTITIES, PAIRS, TASKS, read, spans

OSLO = '{"text":"Oslo","type":"city"}'
LIMA = '{"text":"Lima","type":"city"}'
WHOLE = f'{{"entities":[{OSLO}]}}'


@pytest.mark.parametrize(
    "reply",
    [
        f'maybe {{"entities": []}}</think>{WHOLE}',
        f'<think>{{"entities": [{LIMA}]}}</think>\n{WHOLE}',
        f"Here you go:\n```json\n[{OSLO}]\n```",
        f'As [1] and ["a", "b"] say: {WHOLE} With none I would send {{"entities": []}}.',
        f'The form is {{"entities": [{LIMA}]}}, so:\n```\n{WHOLE}\n```\nIt\'s done {{ok}}.',
        '{"Entities": [{"TEXT": "Oslo", "Type": "CITY", "confidence": 0.9}]}',
        f'{{"results": [{OSLO}], "count": 1}}',
        f'{{"answer": {WHOLE}}}',
        f"[{WHOLE}]",
        json.dumps({"entities": f"[{OSLO}]"}),
        OSLO,
        "{'entities': [{'text': 'Oslo', 'type': 'city'}]}",
        '{entities: [{text: "Oslo", type: "city",},]}',
        f'{{"entities": [ // the capital\n{OSLO}]}}',
        f'{{"entities":[{OSLO}]',
        '[["Oslo", "city"]]',
        '{"entities": [{"text": {"name": "Oslo"}, "type": {"label": "city"}}]}',
        f"\ufeff{WHOLE}",
    ],
)
def test_the_answer_is_found_however_it_is_wrapped(reply):
    document = read(ENTITIES, "Oslo is cold, unlike Lima.", reply)
    assert (document.status, document.rejected) == ("ok", [])
    assert spans(document) == [(0, 4)]
    assert document.records[0]["type"] == "city"


def test_records_on_lines_of_their_own():
    assert spans(read(ENTITIES, "Oslo and Lima", f"{OSLO}\n{LIMA}")) == [(0, 4), (9, 13)]


@pytest.mark.parametrize(
    "reply", ['{"entities": []}', "[]", "None found: []", f"<think>{WHOLE}</think>[]"]
)
def test_nothing_found_is_ok(reply):
    document = read(ENTITIES, "Oslo", reply)
    assert (document.status, document.records) == ("ok", [])


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "Sorry, no.",
        "{}",
        '{"error": "busy"}',
        '{"error": {"details": []}}',
        f"<think>It could be {WHOLE}",
        '{"entities":[{"text":"Os',
        'Not []. Rather {"entities":[{"text":"Os',
        "[" * 100_000,
    ],
    ids=lambda reply: reply[:30],
)
def test_no_answer_never_looks_like_nothing_found(reply):
    document = read(ENTITIES, "Oslo", reply)
    assert (document.status, document.records) == ("failed", [])
    assert document.reason


@pytest.mark.parametrize("finish", ["length", "stop"])
@pytest.mark.parametrize("tail", ['{"text":"Li', '{"type":"city","text":"Li', '{"text":"Lima"', ""])
def test_a_cut_off_reply_keeps_its_complete_records(tail, finish):
    document = read(ENTITIES, "Oslo and Lima", f'{{"entities":[{OSLO},{tail}', finish=finish)
    assert (document.status, spans(document), document.rejected) == ("partial", [(0, 4)], [])
    assert "cut off" in document.reason


def test_each_bad_record_is_rejected_for_its_own_reason():
    relation = {"kind": "label", "labels": ["owns"]}
    task = PAIRS | {"fields": {"subject": "mention", "relation": relation, "object": "mention"}}
    rows = [["Ann", "owns", "Rex"], ["Ann", "owns", "Tom"], ["Rex", "belongs to", "Ann"]]
    document = read(task, "Ann has Rex.", [*rows, {"subject": "Ann"}, None])
    assert (document.status, spans(document)) == ("ok", [(0, 3), (8, 11)])
    faults = [rejection.fault for rejection in document.rejected]
    assert faults == ["not_in_text", "unknown_label", "malformed", "malformed"]


def test_every_kind_of_field():
    task, text = TASKS / "every-kind.yaml", "Dr Ng gave aspirin and codeine."
    good = {
        "drugs": ["aspirin", {"drug": "codeine"}],
        "route": "N/A",
        "days": "7",
        "dose": 2.5,
        "prescriber": {"name": "Dr Ng"},
        "note": "for pain",
    }
    bad = [{"days": 31}, {"days": 1.5}, {"dose": "NaN"}, {"drugs": []}, {"drugs": ["aspirin", "x"]}]
    document = read(task, text, [good, *(good | change for change in bad)])
    assert spans(document) == [(11, 18), (23, 30), (0, 5)]
    (record,) = document.records
    assert (record["days"], record["dose"], record["note"]) == (7, 2.5, "for pain")
    assert "route" not in record
    assert len(document.rejected) == len(bad)


def test_an_event_outlives_an_argument_that_its_type_does_not_allow():
    arguments = [{"text": "Acme", "role": "employer"}, {"text": "Ann", "role": "traveller"}]
    reply = [{"trigger": "hired", "type": "hire", "arguments": arguments}]
    document = read(TASKS / "events.yaml", "Acme hired Ann.", reply)
    assert spans(document) == [(5, 10), (0, 4)]
    assert [(rejection.said, rejection.fault) for rejection in document.rejected] == [
        (arguments[1], "unknown_label")
    ]


def test_records_answer_given_items():
    items = [{"subject": "Ann", "object": "Rex"}, {"subject": "Rex", "object": "Ann"}]
    reply = [
        {"item": 2, "relation": "none"},
        {"item": 2, "relation": "owns"},
    ]
    document = read(TASKS / "classify-relations.yaml", "Ann has Rex.", reply, given=items)
    assert spans(document) == [(8, 11), (0, 3)]
    assert (document.status, document.reason) == ("partial", "the reply leaves out item 1")
    assert [rejection.reason for rejection in document.rejected] == ["only one answer is allowed"]


def test_an_item_that_was_not_given_is_rejected():
    reply = [{"item": 1, "answer": True}, {"item": 5, "answer": "no"}]
    document = read(TASKS / "questions.yaml", "It works.", reply, given={"question": "Does it?"})
    assert document.records == [{"question": "Does it?", "answer": "yes"}]
    assert "from 1 to 1, not 5" in document.rejected[0].reason


@pytest.mark.parametrize("reply", [f"```{WHOLE}```", f'{{"entities":[{OSLO},{{"text":"Lima"}}]}}'])
def test_under_strict_reading_a_flawed_reply_predicts_nothing(reply):
    document = read(ENTITIES, "Oslo and Lima", reply, strict=True)
    assert (document.status, document.records) == ("failed", [])


PAIR_TASK = spanwise.load_task(PAIRS)
WORDS = st.text("ab \"'\\{}[],:\n`<>/é🙂", max_size=8) | st.just("</think>")
RECORDS = st.lists(st.fixed_dictionaries({"drug": WORDS, "effect": WORDS}), max_size=4)
PROSE = st.text("abc ,.:'\n()", max_size=20)
KEYS = st.sampled_from(["records", "drugs", "days", "trigger", "type", "arguments", "text", "item"])
JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.sampled_from(["a", "hire", ""]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner, max_size=4),
)


@given(RECORDS, PROSE, PROSE, st.sampled_from([None, 2]), st.sampled_from(["", "```"]))
def test_wrapping_never_changes_the_records(records, before, after, indent, fence):
    body = json.dumps({"records": records}, indent=indent, ensure_ascii=False)
    parsed = parse_lenient_json_reply(
        f"{before}{fence}\n{body}\n{fence}{after}", PAIR_TASK, repair=True
    )
    assert (parsed.records, parsed.is_cut_off) == (records, False)


@given(RECORDS)
def test_a_cut_anywhere_keeps_exactly_the_complete_records(records):
    body = json.dumps({"records": records}).replace("</think>", "")
    records = json.loads(body)["records"]
    for cut in range(len(body) - 1):
        ends = (
            len(json.dumps({"records": records[: index + 1]})) - 2 for index in range(len(records))
        )
        complete = records[: sum(end <= cut for end in ends)]
        try:
            parsed = parse_lenient_json_reply(body[:cut], PAIR_TASK, repair=True)
        except UnusableReplyError:
            assert not complete
        else:
            assert (parsed.records, parsed.is_cut_off) == (complete, True)


@pytest.mark.parametrize("name", ["every-kind", "events", "questions"])
@given(st.text("{}[]\"':, adrugs\\u0d8") | JSON.map(json.dumps), st.booleans())
def test_any_reply_is_read_or_explained(name, reply, verbatim):
    task = spanwise.load_task(TASKS / f"{name}.yaml")
    document = Document(text="a hire", given=[{"question": "?"}] if task.given else [])
    recipe = spanwise.Recipe(verbatim=verbatim)
    reading = ModelReplyParser(task, recipe, choose_reply_format(task, recipe), document).read(
        spanwise.Reply(reply)
    )
    assert reading.is_usable or reading.problem
    stored = document.model_copy(update={"records": reading.records, "rejected": reading.rejected})
    assert json.loads(json.dumps(stored.to_dict(), allow_nan=False))["text"] == "a hire"
