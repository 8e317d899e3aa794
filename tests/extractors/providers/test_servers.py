"""What goes to which server, and what a server may do unasked, such as cutting a prompt."""

import os
import sqlite3
from contextlib import closing

import pytest

import spanwise
from support import NAMES, Endpoint, Failure, Said, capitals, run, save, texts_in

GOLD = {"text": "Oslo", "records": [{"name": "Oslo"}]}


@pytest.fixture
def other():
    with Endpoint() as server:
        yield server


@pytest.fixture
def evaluate():
    files = save("task.yaml", NAMES), "--gold", save("gold.jsonl", GOLD)
    return lambda *flags, **how: run("eval", *files, *flags, **how)


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_key_goes_to_one_server(evaluate, endpoint, other, monkeypatch, provider):
    flags = [*endpoint.options, "-m", f"{provider}:lab@{other.model(provider=provider).base_url}"]
    monkeypatch.setenv("SPANWISE_API_KEY", "the-shared-key")
    variable = f"SPANWISE_API_KEY_127_0_0_1_{other.server_port}"
    assert variable in evaluate(*flags, status=2).stderr
    assert endpoint.keys == other.keys == []
    monkeypatch.setenv(variable, "the-labs-key")
    evaluate(*flags)
    assert endpoint.keys == ["Bearer the-shared-key"]
    assert [key.split()[-1] for key in other.keys] == ["the-labs-key"]


def test_two_models_of_one_server_share_its_key(evaluate, endpoint, monkeypatch):
    monkeypatch.setenv("SPANWISE_API_KEY", "key")
    evaluate(*endpoint.options, "-m", "openai:second")
    assert endpoint.keys == ["Bearer key"] * 2


