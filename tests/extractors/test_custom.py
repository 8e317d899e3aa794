"""A user's own extractor, as an object in Python and as `--model python:MODULE:NAME`."""

import asyncio
import json
import re
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from pydantic import BaseModel

import spanwise
from support import COMMAND, ENTITIES, NAMES, PAIRS, TASKS, counts, load, run, save, spans

CAPITALS = """
import re

print("loading")

class Capitals:
    def extract(self, documents):
        print("working")
        return [self.find(document.text) for document in documents]

    def find(self, text):
        if "boom" in text:
            raise KeyError("boom")
        names = re.findall("[A-Z][a-z]+", text)
        return [{"name": name, "confidence": len(name) / 10} for name in names]

class Chat:
    def ask(self, request):
        assert "boom" not in request.messages[-1]["content"], "no booms"
        return '["Oslo"]'

finder = Capitals()
"""
GOLD = [
    {"id": "a", "text": "Al flew to Oslo", "records": [{"name": "Oslo"}]},
    {"id": "b", "text": "to Lima and peru", "records": [{"name": "Lima"}, {"name": "peru"}]},
]


class Says:
    """This extractor returns the same records for every document."""

    def __init__(self, *records):
        self.records = records

    def extract(self, documents):
        return [self.records for _ in documents]


