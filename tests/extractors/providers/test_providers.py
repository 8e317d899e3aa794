"""What providers refuse, cut and ignore; Anthropic's wire format; and a model of one's own."""

import json
from pathlib import Path

import pytest
from anthropic.types import MessageCreateParams
from pydantic import TypeAdapter

import spanwise
from support import EACH_PROVIDER, ENTITIES, NAMES, Failure, Said, capitals, load, run, save, spans

GOLD = {"text": "to Oslo", "records": [{"name": "Oslo"}]}


def claude(endpoint, **settings):
    return spanwise.ModelSettings(name="anthropic:x", base_url=endpoint.url[:-3], **settings)


def test_anthropic_gets_a_schema_and_a_cached_prefix(endpoint):
    cache = {"cache_read_input_tokens": 100, "cache_creation_input_tokens": 20}
    endpoint.says(Said('{"records": [{"name": "Lima"}]}', more_usage=cache))
    document = spanwise.extract(NAMES | {"examples": [GOLD]}, "to Lima", model=claude(endpoint))
    assert (spans(document), document.usage.input_tokens) == ([(3, 7)], 130)
    (request,) = endpoint.requests
    assert request["output_config"]["format"]["schema"]["additionalProperties"] is False
    marked = ["cache_control" in turn["content"][0] for turn in request["messages"]]
    assert (marked, request["system"][0]["text"][:15]) == ([False, True, False], "Find the names.")
    TypeAdapter(MessageCreateParams).validate_python(request)


def test_anthropic_has_no_json_mode_so_a_papers_recipe_runs_in_text(endpoint):
    gold, paper = [{"text": "x", "records": []}], spanwise.Recipe(base="paper")
    evaluation = spanwise.evaluate("ade", gold=gold, recipe=paper, model=claude(endpoint))
    assert "paper+reply_mode=text" in evaluation.headline.signature


@EACH_PROVIDER
def test_a_refusal_or_a_cut_marks_only_its_document(endpoint, provider):
    cut = '{"records": [{"name": "Rome"}, {"na'
    odd = {"Lima": Said("No.", "refusal"), "Rome": Said(cut, "length")}
    endpoint.answer = lambda asked: (
        odd.get(capitals(asked)["records"][0]["name"]) or capitals(asked)
    )
    flags = [save("t.yaml", NAMES), "--lines", *endpoint.flags(provider)]
    done = run("extract", *flags, stdin="Oslo\nLima\nRome", status=1)
    assert [row["status"] for row in load(done.stdout)] == ["ok", "failed", "partial"]


@EACH_PROVIDER
def test_what_was_really_used_is_recorded_also_from_the_cache(endpoint, provider):
    def answer(request):
        if "temperature" in request:
            return Failure(400, {"message": "`temperature` is deprecated for this model."})
        if "json_schema" in json.dumps(request):
            return Failure(
                400, {"message": "This model does not support output format json_schema"}
            )
        return capitals(request)

    endpoint.answer = answer
    gold = save(
        "gold.jsonl",
        *({"id": number, "text": f"to Town{number}", "records": []} for number in range(6)),
    )
    for _ in range(2):
        run(
            "eval", save("t.yaml", NAMES), "--gold", gold, "--out", "run", *endpoint.flags(provider)
        )
        record = json.loads(Path("run/run.json").read_bytes())
        mode = "json" if provider == "openai" else "text"
        assert (record["recipe"]["temperature"], record["recipe"]["reply_mode"]) == (None, mode)
        assert f"reply_mode={mode}+temperature=None" in record["results"][0]["signature"]
    assert len(endpoint.requests) == 8


@pytest.mark.parametrize(
    ("owner", "key"), [("llamacpp", "grammar"), ("vllm", "structured_outputs")]
)
def test_a_server_that_takes_a_grammar_gets_one(endpoint, owner, key):
    endpoint.other = lambda *_: (200, {"data": [{"id": "scripted", "owned_by": owner}]})
    endpoint.extract(NAMES, "Oslo")
    assert "mention ::=" in str(endpoint.requests[0][key])
    assert "response_format" not in endpoint.requests[0]
    endpoint.other = lambda *_: (503, {})  # Its last answer holds, so the cache still answers.
    endpoint.extract(NAMES, "Oslo")
    assert len(endpoint.requests) == 1


def test_a_server_that_cuts_the_prompt_is_blamed(endpoint):
    endpoint.says(Said('{"records": []}', tokens=(2050, 5)))
    task = save("t.yaml", NAMES | {"instruction": "Find the names. " * 2300})
    done = run("eval", task, "--gold", save("gold.jsonl", GOLD), *endpoint.options, status=1)
    assert "OLLAMA_CONTEXT_LENGTH" in done.stderr
    assert "read only 2,050 tokens" in done.stderr


