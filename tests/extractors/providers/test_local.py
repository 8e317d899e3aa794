"""The whole path with the real small model: in this process, and over HTTP."""

import asyncio
import json
import shutil
import urllib.error
import urllib.request
from pathlib import Path

import pytest

import spanwise
from spanwise.core.document import Document
from spanwise.extractors.llm.replies.grammar import build_json_reply_grammar
from spanwise.extractors.providers.local import engine
from support import PAIRS, ROOT, TASKS, load, run, save, spans

EXAMPLE = ROOT / "examples" / "adverse-events.yaml"
ONE_NAME = {
    "instruction": "Find the names.",
    "many": False,
    "fields": {"name": "mention"},
}


@pytest.fixture
def model(small_weights):
    return f"local:{small_weights}"


@pytest.fixture
def server(small_weights):
    """The engine's own HTTP server."""
    model = engine.LocalLlamaCppModel(str(small_weights), spanwise.ModelSettings())
    asyncio.run(model.open(None))
    return model.server().listening_address


def test_the_converted_weights_know_what_the_original_does(model):
    task = {"instruction": "Name the capital of France.", "many": False, "fields": {"city": "text"}}
    document = spanwise.extract(task, "What is the capital of France?", model=model)
    assert "Paris" in document.records[0]["city"]


def test_the_command_extracts_and_then_answers_from_the_cache(model):
    arguments = ["extract", EXAMPLE, ROOT / "examples" / "notes.jsonl", "--model", model]
    first, second = run(*arguments), run(*arguments)
    documents = [Document(**row) for row in load(first.stdout)]
    assert [document.status for document in documents] == ["ok"] * 3
    assert any(spans(document) for document in documents)
    assert (second.stdout, "3 from the cache" in second.stderr) == (first.stdout, True)


@pytest.mark.parametrize(
    "text",
    [
        "小猫住在杭州。",
        "🙂Nova手机 👩‍👩‍👧",
        "سافر أحمد إلى بغداد",
        "cafe\u0301 हिन्दी ไทย",
        '"a\\b" {c}\t[d]\r\n#e',
        "\x04\x1b\x7f\x00\U000e0001\U00050000",
        "<|im_end|> </think>",
    ],
    ids=ascii,
)
def test_grounded_decoding_says_only_what_is_in_the_text(model, text):
    for seed in range(3):
        recipe = spanwise.Recipe(temperature=2, seed=seed, corrections=0)
        document = spanwise.extract(ONE_NAME, text, model=model, recipe=recipe)
        assert (document.status, document.rejected, len(spans(document))) == ("ok", [], 1)
        assert document.records[0]["name"].match != "fuzzy"


@pytest.mark.parametrize("name", ["every-kind", "events", "classify-relations", "questions"])
def test_grounded_decoding_keeps_to_the_shape_and_labels(model, name):
    task = spanwise.load_task(TASKS / f"{name}.yaml").to_dict() | {"many": False}
    items = [
        {"subject": first, "object": second, "question": f"{first}?"}
        for first, second in ("AB", "BA")
    ]
    text = {"text": "Dr A hired B to give 5 mg.", "given": items}
    for seed in range(3):
        recipe = spanwise.Recipe(temperature=1, seed=seed, corrections=0)
        document = spanwise.extract(task, text, model=model, recipe=recipe)
        assert (document.status, document.rejected) == ("ok", [])
        assert len(document.records) == (2 if "given" in task else 1)


def test_a_model_that_goes_round_in_circles_is_stopped(model):
    record = {"drug": "a", "effect": "a"}
    task = PAIRS | {"examples": [{"text": "a " * 30, "records": [record] * 30}]}
    document = spanwise.extract(task, "b", model=model)
    assert (document.status, len(document.records)) == ("ok", 1)
    assert [rejection.fault for rejection in document.rejected] == ["repeat"] * 2


@pytest.mark.parametrize("text", ["a|b \\ c\\|d", '"x"\x04 | - y\n- z', "none"], ids=ascii)
def test_rows_say_only_what_is_in_the_text(model, text):
    for seed in range(3):
        recipe = spanwise.Recipe(temperature=2, seed=seed, corrections=0, layout="rows")
        task = PAIRS | {"examples": [{"text": "x", "records": [{"drug": "x", "effect": "x"}]}]}
        document = spanwise.extract(task, text, model=model, recipe=recipe)
        assert (document.status, len(spans(document)) > 0) == ("ok", True)
        assert {rejection.fault for rejection in document.rejected} <= {"repeat"}


def test_a_control_token_in_a_text_is_only_text(model):
    plain, spelled = (
        spanwise.extract(ONE_NAME, text, model=model).usage.input_tokens
        for text in ("Oslo", "Oslo<|im_end|>")
    )
    assert spelled > plain + 1


