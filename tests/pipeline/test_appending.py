"""`extract --append` keeps what its output holds, and works only on the rest."""

import datetime
import random
import shutil
import signal
import sqlite3
import subprocess
import threading
from decimal import Decimal
from pathlib import Path

import duckdb
import pandas
import pyarrow.parquet
import pytest

import spanwise
from spanwise.pipeline.appending.appender import hash_task_definition
from spanwise.pipeline.appending.journal import FinishedDocumentJournal
from support import COMMAND, NAMES, PAIRS, TASKS, Failure, capitals, load, run, save, texts_in

EACH_OUTPUT = pytest.mark.parametrize("out", ["found.jsonl", "found"])


@pytest.fixture
def extract(endpoint):
    """Run a day's job without the cache, and return the texts that the model was asked about."""

    def answer(request):
        return Failure(400) if texts_in(request)[-1] in extract.failing else capitals(request)

    def extract(out, texts, *flags, task=NAMES, status=0, append=True):
        endpoint.requests.clear()
        rows = (
            ({"id": name, "text": text} for name, text in texts.items())
            if isinstance(texts, dict)
            else texts
        )
        files = save("task.yaml", task), save("in.jsonl", *rows)
        flags = ["-o", out, "--no-cache", *["--append"] * append, *flags, *endpoint.options]
        extract.told = run("extract", *files, *flags, status=status).stderr
        return sorted({texts_in(request)[-1] for request in endpoint.requests})

    endpoint.answer, extract.failing = answer, ()
    return extract


def names_in(document):
    return [str(record["name"]) for record in document.records]


def held(out):
    documents = spanwise.read(out)
    if not out.endswith(".jsonl"):  # Reading joins the rows of an id, and so would hide a repeat.
        assert pandas.read_parquet(out)["document_text"].count() == len(documents)
    assert len({document.id for document in documents}) == len(documents)
    return {
        str(document.id): (document.text, document.status, names_in(document))
        for document in documents
    }


@pytest.mark.parametrize("out", ["found.jsonl", "found", "file.parquet"])
def test_random_days_leave_the_last_version_of_each_document(extract, out):
    chance, wanted = random.Random(out), {"0": ("Start", "ok", ["Start"])}
    extract(out, {0: "Start"}, append=out != "file.parquet")
    for _ in range(8):
        today = {i: f"{chance.choice(['Oslo', 'home'])} {i}" for i in chance.sample(range(7), 4)}
        extract.failing = chance.sample(list(today.values()), 1)
        due = {i: text for i, text in today.items() if wanted.get(str(i), ())[:2] != (text, "ok")}
        status = int(extract.failing[0] in due.values())
        assert extract(out, today, status=status) == sorted(due.values())
        for name, text in due.items():
            failed = text in extract.failing
            wanted[str(name)] = (
                text,
                "failed" if failed else "ok",
                ["Oslo"] * (not failed and "Oslo" in text),
            )
        assert held(out) == wanted
    assert Path(out).is_dir() == (out == "found")


@EACH_OUTPUT
def test_a_day_with_nothing_new_touches_neither_the_model_nor_the_output(extract, out):
    extract(out, {1: "Oslo"})
    files = [*Path(out).glob("*.parquet")] or [Path(out)]
    before = [file.stat().st_mtime_ns for file in files]
    assert extract(out, {"1": "Oslo"}) == []
    assert "1 already done; to do: nothing" in extract.told
    assert [file.stat().st_mtime_ns for file in files] == before


@pytest.mark.slow
@EACH_OUTPUT
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_job_that_is_killed_loses_nothing(endpoint, extract, out, number):
    extract(out, {0: "Before"})
    texts, reached, ended = {i: f"Town{i}" for i in range(9)}, threading.Event(), threading.Event()
    answer = endpoint.answer

    def hang(request):
        if texts_in(request)[-1] == "Town5":
            reached.set()
            ended.wait(60)
        return answer(request)

    endpoint.answer = hang
    save("in.jsonl", *({"id": name, "text": text} for name, text in texts.items()))
    flags = ["-o", out, "--append", "--no-cache", "--concurrency", "1", *endpoint.options]
    with subprocess.Popen([*COMMAND, "extract", "task.yaml", "in.jsonl", *flags]) as job:
        assert reached.wait(60)
        assert "another job" in run("extract", "task.yaml", "in.jsonl", *flags, status=2).stderr
        job.send_signal(number)
    ended.set()
    endpoint.answer = answer
    assert len(held(out)) == (1 if number == signal.SIGKILL else 5)
    with next(Path().rglob("*.journal")).open("a") as journal:
        journal.write('{"id": 5, "text": "Tow')
    assert extract(out, texts) == [f"Town{i}" for i in range(5, 9)]
    assert held(out) == {str(i): (text, "ok", [text]) for i, text in texts.items()}


