"""A nightly job says what made each row, brings old rows up to date, and reports on itself."""

import datetime
import json
import shutil
from pathlib import Path

import duckdb
import pandas
import pytest
from scipy.stats import fisher_exact

import spanwise
from spanwise.scoring.proportions import compute_fisher_p_value
from support import NAMES, ROOT, Failure, Said, capitals, run, save, texts_in

EACH_OUTPUT = pytest.mark.parametrize("out", ["found.jsonl", "found"])
DATES = ROOT / "tests" / "stored" / "0.2" / "dates"


@pytest.fixture
def night(endpoint):
    """Run a night's job on some towns, and return its summary."""
    endpoint.answer = capitals

    def night(model, towns, *flags, out="found", status=0, task=NAMES):
        rows = [{"id": n, "text": f"to Town{n}"} if isinstance(n, int) else n for n in towns]
        files = save("task.yaml", task), save("in.jsonl", *rows), "-o", out, "--append"
        options = *endpoint.flags("openai", model), "--no-cache", "--retries", 0
        done = run("extract", *files, *options, "--summary", "night.json", *flags, status=status)
        night.told = done.stderr
        return json.loads(Path("night.json").read_bytes())

    return night


def list_models(out):
    return {str(each.id): each.extractor.partition("#")[0][7:] for each in spanwise.read(out)}


@EACH_OUTPUT
def test_redo_brings_older_documents_up_to_the_new_model_after_the_new_ones(night, out):
    night("old", [{"id": 0, "text": "to Oslo", "ward": 7}, 1, 2], out=out)
    assert night("new", [2, 3], out=out)["skipped"] == 1
    summary = night("new", [2, 4], "--redo", "--limit", 2, out=out)
    assert list_models(out) == {"0": "old", "1": "old", "2": "new", "3": "new", "4": "new"}
    assert (summary["documents"], summary["waiting"], summary["complete"]) == (2, 2, True)
    assert "2 beyond --limit" in night.told
    assert night("new", [], "--redo", out=out)["documents"] == 2
    assert night("new", [3], "--redo", out=out)["documents"] == 0
    documents = {str(each.id): each for each in spanwise.read(out)}
    assert {each.extractor for each in documents.values()} == {summary["extractor"]}
    assert (documents["0"].meta, documents["0"].records[0]["name"].text) == ({"ward": 7}, "Oslo")
    made = datetime.datetime.fromisoformat(documents["0"].extracted_at)
    assert abs(datetime.datetime.now(datetime.UTC) - made) < datetime.timedelta(hours=1)
    assert night("new", [], "--redo", "--temperature", 1, out=out)["documents"] == 5


@EACH_OUTPUT
def test_redo_loses_nothing_to_a_failure_a_budget_or_a_review(night, endpoint, out):
    night("old", [0, 1, 2], out=out)
    endpoint.says(Failure(400))
    assert night("new", [0], "--redo", out=out, status=1)["failed"] == 3
    assert [len(each.records) for each in spanwise.read(out)] == [1, 1, 1]
    endpoint.answer = lambda request: Said(json.dumps(capitals(request)), tokens=(10, 1000))
    budget = "--price", 0, 100, "--max-tokens", 1000, "--max-cost", 0.25
    summary = night("new", [3], "--redo", *budget, out=out, status=1)
    assert ("--max-cost" in summary["error"], summary["waiting"]) == (True, 2)
    assert sorted(list_models(out).items()) == [
        *zip("0123", ["new", "old", "old", "new"], strict=True)
    ]


def test_redo_leaves_a_reviewed_document_alone(night):
    save(
        "found.jsonl",
        {"id": 0, "text": "to Town0", "records": [], "meta": {"confirmed_in_review": True}},
    )
    assert night("new", [], "--redo", out="found.jsonl")["documents"] == 0


def test_redo_keeps_the_sections_of_a_document_that_the_input_lacks(night):
    night("old", [{"id": 0, "text": "to Oslo", "section_starts": [[0, "Title"]]}])
    night("new", [], "--redo")
    assert duckdb.sql("SELECT section, extractor[:10] FROM 'found/*.parquet'").fetchall() == [
        ("Title", "openai:new")
    ]


def test_the_summary_says_when_a_share_has_moved_beyond_chance(night, endpoint):
    assert night("m", range(30))["drift"] == []
    quiet = [{"id": f"q{n}", "text": f"at home {n}"} for n in range(16)]
    assert night("m", [*range(30, 45), quiet[0]])["drift"] == []
    (drift,) = night("m", [*range(50, 65), *quiet[1:]])["drift"]
    assert (drift["kind"], drift["share"], drift["earlier_documents"]) == ("empty", 0.5, 46)
    assert "empty documents has moved beyond chance: 50% of 30, against 2% of 46" in night.told
    endpoint.answer = lambda body: Failure(400) if "7" in texts_in(body)[-1] else capitals(body)
    assert [each["kind"] for each in night("m", range(70, 90), status=1)["drift"]][-1] == "failed"
    assert night("m", range(70, 90), status=1)["drift"] == []


