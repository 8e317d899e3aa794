"""Cost, budgets, estimates and batches."""

import json
import subprocess
import threading
import time
from pathlib import Path

import pytest

import spanwise
from spanwise.extractors.providers import prices
from support import (
    COMMAND,
    EACH_PROVIDER,
    NAMES,
    Failure,
    Said,
    capitals,
    load,
    numbered,
    response,
    run,
    save,
    texts_in,
)


@pytest.fixture
def extract(endpoint):
    endpoint.answer = capitals
    return ["extract", str(save("task.yaml", NAMES)), "in.jsonl"]


def test_every_attempt_is_counted_and_an_unknown_price_is_not_zero(endpoint):
    endpoint.says(Said("Hm.", tokens=(100, 20)), Said('["Oslo"]', tokens=(150, 10)))
    usage = spanwise.extract(NAMES, "Oslo", model=endpoint.model(price=(1, 4))).usage
    assert (usage.input_tokens, usage.output_tokens, usage.cost) == (250, 30, 0.00037)
    assert endpoint.extract(NAMES, "Oslo").to_dict()["usage"]["cost"] is None
    with pytest.raises(spanwise.UsageError, match="--price"):
        spanwise.extract(NAMES, "Oslo", model=endpoint.model(max_cost=1))


def test_listed_prices_are_for_the_providers_own_endpoint():
    price = prices.look_up_model_price("gpt-4.1-mini", "https://api.openai.com/v1")
    plain, reused = (
        price(spanwise.Reply("", input_tokens=1000, reused_tokens=reused)) for reused in (0, 1000)
    )
    assert 0 < reused < plain
    assert (
        prices.look_up_model_price("gpt-4.1-mini", "http://localhost:8000/v1")
        is prices.unknown_price
    )


def test_a_budget_stops_in_time_and_the_job_goes_on(endpoint, extract):
    numbered(30)
    endpoint.answer = lambda request: Said(json.dumps(capitals(request)), tokens=(1000, 0))
    flags = [*extract, *endpoint.options, "--price", 10, 0, "-o", "out.jsonl"]  # A cent a request.
    stopped = run(*flags, "--max-cost", 0.205, status=1)
    assert (len(endpoint.requests), "--max-cost 0.205" in stopped.stderr) == (20, True)
    assert "$0.30 ($0.10 not cached)" in run(*flags, "--max-cost", 0.205).stderr
    assert (len(endpoint.requests), len(load(Path("out.jsonl")))) == (30, 30)


def test_a_dry_run_sends_nothing_and_fetches_nothing(endpoint, extract, home):
    save("in.jsonl", {"text": "Short."}, {"text": "One more sentence here. " * 100})
    told = run(
        *extract,
        *endpoint.options,
        "--chunk-size",
        1000,
        "--price",
        1,
        4,
        "--dry-run",
        "-o",
        "out.csv",
    ).stdout
    assert not (endpoint.requests or Path("out.csv").exists())
    assert "About $0.00" in told
    assert "(h:m:s)" in run(*extract, "--dry-run").stdout
    assert "About $" in run(*extract, "--dry-run", "--model", "anthropic:claude-haiku-4-5").stdout
    assert not list(home.iterdir())
    run(*extract, *endpoint.options, "--chunk-size", 1000, "--no-cache", "--price", 1, 4)
    assert f"2 documents, {len(endpoint.requests)} requests" in told


