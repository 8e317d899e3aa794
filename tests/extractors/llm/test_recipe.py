"""What a recipe adds for accuracy: rows, similar demonstrations, further passes and votes."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import spanwise
from spanwise.extractors.llm.replies.rows import (
    parse_pipe_delimited_rows,
    write_pipe_delimited_rows,
)
from support import (
    ENTITIES,
    NAMES,
    PAIRS,
    TASKS,
    Failure,
    Said,
    load,
    read,
    run,
    save,
    spans,
    texts_in,
)

SHOWN = PAIRS | {"examples": [{"text": "X, so y.", "records": [{"drug": "X", "effect": "y"}]}]}
POOL = [
    {"id": "rain", "text": "It rained in Bergen all week.", "records": [{"name": "Bergen"}]},
    {"id": "goal", "text": "Ajax won 3 - 1 at home.", "records": [{"name": "Ajax"}]},
    {"id": "bank", "text": "Shares of Nordea fell sharply.", "records": [{"name": "Nordea"}]},
    {"id": "snow", "text": "It snowed in Tromsø.", "records": [{"name": "Tromsø"}]},
]


def names(document):
    return [str(record["name"]) for record in document.records]


@pytest.fixture
def llama(endpoint):
    endpoint.other = lambda *_: (200, {"data": [{"id": "scripted", "owned_by": "llamacpp"}]})
    return endpoint


@given(st.lists(st.lists(st.text("a|\\- \n", min_size=1).filter(str.strip), min_size=1)))
def test_rows_read_back_whatever_their_cells_hold(rows):
    expected = [[" ".join(cell.split()) for cell in row] for row in rows]
    assert (
        parse_pipe_delimited_rows(write_pipe_delimited_rows(rows), finished=True).records
        == expected
    )


def test_a_grammar_and_demonstrations_bring_rows(llama, caplog):
    llama.says("- Aspirin | hives\n- Aspirin | a | b")
    document = llama.extract(SHOWN, "Aspirin gave hives.", corrections=0)
    assert (spans(document), len(document.rejected), caplog.text) == ([(0, 7), (13, 18)], 1, "")
    assert llama.requests[0]["messages"][2]["content"] == "- X | y"
    for task, recipe in ((PAIRS, {}), (SHOWN, {"layout": "json"})):
        llama.extract(task, "Aspirin gave hives.", **recipe)
        assert "JSON" in llama.requests[-1]["messages"][0]["content"]


@pytest.mark.parametrize(
    ("reply", "status", "expected"),
    [
        ("None.", "ok", []),
        ("<think>- Lima</think>\nHere they are:\n- Oslo\n", "ok", ["Oslo"]),
        ('{"records": [{"name": "Oslo"}]}', "ok", ["Oslo"]),
        ("  * Oslo\n2. Lima", "ok", ["Oslo", "Lima"]),
        (Said("- Oslo\n- Li", "length"), "partial", ["Oslo"]),
        ("I cannot say.", "failed", []),
    ],
)
def test_rows_as_plain_text(endpoint, reply, status, expected):
    endpoint.says(reply)
    document = endpoint.extract(NAMES, "Oslo and Lima", layout="rows")
    assert (document.status, names(document)) == (status, expected)
    assert "response_format" not in endpoint.requests[0]


def test_recorded_rows_are_read():
    assert len(read(PAIRS, "Aspirin gave hives.", "- Aspirin | hives").records) == 1
    assert read(PAIRS, "Aspirin gave hives.", "- I cannot say.").status == "failed"


def test_a_server_that_refuses_the_grammar_of_rows_gets_no_schema(llama):
    llama.says(Failure(400, {"message": "unknown field: grammar"}), "- Aspirin | hives")
    assert len(llama.extract(SHOWN, "Aspirin gave hives.").records) == 1
    assert not llama.requests[1].keys() & {"grammar", "response_format"}


def test_the_shown_prompt_is_the_one_that_is_sent(llama):
    arguments = ["extract", save("task.yaml", SHOWN), "--show-prompt"]
    assert '"drug": "X"' in run(*arguments, stdin="Z").stdout  # The default model writes JSON.
    assert "- X | y" in run(*arguments, "-m", "local:acme/SmolLM2-1.7B", stdin="Z").stdout
    assert "- X | y" in run(*arguments, *llama.options, stdin="Z").stdout
    assert '"drug": "X"' in run(*arguments, "--model", "openai:any", stdin="Z").stdout


def test_similar_texts_follow_the_shared_ones_and_the_nearest_comes_last(endpoint):
    texts = ["Roma won 20 - 0.", "It rained in Oslo.", "?"]
    recipe = spanwise.Recipe(shots=0, similar=2)
    spanwise.extract(NAMES, texts, model=endpoint.model(concurrency=1), recipe=recipe, demos=POOL)
    shown = [texts_in(request)[:-1] for request in endpoint.requests]
    assert shown[0][1] == POOL[1]["text"]
    assert shown[1] == [POOL[3]["text"], POOL[0]["text"]]
    assert len(shown[2]) == 2


def test_a_blank_text_has_a_prompt_too():
    files = save("task.yaml", NAMES), save("in.jsonl", {"text": " "})
    run("extract", *files, "--demos", save("pool.jsonl", *POOL), "--similar", 1, "--show-prompt")


def test_a_text_is_not_similar_to_itself_and_none_is_shown_twice(endpoint):
    recipe = spanwise.Recipe(shots=1, similar=9)
    spanwise.evaluate(NAMES, gold=POOL, model=endpoint.model(), recipe=recipe)
    assert len(endpoint.requests) == len(POOL)
    for request in endpoint.requests:
        assert sorted(texts_in(request)) == sorted(demo["text"] for demo in POOL)


def test_each_passage_gets_its_own_similar_texts(endpoint):
    recipe = spanwise.Recipe(shots=0, similar=1, chunk_size=30)
    text = "Shares of Equinor fell. Then it rained all week."
    spanwise.extract(NAMES, text, model=endpoint.model(), recipe=recipe, demos=POOL)
    shown = {texts_in(request)[0] for request in endpoint.requests}
    assert shown == {POOL[2]["text"], POOL[0]["text"]}


def test_only_the_shared_demonstrations_are_marked_for_caching(endpoint):
    files = save("task.yaml", NAMES), "--demos", save("pool.jsonl", *POOL)
    run("extract", *files, "--shots", 1, "--similar", 2, *endpoint.flags("anthropic"), stdin="Oslo")
    marked = ["cache_control" in turn["content"][0] for turn in endpoint.requests[0]["messages"]]
    assert marked == [False, True, *[False] * 5]


def test_passes_go_on_until_one_adds_nothing(endpoint):
    endpoint.says(["Oslo"], ["Oslo", "Lima"], ["Lima"], ["Rome"])
    document = endpoint.extract(NAMES, "Oslo, Lima, Rome", passes=5)
    assert (document.status, names(document), document.usage.requests) == (
        "ok",
        ["Oslo", "Lima"],
        3,
    )
    so_far = json.loads(endpoint.requests[2]["messages"][-2]["content"])
    assert so_far == {"records": [{"name": "Oslo"}, {"name": "Lima"}]}


def test_a_pass_takes_the_places_that_are_left(endpoint):
    endpoint.says(["New York"], ["York"])
    assert spans(endpoint.extract(NAMES, "New York, York", passes=2)) == [(0, 8), (10, 14)]


def test_a_pass_that_fails_loses_nothing_and_says_so(endpoint):
    endpoint.says(["Oslo"], Failure(400))
    document = endpoint.extract(NAMES, "Oslo, Lima", passes=2)
    assert (document.status, names(document), "pass 2" in document.reason) == (
        "partial",
        ["Oslo"],
        True,
    )


def by_seed(*replies):
    return lambda request: replies[request["seed"]]


def test_votes_give_a_confidence_and_the_threshold_needs_no_new_request(endpoint):
    endpoint.answer = by_seed(["Oslo", "Rome"], ["oslo", "Lima"], ["Lima", "Oslo"])
    text = "Oslo, Lima, Rome"
    assert "confidence" not in endpoint.extract(NAMES, text).records[0]
    document = endpoint.extract(NAMES, text, votes=3)
    assert [(str(record["name"]), record["confidence"]) for record in document.records] == [
        ("Oslo", 1),
        ("Lima", 0.67),
    ]
    assert [
        (rejection.fault, rejection.said["name"]["start"]) for rejection in document.rejected
    ] == [("outvoted", 12)]
    assert len(endpoint.extract(NAMES, text, votes=3, min_confidence=0).records) == 3
    assert names(endpoint.extract(NAMES, text, votes=3, min_confidence=1)) == ["Oslo"]
    assert [request["temperature"] for request in endpoint.requests] == [0, 0.7, 0.7]


def test_a_needed_answer_is_the_commonest_however_few_gave_it(endpoint):
    task = {"instruction": "Rate it.", "many": False, "fields": {"stars": "number"}}
    endpoint.answer = by_seed(*([{"stars": stars}] for stars in (1, 2, 3, 2, 5)))
    document = endpoint.extract(task, "Fine.", votes=5, min_confidence=0.9)
    assert document.records == [{"stars": 2, "confidence": 0.4}]


def test_the_order_of_a_list_splits_no_vote(endpoint):
    task = {"instruction": "Group them.", "fields": {"all": {"kind": "mention", "list": True}}}
    endpoint.answer = by_seed([{"all": ["A", "B"]}], [{"all": ["B", "A"]}])
    document = endpoint.extract(task, "A B", votes=2)
    assert [record["confidence"] for record in document.records] == [1]


def test_free_text_and_swappable_fields_split_no_vote(endpoint):
    task = PAIRS | {"fields": PAIRS["fields"] | {"why": "text"}, "unordered": ["drug", "effect"]}
    endpoint.answer = by_seed([["A", "B", "so"]], [["B", "A", "thus"], ["A", "C", "hence"]])
    document = endpoint.extract(task, "A B", votes=2, corrections=0)
    assert [(record["why"], record["confidence"]) for record in document.records] == [("so", 1)]
    assert [rejection.fault for rejection in document.rejected] == ["not_in_text"]


def test_a_study_refuses_a_setting_before_any_request(endpoint):
    files = save("task.yaml", NAMES), "--gold", save("gold.jsonl", *POOL)
    run("study", *files, "--layout", "rows", *endpoint.options, status=2)
    assert not endpoint.requests


def test_a_sample_that_fails_has_no_vote(endpoint):
    endpoint.answer = by_seed(Failure(400), ["Oslo"], Failure(400))
    document = endpoint.extract(NAMES, "Oslo", votes=3)
    assert (document.status, document.records[0]["confidence"]) == ("partial", 1)
    assert "sample 3" in document.reason
    endpoint.says(Failure(400))
    assert endpoint.extract(NAMES, "Lima", votes=2).status == "failed"


def test_confidence_reaches_the_scores_the_run_and_every_format(endpoint):
    oslo, lima = ({"text": city, "type": "city"} for city in ("Oslo", "Lima"))
    endpoint.answer = by_seed([oslo, lima], [oslo])
    task, gold = save("t.yaml", ENTITIES), save("g.jsonl", {"text": "Oslo Lima", "records": [oslo]})
    arguments = [task, "--votes", 2, *endpoint.options]
    assert "--min-confidence" in run("eval", *arguments, "--gold", gold, "--out", "run").stdout
    again = run("score", task, "--gold", gold, "--predictions", "run/predictions.jsonl", "--json")
    table = load(again.stdout)[0]["runs"][0]["analysis"]["by_confidence"]
    assert [(row["confidence"], row["precision"]) for row in table] == [(0.5, 50), (1, 100)]
    for name in ("found.csv", "found.xml", "found.html"):
        run("extract", *arguments, gold, "-o", name)
        assert "confidence" in Path(name).read_text("utf-8")
    for name in ("found.csv", "found.xml"):
        assert spans(spanwise.read(name, task=task)[0]) == [(0, 4), (5, 9)]


def test_an_estimate_counts_votes_and_passes():
    flags = ["--votes", 3, "--passes", 2, "--dry-run"]
    assert "6 requests" in run("extract", "ade", *flags, stdin="Aspirin gave hives.").stdout


@pytest.mark.parametrize(
    ("task", "recipe", "remedy"),
    [
        (TASKS / "events.yaml", {"layout": "rows"}, "leave it out"),
        (NAMES, {"layout": "rows", "reply_mode": "schema"}, "leave it out"),
        (NAMES | {"many": False}, {"passes": 2}, "drop --passes"),
        (NAMES | {"fields": {"confidence": "number"}}, {"votes": 2}, "rename"),
        (NAMES | {"fields": {"confidence": "number"}}, {"min_confidence": 0.9}, "rename"),
        (NAMES, {"similar": 2}, "give --demos"),
    ],
)
def test_a_setting_that_cannot_apply_is_refused(endpoint, task, recipe, remedy):
    with pytest.raises(spanwise.UsageError, match=remedy):
        endpoint.extract(task, "Oslo", **recipe)
    assert not endpoint.requests


@pytest.mark.parametrize(
    ("changes", "options", "times"),
    [
        ({}, [], 3),
        ({}, ["-m", "local:acme/SmolLM2-1.7B"], 1),
        ({}, ["--reply-mode", "text"], 1),
        ({"at_least_one": True}, [], 1),
    ],
)
def test_the_default_model_is_reminded_of_a_task_that_may_find_nothing(changes, options, times):
    task = (
        SHOWN | changes | {"instruction": "List the harms. " + "Be thorough here. " * 40 + "End."}
    )
    shown = run("extract", save("task.yaml", task), "--show-prompt", *options, stdin="Z").stdout
    assert (shown.count("List the harms."), shown.count("End.")) == (times, 1)