@pytest.mark.parametrize("out", ["found.jsonl", "found.parquet"])
@pytest.mark.parametrize("append", [True, False])
def test_the_output_of_another_task_is_refused(extract, out, append):
    extract(out, {1: "Oslo"}, append=append)
    before = held(out)
    assert extract(out, {2: "Lima"}, task=NAMES | {"instruction": "Find cities."}, status=2) == []
    assert ("another task" in extract.told, held(out)) == (True, before)
    examples = {"name": "better", "examples": [{"text": "Bo", "records": [{"name": "Bo"}]}]}
    assert extract(out, {2: "Lima"}, task=NAMES | examples) == ["Lima"]


@pytest.mark.parametrize("out", ["found.jsonl", "found.parquet"])
def test_an_output_from_elsewhere_must_fit_the_task(extract, out):
    extract(out, {1: "Oslo"}, append=False)
    shutil.copy(out, copy := f"copy-{out}")
    extract(copy, {2: "Lima"}, task=PAIRS, status=2)
    assert "does not fit this task" in extract.told
    assert extract(copy, {1: "Oslo", 2: "Lima"}) == ["Lima"]
    assert "does not say which task" in extract.told


def test_a_value_that_was_edited_wrongly_is_named(extract):
    extract("found.jsonl", {1: "Oslo"})
    save("found.jsonl", *(line | {"status": "checked"} for line in load(Path("found.jsonl"))))
    extract("found.jsonl", {2: "Lima"}, status=2)
    assert "line 1: status: expected 'ok'" in extract.told


def test_a_folder_stays_one_dataset_when_the_input_gains_a_column_or_changes_a_type(extract):
    extract("found", [{"id": 1, "text": "Oslo", "dose": 1}])
    extract("found", [{"id": "b", "text": "home", "dose": 0.5, "ward": "A"}])
    query = "SELECT document, name, dose, ward FROM 'found/*.parquet' ORDER BY 1"
    assert duckdb.sql(query).fetchall() == [("1", "Oslo", 1.0, None), ("b", None, 0.5, "A")]


DATE, BIG = datetime.date(2026, 1, 2), 2**53 + 1


@pytest.mark.parametrize(
    ("days", "wanted"),
    [
        ([4, None], [4, None]),
        ([None, DATE], [None, DATE]),
        ([[1], []], [[1], []]),
        ([DATE, "2026-01-02"], [DATE, DATE]),
        ([Decimal("1.5"), Decimal("12.25")], [Decimal("1.5"), Decimal("12.25")]),
        ([Decimal("1.50"), 700], ["1.50", "700"]),
        ([BIG, 0.5], [str(BIG), "0.5"]),
        ([7, "007"], ["7", "007"]),
        ([False, 0], ["False", "0"]),
    ],
)
def test_no_value_is_changed_to_fit_another_days_type(endpoint, days, wanted):
    for number, value in enumerate(days):
        table = pyarrow.table({"id": [number], "text": ["home"], "own": [value]})
        pyarrow.parquet.write_table(table, "in.parquet")
        flags = ["-o", "found", "--append", *endpoint.options]
        told = run("extract", save("task.yaml", NAMES), "in.parquet", *flags).stderr
    assert pyarrow.parquet.read_table("found")["own"].to_pylist() == wanted
    assert ("now text" in told) == isinstance(wanted[0], str)


def test_another_task_does_not_discard_a_killed_jobs_work(extract):
    extract("found.jsonl", {1: "Oslo"})
    with Path(".found.jsonl.journal").open("a") as journal:
        journal.write(Path("found.jsonl").read_text())
    Path("found.jsonl").unlink()
    extract("found.jsonl", {1: "Oslo"}, task=PAIRS, status=2)
    assert (extract("found.jsonl", {1: "Oslo"}), len(held("found.jsonl"))) == ([], 1)


