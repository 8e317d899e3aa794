"""Tokens' probabilities give a confidence, and never cost a request."""

import json
import math
from types import SimpleNamespace

import pytest

import spanwise
from support import NAMES, PAIRS, Failure, Said

TEXT = "Åsa met Bo."
REPLY = [('{"records": [', 1), ('{"name": "Å', 0.9), ("sa", 0.5), ('"}', 1), (", ", 0.8)]
REPLY += [('{"name": "Bo"}', 0.25), ("]}", 0.1)]


def spelled(tokens, text=None, **entry):
    """A completion whose tokens have these probabilities."""
    content = [
        {"token": token, "logprob": math.log(chance), "top_logprobs": [{}]} | entry
        for token, chance in tokens
    ]
    return Said(text or "".join(token for token, _ in tokens), logprobs={"content": content})


def confidences(endpoint, task=NAMES, **recipe):
    return [record.get("confidence") for record in endpoint.extract(task, TEXT, **recipe).records]


def pose_as(endpoint, server):
    endpoint.other = lambda *_: (200, {"data": [{"id": "scripted", "owned_by": server}]})


def test_a_record_has_the_probability_of_its_own_tokens_also_from_the_cache(endpoint):
    endpoint.says(spelled(REPLY))
    assert confidences(endpoint, logprobs=True) == [0.45, 0.2]
    assert confidences(endpoint, min_confidence=0.3) == [0.45]
    assert confidences(endpoint, logprobs=False) == [None, None]
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize(
    ("server", "logprobs", "is_asked"),
    [("llamacpp", None, True), ("vllm", None, True), ("vllm", False, False), ("acme", None, False)],
)
def test_only_servers_that_have_them_are_asked_by_default(endpoint, server, logprobs, is_asked):
    pose_as(endpoint, server)
    confidences(endpoint, logprobs=logprobs)
    assert ("logprobs" in endpoint.requests[0]) == is_asked


def test_a_reply_that_was_cached_without_them_is_asked_for_again_once(endpoint):
    endpoint.says({"records": [{"name": "Bo"}]}, spelled(REPLY))
    assert confidences(endpoint) == [None]
    assert confidences(endpoint, logprobs=True, min_confidence=0.9) == []
    assert confidences(endpoint, logprobs=True) == [0.45, 0.2]
    assert len(endpoint.requests) == 2


def test_a_server_that_refuses_them_stops_the_job(endpoint):
    refusal = Failure(400, {"message": "Logprobs is not supported for this model."})
    endpoint.answer = lambda body: refusal if "logprobs" in body else [{"name": "Bo"}]
    with pytest.raises(spanwise.UsageError, match="does not take --logprobs"):
        confidences(endpoint, logprobs=True)


def test_rows_and_bare_answers_have_a_confidence(endpoint):
    endpoint.says(spelled([("- Åsa | met", 0.5), ("\n", 0.8), ("- Bo | met", 0.5)]))
    assert confidences(endpoint, PAIRS, layout="rows") == [0.5, 0.4]
    mood = {"mood": {"kind": "label", "labels": ["glad", "sad"]}}
    endpoint.says(spelled([("gl", 0.6), ("ad", 1)]))
    task = NAMES | {"many": False, "fields": mood}
    assert confidences(endpoint, task, reply_mode="text") == [0.6]


def test_reasoning_and_a_split_character_do_not_shift_the_tokens(endpoint):
    said = spelled([('<think>{"name": "Bo"}</think>\n', 0.01), *REPLY], spelled(REPLY).content)
    whole = said.logprobs["content"][2]
    raw = whole["token"].encode()
    halves = [whole | {"bytes": [*raw[:-1]]}, whole | {"bytes": [*raw[-1:]], "logprob": -1e-9}]
    said.logprobs["content"][2:3] = halves
    endpoint.says(said)
    assert confidences(endpoint) == [0.45, 0.2]


@pytest.mark.parametrize(
    "said",
    [
        spelled(REPLY, top_logprobs=[]),  # llama.cpp gives these for tokens that it drafted.
        spelled(REPLY, logprob="high"),
        spelled(REPLY, logprob=math.nan),
        spelled(REPLY, bytes=10**12),
        spelled(REPLY[:-2], spelled(REPLY).content),
        Said(spelled(REPLY).content, logprobs={"content": [7]}),
        Said(spelled(REPLY).content, logprobs="none"),
    ],
)
def test_probabilities_that_cannot_be_true_give_no_confidence(endpoint, said):
    endpoint.says(said)
    assert confidences(endpoint) == [None, None]


def test_a_repeat_does_not_lend_its_certainty(endpoint):
    record = json.dumps({"name": "Bo"})
    endpoint.says(spelled([("[", 1), (record, 0.3), (", ", 1), (record, 1), ("]", 1)]))
    assert confidences(endpoint) == [0.3]


@pytest.mark.parametrize(
    ("logprobs", "expected"),
    [
        ([(1, 0), (15, math.log(0.5)), (16, 0)], 0.5),
        ([(15, -1), (1, -1)], None),
        ([(15, math.nan)], None),
        ([(15, 900)], None),
        ([-0.1, -0.2], None),
        (None, None),
    ],
)
def test_the_probabilities_of_a_users_own_model_are_checked(logprobs, expected):
    model = SimpleNamespace(ask=lambda _: spanwise.Reply('[{"name": "Bo"}]', logprobs=logprobs))
    (record,) = spanwise.extract(NAMES, TEXT, model=model).records
    assert record.get("confidence") == expected