def test_a_server_that_ignores_the_schema_is_blamed(endpoint, caplog):
    endpoint.says({"entities": [{"text": "Oslo", "type": "City"}]})
    endpoint.extract(ENTITIES, "in Oslo")
    assert not caplog.text
    endpoint.says({"entities": [{"text": "Oslo", "type": "fruit"}]})
    gold = [{"text": "Oslo", "records": [{"text": "Oslo", "type": "city"}]}]
    recipe = spanwise.Recipe(verbatim=True)
    evaluation = spanwise.evaluate(ENTITIES, gold=gold, model=endpoint.model(), recipe=recipe)
    assert evaluation.analysis.error_types["undefined_type"] == 1
    assert evaluation.summary.changes == {"enforced": False}
    assert caplog.text.count("takes a schema but ignores it") == 1


@EACH_PROVIDER
def test_no_key_is_in_any_file_or_message(endpoint, provider, monkeypatch, home):
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", "secret-for-the-provider")
    monkeypatch.setenv("SPANWISE_API_KEY", "secret-for-this")
    endpoint.says(Failure(400, {"message": "secret-for-this made a bad request"}), {"records": []})
    gold = save("gold.jsonl", GOLD, GOLD | {"text": "Oslo"})
    done = run(
        "eval",
        save("t.yaml", NAMES),
        "--gold",
        gold,
        "-o",
        "run",
        *endpoint.flags(provider),
        status=1,
    )
    assert {key.removeprefix("Bearer ") for key in endpoint.keys} == {"secret-for-this"}
    files = [path for folder in (home, Path()) for path in folder.rglob("*") if path.is_file()]
    written = done.stdout + done.stderr + "".join(str(path.read_bytes()) for path in files)
    assert ("secret-" in written, "[key] made a bad request" in written) == (False, True)


def test_a_redirect_takes_no_key_elsewhere(endpoint):
    with type(endpoint)() as elsewhere:
        endpoint.says(Failure(307, headers={"Location": f"{elsewhere.url}/messages"}))
        with pytest.raises(spanwise.ProviderError, match="307"):
            spanwise.extract(NAMES, "Oslo", model=claude(endpoint))
        assert not elsewhere.requests


def test_a_model_that_goes_round_in_a_list_is_stopped_and_gets_a_bounded_grammar():
    class Looping:
        modes = ("grammar",)

        def ask(self, request):
            reply = '{"relations": [{"drugs": ["A", "B"'
            if "{1,1}" in request.grammar:
                return reply + '], "relation": "positive combination"}]}'
            for _ in range(9):
                if request.looping(reply := reply + ', "A", "B"') or request.looping(reply + ","):
                    return spanwise.Reply(reply, "loop")
            raise AssertionError("it was never stopped")

    document = spanwise.extract("dce", "A with B", model=Looping())
    assert (document.status, spans(document), document.usage.requests) == (
        "ok",
        [(0, 1), (7, 8)],
        2,
    )


def test_a_users_own_kind_of_request_error_fails_only_its_document():
    class Busy(spanwise.RequestError):
        def __init__(self, why):  # Like a dataclass, it does not call its base's.
            self.why = why

    class Mine:
        def ask(self, request):
            raise Busy("not today")

    document = spanwise.extract(NAMES, "Oslo", model=Mine())
    assert (document.status, document.reason) == ("failed", "not today")


def test_any_object_with_ask_is_a_model():
    class Full:
        name, identity, modes, context_size, concurrency = "mine", "mine 1", ("schema",), None, 2
        asked = 0

        async def ask(self, request):
            self.asked += 1
            assert request.schema["required"] == ["records"]
            return spanwise.Reply('["Oslo"]', input_tokens=3, cost=0.5)

    class Bare:
        def ask(self, request):
            if "Lima" in request.messages[-1]["content"]:
                raise spanwise.RequestError("not today")
            return '["Oslo"]'

    full = Full()
    documents = [spanwise.extract(NAMES, "Oslo", model=full) for _ in range(2)]
    assert (full.asked, [document.usage.cost for document in documents]) == (1, [0.5, 0.5])
    first, second = spanwise.extract(NAMES, ["Oslo", "Lima"], model=Bare())
    assert (spans(first), second.reason) == ([(0, 4)], "not today")
    with pytest.raises(spanwise.UsageError, match="is no model"):
        spanwise.extract(NAMES, "Oslo", model=object())
