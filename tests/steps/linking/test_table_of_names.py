"""A task's table of names grows with the work, and what its curator wrote there holds."""

import csv
from pathlib import Path

import openpyxl
import pandas
import pytest

import spanwise
from spanwise.apps.review.session import ReviewPageRequest
from spanwise.apps.review.start import open_review_session
from support import load, run, save


@pytest.fixture(autouse=True)
def vocabulary():
    Path("terms.csv").write_text(
        "id,name,synonyms\nD1,Seizures,\nD2,Multiple Sclerosis,MS\nD3,Mitral Stenosis,MS\n"
        "D4,Common Cold,cold\nD5,Hypothermia,\nG1,EGFR,\n"
    )


def make_task(table="names.csv"):
    fields = {"effect": {"kind": "mention", "vocabulary": "terms.csv"}}
    return save("task.yaml", {"instruction": "Find effects.", "fields": fields, "synonyms": table})


def note(words, text=None):
    return {"text": text or f"It began. She had {words} then.", "records": [{"effect": words}]}


def link(*documents, table="names.csv"):
    done = run("link", make_task(table), save("found.jsonl", *documents))
    return [record["effect"].get("ids") for each in load(done.stdout) for record in each["records"]]


def read_rows(delimiter=","):
    with Path("names.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def test_unsure_names_are_added_once_with_the_commonest_first():
    link(note("MS"), note("fits"), note("Fits"), note("=2+2"), note("seizures"))
    fits, ms, formula = read_rows()
    assert (fits["name"], fits["id"], fits["mentions"]) == ("fits", "", "2")
    assert ms["candidates"] == "D2 Multiple Sclerosis; D3 Mitral Stenosis"
    assert (ms["example"], formula["name"]) == ("She had MS then.", "'=2+2")
    link(note("fits"), note("=2+2"), note("PD", "He began peritoneal dialysis (PD)."))
    assert [row["name"] for row in read_rows()][3:] == ["peritoneal dialysis"]


def test_her_entries_columns_and_delimiter_stay_and_overrule_the_vocabulary():
    hers = (
        "Name;ID;note\r\nfits;D1;früh\r\ncold;D5;\r\neGFR;none;\r\nseizures;none;\r\nsoon;;007\r\n"
    )
    Path("names.csv").write_bytes(hers.encode())
    names = ["Fits", "cold", "eGFR", "EGFR", "seizure", "ague", "soon"]
    for _ in range(2):
        assert link(*map(note, names)) == [["D1"], ["D5"], None, ["G1"], None, None, None]
    rows = [list(row.values())[:3] for row in read_rows(";")]
    assert rows == [*(line.split(";") for line in hers.split()[1:]), ["ague", "", ""]]


def test_a_symbol_that_a_document_defines_is_not_decided_by_the_table():
    Path("names.csv").write_text("name,id\nMS,D2\n")
    assert link(note("MS"), note("MS", "Mitral stenosis (MS) is rare.")) == [["D2"], ["D3"]]


def test_a_workbook_keeps_its_other_sheets_and_is_not_saved_over_its_formulas():
    link(note("fits"), table="names.xlsx")
    book = openpyxl.load_workbook("names.xlsx")
    book.active["B2"] = "D1"
    book.create_sheet("mine", 0)["A1"] = "keep me"
    book.save("names.xlsx")
    assert link(note("fits"), note("=ague"), table="names.xlsx") == [["D1"], None]
    mine, names = (book := openpyxl.load_workbook("names.xlsx")).worksheets
    assert (mine["A1"].value, names["A3"].value, names["A3"].data_type) == ("keep me", "=ague", "s")
    mine["A2"] = "=1+1"
    book.save("names.xlsx")
    saved = Path("names.xlsx").read_bytes()
    done = run("link", "task.yaml", save("found.jsonl", note("palsy")))
    assert ("its formulas" in done.stderr, Path("names.xlsx").read_bytes()) == (True, saved)


def test_a_parquet_table_grows_too():
    pandas.DataFrame({"name": ["fits"], "id": ["D1"]}).to_parquet("names.parquet")
    assert link(note("fits"), note("ague"), table="names.parquet") == [["D1"], None]
    assert list(pandas.read_parquet("names.parquet").name) == ["fits", "ague"]


def test_unlinked_goes_on_with_the_table_that_she_filled_in():
    task = save("plain.yaml", {"instruction": "Find effects.", "fields": {"effect": "mention"}})
    command = ["link", task, save("found.jsonl", note("MS"), note("ague"))]
    command += ["--vocabulary", "effect=terms.csv", "--unlinked", "names.csv"]
    assert "0 mentions linked, 2 not (1 ambiguous, 1 no match)" in run(*command).stderr
    table = Path("names.csv")
    table.write_bytes(table.read_bytes().replace(b"MS,,", b"MS,D3 Mitral Stenosis,"))
    for more in ([], ["--synonyms", "names.csv"]):
        assert "1 mention linked (1 synonym)" in run(*command, *more).stderr
    assert len(read_rows()) == 2


def test_every_command_uses_the_table_and_only_extract_and_link_add_to_it(endpoint):
    task, found = make_task(), save("found.jsonl", note("fits") | {"id": "a"})
    run("link", task, found, "-o", "linked.jsonl")
    Path("names.csv").write_text("name,id\nfits,D1\n")
    (fact,) = spanwise.count_facts(task, "linked.jsonl")
    assert fact.record["effect"].ids == ("D1",)
    gold = note("fits") | {"id": "a", "records": [{"effect": {"text": "fits", "ids": ["D1"]}}]}
    assert (
        spanwise.score(task, gold=[gold], predictions="linked.jsonl", match="ids").headline.score
        == 100
    )
    endpoint.says([{"effect": "fits"}, {"effect": "began"}])
    evaluation = spanwise.evaluate(task, gold=[gold], model=endpoint.model(), match="ids")
    assert (evaluation.headline.recall, len(read_rows())) == (100, 1)
    run("extract", task, found, *endpoint.options)
    assert [row["name"] for row in read_rows()] == ["fits", "began"]


@pytest.mark.parametrize(
    ("table", "flags", "message"),
    [
        ("names.csv", ["-o", "names.csv"], "is the table of names"),
        ("gone/names.csv", [], "the folder does not exist"),
        ("names.txt", [], "end its name in .csv"),
        ("other.csv", [], "needs the columns name and id"),
    ],
)
def test_a_table_that_cannot_work_is_refused(table, flags, message):
    Path("other.csv").write_text("word,code\nfits,D1\n")
    found = save("found.jsonl", note("fits"))
    assert message in run("link", make_task(table), found, *flags, status=2).stderr


def test_a_concept_chosen_in_the_review_goes_into_the_table_until_it_is_undone(caplog):
    task = make_task()
    run(
        "link",
        task,
        save("in.jsonl", note("fits"), note("fits", "More fits.")),
        "-o",
        "found.jsonl",
    )
    with open_review_session(Path("found.jsonl"), str(task)) as session:
        first, second = session.subject.documents

        def show(key):
            return session.answer(ReviewPageRequest(key=key))["document"]

        def decide(action, **more):
            request = {"action": action, "key": first, "revision": show(first)["revision"]}
            session.answer(ReviewPageRequest(**request, **more))
            return [(row["name"], row["id"]) for row in read_rows()]

        def choose(**link):
            return decide(
                "write", row=0, record={"effect": {"text": "fits", "start": 18, "end": 22, **link}}
            )

        assert choose(ids=["D5"], link={"names": ["Hypothermia"]}) == [("fits", "D5")]
        assert choose(link={"method": "no_concept"}) == [("fits", "none")]
        assert [decide("undo"), decide("undo")] == [[("fits", "D5")], [("fits", "")]]
        choose(ids=["D1"], link={"names": ["Seizures"]})
        assert decide("confirm") == [("fits", "D1")]
        assert "D1 Seizures" in str(show(second)["records"])
    assert link(note("fits")) == [["D1"]]
    gold = "found.gold.jsonl"
    scored = spanwise.score(
        task, gold=gold, predictions=gold, match="ids", vocabulary={"effect": "terms.csv"}
    )
    assert (scored.headline.score, "review of scored texts" in caplog.text) == (0, True)


def test_link_writes_each_document_before_it_reads_the_next():
    Path("found.jsonl").write_text(save("a.jsonl", *[note("cold")] * 200).read_text() + "{broken\n")
    done = run("link", make_task(), "found.jsonl", status=2)
    assert (len(load(done.stdout)), "found.jsonl:201" in done.stderr) == (200, True)


def test_a_table_keeps_its_bytes_in_an_old_encoding():
    hers = "name,id\r\nÜbelkeit,D1\r\n".encode("mac_roman")
    Path("names.csv").write_bytes(hers)
    link(note("ague"))
    assert b"\n\x86belkeit,D1," in (grown := Path("names.csv").read_bytes())
    done = run("link", "task.yaml", save("found.jsonl", note("头痛")))
    assert ("save it as CSV in UTF-8" in done.stderr, Path("names.csv").read_bytes()) == (
        True,
        grown,
    )


@pytest.mark.parametrize("table", ["names.csv", "names.xlsx", "names.parquet"])
def test_a_table_is_created_even_if_every_name_is_linked(table):
    link(note("cold"), table=table)
    assert Path(table).exists()
    link(note("ague"), table=table)
    assert list(getattr(pandas, f"read_{table[6:].replace('xlsx', 'excel')}")(table).name) == [
        "ague"
    ]