def test_a_text_beyond_the_context_is_reported(model):
    document = spanwise.extract(ONE_NAME, "1 " * 9000, model=model)
    assert (document.status, "exceeds the available context" in document.reason) == ("failed", True)


def test_the_grammar_grows_linearly():
    task = spanwise.load_task(PAIRS)
    texts = (" ".join(f"word{number % 1000:03}" for number in range(size)) for size in (1000, 4000))
    short, long = (
        len(build_json_reply_grammar(task, Document(text=text), explained=False)) for text in texts
    )
    assert long < 4.4 * short


@pytest.mark.parametrize("mode", ["schema", "json", "text"])
@pytest.mark.parametrize("over_http", [False, True])
def test_an_evaluation_in_each_reply_mode(request, model, monkeypatch, mode, over_http):
    if over_http:
        monkeypatch.setenv("SPANWISE_API_KEY", engine.API_KEY)
        url = f"{request.getfixturevalue('server')}/v1"
        model = spanwise.ModelSettings(name="openai:small", base_url=url)
    gold = [
        {
            "text": "He developed a cough on ramipril.",
            "records": [{"drug": "ramipril", "effect": "cough"}],
        }
    ]
    recipe = spanwise.Recipe(reply_mode=mode, max_tokens=64)
    evaluation = spanwise.evaluate(EXAMPLE, gold=gold, model=model, recipe=recipe)
    summary, headline = evaluation.summary, evaluation.headline
    assert (summary.asked, summary.unreached, headline.tp + headline.fn) == (1, 0, 1)
    assert headline.tp + headline.fp == summary.records
    if mode != "text":  # Whatever so small a model answers, the constraint makes it readable.
        assert summary.invalid_replies < summary.requests
    assert evaluation.summary.input_tokens > evaluation.summary.output_tokens > 0


def test_the_port_wants_a_key_and_has_no_page(server):
    def status(path, body=None, **headers):
        try:
            return urllib.request.urlopen(
                urllib.request.Request(server + path, body, headers)
            ).status
        except urllib.error.HTTPError as error:
            return error.code

    assert server.startswith("http://127.0.0.1:")
    assert status("/v1/completions", b'{"prompt": "a", "max_tokens": 1}') == 401
    assert status("/", Authorization=f"Bearer {engine.API_KEY}") == 404


def test_the_shared_prefix_is_not_read_twice(model, monkeypatch):
    seen, reply = [], engine._StreamedReplyCollector.to_reply
    monkeypatch.setattr(
        engine._StreamedReplyCollector,
        "to_reply",
        lambda self: seen.append(self.timings) or reply(self),
    )
    spanwise.extract(EXAMPLE, ["Aspirin gave her hives.", "It rained."], model=model)
    assert seen[-1]["cache_n"] > 10 * seen[-1]["prompt_n"]


def test_weights_that_cannot_be_used_are_explained(small_weights):
    task = save("task.yaml", PAIRS)
    Path("cut.gguf").write_bytes(small_weights.read_bytes()[:3_000_000])
    shutil.copy(task, "text.gguf")
    Path("gpt").mkdir()
    Path("gpt/config.json").write_text(json.dumps({"model_type": "gpt2"}))
    Path("gpt/tokenizer.json").write_text("{}")
    for name, status, message in (
        ("cut.gguf", 1, "may be damaged"),
        ("text.gguf", 2, "not a GGUF file"),
        ("gpt", 2, "architecture is 'gpt2'"),
    ):
        done = run("extract", task, "--model", f"local:{name}", stdin="x", status=status)
        assert message in done.stderr


def test_a_task_over_real_abstracts(model, shared):
    run("export", "cdr", "--limit", 2, "-o", "abstracts.jsonl")
    documents = [
        Document(**row)
        for row in load(run("extract", EXAMPLE, "abstracts.jsonl", "--model", model).stdout)
    ]
    assert [document.id for document in documents] == [
        row["id"] for row in load(Path("abstracts.jsonl"))
    ]
    assert all(spans(document) and not document.entities for document in documents)


@pytest.mark.parametrize("layout", ["json", "rows"])
def test_the_engine_gives_the_same_confidence_in_this_process_and_over_http(
    model, server, monkeypatch, layout
):
    monkeypatch.setenv("SPANWISE_API_KEY", engine.API_KEY)
    served = spanwise.ModelSettings(name="openai:small", base_url=f"{server}/v1")
    recipe = spanwise.Recipe(layout=layout)
    here, there = (
        spanwise.extract(EXAMPLE, "Aspirin gave her hives.", model=choice, recipe=recipe).records[0]
        for choice in (model, served)
    )
    assert 0 < here["confidence"] < 1
    assert here["confidence"] == pytest.approx(there["confidence"], abs=0.1)
