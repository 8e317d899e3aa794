"""A server's answer is untrusted input."""

import base64
import copy
import gzip
import json
import math
import random
from pathlib import Path

import pytest

import spanwise
from support import (
    EACH_PROVIDER,
    NAMES,
    Failure,
    Raw,
    Said,
    capitals,
    load,
    numbered,
    response,
    run,
    save,
    texts_in,
)

ODD_VALUES = [
    *(None, True, -1, 0, 1.5, 2**64 - 1, 10**400, math.inf, math.nan, "", "-7", "1e999", "error"),
    *("\ud800", "\0\x1b[2J", '{"records": [{"name": "\\udc00"}]}', "[" * 3000, "é" * 50_000),
    *([], [None], [[]], {}, {"error": {"error": 1}}, {"message": ["x"]}, [{"type": "text"}]),
]
ODD_HEADERS = [
    {"Retry-After": "Fri, 31 Dec 99999999999 23:59:59 GMT"},
    {"Retry-After": "-5"},
    {"Retry-After": "9" * 400},
    {"Content-Encoding": "gzip"},
    {"x-should-retry": "maybe"},
]


@pytest.fixture
def extract(endpoint):
    return ["extract", save("task.yaml", NAMES), "in.jsonl"]


def spoil(value, rng):
    """Replace or remove one part of a JSON value, at any depth."""
    if not value or not isinstance(value, dict | list) or rng.random() < 0.1:
        return rng.choice(ODD_VALUES)
    value = copy.copy(value)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.1:
        del value[key]
    else:
        value[key] = spoil(value[key], rng)
    return value


@EACH_PROVIDER
@pytest.mark.parametrize("seed", range(6))
def test_no_answer_gives_a_traceback_or_a_negative_cost(endpoint, extract, provider, seed):
    numbered(80)
    path = "/messages" if provider == "anthropic" else "/completions"
    more = {"total_tokens": 15, "prompt_tokens_details": {"cached_tokens": 2}}
    more |= {"cache_read_input_tokens": 2, "cache_creation_input_tokens": 2}

    def answer(request):
        rng = random.Random(f"{seed} {texts_in(request)} {len(request['messages'])}")
        said = Said(json.dumps(capitals(request)), more_usage=more)
        if texts_in(request) == ["to Town0"]:
            return said
        if rng.random() < 0.2:
            said = Failure(rng.choice([200, 201, 400, 422, 500]), {"message": "No", "param": "x"})
        status, body = response(said, path)
        headers = rng.choice(ODD_HEADERS) if status != 500 and rng.random() < 0.1 else {}
        return Raw(status, spoil(body, rng), headers if status != 200 else {})

    endpoint.answer = answer
    endpoint.other = lambda *_: (200, spoil({"data": [{"max_model_len": 9}]}, random.Random(seed)))
    flags = [*endpoint.flags(provider), "--retries", 0, "--price", 1, 4, "--concurrency", 1]
    for number, name in enumerate(["out.jsonl", ["out.csv", "out.xlsx", "out.parquet"][seed % 3]]):
        done = run(*extract, *flags, "--max-cost", 999, "--seed", number, "-o", name, status=1)
        assert "$-" not in done.stderr
        assert len(spanwise.read(name)) == 80
    for usage in (row["usage"] for row in load(Path("out.jsonl"))):
        assert all(0 <= (number or 0) < 10**8 for number in usage.values())


@EACH_PROVIDER
@pytest.mark.parametrize("tokens", [(-1, -1), (10, -900), (1e999, 5), (2**64 - 1, 5), (10, None)])
def test_counts_that_cannot_be_true_cost_the_most(endpoint, extract, provider, tokens):
    numbered(300)
    endpoint.says(Said('{"records": []}', tokens=tokens))
    flags = [*endpoint.flags(provider), "--price", 1, 4, "--max-cost", 0.02]
    done = run(*extract, *flags, status=1)
    assert (len(endpoint.requests), "--max-cost" in done.stderr) == (2, True)
    assert {(row["status"], row["usage"]["cost"]) for row in load(done.stdout)} == {("ok", None)}


