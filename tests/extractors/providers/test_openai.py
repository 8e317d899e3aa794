"""The `openai:` provider through its real SDK over HTTP, and the reply cache."""

import copy
import socket
import sqlite3
import threading

import pytest
from openai.lib._pydantic import _ensure_strict_json_schema

import spanwise
from support import NAMES, TASKS, Failure, run, save, spans, texts_in


def test_the_three_reply_modes(endpoint):
    for mode in (None, "json", "text"):
        endpoint.extract(NAMES, "Oslo", reply_mode=mode)
    schema, json_mode, text = endpoint.requests
    assert schema["response_format"]["json_schema"]["schema"]["required"] == ["records"]
    assert json_mode["response_format"] == {"type": "json_object"}
    assert "response_format" not in text
    assert 'JSON alone, in this form: {"records": [{"name"' in json_mode["messages"][0]["content"]
    with pytest.raises(spanwise.UsageError, match="no reply mode 'grammar'"):
        endpoint.extract(NAMES, "Oslo", reply_mode="grammar")


def test_the_schema_is_already_what_the_sdk_calls_strict(endpoint):
    endpoint.extract(TASKS / "every-kind.yaml", "Oslo")
    schema = endpoint.requests[0]["response_format"]["json_schema"]["schema"]
    strict = copy.deepcopy(schema)
    assert _ensure_strict_json_schema(strict, path=(), root=strict) == schema


def test_requests_overlap_up_to_the_limit_and_keep_their_order(endpoint):
    together, lock, now, most = threading.Barrier(4, timeout=30), threading.Lock(), [0], [0]

    def answer(request):
        if texts_in(request) == ["text 0"]:  # The first has a head start.
            return []
        with lock:
            now[0] += 1
            most[0] = max(most[0], now[0])
        together.wait()
        with lock:
            now[0] -= 1
        return []

    endpoint.answer = answer
    texts = [f"text {number}" for number in range(13)]
    documents = spanwise.extract(NAMES, texts, model=endpoint.model(concurrency=4))
    assert [(document.text, document.status) for document in documents] == [
        (text, "ok") for text in texts
    ]
    assert most == [4]


def test_the_cache_tells_models_and_seeds_apart(endpoint):
    task = {"instruction": "Count.", "fields": {"count": "number"}}
    endpoint.answer = lambda _: [len(endpoint.requests)]

    def ask_all():
        return [
            spanwise.extract(task, "x", model=endpoint.model(name), recipe=recipe).to_dict()
            for name in ("m1", "m2")
            for recipe in (spanwise.Recipe(seed=seed) for seed in range(3))
        ]

    first = ask_all()
    assert [row["records"][0]["count"] for row in first] == [1, 2, 3, 4, 5, 6]
    assert ask_all() == first
    assert len(endpoint.requests) == 6


@pytest.mark.parametrize(
    "change",
    [{"temperature": 1}, {"max_tokens": 9}, {"reasoning_effort": "low"}, {"reply_mode": "text"}],
)
def test_whatever_can_change_a_reply_misses_the_cache(endpoint, change):
    for recipe in ({}, change, change):
        endpoint.extract(NAMES, "Oslo", **recipe)
    assert len(endpoint.requests) == 2


def test_equal_texts_are_asked_once_unless_the_cache_is_off(endpoint):
    endpoint.extract(NAMES, ["Oslo"] * 3)
    assert len(endpoint.requests) == 1
    spanwise.extract(NAMES, ["Oslo"] * 3, model=endpoint.model(cache=False))
    assert len(endpoint.requests) == 4


def test_a_failed_request_marks_its_document_and_is_not_cached(endpoint):
    endpoint.says(Failure(500))
    document = endpoint.extract(NAMES, "Oslo")
    assert (document.status, "answered 500" in document.reason) == ("failed", True)
    endpoint.says(Failure(429), ["Oslo"])
    assert spans(endpoint.extract(NAMES, "Oslo")) == [(0, 4)]


def test_a_cache_from_a_later_release_is_left_alone(endpoint, home):
    path = home / "replies.sqlite"
    sqlite3.connect(path).execute("PRAGMA user_version = 99").connection.close()
    with pytest.raises(spanwise.UsageError, match="newer spanwise"):
        endpoint.extract(NAMES, "Oslo")


def test_refused_parameters_are_learned_once(endpoint):
    def answer(request):
        for name in ("max_tokens", "temperature"):
            if name in request:
                return Failure(400, {"param": name, "code": "unsupported_parameter"})
        return []

    endpoint.answer = answer
    documents = spanwise.extract(NAMES, ["a", "b", "c"], model=endpoint.model(concurrency=1))
    assert [document.status for document in documents] == ["ok"] * 3
    assert len(endpoint.requests) == 5
    assert endpoint.requests[-1]["max_completion_tokens"] == 2048


def test_a_key_goes_only_to_its_endpoint_and_is_never_shown(endpoint, monkeypatch, home):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai")
    endpoint.extract(NAMES, "Oslo")
    assert "sk-for-openai" not in endpoint.keys[0]

    monkeypatch.setenv("SPANWISE_API_KEY", "sk-for-this")
    endpoint.says(Failure(401, {"message": "sk-for-this is wrong"}))
    done = run("extract", save("t.yaml", NAMES), *endpoint.options, stdin="Lima", status=1)
    assert endpoint.keys[-1] == "Bearer sk-for-this"
    assert "[key] is wrong" in done.stderr
    assert not any(b"sk-for" in path.read_bytes() for path in home.iterdir())


def test_a_server_that_is_down_stops_the_job():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # Bound, so nobody else's, and not listening.
        url = f"http://user:secret@127.0.0.1:{ours.getsockname()[1]}/v1"
        model = spanwise.ModelSettings(name="openai:x", base_url=url)
        with pytest.raises(spanwise.ProviderError, match="check that the server is up") as caught:
            spanwise.extract(NAMES, ["a", "b"], model=model)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"name": "openai:gpt"}, "set OPENAI_API_KEY"),
        ({"name": "gpt-4"}, "openai:NAME"),
        ({"name": "openai:x", "base_url": "localhost:80"}, "must look like"),
        ({"base_url": "http://localhost/v1"}, "named as openai:NAME"),
        ({"name": "local:models/missing.gguf"}, "no model at"),
    ],
)
def test_a_model_that_is_named_wrongly(settings, remedy):
    with pytest.raises(spanwise.UsageError, match=remedy):
        spanwise.extract(NAMES, "Oslo", model=spanwise.ModelSettings(**settings))