def test_an_odd_night_is_reported_each_time_and_the_usual_nights_after_it_are_not(night, endpoint):
    def list_drifts(number, *, is_odd=False):
        endpoint.answer = (lambda _: Said('{"records": []}')) if is_odd else capitals
        drifts = night("m", range(20 * number, 20 * number + 20))["drift"]
        return [(drift["kind"], drift["share"], drift["earlier_share"]) for drift in drifts]

    assert list_drifts(0) == []
    assert list_drifts(1, is_odd=True) == [("empty", 1, 0)]
    assert list_drifts(2) == list_drifts(3) == []
    for number in (4, 5, 6):
        assert list_drifts(number, is_odd=True) == [("empty", 1, 0)]
    assert list_drifts(7, is_odd=True) == []  # By now, most nights were like it.


def test_a_night_goes_on_from_the_stored_output_counts_and_summary(night):
    shutil.copytree(ROOT / "tests" / "stored" / "0.3" / "nightly", ".", dirs_exist_ok=True)
    quiet = [{"id": f"q{n}", "text": f"at home {n}"} for n in range(8)]
    (drift,) = night("new", quiet, out="found.jsonl")["drift"]
    assert (drift["kind"], drift["earlier_share"], drift["earlier_documents"]) == ("empty", 0, 8)
    assert night("new", [], "--redo", out="found.jsonl")["documents"] == 8


def test_unlinked_documents_are_counted_among_those_with_a_name(night):
    Path("towns.tsv").write_text("id\tname\n" + "".join(f"T{n}\tTown{n}\n" for n in range(20)))
    task = NAMES | {"fields": {"name": {"kind": "mention", "vocabulary": "towns.tsv"}}}
    night("m", range(20), task=task)
    others = [{"id": f"x{n}", "text": f"{n} to Oslo"} for n in range(20)]
    assert [each["kind"] for each in night("m", others, task=task)["drift"]] == ["unlinked"]


@pytest.mark.parametrize("counts", [(0, 20, 10, 20), (7, 30, 1, 200), (5, 5, 0, 3)])
def test_the_p_value_doubles_a_tail_of_scipys(counts):
    table = [[counts[0], counts[1] - counts[0]], [counts[2], counts[3] - counts[2]]]
    tails = (fisher_exact(table, alternative=side).pvalue for side in ("less", "greater"))
    assert compute_fisher_p_value(*counts) == pytest.approx(2 * min(tails))


def test_the_summary_is_of_the_latest_job_and_replaces_no_other_file(night):
    night("m", [0])
    assert "--demos" in (failed := night("m", [0], "--shots", 9, status=2))["error"]
    assert (failed["complete"], failed["documents"]) == (False, 0)
    for name in ("in.jsonl", "found/night.json"):
        flags = "task.yaml", "in.jsonl", "-o", "found", "--append", "--summary", name
        assert "is no summary" in run("extract", *flags, status=2).stderr


def test_python_does_what_the_command_does(endpoint):
    endpoint.answer, texts = capitals, save("in.jsonl", {"id": 1, "text": "to Oslo"})
    old, new = (spanwise.Pipeline(NAMES, model=endpoint.model(name)) for name in ("old", "new"))
    assert old.run(texts, "found", append=True).is_complete
    estimates = (new.estimate_run(texts, "found", append=True, redo=on) for on in (False, True))
    assert [each.documents for each in estimates] == [0, 1]
    endpoint.says(Failure(401))
    with pytest.raises(spanwise.ProviderError) as stopped:
        new.run(texts, "found", append=True, redo=True)
    assert stopped.value.summary.waiting == 1
    with pytest.raises(spanwise.UsageError, match="add --append"):
        new.run(texts, "found.csv", redo=True)


@pytest.mark.parametrize("out", ["found.csv", "found.xlsx", "found.parquet", "found.jsonl"])
def test_every_output_names_what_made_it(endpoint, out):
    endpoint.answer = capitals
    texts = save("in.jsonl", {"text": "to Oslo", "extractor": "Ann"})
    run("extract", save("task.yaml", NAMES), texts, "-o", out, *endpoint.options)
    (document,) = spanwise.read(out)
    assert (document.extractor[:16], document.meta) == ("openai:scripted#", {"extractor": "Ann"})


def test_days_are_dates_also_in_the_folder_of_an_earlier_release(night, endpoint):
    shutil.copytree(DATES / "found", "found")
    task, query = json.loads((DATES / "task.json").read_bytes()), "FROM 'found/*.parquet'"
    night("m", [], task=task)
    assert duckdb.sql(f"SELECT when_date {query}").fetchall() == [
        (datetime.date(2020, 3, 5),),
        (None,),
    ]
    endpoint.says({"records": [{"when": "1 May 2021"}]})
    night("m", [{"id": "c", "text": "On 1 May 2021."}], task=task)
    late = duckdb.sql(f"SELECT document {query} WHERE when_date + 1 > DATE '2021-01-01'").fetchall()
    frame = pandas.read_parquet("found")
    assert late == [("c",)] == [(*frame[frame.when_date > datetime.date(2021, 1, 1)].document,)]
    assert [*frame.when_value] == ["2020-03-05", "2019-06", "2021-05-01"]
    assert [*frame.extractor[:2], frame.document_extractor[2][:8]] == ["Ann", "Bo", "openai:m"]
    for options in ({}, {"task": task}):
        documents = spanwise.read("found", **options)
        assert [each.meta for each in documents] == [{"extractor": "Ann"}, {"extractor": "Bo"}, {}]
        assert "when_date" not in documents[0].records[0]
