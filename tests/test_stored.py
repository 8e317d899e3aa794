"""What a release stored opens whole in every later one. Add a folder for each new version."""

import json
import os
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import spanwise
from spanwise.apps.review.session import ReviewPageRequest
from spanwise.apps.review.start import open_review_session
from spanwise.apps.review.team import Team
from spanwise.apps.verdicts.session import open_verdict_session
from spanwise.core.concurrency.loops import run_sync
from spanwise.evaluation.stored import load_evaluation_run
from spanwise.extractors.providers.cache import ReplyCache
from spanwise.extractors.providers.layers import ReplyCacheLayer
from spanwise.extractors.providers.protocol import Reply, Request
from spanwise.facts.functions import FactCounter
from spanwise.io.saving.receipts import (
    OutputFingerprints,
    load_output_task_hash,
    save_output_task_hash,
)
from spanwise.pipeline.config import Config
from spanwise.training.neural.checkpoint import Checkpoint
from support import ROOT, counts, load, run, save, without_extractor

STORED = ROOT / "tests" / "stored"


def each_stored(pattern):
    files = sorted(STORED.rglob(pattern))
    assert files
    return pytest.mark.parametrize("file", files, ids=lambda file: str(file.relative_to(STORED)))


@each_stored("run.json")
def test_a_run_scores_as_it_did(file):
    folder = file.parent
    files = {"gold": folder / "gold.jsonl", "predictions": folder / "predictions.jsonl"}
    evaluation = spanwise.score(folder / "task.json", **files)
    stored = json.loads(file.read_bytes())["results"]
    results = load_evaluation_run(folder).results if "runs" in stored[0] else evaluation.results
    assert [(*counts(each), each.runs) for each in results] == [
        (r["tp"], r["fp"], r["fn"], r.get("runs", [])) for r in stored
    ]
    assert [each.to_dict() for each in evaluation.predictions] == load(files["predictions"])
    assert [each.to_dict() for each in evaluation.gold] == load(files["gold"])


@each_stored("model.json")
def test_a_trained_model_gives_the_records_that_it_gave(file):
    folder = file.parent
    done = run("extract", folder / "task.json", folder / "found.jsonl", "--model", folder)
    found, stored = without_extractor(load(done.stdout)), load(folder / "found.jsonl")
    for each in stored:
        for record in each["records"]:  # CPUs differ a little in their arithmetic.
            record["confidence"] = pytest.approx(record["confidence"], abs=0.02)
    assert (found, any(each["records"] for each in found)) == (stored, True)


@each_stored(".checkpoint.pt")
def test_a_training_that_was_never_exported_keeps_its_weights(file):
    saved = Checkpoint(file.parent, "job").entries["model"]
    assert (saved["steps_by_phase"], saved["weights"]["bias"].tolist()) == ([7], [1, 1])


@each_stored("study.json")
def test_a_study_is_still_reported(file):
    run("report", file.parent)
    assert "Prompt settings" in Path("report.html").read_text("utf-8")


def labels_in(file):
    """Load documents without `confidence`, which the first release's reviews did not keep."""
    return unmarked(load(re.sub(r', "confidence": [\d.]+', "", file.read_text("utf-8"))))


def unmarked(documents):
    """Earlier releases did not mark their gold as reviewed."""
    for document in documents:
        document.setdefault("meta", {}).pop("confirmed_in_review", None)
    return documents


@each_stored("reviewed.decisions.jsonl")
def test_a_review_goes_on_where_it_was(file):
    folder = Path(shutil.copytree(file.parent, "run"))
    for _ in range(2):
        with open_review_session(folder) as session:
            assert session.answer(ReviewPageRequest())["counts"] == {"confirmed": 1, "open": 1}
    assert labels_in(folder / "reviewed.jsonl") == labels_in(file.with_name("reviewed.jsonl"))
    assert (folder / file.name).read_bytes().startswith(file.read_bytes())


@each_stored("*.gold.decisions.jsonl")
def test_a_review_of_an_extraction_goes_on_where_it_was(file):
    folder = Path(shutil.copytree(file.parent, "found"))
    name = file.name.partition(".")[0]
    gold = folder / f"{name}.gold.jsonl"
    released = [each["records"] for each in labels_in(gold)]
    source = folder / ("table.csv" if name == "table" else f"{name}.jsonl")
    with open_review_session(source, "found/task.json") as session:
        assert session.answer(ReviewPageRequest())["counts"]["confirmed"] == 1
    assert [each["records"] for each in labels_in(gold)] == released
    if "version-1" not in file.parts:
        gold.unlink()
        with open_review_session(source, "found/task.json"):
            assert unmarked(load(gold)) == unmarked(load(file.with_name(gold.name)))


@each_stored("adjudicated.decisions.jsonl")
def test_an_adjudication_makes_its_gold_again(file):
    folder = Path(shutil.copytree(file.parent, "labels"))
    (folder / "adjudicated.jsonl").unlink()
    files = [folder / "ann.jsonl", folder / "bo.jsonl"]
    with open_review_session(files, "labels/task.json", adjudicate=True, team=Team("cy")):
        assert load(folder / "adjudicated.jsonl") == load(file.with_name("adjudicated.jsonl"))


