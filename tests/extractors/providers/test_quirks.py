"""How particular providers behave. Each answer is scripted after that provider's own words."""

import json

import pytest
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import TypeAdapter

import spanwise
from support import NAMES, PAIRS, Failure, Raw, Said, capitals, spans, texts_in

OSLO = '{"records": [{"name": "Oslo"}]}'
TOWNS = [f"Town{number}" for number in range(5)]
WITH_EXAMPLE = NAMES | {"examples": [{"text": "to Lima", "records": [{"name": "Lima"}]}]}


def pose_as(endpoint, server):
    endpoint.other = lambda *_: (200, {"data": [{"id": "scripted", "owned_by": server}]})


def thought(reasoning, finish):
    message = {"content": "", "reasoning_content": reasoning}
    return Raw(200, {"choices": [{"message": message, "finish_reason": finish}]})


def test_llama_cpp_gets_a_grammar_or_may_think_but_never_both(endpoint):
    pose_as(endpoint, "llamacpp")
    endpoint.says("Oslo\n", OSLO)
    for effort in (None, "low"):
        assert spans(endpoint.extract(WITH_EXAMPLE, "Oslo", reasoning_effort=effort)) == [(0, 4)]
    assert [
        (request["chat_template_kwargs"], "grammar" in request, "response_format" in request)
        for request in endpoint.requests
    ] == [({"enable_thinking": False}, True, False), ({"enable_thinking": True}, False, True)]


@pytest.mark.parametrize("server", ["other", "vllm"])
def test_reasoning_that_was_cut_off_is_no_answer(endpoint, server):
    pose_as(endpoint, server)
    endpoint.says(thought(OSLO, "length"))
    document = endpoint.extract(NAMES, "Oslo")
    assert (document.status, "raise --max-tokens" in document.reason) == ("failed", True)


def test_geminis_thinking_is_counted(endpoint):
    endpoint.says(Said(OSLO, tokens=(100, 10), more_usage={"total_tokens": 1110}))
    usage = spanwise.extract(NAMES, "Oslo", model=endpoint.model(price=(0, 1000))).usage
    assert (usage.output_tokens, usage.cost) == (1010, 1.01)


@pytest.mark.parametrize(
    ("name", "is_marked"), [("gpt-5.6-luna", True), ("gpt-6-sol", True), ("gpt-5.4-mini", False)]
)
def test_openai_caches_the_shared_prefix_and_stores_nothing(endpoint, monkeypatch, name, is_marked):
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    spanwise.extract(WITH_EXAMPLE, "Oslo", model=f"openai:{name}")
    (request,) = endpoint.requests
    marks = ["prompt_cache_breakpoint" in json.dumps(message) for message in request["messages"]]
    assert (marks, request["store"]) == ([False, False, is_marked, False], False)
    assert request.get("prompt_cache_options") == ({"mode": "explicit"} if is_marked else None)
    assert request.keys() <= CompletionCreateParamsNonStreaming.__annotations__.keys()
    list(TypeAdapter(CompletionCreateParamsNonStreaming).validate_python(request)["messages"])


def test_a_gateway_that_refuses_those_keys_is_asked_without(endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)

    def answer(request):
        keys = [key for key in ("store", "prompt_cache_breakpoint") if key in json.dumps(request)]
        return Failure(400, {"message": f'Unknown name "{keys[0]}"'}) if keys else OSLO

    endpoint.answer = answer
    assert spanwise.extract(NAMES, "Oslo", model="openai:gpt-6-luna").status == "ok"


@pytest.mark.parametrize(
    ("provider", "finish"), [("openai", "error"), ("anthropic", "schema_enforcement_failed")]
)
def test_a_reply_that_ended_in_an_error_is_retried_and_never_cached(endpoint, provider, finish):
    model = endpoint.model(provider=provider, retries=1)
    endpoint.says(*[Said('{"records": []}', finish)] * 3, OSLO)
    failed, mended = (spanwise.extract(NAMES, "Oslo", model=model) for _ in range(2))
    assert (failed.status, finish in failed.reason, spans(mended)) == ("failed", True, [(0, 4)])


def test_geminis_recitation_is_a_refusal(endpoint):
    endpoint.says(Said(None, "content_filter: RECITATION"))
    assert "refused" in endpoint.extract(NAMES, "Oslo").reason
    assert len(endpoint.requests) == 1


def test_a_text_that_openrouter_flags_costs_one_document(endpoint):
    metadata = {"reasons": ["violence"], "flagged_input": "an invalid model of insufficient_quota"}
    flagged = Failure(403, {"message": "Your input was flagged", "metadata": metadata})
    endpoint.answer = lambda asked: flagged if texts_in(asked) == TOWNS[:1] else capitals(asked)
    first, *others = endpoint.extract(NAMES, TOWNS)
    assert ("moderation" in first.reason, {document.status for document in others}) == (
        True,
        {"ok"},
    )


@pytest.mark.parametrize(
    "message",
    ["Schemas contains too many parameters with union types (20)", "Schema is too complex."],
)
def test_a_schema_that_anthropic_cannot_compile_is_left_out(endpoint, message):
    refusal = Failure(400, {"message": message})
    endpoint.answer = lambda asked: refusal if "output_config" in asked else OSLO
    model = spanwise.ModelSettings(name="anthropic:x", base_url=endpoint.url.removesuffix("/v1"))
    assert spanwise.extract(NAMES, "Oslo", model=model).status == "ok"


