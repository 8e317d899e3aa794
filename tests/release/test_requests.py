"""Requests are cache keys, so a change of one byte makes users pay for their replies again."""

import hashlib
import json
import re
import sqlite3
from contextlib import closing
from copy import deepcopy
from importlib.metadata import version
from pathlib import Path

import pytest

import spanwise
from support import (
    ENTITIES,
    NAMES,
    PAIRS,
    TASKS,
    Said,
    load,
    run,
    save,
    texts_in,
    without_extractor,
)

# The address is a part of each key, so it is fixed, and the scripted endpoint is its proxy.
ADDRESS = "http://model.invalid"
SERVERS = {
    "openai": ("schema", "json", "text"),
    "llamacpp": ("grammar",),
    "vllm": ("grammar",),
    "anthropic": ("schema", "json", "text"),
}

TEXT = "Ann hired Bo, and Ann flew to Ås."
ANN_AND_BO = {"subject": "Ann", "object": "Bo"}
EVERYWHERE = ENTITIES | {
    "fields": ENTITIES["fields"] | {"text": {"kind": "mention", "occurrences": "all"}}
}
TOPICS = {
    "instruction": "Name the topics.",
    "at_least_one": True,
    "fields": {"topic": {"kind": "label", "labels": {"work": "Jobs.", "travel": "Journeys."}}},
}
RATING = {
    "instruction": "Rate the mood.",
    "many": False,
    "fields": {"stars": {"kind": "number", "integer": True, "min": 1, "max": 5}},
}
HIRE = {"trigger": "hired", "type": "hire", "arguments": [{"text": "Cy", "role": "employer"}]}

# Each shape of task has the keys of its input, and those of one demonstration.
SHAPES = {
    "pairs": (PAIRS, {"context": "A diary."}, {"records": [{"drug": "Cy", "effect": "Di"}]}),
    "entities": (EVERYWHERE, {}, {"records": [{"text": "Cy", "type": "person"}]}),
    "events": (TASKS / "events.yaml", {}, {"records": [HIRE]}),
    "every-kind": (
        TASKS / "every-kind.yaml",
        {},
        {"records": [{"drugs": ["Cy", "Di"], "days": 2, "prescriber": {"name": "Cy"}}]},
    ),
    "given-pairs": (
        TASKS / "classify-relations.yaml",
        {"given": [ANN_AND_BO, ANN_AND_BO | {"subject": {"text": "Ann", "start": 18, "end": 21}}]},
        {"records": [{"subject": "Cy", "object": "Di", "relation": "married"}]},
    ),
    "questions": (
        TASKS / "questions.yaml",
        {"given": [{"question": "Did Ann fly?"}]},
        {"records": [{"question": "Did Cy hire?", "answer": "yes"}]},
    ),
    "topics": (TOPICS, {}, {"records": [{"topic": "work"}]}),
    "rating": (RATING, {}, {"records": [{"stars": 4}]}),
}

POOL = [
    {"id": "rain", "text": "It rained in Bergen.", "records": [["Bergen", "city"]]},
    {"id": "ill", "text": "Eve took Aspirin.", "records": [["Eve", "person"], ["Aspirin", "drug"]]},
    {"id": "none", "text": "Nothing happened.", "records": []},
    {"id": "trip", "text": "Flo flew to Peru.", "records": [["Flo", "person"]]},
    {"id": "same", "text": TEXT, "records": [["Ann", "person"]]},
    {"id": "snow", "text": "It snowed on Etna.", "records": [["Etna", "location"]]},
]
DEMOS = [
    demo | {"records": [{"text": text, "type": kind} for text, kind in demo["records"]]}
    for demo in POOL
]
RECIPES = {
    "no-shots": {"shots": 0},
    "five-shots": {},
    "another-seed": {"shots": 3, "seed": 7, "temperature": 0.5, "max_tokens": 99},
    "draw": {"shots": 2, "draw": 3},
    "similar": {"shots": 1, "similar": 2},
    "one-per-label": {"one_per_label": True},
    "withheld": {"shots": 2, "withheld": ["drug"], "definitions": False},
    "second-wording": {"shots": 0, "wording": 2, "reasoning_effort": "low"},
    "json": {"shots": 1, "layout": "json"},
    "rows": {"shots": 1, "layout": "rows"},
    "chain-of-thought": {"shots": 2, "chain_of_thought": True},
    "passes": {"shots": 1, "passes": 2},
    "votes": {"shots": 1, "votes": 2, "attempts": 2},
    "verbatim": {"shots": 1, "verbatim": True},
    "passages": {"shots": 0, "chunk_size": 20},
}