def test_the_base_url_is_for_the_openai_models(evaluate, endpoint, other, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", other.url.removesuffix("/v1"))
    evaluate("-m", "anthropic:theirs", *endpoint.options)
    assert [[request["model"] for request in server.requests] for server in (endpoint, other)] == [
        ["scripted"],
        ["theirs"],
    ]
    unused = ["-m", "anthropic:theirs", "-m", f"openai:a@{other.url}", "--base-url", endpoint.url]
    assert "--base-url is for" in evaluate(*unused, status=2).stderr


@pytest.mark.parametrize("is_new", [True, False])
def test_only_the_owner_reads_the_cache_and_its_runs(evaluate, endpoint, home, monkeypatch, is_new):
    monkeypatch.setenv("SPANWISE_HOME", str(folder := home / "own"))
    earlier = os.umask(0o022)
    try:
        if not is_new:
            (folder / "runs").mkdir(parents=True)
            (folder / "replies.sqlite").touch()
        evaluate(*endpoint.options)
    finally:
        os.umask(earlier)
    private = [folder / "runs", *folder.glob("*.sqlite"), *folder.glob("runs/*/*.jsonl")]
    private += [folder] * is_new
    assert ({path.stat().st_mode & 0o077 for path in private}, len(private) > 5) == ({0}, True)


def test_other_weights_behind_a_name_are_asked_anew(endpoint):
    def extract(weights, reply):
        listed = {"data": [{"id": weights, "created": len(endpoint.requests)}]}
        endpoint.other = lambda *_: (200, listed) if weights else (503, {})
        endpoint.says([reply])
        return str(endpoint.extract(NAMES, "Al Bo Cy").records[0]["name"])

    asked = [("old", "Al"), ("old", "Cy"), ("new", "Bo"), (None, "Cy"), ("old", "Cy")]
    assert [extract(*arguments) for arguments in asked] == ["Al", "Al", "Bo", "Bo", "Al"]


def reading_at_most(context, per_token=4):
    def answer(request):
        tokens = int(sum(len(turn["content"]) for turn in request["messages"]) / per_token)
        is_whole = tokens <= context
        reply = '{"records": [{"name": "Oslo"}]}' if is_whole else '{"records": []}'
        content = reply if "Oslo" in texts_in(request)[-1] else '{"records": []}'
        return Said(content, tokens=(min(tokens, context), 5))

    return answer


LONG = "Oslo is far. " + "It was a long and quiet way. " * 320


@pytest.mark.parametrize(("context", "per_token"), [(2048, 4), (2048, 4.5), (1500, 4), (2050, 3)])
def test_a_truncated_prompt_is_split_or_its_document_fails(endpoint, context, per_token):
    endpoint.answer = reading_at_most(context, per_token)
    split = endpoint.extract(NAMES, LONG)
    assert (split.status, len(split.records)) == ("ok", 1)
    whole = endpoint.extract(NAMES | {"many": False}, LONG)
    assert (whole.status, "context" in whole.reason) == ("failed", True)


def test_a_thrifty_tokenizer_is_checked_once_and_the_check_is_counted(endpoint):
    endpoint.answer = reading_at_most(99_999, per_token=7.5)
    model = endpoint.model(concurrency=1)
    first, second = spanwise.extract(NAMES, [LONG, LONG[:-29]], model=model)
    assert (first.status, second.status, len(endpoint.requests)) == ("ok", "ok", 3)
    assert first.usage.input_tokens > 2 * second.usage.input_tokens


def test_a_cached_reply_to_a_truncated_prompt_is_not_used(endpoint, home):
    endpoint.answer = reading_at_most(99_999)
    endpoint.extract(NAMES, LONG)
    with closing(sqlite3.connect(home / "replies.sqlite")) as cache, cache:
        cache.execute("UPDATE replies SET input_tokens = 2048, text = ?", [b'{"records": []}'])
    assert len(endpoint.extract(NAMES, LONG).records) == 1


def test_a_setting_that_was_chosen_is_not_dropped(endpoint):
    refusal = Failure(400, {"message": "Unsupported value", "param": "temperature"})
    endpoint.answer = lambda body: refusal if "temperature" in body else capitals(body)
    assert endpoint.extract(NAMES, "Oslo").status == "ok"
    with pytest.raises(spanwise.UsageError, match="does not take --temperature"):
        endpoint.extract(NAMES, "Oslo", temperature=0.3)


def test_a_filter_that_forbids_some_texts_stops_no_job_but_a_wrong_key_does(endpoint):
    texts = [f"Town{number}" for number in range(30)]
    forbidden = Failure(403, {"message": "Not allowed here"})
    endpoint.answer = lambda body: forbidden if "0" in texts_in(body)[-1] else capitals(body)
    documents = endpoint.extract(NAMES, texts)
    failed = [document.text for document in documents if document.status != "ok"]
    assert failed == ["Town0", "Town10", "Town20"]
    endpoint.says(forbidden)
    with pytest.raises(spanwise.ProviderError, match="SPANWISE_API_KEY"):
        endpoint.extract(NAMES, texts, seed=1)


def test_a_spent_budget_gives_the_documents_that_were_paid_for(endpoint):
    endpoint.says(Said('{"records": []}', tokens=(400, 1500)))
    model = endpoint.model(price=(2, 8), max_cost=0.2, cache=False)
    with pytest.raises(spanwise.ProviderError, match="max-cost") as raised:
        spanwise.extract(NAMES, [f"text {number}" for number in range(40)], model=model)
    paid_for = sorted(texts_in(request)[-1] for request in endpoint.requests)
    assert sorted(document.text for document in raised.value.documents) == paid_for
    assert len(paid_for) > 5


@pytest.mark.parametrize("finish", ["stop", "length"])
def test_an_estimate_covers_what_is_sent_and_its_bound_holds(endpoint, finish):
    def answer(request):
        sent = str([turn["content"] for turn in request["messages"]])
        tokens = (len(sent) + len(str(request.get("response_format", "")))) // 4
        said = f'{{"records": [{{"name": "Al"}}, {{"name": "No{len(endpoint.requests)}"}}]}}'
        said = said if finish == "stop" else said[:-6]
        return Said(said.ljust(4 * request["max_tokens"]), finish, (tokens, request["max_tokens"]))

    endpoint.answer = answer
    demos = [{"text": f"{name} came", "records": [{"name": name}]} for name in ("Bo", "Cy")]
    options = {"model": endpoint.model(price=(1, 4)), "demos": demos}
    options["recipe"] = spanwise.Recipe(chain_of_thought=True, max_tokens=100)
    estimate = spanwise.estimate(NAMES, text := "Al left. Al came. Al sat.", **options)
    document = spanwise.extract(NAMES, text, **options)
    certain = sum(answer(request).tokens[0] for request in endpoint.requests[:3])
    assert (estimate.requests, estimate.input_tokens >= certain) == (3, True)
    assert estimate.cost < document.usage.cost < estimate.most_cost