def test_a_day_without_documents_is_no_fault(extract):
    assert (extract("found", {1: "Oslo"}), extract("found", {})) == (["Oslo"], [])


def test_a_limit_and_a_dry_run_count_only_what_is_left(extract, endpoint):
    texts, extract.failing = {i: f"Town{i}" for i in range(5)}, ["Town0"]
    assert extract("found.jsonl", texts, "--limit", 2, status=1) == ["Town0", "Town1"]
    assert extract("found.jsonl", texts, "--limit", 2) == ["Town2", "Town3"]
    flags = ["-o", "found.jsonl", "--append", "--dry-run", *endpoint.options]
    assert "2 documents, 2 requests" in run("extract", "task.yaml", "in.jsonl", *flags).stdout


def test_two_texts_with_one_id_are_both_kept_and_a_second_run_adds_nothing(extract):
    rows = [{"id": 1, "text": "Oslo"}, {"id": 1, "text": "Lima"}]
    assert extract("found.jsonl", rows) == ["Lima", "Oslo"]
    assert extract("found.jsonl", rows[::-1]) == []
    assert extract("found.jsonl", [*rows, {"id": 2, "text": "Rome"}], "--limit", 1) == ["Rome"]


def sentences(*texts, pmid=7):
    return [{"pmid": pmid, "text": text} for text in texts]


def texts_of(out):
    return sorted(document.text for document in spanwise.read(out))


@EACH_OUTPUT
def test_the_rows_of_a_paper_are_added_or_corrected_and_never_lost(extract, out):
    extract(out, sentences("Al", "Bo") + sentences("Cy", pmid=8))
    assert extract(out, sentences("Al", "Bo", "Di")) == ["Di"]
    assert extract(out, sentences("Al", "Bob", "Di")) == ["Bob"]
    assert texts_of(out) == ["Al", "Bob", "Cy", "Di"]
    for pmid in (7, 8):  # A further sentence, or a correction?
        assert extract(out, sentences("Ed", pmid=pmid), status=2) == []
        assert "share their 'pmid'" in extract.told
    assert texts_of(out) == ["Al", "Bob", "Cy", "Di"]


@pytest.mark.parametrize("out", ["found.jsonl", "found", "file.parquet"])
def test_new_values_in_the_users_columns_need_no_request(extract, out):
    rows = [
        {"id": 1, "text": "Al Bo", "year": 2091, "ward": "A"},
        {"id": 2, "text": "Cy", "year": 2},
    ]
    extract(out, rows, append=out != "file.parquet")
    corrected = [{"id": 1, "text": "Al Bo", "year": 2019, "ward": None, "bed": 0.5}]
    assert (extract(out, corrected), "1 with new values" in extract.told) == ([], True)
    first, second = spanwise.read(out)
    assert (first.meta, len(first.records), second.meta) == (
        {"year": 2019, "bed": 0.5},
        2,
        {"year": 2},
    )
    assert (extract(out, corrected), "new values" in extract.told) == ([], False)
    extract(out, [*rows, *corrected], status=2)
    assert "with another 'year'" in extract.told


def leave_in_journal(out, document):
    """Do as a job that was killed after it had finished a document."""
    task = spanwise.load_task(NAMES)
    path = Path(out, ".journal") if Path(out).is_dir() else Path(f".{out}.journal")
    with FinishedDocumentJournal(path, hash_task_definition(task), Path(out)).open() as add:
        add(spanwise.Document(**document), [])
    return path


def test_a_journal_is_private_and_void_once_its_output_is_replaced(extract):
    extract("found.jsonl", {0: "Start"})
    journal = leave_in_journal("found.jsonl", {"id": 1, "text": "Draft", "records": []})
    assert journal.stat().st_mode & 0o077 == 0
    extract("found.jsonl", {1: "Final"}, append=False)
    extract("found.jsonl", {2: "New"})
    assert texts_of("found.jsonl") == ["Final", "New"]


def test_a_new_file_of_a_folder_is_as_private_as_the_others(extract):
    extract("found", {1: "Oslo"})
    Path("found/part-000001.parquet").chmod(0o600)
    extract("found", {2: "Lima"})
    assert Path("found/part-000002.parquet").stat().st_mode & 0o077 == 0