@pytest.mark.parametrize("as_error", [False, True])
def test_a_reasoning_model_climbs_to_its_token_limit_only_once(endpoint, as_error):
    def answer(request):
        limit = request["max_tokens"]
        if limit >= 5000 and texts_in(request) != TOWNS[-1:]:
            return Said(json.dumps(capitals(request)), tokens=(10, 5000))
        if as_error:
            return Failure(400, {"message": "Could not finish the message because max_tokens or"})
        return Said("", "length", (10, limit))

    endpoint.answer = answer
    model = endpoint.model(concurrency=1)
    *others, last = documents = spanwise.extract(NAMES, TOWNS, model=model)
    assert ({document.status for document in others}, "--max-tokens" in last.reason) == (
        {"ok"},
        True,
    )
    assert [request["max_tokens"] for request in endpoint.requests] == [2048, 4096] + [8192] * 5
    assert spanwise.extract(NAMES, TOWNS[::-1], model=model)[0].reason == last.reason
    assert (spanwise.extract(NAMES, TOWNS, model=model), len(endpoint.requests)) == (documents, 7)


@pytest.mark.parametrize(
    "words",
    [
        "However, you requested {total} tokens (1500 in the messages, {limit} in the completion).",
        "and your request has 1500 input tokens ({limit} > 2048 - 1500).",
        "However, you requested {limit} output tokens and your prompt contains at least {least} "
        "input tokens",
    ],
)
def test_the_token_limit_is_lowered_to_fit_vllms_context(endpoint, words):
    def answer(request):
        limit = request["max_tokens"]
        said = words.format(total=1500 + limit, limit=limit, least=2049 - limit)
        message = f"This model's maximum context length is 2048 tokens. {said}"
        return OSLO if 1500 + limit <= 2048 else Failure(400, {"message": message})

    endpoint.answer = answer
    assert spans(endpoint.extract(NAMES, "Oslo")) == [(0, 4)]
    assert endpoint.requests[-1]["max_tokens"] >= 512


def test_a_reply_that_fills_the_context_is_not_asked_for_again(endpoint):
    full = Failure(400, {"message": "maximum context length is 2048 tokens; 1500 input tokens"})
    endpoint.answer = lambda asked: full if asked["max_tokens"] > 548 else Said("", "length")
    assert "longer context" in endpoint.extract(NAMES, "Oslo").reason
    assert len(endpoint.requests) == 2


def test_a_text_beyond_sglangs_context_is_split(endpoint):
    message = "The input (9000 tokens) is longer than the model's context length (8192 tokens)."
    endpoint.answer = lambda asked: (
        Failure(400, {"message": message}) if len(texts_in(asked)[0]) > 20 else capitals(asked)
    )
    assert len(spans(endpoint.extract(NAMES, "Oslo is cold. Lima is warm."))) == 2


@pytest.mark.parametrize(
    ("status", "code"), [(400, "organization_on_hold"), (429, "enforced_spend_limit_reached")]
)
def test_an_account_that_is_held_stops_the_job(endpoint, status, code):
    endpoint.says(Failure(status, {"message": "Held", "details": {"error_code": code}}))
    with pytest.raises(spanwise.ProviderError, match="Held"):
        endpoint.extract(NAMES, TOWNS)
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize(
    ("status", "says", "ends"), [(500, "false", "failed"), (400, "true", "ok")]
)
def test_a_server_may_say_whether_to_retry(endpoint, status, says, ends):
    endpoint.says(Failure(status, headers={"x-should-retry": says}), OSLO)
    assert endpoint.extract(NAMES, "Oslo").status == ends


@pytest.mark.parametrize(
    "token", ["<|im_end|>", "<｜User｜>", "<end_of_turn>", "[/INST]", "</s>", "<turn|>"]
)
def test_the_usual_control_tokens_reach_no_self_hosted_server(endpoint, token):
    endpoint.answer = capitals
    document = endpoint.extract(NAMES, f"a {token} in Oslo")
    assert token not in texts_in(endpoint.requests[0])[0]
    assert spans(document)[-1][1] == len(document.text)


def test_a_record_that_spans_the_cut_survives_when_a_text_is_halved(endpoint):
    cut = Said('{"records": [{"drug": "Codeine", "effect": "rash"}, {"dr', "length")
    endpoint.says(cut, {"records": []})
    document = endpoint.extract(PAIRS, "Codeine was given. Then a rash came.")
    assert (document.status, spans(document)) == ("ok", [(0, 7), (26, 30)])


def test_a_wrong_answer_to_one_item_hides_no_other_that_is_missing(endpoint):
    task = {
        "instruction": "Answer.",
        "given": {"question": "text"},
        "fields": {"answer": {"kind": "label", "labels": ["yes", "no"]}},
        "many": False,
    }
    endpoint.says({"records": [{"item": 1, "answer": "yes"}, {"item": 1, "answer": "purple"}]})
    text = {"text": "It rains.", "given": [{"question": "Wet?"}, {"question": "Dry?"}]}
    assert "leaves out item 2" in endpoint.extract(task, text, corrections=0).reason