@each_stored("verdicts.csv")
def test_verdicts_still_hold_and_can_be_undone(file):
    folder = Path(shutil.copytree(file.parent, "job"))
    settings = {"task": folder / "task.yaml", "verdicts": folder / file.name}
    counter, inputs = FactCounter(Config().with_settings(**settings)), [folder / "found.jsonl"]
    (fact,) = counter.count(inputs)
    assert (fact.record["name"].ids, fact.documents, fact.verdict) == (("D2",), 1, "accepted")
    with open_verdict_session(counter, inputs) as session:
        session.respond(b'{"action": "undo"}')
    assert len(counter.count(inputs)) == 2


def test_a_released_review_whose_gold_was_changed_by_hand_leaves_that_alone():
    folder = Path(shutil.copytree(STORED / "version-1" / "extraction", "found"))
    changed = save(folder / "found.gold.jsonl", {"text": "mine", "records": []}).read_bytes()
    done = run("review", folder / "found.jsonl", "--task", folder / "task.json", status=2)
    assert ("changed outside" in done.stderr, (folder / "found.gold.jsonl").read_bytes()) == (
        True,
        changed,
    )


class Unreachable:
    name = identity = "a model"
    modes, context_size, concurrency = ("text",), None, 1


@each_stored("cache-*.sql")
def test_a_cached_reply_is_still_found(file, home):
    with closing(sqlite3.connect(home / "old.sqlite")) as database:
        database.executescript(file.read_text("utf-8"))
    request = Request(({"role": "user", "content": "Oslo"},), "text")
    with closing(ReplyCache(home / "old.sqlite")) as store:
        model = ReplyCacheLayer(Unreachable(), store)
        assert run_sync(model.ask(request)) == Reply("Ås", "length", 3, 2, cached=True)


@each_stored("receipt")
def test_a_receipt_still_vouches_for_its_output(file, home):
    (output := Path("out.jsonl")).write_text("{}")
    receipts = OutputFingerprints([])
    receipts.keep(output)
    shutil.copy(file, *(home / "receipts").iterdir())
    assert not receipts.is_untouched(output)
    os.utime(output, (0, 0))
    assert receipts.is_untouched(output)


@each_stored("version-1/linking/linked.*")
def test_concepts_and_values_are_read_as_they_were_written(file):
    (document,) = spanwise.read(file, task=file.with_name("task.yaml"))
    drug, dose, start = document.records[0].values()
    assert (drug.ids, drug.name, drug.link.method) == (("X:007",), "Examplol", "exact")
    assert (dose.value, dose.unit, start.value) == (0.5, "g", "2019-06")
    assert document.records[1]["drug"].link.method == "none"


@each_stored(".journal")
def test_a_killed_job_is_still_appended_to(file, endpoint):
    folder = Path(shutil.copytree(file.parent, "found"))
    texts = ({"id": n, "text": text} for n, text in enumerate(["Oslo", "Lima", "home"], start=1))
    inputs = file.parent.with_name("task.json"), save("in.jsonl", *texts)
    done = run("extract", *inputs, "-o", folder, "--append", *endpoint.options)
    assert (len(endpoint.requests), "warning" in done.stderr) == (1, False)
    assert [(each.text, each.meta.get("seen")) for each in spanwise.read(folder)] == [
        ("Oslo", "2026-01-01"),
        ("Lima", "2026-01-02"),
        ("home", None),
    ]


def test_a_journal_or_a_log_of_a_later_release_is_refused_and_left_alone(endpoint):
    folder = Path(shutil.copytree(STORED / "0.2" / "appending", "job"))
    task, found = folder / "task.json", save("in.jsonl", {"text": "Oslo", "records": []})
    appending = ["extract", task, found, "-o", folder / "found", "--append", *endpoint.options]
    commands = {
        folder / "found" / ".journal": appending,
        Path("in.gold.decisions.jsonl"): ["review", found, "--task", task],
    }
    for file, command in commands.items():
        later = save(file, {"version": 99}).read_bytes()
        assert "from a newer spanwise" in run(*command, status=2).stderr
        assert file.read_bytes() == later


@each_stored("receipt.task")
def test_a_note_still_names_the_task_of_its_output(file, home):
    (output := Path("out.jsonl")).write_text("{}")
    os.utime(output, (0, 0))
    save_output_task_hash(output, "another")
    shutil.copy(file, *(home / "receipts").iterdir())
    assert load_output_task_hash(output) == "abcd1234"


def test_stored_models_keep_their_names_and_their_order():
    run("report", STORED / "0.2" / "runs", STORED / "version-1", "-o", "table.csv")
    headings = Path("table.csv").read_text("utf-8").partition("\n")[0]
    assert re.search(r",Second,.*,First,", headings)


@each_stored("names.csv")
def test_a_table_of_names_gives_the_links_that_it_gave(file):
    folder = Path(shutil.copytree(file.parent, "copy"))
    stored = load(folder / "linked.jsonl")
    assert [each.to_dict() for each in spanwise.read(folder / "linked.jsonl")] == stored
    again = load(run("link", folder / "task.yaml", folder / "linked.jsonl").stdout)

    def list_decisions(documents):
        mentions = (record["effect"] for each in documents for record in each["records"])
        return [(mention.get("ids"), mention["link"]["method"]) for mention in mentions]

    assert list_decisions(again) == list_decisions(stored)
    assert (folder / "names.csv").read_bytes() == file.read_bytes()