@pytest.mark.parametrize("said", [b"<html>", Said("Half a", "error")], ids=["garbled", "error"])
def test_answers_that_are_no_replies_count_against_the_budget(endpoint, said):
    endpoint.says(said)
    with pytest.raises(spanwise.ProviderError, match="max-cost"):
        spanwise.extract(NAMES, "Oslo", model=endpoint.model(price=(1, 4), max_cost=0.02))
    assert len(endpoint.requests) == 2


def test_the_reply_to_a_truncated_prompt_counts_against_the_budget(endpoint):
    endpoint.says(Said("[]", tokens=(1024, 2000)))
    model = endpoint.model(price=(1, 4), max_cost=0.02)
    texts = [f"{number} ab" * 3000 for number in range(9)]
    with pytest.raises(spanwise.ProviderError, match="max-cost"):
        spanwise.extract(NAMES | {"many": False}, texts, model=model)
    assert len(endpoint.requests) == 2  # The second shows that the first was truncated.


@pytest.mark.parametrize("compressed", [False, True])
def test_an_answer_beyond_the_limit_costs_one_document(endpoint, compressed):
    body = json.dumps(response("x" * 5_000_000, "")[1]).encode()
    huge = Raw(200, gzip.compress(body), {"Content-Encoding": "gzip"}) if compressed else body
    endpoint.answer = lambda asked: huge if texts_in(asked) == ["Oslo"] else capitals(asked)
    first, second = endpoint.extract(NAMES, ["Oslo", "Lima"])
    assert ("limit of 4,000,000 bytes" in first.reason, second.status) == (True, "ok")
    assert len(endpoint.requests) == 2


@pytest.mark.parametrize(
    "page",
    [
        f"<html><head><style>{'p{} ' * 200}</style><title>Too &amp; bad</title></head><p>More",
        "<body><script>track()</script><h1>Too &amp;</h1><p>bad</p>",
        '{"error": {"message": "Too & bad"}}',
    ],
    ids=["title", "text", "mislabelled JSON"],
)
def test_a_proxys_error_page_is_told_in_its_words(endpoint, page):
    refusal = Raw(400, page.encode(), {"Content-Type": "text/html; charset=utf-8"})
    endpoint.answer = lambda asked: refusal if texts_in(asked) == ["Oslo"] else capitals(asked)
    refused, _ = endpoint.extract(NAMES, ["Oslo", "Lima"])
    assert refused.reason.endswith("answered 400: Too & bad")


def test_half_a_surrogate_pair_in_a_message_costs_one_document(endpoint, extract):
    numbered(2)
    endpoint.says(Failure(400, {"message": "No \ud83d"}), ["Town1"])
    run(*extract, *endpoint.options, "--concurrency", 1, "-o", "out.csv", status=1)
    assert "No \ufffd" in Path("out.csv").read_text("utf-8")


@pytest.mark.parametrize("status", [200, 400, 401])
@pytest.mark.parametrize(
    ("user", "query"),
    [
        ("ann:hush%2Fhush@", ""),
        ("hush-hush-token@", ""),
        ("hush-hush-token:q@", ""),
        ("", "?v=1&api-key=hush%2Bhush"),
    ],
)
def test_credentials_in_the_address_are_masked(endpoint, extract, home, user, query, status):
    numbered(1)

    def echo(_):
        header = endpoint.last_headers["Authorization"]
        decoded = (
            base64.b64decode(header.split()[1]).decode() if user else query.replace("%2B", "+")
        )
        said = f"You sent {header}, {decoded} and {query}"
        return Failure(status, {"message": said}) if status > 200 else [said]

    endpoint.answer = echo
    url = endpoint.url.replace("//", f"//{user}") + query
    done = run(*extract, "--model", "openai:m", "--base-url", url, status=int(status > 200))
    written = done.stdout + done.stderr + str([file.read_bytes() for file in home.glob("*sqlite*")])
    assert ("[key]" in written, "hush" in written) == (True, False)
    assert not user or endpoint.keys[0].split()[1][:12] not in written


def test_a_key_that_is_also_a_word_of_the_text_stays_in_the_reply(endpoint, monkeypatch):
    monkeypatch.setenv("SPANWISE_API_KEY", "Placeholder")
    endpoint.answer = capitals
    assert str(endpoint.extract(NAMES, "a Placeholder").records[0]["name"]) == "Placeholder"