@pytest.fixture
def mine(monkeypatch):
    """Write a module, whose import is undone afterwards, and return a task file."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("mine.py").write_text(CAPITALS)
    yield save("task.yaml", NAMES)
    sys.modules.pop("mine", None)


def test_strings_are_placed_and_offsets_are_kept():
    second = {"text": "aspirin", "start": 21, "end": 28, "ids": ["D1"]}
    model = Says({"drug": second, "effect": "Hives"}, {"drug": "aspirin", "effect": "fever"})
    document = spanwise.extract(PAIRS, "aspirin, hives; then aspirin", model=model)
    assert (document.status, spans(document), document.usage) == ("ok", [(21, 28), (9, 14)], None)
    assert document.records[0]["drug"].ids == ("D1",)
    assert [rejection.fault for rejection in document.rejected] == ["not_in_text"]


def test_a_string_is_placed_near_the_mention_that_has_offsets():
    text = "He had nausea as a child. Years went by. Metformin gave him nausea."
    model = Says({"drug": {"text": "Metformin", "start": 41, "end": 50}, "effect": "nausea"})
    assert spans(spanwise.extract(PAIRS, text, model=model)) == [(41, 50), (60, 66)]


def test_offsets_may_stand_beside_the_only_mention():
    model = Says({"text": "Ann", "start": 16, "end": 19, "type": "person"})
    right, wrong = spanwise.extract(ENTITIES, ["Ann met Bob and Ann.", "Ann"], model=model)
    assert (spans(right), wrong.status) == ([(16, 19)], "failed")


def test_a_batch_that_it_sorts_does_not_mix_the_documents_up():
    class Sorting:
        def extract(self, documents):
            documents.sort(key=lambda document: len(document.text))
            return [[{"name": document.text.split()[-1]}] for document in documents]

    extracted = spanwise.extract(NAMES, ["Lima or Oslo", "Oslo, Lima"], model=Sorting())
    assert [str(document.records[0]["name"]) for document in extracted] == ["Oslo", "Lima"]


@pytest.mark.parametrize("method", ["extract", "ask"])
@pytest.mark.parametrize("error", [StopIteration, SystemExit])
def test_an_exception_that_would_end_the_event_loop_fails_the_document(method, error):
    def fail(self, _):
        raise error

    document = spanwise.extract(NAMES, "Oslo", model=type("Mine", (), {method: fail})())
    assert (document.status, f"raised {error.__name__}" in document.reason) == ("failed", True)


def test_a_cancelled_call_still_counts_against_the_concurrency():
    entered, leave, inside, most = threading.Event(), threading.Event(), [], []

    class Slow:
        def extract(self, documents):
            inside.append(1)
            most.append(len(inside))
            entered.set()
            leave.wait(30)
            inside.pop()
            return [[]]

    async def main():
        async with spanwise.Pipeline(NAMES, model=Slow()) as pipeline:
            first = asyncio.ensure_future(pipeline.aextract("a"))
            await asyncio.to_thread(entered.wait)
            first.cancel()
            asyncio.get_running_loop().call_later(0.1, leave.set)
            await pipeline.aextract("b")

    asyncio.run(main())
    assert most == [1, 1]


def test_records_are_checked_as_a_models_are():
    model = Says(
        {"text": "Oslo", "type": "City"},
        {"text": "Oslo", "type": "city"},
        {"text": "Lima", "type": "town"},
        {"text": {"text": "Rome"}, "type": "city"},
        {"text": {"text": "", "start": 0, "end": 0}, "type": "city"},
        {"type": "city"},
    )
    document = spanwise.extract(ENTITIES, "Oslo and Lima", model=model)
    assert [record["type"] for record in document.records] == ["city"]
    faults = sorted(rejection.fault for rejection in document.rejected)
    assert faults == ["malformed", "not_in_text", "not_in_text", "repeat", "unknown_label"]


@pytest.mark.parametrize(("start", "end"), [(1, 5), (-4, 9), (5, 99), (9, 5), (5, None)])
def test_offsets_that_do_not_fit_fail_that_document(start, end):
    class Shifty:
        def extract(self, documents):
            right, wrong = {"start": 0, "end": 4}, {"start": start, "end": end}
            places = (right if document.text == "Oslo" else wrong for document in documents)
            return [[{"name": {"text": "Oslo"} | place}] for place in places]

    bad, good = spanwise.extract(NAMES, ["from Oslo", "Oslo"], model=Shifty())
    assert (bad.status, bad.records, spans(good)) == ("failed", [], [(0, 4)])
    assert bad.reason.startswith(f"Shifty returned wrong offsets: text[{start}:{end}] is ")


@pytest.mark.parametrize(
    ("returned", "reason"),
    [
        (None, "returned None; return a list of records for each document"),
        ([], "returned 0 results for 1 document"),
        ([{"name": "Oslo"}], "returned a value of type dict for the document"),
        ([None], "returned None for the document"),
        ([[{"name": object()}]], "returned a value of type object in a record"),
        ([spanwise.Document(text="Oslo")], "returned a value of type Document for the document"),
        ([[{"name": "Oslo", "confidence": 87}]], "the confidence 87; give a number from 0 to 1"),
        ([[{"name": "Oslo", "confidence": float("nan")}]], "the confidence NaN"),
    ],
)
def test_a_result_of_the_wrong_form_is_explained(returned, reason):
    class Odd:
        def extract(self, documents):
            return returned

    document = spanwise.extract(NAMES, "Oslo", model=Odd())
    assert (document.status, reason in document.reason) == ("failed", True), document.reason
    json.dumps(document.to_dict(), allow_nan=False)


def test_it_may_return_what_python_programs_have_at_hand():
    class Name(BaseModel):
        """Find the names."""

        name: spanwise.Mention

    offsets = {"text": "Lima", "start": np.int64(5), "end": np.int64(9)}
    records = [
        Name(name=spanwise.Mention(text="Oslo")),
        {"name": offsets, "confidence": np.float32(0.5)},
    ]

    class Lazy:
        def extract(self, documents):
            yield iter(records)

    class Async:
        async def extract(self, documents):
            await asyncio.sleep(0)
            return [document.model_copy(update={"records": records}) for document in documents]

    for model in (Lazy(), Async()):
        document = spanwise.extract(Name, "Oslo Lima", model=model)
        assert (spans(document), document.records[1]["confidence"]) == ([(0, 4), (5, 9)], 0.5)
        assert [record.name.text for record in document.records_as(Name)] == ["Oslo", "Lima"]


@pytest.mark.parametrize("by_number", [False, True])
def test_a_record_answers_an_item_by_repeating_it_or_by_its_number(by_number):
    class Marrying:
        def extract(self, documents):
            def item(number, fields):
                return {"item": number} if by_number else fields

            return [
                [
                    item(number, fields) | {"relation": "married"}
                    for number, fields in enumerate(document.given[:2], 1)
                ]
                for document in documents
            ]

    pairs = [
        {"subject": first, "object": second}
        for first, second in (("Al", "Bo"), ("Bo", "Al"), ("Al", "Cy"))
    ]
    texts = [{"text": "Al Bo Cy", "given": given} for given in (pairs[:2], pairs, [])]
    whole, part, empty = spanwise.extract(
        TASKS / "classify-relations.yaml", texts, model=Marrying()
    )
    assert (whole.status, spans(whole)) == ("ok", [(0, 2), (3, 5), (3, 5), (0, 2)])
    assert (part.status, "leaves out item 3" in part.reason, empty.status) == (
        "partial",
        True,
        "ok",
    )


def test_it_gets_batches_one_at_a_time_and_never_the_answers():
    seen, busy = [], threading.Lock()

    class Nosy:
        batch_size = 2

        def extract(self, documents):
            assert busy.acquire(blocking=False)
            seen.append(
                [
                    (document.records, document.entities, dict(document.meta))
                    for document in documents
                ]
            )
            documents[0].meta["year"] = "changed"
            busy.release()
            return [[] for _ in documents]

    extra = {"year": 1, "review": {"confirmed": ["Oslo"]}}
    extra["entities"] = [{"type": "city", "mentions": ["Oslo"]}]
    gold = [GOLD[0] | extra | {"id": number} for number in range(5)]
    evaluation = spanwise.evaluate(NAMES, gold=gold, model=Nosy())
    assert seen == [[([], [], {"year": 1})] * size for size in (2, 2, 1)]
    assert [document.meta["year"] for document in evaluation.predictions] == [1] * 5


def test_a_provider_error_stops_the_job():
    class Down:
        def extract(self, documents):
            raise spanwise.ProviderError("the database is down")

    with pytest.raises(spanwise.ProviderError, match="is down"):
        spanwise.extract(NAMES, ["a", "b"], model=Down())


@pytest.mark.parametrize("name", ["finder", "Capitals"])
def test_the_command_runs_it_and_keeps_its_prints_out_of_the_results(mine, name):
    done = run("extract", mine, "--lines", "-m", f"python:mine:{name}", stdin="to Oslo\nnone")
    assert [len(document["records"]) for document in load(done.stdout)] == [1, 0]
    assert re.search(r"loading\nworking\n2 documents \(2 ok\), 1 record, [\d.]+ s\n", done.stderr)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("finder", r"python:mine:finder raised KeyError: 'boom' \(at mine.py:13\)"),
        ("Chat", r"python:mine:Chat raised AssertionError: no booms \(at mine.py:\d+\)"),
    ],
)
def test_an_exception_fails_only_its_document(mine, name, reason):
    texts = "to Oslo\nboom\nfrom Oslo"
    done = run("extract", mine, "--lines", "-m", f"python:mine:{name}", stdin=texts, status=1)
    first, second, third = load(done.stdout)
    assert [len(first["records"]), second["status"], len(third["records"])] == [1, "failed", 1]
    assert re.fullmatch(reason, second["reason"])


def test_it_is_evaluated_compared_and_reported(mine):
    evaluate = ["eval", mine, "--gold", save("gold.jsonl", *GOLD), "-m", "python:mine:finder"]
    (everything,) = load(run(*evaluate, "--out", "all", "--json").stdout)[0]["results"]
    (sure,) = load(run(*evaluate, "--out", "sure", "--min-confidence", 0.3, "--json").stdout)[0][
        "results"
    ]
    assert [(result["tp"], result["fp"], result["fn"]) for result in (everything, sure)] == [
        (2, 1, 1),
        (2, 0, 1),
    ]
    assert "|match:hard|model:python:mine:finder|" in everything["signature"]
    assert "|recipe:default+min_confidence=0.3|model:python:mine:finder|" in sure["signature"]
    (compared,) = load(run("compare", "all", "sure", "--json").stdout)
    assert compared["runs"][0]["settings"] == {"min_confidence": [None, 0.3]}
    run("report", "all", "sure")
    assert "python:mine:finder" in Path("report.html").read_text("utf-8")
    assert counts(spanwise.evaluate(NAMES, gold=GOLD, model="python:mine:finder").headline) == (
        2,
        1,
        1,
    )


def test_an_evaluation_says_when_documents_failed(mine):
    gold = save("gold.jsonl", *GOLD, {"id": "c", "text": "boom", "records": []})
    done = run("eval", mine, "--gold", gold, "-m", "python:mine:finder", status=1)
    assert re.search("1 documents lack a reply .* raised KeyError", done.stderr)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-m", "python:mine"], "write python:MODULE:NAME"),
        (["-m", "python:mine.py:finder"], "write python:MODULE:NAME"),
        (["-m", "python:yours:finder"], "there is no module 'yours'; put yours.py in"),
        (["-m", "python:mine:findr"], "did you mean 'finder'"),
        (["-m", "python:mine:re"], "ask(request) or extract(documents)"),
        (["-m", "python:broken:x"], "No module named 'absent' (at broken.py:1)"),
        (["-m", "python:mine:finder", "--shots", 2], "--shots is for a language model"),
        (["-m", "python:mine:finder", "--demos", "task.yaml"], "--demos is for a language model"),
        (["-m", "python:mine:finder", "--batch"], "--batch is for a language model"),
        (["-m", "python:mine:finder", "--show-prompt"], "has no prompt"),
    ],
)
def test_wrong_usage_is_explained(mine, flags, message):
    Path("broken.py").write_text("import absent")
    done = run("extract", mine, *flags, stdin="Oslo", status=2)
    assert (message in done.stderr, "working" in done.stderr) == (True, False), done.stderr


def test_a_dry_run_counts_documents_and_a_study_is_refused(mine):
    flags = ["--gold", save("gold.jsonl", *GOLD), "-m", "python:mine:finder"]
    done = run("eval", mine, *flags, "--dry-run")
    assert (done.stdout, "working" in done.stderr) == ("2 documents, 0 requests\n", False)
    assert "use eval" in run("study", mine, *flags, status=2).stderr


@pytest.mark.slow
def test_a_part_batch_is_sent_when_a_pipe_falls_idle(mine):
    script = Path(sys.executable).with_name("spanwise")  # Unlike `-m`, it does not import from ".".
    command = [
        *([script] if script.exists() else COMMAND),
        "extract",
        mine,
        "-m",
        "python:mine:finder",
    ]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        watchdog = threading.Timer(60, process.kill)
        watchdog.start()
        for text in ("to Oslo", "to Lima"):
            print(json.dumps({"text": text}), file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["text"] == text
        process.stdin.close()
        assert process.wait() == 0
        watchdog.cancel()