class BatchApi:
    """Both providers' batch routes. A request whose answer is None expires."""

    def __init__(self, endpoint):
        self.endpoint, self.files, self.batches, endpoint.other = endpoint, [], [], self.route
        self.ended, self.on_submit = True, lambda: None

    def route(self, method, path, content):
        match method, path.partition("?")[0].split("/")[2:]:
            case "POST", ["files"]:
                self.files.append(
                    [json.loads(line) for line in content.splitlines() if b"custom_id" in line]
                )
                return 200, {"id": str(len(self.files) - 1)}
            case "POST", [*_, "batches"]:
                body = json.loads(content)
                self.batches.append(
                    (body.get("requests") or self.files[int(body["input_file_id"])], body)
                )
                return self.on_submit() or (200, self.state(len(self.batches) - 1))
            case "GET", [*_, "batches"]:
                return 200, {
                    "data": [*map(self.state, range(len(self.batches)))][::-1],
                    "has_more": False,
                }
            case "GET", [*_, "batches", number]:
                return 200, self.state(int(number))
            case "GET", ["files" | "results", number, *_]:
                return 200, "\n".join(map(json.dumps, self.results(int(number[1:])))).encode()
        return 404, {}

    def state(self, number):
        requests, body = self.batches[number]
        if "requests" not in body:
            status = "expired" if self.ended else "in_progress"
            return {"id": str(number), "status": status, "output_file_id": f"o{number}"} | {
                "metadata": body["metadata"],
                "created_at": int(time.time()),
            }
        counts = dict.fromkeys(("succeeded", "errored", "canceled", "expired"), 0) | {
            "processing": len(requests)
        }
        return {
            "id": str(number),
            "processing_status": "ended" if self.ended else "in_progress",
            "results_url": f"{self.endpoint.url}/results/o{number}",
            "request_counts": counts,
            "created_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        }

    def results(self, number):
        for entry in reversed(self.batches[number][0]):
            said = self.endpoint.answer(entry.get("body") or entry["params"])
            status, body = response(said, entry.get("url", "/messages"))
            if "body" in entry:
                result = {"response": said and {"status_code": status, "body": body}}
            elif status == 200:
                result = {
                    "result": {"type": "succeeded", "message": body}
                    if said
                    else {"type": "expired"}
                }
            else:
                result = {"result": {"type": "errored", "error": body}}
            yield {"custom_id": entry["custom_id"]} | result

    @property
    def sizes(self):
        return [len(requests) for requests, _ in self.batches]


@EACH_PROVIDER
def test_batches_are_split_and_what_expired_failed_or_needs_correction_goes_again(
    endpoint, provider, monkeypatch
):
    for api in ("openai.OpenAIBatchApi", "anthropic.AnthropicBatchApi"):
        monkeypatch.setattr(f"spanwise.extractors.providers.batches.{api}.max_requests", 4)
    api, seen = BatchApi(endpoint), set()
    once = {
        "Town1": None,
        "Town2": Failure(500, {"type": "api_error", "message": "x"}),
        "Town3": "Hm.",
    }

    def answer(request):
        text = texts_in(request)[-1]
        if text == "Town4":
            return Failure(400, {"type": "invalid_request_error", "message": "Never"})
        first = text not in seen
        seen.add(text)
        return once[text] if first and text in once else capitals(request)

    endpoint.answer = answer
    model = endpoint.model(provider=provider, batch=True, price=(1e5, 0))
    documents = spanwise.extract(NAMES, [f"Town{number}" for number in range(6)], model=model)
    assert [len(document.records) for document in documents] == [1, 1, 1, 1, 0, 1]
    assert (api.sizes, endpoint.requests) == ([4, 2, 3], [])
    assert "Never" in documents[4].reason
    assert [document.usage.cost for document in documents[2:4]] == [0.5, 1.0]


@EACH_PROVIDER
@pytest.mark.parametrize("moment", ["while submitting", "while waiting"])
@pytest.mark.slow
def test_a_restart_does_not_submit_twice(endpoint, extract, provider, moment):
    numbered(5)
    api, submitted, killed = BatchApi(endpoint), threading.Event(), threading.Event()
    flags = [*extract, *endpoint.flags(provider), "--batch"]

    def hold():
        submitted.set()
        if moment == "while submitting":
            killed.wait(60)

    api.ended, api.on_submit = False, hold
    with subprocess.Popen([*COMMAND, *flags], stderr=subprocess.PIPE, text=True) as process:
        assert submitted.wait(60)
        assert moment == "while submitting" or any("Waiting" in line for line in process.stderr)
        process.kill()
    killed.set()
    api.ended = True
    assert [row["status"] for row in load(run(*flags).stdout)] == ["ok"] * 5
    assert api.sizes == [5]


def test_a_submission_that_seemed_to_fail_is_not_repeated_and_a_refused_parameter_is_dropped(
    endpoint,
):
    api = BatchApi(endpoint)
    api.on_submit = lambda: (502, {}) if len(api.batches) == 1 else None
    refusal = Failure(400, {"param": "temperature", "message": "No"})
    endpoint.answer = lambda request: refusal if "temperature" in request else capitals(request)
    documents = spanwise.extract(NAMES, ["Oslo", "Lima"], model=endpoint.model(batch=True))
    assert ([len(document.records) for document in documents], api.sizes) == ([1, 1], [2, 2])


def test_a_budget_bounds_batches(endpoint):
    api = BatchApi(endpoint)
    endpoint.answer = lambda request: Said(json.dumps(capitals(request)), tokens=(1, 100))
    model = endpoint.model(batch=True, price=(0, 2e4), max_cost=3.5)  # A dollar a request.
    with pytest.raises(spanwise.ProviderError, match="max-cost"):
        spanwise.extract(NAMES, list("ABCDE"), model=model, recipe=spanwise.Recipe(max_tokens=100))
    assert api.sizes == [3]


@pytest.mark.parametrize("room", [3, 0])
def test_batches_shrink_and_take_turns_until_they_fit_openais_queue(endpoint, room):
    api = BatchApi(endpoint)
    endpoint.answer = capitals
    plain_state = api.state

    def state(number):
        errors = {"data": [{"code": "token_limit_exceeded", "message": "Enqueued token limit"}]}
        full = {"id": str(number), "status": "failed", "errors": errors}
        return plain_state(number) if api.sizes[number] <= room else full

    api.state = state
    towns, model = [f"Town{number}" for number in range(10)], endpoint.model(batch=True)
    if room:
        assert {document.status for document in spanwise.extract(NAMES, towns, model=model)} == {
            "ok"
        }
        assert api.sizes == [10, 5, 3, 3, 3, 1]
    else:
        with pytest.raises(spanwise.ProviderError, match="no room"):
            spanwise.extract(NAMES, towns, model=model)


@EACH_PROVIDER
def test_batches_with_votes_and_passes_give_what_single_requests_do(endpoint, extract, provider):
    save("in.jsonl", {"text": "Oslo, Lima and Rome"}, {"text": "Bern and Riga"})
    api = BatchApi(endpoint)

    def one_more(request):
        said = str([message for message in request["messages"] if message["role"] == "assistant"])
        unsaid = [record for record in capitals(request)["records"] if record["name"] not in said]
        return {"records": unsaid[:1]}

    endpoint.answer = one_more
    flags = [*extract, *endpoint.flags(provider), "--votes", 3, "--passes", 3]
    batched = load(run(*flags, "--batch").stdout)
    assert ([len(row["records"]) for row in batched], api.sizes) == ([3, 2], [6, 6, 6])
    assert not endpoint.requests
    assert batched == load(run(*flags, "--no-cache").stdout)


@EACH_PROVIDER
def test_a_garbled_result_in_a_batch_is_asked_for_again(endpoint, provider):
    api = BatchApi(endpoint)
    endpoint.answer = capitals
    results = api.results
    odd = [5, {"custom_id": None, "response": 1, "result": 1}, {"response": {}, "result": {}}]
    api.results = lambda number: [*odd, *list(results(number))[:1]]
    model = endpoint.model(provider=provider, batch=True)
    documents = spanwise.extract(NAMES, ["Oslo", "Lima"], model=model)
    assert ([document.status for document in documents], api.sizes) == (["ok", "ok"], [2, 1])


def test_counts_that_cannot_be_true_do_not_defeat_a_batchs_budget(endpoint):
    api = BatchApi(endpoint)
    endpoint.answer = lambda request: Said(json.dumps(capitals(request)), tokens=(-1, -1))
    model = endpoint.model(batch=True, price=(0, 2e4), max_cost=3.5)  # A dollar at most.
    with pytest.raises(spanwise.ProviderError, match="max-cost"):
        spanwise.extract(NAMES, list("ABCDE"), model=model, recipe=spanwise.Recipe(max_tokens=100))
    assert api.sizes == [3]


@pytest.mark.parametrize(("status", "sizes"), [(401, [2]), (404, [2, 2])])
def test_a_batch_is_paid_for_again_only_if_its_results_are_gone(endpoint, status, sizes):
    api = BatchApi(endpoint)
    endpoint.answer = capitals
    endpoint.other = lambda *asked: (status, {}) if "content" in asked[1] else api.route(*asked)
    with pytest.raises(spanwise.ProviderError):
        spanwise.extract(NAMES, ["Oslo", "Lima"], model=endpoint.model(batch=True))
    endpoint.other = api.route
    documents = spanwise.extract(NAMES, ["Oslo", "Lima"], model=endpoint.model(batch=True))
    assert ([document.status for document in documents], api.sizes) == (["ok", "ok"], sizes)