@pytest.fixture
def connect(endpoint, monkeypatch):
    """Return a function that makes the endpoint pose as a server, and gives its model."""
    monkeypatch.setenv("http_proxy", f"127.0.0.1:{endpoint.server_port}")
    monkeypatch.setenv("no_proxy", "elsewhere")

    def pose_as(server):
        endpoint.other = lambda *_: (200, {"data": [{"id": "m", "owned_by": server}]})
        if server == "anthropic":
            return spanwise.ModelSettings(name="anthropic:m", base_url=ADDRESS, concurrency=1)
        return spanwise.ModelSettings(name="openai:m", base_url=f"{ADDRESS}/v1", concurrency=1)

    return pose_as


def traffic(endpoint, home):
    """Return the bodies that were sent and the keys that were stored, in a fixed order."""
    with closing(sqlite3.connect(home / "replies.sqlite")) as cache:
        keys = [key.hex() for (key,) in cache.execute("SELECT key FROM replies ORDER BY key")]
    bodies = deepcopy(endpoint.requests)
    for body in filter(lambda body: isinstance(body, dict), bodies):
        for added in ("chat_template_kwargs", "logprobs", "top_logprobs"):
            body.pop(added, None)  # These were added for llama.cpp or vLLM, but are in no key.
    return {"requests": sorted(bodies, key=json.dumps), "keys": keys}


def with_faults(request):
    """Reply with one right record, one invented mention and one unknown label."""
    records = [("Ann", "person"), ("Zed", "person"), ("Bo", "robot")]
    return {"entities": [{"text": text, "type": kind} for text, kind in records]}


@pytest.mark.parametrize("server", SERVERS)
@pytest.mark.parametrize("shape", SHAPES)
def test_each_task_shape_in_each_reply_mode(shape, server, connect, endpoint, home, pinned):
    task, keys, demo = SHAPES[shape]
    endpoint.says("Pardon?")  # So each first request is followed by a correction.
    for mode in SERVERS[server]:
        spanwise.extract(
            task,
            {"text": TEXT} | keys,
            model=connect(server),
            recipe=spanwise.Recipe(reply_mode=mode, corrections=1),
            demos=[{"text": "Cy hired Di."} | demo],
        )
    observed = traffic(endpoint, home)
    assert observed == pinned(f"requests-{shape}-{server}", observed)


@pytest.mark.parametrize("name", RECIPES)
def test_each_setting_of_the_recipe(name, connect, endpoint, home, pinned):
    endpoint.answer = with_faults
    task, recipe = ENTITIES | {"wordings": ["List the names."]}, spanwise.Recipe(**RECIPES[name])
    documents = [
        spanwise.extract(task, TEXT, model=connect(server), recipe=recipe, demos=DEMOS).to_dict()
        for server in ("llamacpp", "anthropic")
    ]
    observed = traffic(endpoint, home) | {"documents": without_extractor(documents)}
    released = pinned(f"recipe-{name}", observed)
    if recipe.reasoning_effort:
        # llama.cpp now gets a schema in place of a grammar here, under the same cache key.
        for old, new in zip(released["requests"], observed["requests"], strict=True):
            if old.pop("grammar", None):
                assert new.pop("response_format")["type"] == "json_schema"
    assert observed == released


@pytest.mark.parametrize("benchmark", ["ade", "conll03", "pubmedqa", "bc5-chem"])
def test_each_papers_recipe(benchmark, connect, endpoint, home, pinned):
    endpoint.says("Pardon?")
    text = {"text": TEXT, "given": [{"question": "Did Ann fly?"}]}
    spanwise.extract(benchmark, text, model=connect("openai"), recipe=spanwise.Recipe(base="paper"))
    observed = traffic(endpoint, home)
    assert observed == pinned(f"paper-{benchmark}", observed)