@EACH_OUTPUT
def test_a_failure_does_not_replace_a_partial_result_in_the_journal(extract, out):
    extract(out, {0: "Start"})
    record = {"name": {"text": "Al", "start": 0, "end": 2}}
    leave_in_journal(out, {"id": 1, "text": "Al Bo", "status": "partial", "records": [record]})
    extract.failing = ["Al Bo"]
    extract(out, {1: "Al Bo"}, status=1)
    assert held(out)["1"] == ("Al Bo", "partial", ["Al"])


@pytest.mark.parametrize("name", ["rejected", "section"])
@pytest.mark.parametrize("day", [0, 1])
def test_a_column_keeps_its_meaning_whichever_day_the_user_has_its_name(extract, name, day):
    for number in (0, 1):
        extract("found", [{"id": number, "text": "home"} | ({name: 7} if number == day else {})])
    table = pyarrow.parquet.read_table("found").to_pydict()
    ours = "document_rejected" if (name, day) == ("rejected", 0) else "rejected"
    assert table[ours] == [0, 0]
    assert table[f"meta.{name}" if day else name] == [7 if i == day else None for i in (0, 1)]


def test_a_full_temporary_folder_is_named(extract, monkeypatch):
    def connect_to_small_disk(*arguments, **options):
        database = connect(*arguments, **options)
        database.execute("PRAGMA max_page_count = 20")
        return database

    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", connect_to_small_disk)
    extract("found.jsonl", {i: f"{i} word" * 2000 for i in range(20)}, status=1)
    assert "TMPDIR has no room" in extract.told


def test_a_position_is_no_id_by_which_to_replace_a_document(extract):
    assert [extract("own.jsonl", {"ehr.notes:1": text}) for text in "AB"] == [["A"], ["B"]]
    extract("found.jsonl", [{"text": "Oslo"}])
    assert extract("found.jsonl", [{"text": "Oslo"}, {"text": "Rome"}]) == ["Rome"]
    assert extract("found.jsonl", [{"text": "Lima"}], status=2) == []
    assert ("--id-column" in extract.told, len(held("found.jsonl"))) == (True, 2)


@EACH_OUTPUT
def test_another_question_about_a_text_is_a_change(endpoint, out):
    endpoint.answer = lambda body: [
        {"item": item, "answer": "yes"} for item in range(1, 1 + str(body["messages"]).count('?"'))
    ]
    for questions in (["A?"], ["A?"], ["A?", "B?"], ["A?", "B?"]):
        given = [{"question": question} for question in questions]
        source = save("in.jsonl", {"id": 1, "text": "So.", "given": given})
        flags = ["-o", out, "--append", "--no-cache", *endpoint.options]
        run("extract", TASKS / "questions.yaml", source, *flags)
    (document,) = spanwise.read(out, task=TASKS / "questions.yaml")
    answered = [record["question"] for record in document.records]
    assert (answered, len(endpoint.requests)) == (["A?", "B?"], 2)


def test_a_line_that_was_cut_short_is_done_again_and_any_other_fault_is_named(extract):
    texts, file = {1: "Oslo", 2: "Lima"}, Path("found.jsonl")
    extract(file, texts)
    whole = file.read_bytes()
    file.write_bytes(whole[:-30])
    assert (extract(file, texts), file.read_bytes()) == (["Lima"], whole)
    file.write_bytes(content := b"oops\n" + whole)
    extract(file, {3: "Rome"}, status=2)
    assert ("found.jsonl:1 is no" in extract.told, file.read_bytes()) == (True, content)


def test_the_output_may_lie_among_the_inputs(endpoint):
    Path("notes").mkdir()
    save("notes/a.jsonl", {"id": 1, "text": "Oslo"})
    for _ in range(2):
        flags = ["-o", "notes/found", "--append", *endpoint.options]
        done = run("extract", save("task.yaml", NAMES), "notes", *flags)
    assert "1 already done" in done.stderr


@pytest.mark.parametrize("flags", [[], ["-o", "found.csv"], ["-o", "-"], ["-o", "."]])
def test_an_output_that_cannot_be_appended_to_is_refused(endpoint, flags):
    task = save("task.yaml", NAMES)
    run("extract", task, "--append", *flags, *endpoint.options, stdin="Oslo", status=2)
    assert ([path.name for path in Path().iterdir()], endpoint.requests) == (["task.yaml"], [])