def test_a_reply_that_is_cut_off_is_asked_for_in_halves_and_at_length(
    connect, endpoint, home, pinned
):
    endpoint.says(Said('{"records": [{"name": "Ann"}, {"na', finish="length"))
    spanwise.extract(NAMES, "Ann left. Then Ann came back.", model=connect("openai"))
    observed = traffic(endpoint, home)
    assert observed == pinned("cut-off", observed)


def test_a_model_of_ones_own(endpoint, home, pinned):
    class Mine:
        identity, modes = "mine", ("grammar", "text")

        def ask(self, request):
            names = ("messages", "mode", "schema", "grammar", "temperature", "seed", "max_tokens")
            endpoint.requests.append(
                json.loads(json.dumps([getattr(request, name) for name in names]))
            )
            return '{"records": []}'

    spanwise.extract(PAIRS, TEXT, model=Mine())
    observed = traffic(endpoint, home)
    assert observed == pinned("own-model", observed)


def test_the_embedded_model(home, pinned):
    """Its key holds the path of its weights, so the test works the key out as the release did."""
    asked = []

    class Recorder:
        identity, modes, context_size = "recorder", ("grammar", "schema", "json", "text"), 8192

        def ask(self, request):
            names = ("grammar", "max_tokens", "messages", "mode", "schema", "seed", "temperature")
            asked.extend([name, getattr(request, name)] for name in names)
            return '{"records": [{"name": "Bo"}]}'

    spanwise.extract(NAMES, TEXT, model=Recorder())
    weights = Path("unloadable.gguf").resolve()
    weights.write_bytes(b"GGUF")
    identity = (
        f"{weights} (4 bytes, changed {weights.stat().st_mtime_ns}) on xllamacpp "
        f"{version('xllamacpp')} with 8192 tokens and [['\"}}', 1.0], ['\"}},', 1.0]]"
    )
    key = hashlib.sha256(json.dumps([identity, pinned("embedded", asked)]).encode()).digest()
    with closing(sqlite3.connect(home / "replies.sqlite", isolation_level=None)) as cache:
        cache.execute("UPDATE replies SET key = ?", [key])
    document = spanwise.extract(NAMES, TEXT, model=f"local:{weights}")
    assert [str(record["name"]) for record in document.records] == ["Bo"]


def test_a_job_that_the_release_cached_sends_no_request(connect, endpoint, home, pinned, request):
    def answer(body):
        names = re.findall(r"[A-ZÅ]\w+", "".join(texts_in(body)[-1:]))
        return {"entities": [{"text": name, "type": "person"} for name in [*names, "Zed"]]}

    endpoint.answer = answer
    connect("llamacpp")
    texts = save("texts.jsonl", {"id": "a", "text": TEXT}, {"id": "b", "text": "Gus ran. Hal sat."})
    job = ["extract", save("task.yaml", ENTITIES), texts, "--demos", save("demos.jsonl", *DEMOS)]
    job += ["--model", "openai:m", "--base-url", f"{ADDRESS}/v1", "--chunk-size", 20]
    job += ["--shots", 1, "--similar", 1, "--votes", 2, "--passes", 2, "--chain-of-thought"]
    observed = None
    if request.config.getoption("--pin"):
        output = load(run(*job).stdout)
        with closing(sqlite3.connect(home / "replies.sqlite")) as cache:
            (schema,) = cache.execute("PRAGMA user_version").fetchone()
            dump = [*cache.iterdump(), f"PRAGMA user_version = {schema};"]
        observed = {"cache": dump, "output": output}
        (home / "replies.sqlite").unlink()
        endpoint.requests.clear()
    released = pinned("cached-job", observed)
    with closing(sqlite3.connect(home / "replies.sqlite")) as cache:
        cache.executescript("\n".join(released["cache"]))
    assert (without_extractor(load(run(*job).stdout)), endpoint.requests) == (
        released["output"],
        [],
    )
