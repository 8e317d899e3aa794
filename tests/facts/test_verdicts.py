"""A curator's verdicts last, whether she gives them on the page or in a spreadsheet."""

import csv
import json
import re
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import networkx
import openpyxl
import pytest
from playwright.sync_api import expect

import spanwise
from pages import EVIL
from reviews import Curator
from spanwise.apps.verdicts.session import open_verdict_session
from spanwise.facts.functions import FactCounter
from spanwise.pipeline.config import Config
from support import COMMAND, TASKS, interruptible, load, run, save

LINKED = {"kind": "mention", "vocabulary": "terms.csv"}
TASK = {"instruction": "Find harms.", "fields": {"drug": LINKED, "effect": LINKED}}
TERMS = "id,name,synonyms\nD1,Doxorubicin,Adriamycin\nD2,Seizures,\nD3,Nausea,\nD4,Tramadol,\n"


def paper(name, drug, effect, confidence=0.5):
    record = {"drug": drug, "effect": effect, "confidence": confidence}
    return {"id": name, "text": f"In {name}, {drug} gave {effect}.", "records": [record]}


PAPERS = [
    paper("a", "Doxorubicin", "nausea", 0.9),
    paper("b", "Adriamycin", "nausea"),
    paper("c", "Tramadol", "fits", 0.8),
    paper("d", "Tramadol", "nausea"),
]


@pytest.fixture(autouse=True)
def files():
    Path("terms.csv").write_text(TERMS)
    save("task.yaml", TASK)
    save("found.jsonl", *PAPERS)


def read_rows(file):
    return list(csv.DictReader(Path(file).read_text("utf-8-sig").splitlines()))


def count(*flags, verdicts="verdicts.csv"):
    run("facts", "task.yaml", "found.jsonl", "--verdicts", verdicts, "-o", "facts.csv", *flags)
    return [
        (row["drug_id"], row.get("effect_id"), int(row["documents"]), row["verdict"])
        for row in read_rows("facts.csv")
    ]


@pytest.mark.parametrize(
    "table",
    [
        "drug_id,effect_id,verdict\nD1,D3,accepted\nD4,D3,rejected\n",
        "Drug;Effect;Verdict\nadriamycin;Nausea;Accepted \ntramadol;nausea;no\n",
        "drug_name,effect_name,verdict\nDoxorubicin,Nausea,yes\nTramadol,Nausea,rejected\n,,\n",
        "drug_id,effect_id,verdict\nMESH:D1,D3,accepted\nD4,D3,rejected\nD9,D3,rejected\n",
    ],
)
def test_a_table_names_its_facts_by_ids_or_by_words(table):
    Path("verdicts.csv").write_text(table)
    assert count() == [("D1", "D3", 2, "accepted"), ("D4", "", 1, "")]
    assert count("--accepted-only") == [("D1", "D3", 2, "accepted")]


def test_the_workbook_of_facts_can_be_filled_in_and_given_back():
    run("facts", "task.yaml", "found.jsonl", "-o", "mine.xlsx")
    book = openpyxl.load_workbook("mine.xlsx")
    for sheet, row, verdict in [
        ("facts", 2, "accepted"),
        ("facts", 3, "rejected"),
        ("evidence", 2, "rejected"),
    ]:
        header = [cell.value for cell in book[sheet][1]]
        book[sheet].cell(row, header.index("verdict") + 1, verdict)
    book.save("mine.xlsx")
    assert count(verdicts="mine.xlsx") == [("D1", "D3", 1, "accepted"), ("D4", "D3", 1, "")]
    same = "--verdicts", "mine.xlsx", "-o", "mine.xlsx"
    assert "would be lost" in run("facts", "task.yaml", "found.jsonl", *same, status=2).stderr


def test_verdicts_survive_new_papers_other_words_and_new_synonyms():
    rows = "drug,drug_id,effect,effect_id,verdict\nTramadol,D4,fits,,rejected\nx,D1,y,D3,accepted\n"
    Path("verdicts.csv").write_text(rows)
    Path("terms.csv").write_text(TERMS.replace("Seizures,", "Seizures,fits"))
    save("found.jsonl", paper("e", "Tramadol", "seizures"), paper("f", "Adriamycin", "Nausea"))
    assert count() == [("D1", "D3", 1, "accepted")]
    Path("verdicts.csv").write_text(rows + "Tramadol,D4,seizures,D2,accepted\n")
    assert ("D4", "D2", 1, "accepted") in count()


def test_verdicts_on_pairs_hold_when_only_drugs_are_counted():
    Path("verdicts.csv").write_text("drug_id,effect_id,verdict\nD1,D3,accepted\nD4,D3,rejected\n")
    assert count("--by", "drug") == [("D1", None, 2, "accepted"), ("D4", None, 1, "")]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("drug_id,effect_id,verdict\nD1,D3,maybe\n", "verdicts.csv:2: the verdict is 'maybe'"),
        ("drug_id,effect_id,verdict\nD1,D3,yes\nD1,D3,no\n", "verdicts.csv:2 has another verdict"),
        ("drug_id,verdict\nD1,rejected\n", "no column for 'effect'"),
        ("drug_id,effect_id\nD1,D3\n", "no column 'verdict'"),
        ("drug_id,effect_id,verdict,version\nD1,D3,yes,2\n", "from a newer spanwise"),
        ("drug_id,effect_id,pmid,verdict\nD1,D3,7,no\n", "only this paper's evidence?"),
        ("drug_id,effect_id,document,effect_corrected_id,verdict\nD1,D3,a,D2,\n", "a whole fact"),
        (None, "there is no verdicts.csv"),
    ],
)
def test_a_table_that_is_unclear_is_refused(table, message):
    if table:
        Path("verdicts.csv").write_text(table)
    flags = "--verdicts", "verdicts.csv", "-o", "facts.csv"
    assert message in run("facts", "task.yaml", "found.jsonl", *flags, status=2).stderr


def test_symmetric_facts_values_and_lists_come_back_from_their_own_table():
    labels = {"mixes": {"symmetric": True}}
    fields = {"a": "mention", "b": "mention", "how": {"kind": "label", "labels": labels}}
    pair = {"instruction": "Find them.", "fields": fields}
    dose = {
        "instruction": "Find it.",
        "fields": {"dose": {"kind": "mention", "value": "quantity", "unit": "mg"}},
    }
    roles = [{"text": "=X", "role": "employer"}, {"text": "Y", "role": "employee"}]
    event = {"trigger": "g", "type": "hire"}
    for task, first, second in [
        (pair, {"a": "=X", "b": "Y", "how": "mixes"}, {"a": "Y", "b": "=X", "how": "mixes"}),
        (dose, {"dose": "0.5 g"}, {"dose": "500 mg"}),
        (TASKS / "events.yaml", event | {"arguments": roles}, event | {"arguments": roles[::-1]}),
    ]:
        documents = [[{"text": "=X Y 0.5 g 500 mg", "records": [each]}] for each in (first, second)]
        spanwise.count_facts(task, documents[0]).write("mine.csv")
        Path("mine.csv").write_bytes(
            re.sub(rb",,(\r\n)$", rb",accepted,\1", Path("mine.csv").read_bytes())
        )
        (fact,) = spanwise.count_facts(task, documents[1], verdicts="mine.csv")
        assert fact.verdict == "accepted"
        Path("mine.csv").unlink()


def test_every_output_shows_the_verdicts_and_the_unsure_links(page):
    Path("verdicts.csv").write_text(f"drug_id,effect_id,verdict,note\nD1,D3,accepted,{EVIL}\n")
    facts = spanwise.count_facts("task.yaml", "found.jsonl", verdicts="verdicts.csv")
    for name in ("facts.graphml", "facts.html"):
        facts.write(name)
    edges = [data for *_, data in networkx.read_graphml("facts.graphml").edges(data=True)]
    marks = {(edge.get("verdict"), edge.get("unsure_link")) for edge in edges}
    assert marks == {("accepted", None), (None, "a name has no id"), (None, None)}
    page.goto(Path("facts.html").resolve().as_uri())
    page.get_by_label("show", exact=True).select_option("accepted")
    page.locator(".fact", has_text="✓ accepted").click()
    expect(page.locator(".evidence")).to_contain_text(EVIL)


class Judge(Curator):
    def decide(self, key, *, on):
        expect(self.page.locator(".claim h2")).to_contain_text(re.compile(on))
        self.page.wait_for_timeout(260)  # A sooner key is taken for a bounce.
        self.press(key)


@contextmanager
def judging(page, *flags):
    command = [*COMMAND, "facts", "task.yaml", "found.jsonl", "--review", *flags]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, preexec_fn=interruptible
    ) as job:
        try:
            yield Judge(page, re.search(r"http\S+", job.stderr.readline())[0])
            job.send_signal(signal.SIGINT)
            assert job.wait(60) == 0, job.stderr.read()
        finally:
            job.kill()


@pytest.mark.parametrize("table", ["verdicts.csv", "verdicts.xlsx"])
def test_two_weeks_of_verdicts_on_the_page(page, table):
    with judging(page, "--verdicts", table, "-o", "week.csv") as judge:
        judge.sees("3 left")
        judge.press("j x k n")
        judge.type("=sure")
        judge.press("Enter")
        judge.decide("a", on="Doxorubicin.*Nausea")
        judge.decide("r", on="Tramadol.*fits")
        judge.press("u 2")
        judge.type("seiz")
        judge.press("Enter")
        judge.decide("a", on="Tramadol.*Seizures")
        judge.decide("r", on="Tramadol.*Nausea")
        expect(page.locator(".end")).to_contain_text("All done")
    week = [(row["effect_name"], row["documents"], row["note"]) for row in read_rows("week.csv")]
    assert sorted(week) == [("Nausea", "1", "'=sure"), ("Seizures", "1", "")]

    run("facts", "task.yaml", "found.jsonl", "--verdicts", table, "-o", "labels.jsonl")
    labels = {
        each["id"]: (len(each["records"]), len(each["rejected"]))
        for each in load(Path("labels.jsonl"))
    }
    assert labels == {"a": (1, 0), "b": (0, 1), "c": (1, 0), "d": (0, 1)}

    new = (
        paper("e", "Tramadol", "fits"),
        paper("f", "tramadol", "Nausea"),
        paper("g", "Adriamycin", "fits"),
    )
    save("found.jsonl", *new, *PAPERS)
    with judging(page, "--verdicts", table) as judge:
        judge.sees("2 left")
        expect(page.locator(".claim")).to_contain_text("new evidence")
        expect(page.locator(".focused")).to_contain_text("In f")
        judge.decide("r", on="Tramadol.*Nausea")
        judge.decide("s", on="Doxorubicin.*fits")
    with judging(page, "--verdicts", table) as judge:
        judge.sees("1 left")
        judge.press("u")
        judge.decide("a", on="Tramadol.*Nausea")
    assert count("--accepted-only", verdicts=table) == [
        ("D4", "D2", 2, "accepted"),
        ("D4", "D3", 2, "accepted"),
        ("D1", "D3", 1, "accepted"),
    ]


def judge(*requests, verdicts="verdicts.csv", **settings):
    """Send some requests in one round, each about the first fact that has the given effect."""
    config = Config().with_settings(task="task.yaml", verdicts=verdicts, **settings)
    counter = FactCounter(config, may_lack_verdicts=True)
    facts = counter.count([Path("found.jsonl")])
    with open_verdict_session(counter, [Path("found.jsonl")]) as session:
        for effect, action, *concept in requests:
            fact = next(each for each in facts if each.record["effect"].text == effect)
            body = {"fact": fact.key.hex(), "action": action, "field": "effect"}
            session.respond(json.dumps(body | {"text": "".join(concept)}).encode())


def test_rejected_evidence_is_that_of_a_paper_whatever_its_texts_are_called():
    first, second = (paper(name, "Tramadol", "nausea", 0.9) | {"pmid": "7"} for name in "ab")
    save("found.jsonl", first, second, PAPERS[3])
    judge(("nausea", "toggle"))
    assert count() == [("D4", "D3", 1, "")]
    judge(("nausea", "toggle"))
    assert count() == []


def test_rejected_evidence_follows_its_text_when_rows_move():
    nameless = [paper(name, "Tramadol", "nausea", 0.5 + (name == "b") / 9) for name in "abc"]
    a, b, c = ({"text": each["text"], "records": each["records"]} for each in nameless)
    save("found.jsonl", b, c)
    judge(("nausea", "toggle"))
    save("found.jsonl", a, b, c)
    (fact,) = spanwise.count_facts("task.yaml", "found.jsonl", verdicts="verdicts.csv")
    assert {each.sentence for each in fact.evidence} == {a["text"], c["text"]}


def test_the_latest_word_on_a_corrected_fact_counts_and_spares_other_papers():
    save("found.jsonl", *PAPERS[2:])
    judge(("fits", "correct", "D3"), ("fits", "reject"))
    assert count() == [("D4", "D3", 1, "")]
    Path("verdicts.csv").unlink()
    judge(("nausea", "reject"), ("fits", "correct", "D3"), ("fits", "accept"))
    assert count() == [("D4", "D3", 2, "accepted")]
    Path("verdicts.csv").unlink()
    save("found.jsonl", PAPERS[2])
    judge(("fits", "correct", "D3"))
    judge(("fits", "correct", "D2"), ("fits", "accept"))
    assert count() == [("D4", "D2", 1, "accepted")]


def test_a_verdict_on_a_month_is_not_one_on_the_others():
    dates = {"a": "2020-01-05", "b": "2020-02-05", "c": None}
    save("found.jsonl", *(paper(n, "Tramadol", "nausea") | {"date": dates[n]} for n in dates))
    Path("verdicts.csv").write_text("drug_id,effect_id,month,verdict\nD4,D3,2020-01,rejected\n")
    assert count() == [("D4", "D3", 2, "")]
    by_month = spanwise.count_facts("task.yaml", "found.jsonl", by="month")
    assert {fact.record.get("month") for fact in by_month} == {"2020-01", "2020-02", None}


def test_the_page_changes_the_row_on_the_sheet_that_has_it_and_nothing_writes_over_that():
    save("found.jsonl", PAPERS[3])
    run("facts", "task.yaml", "found.jsonl", "-o", "mine.xlsx")
    book = openpyxl.load_workbook("mine.xlsx")
    book["evidence"].cell(2, [cell.value for cell in book["evidence"][1]].index("verdict") + 1, "y")
    book.save("mine.xlsx")
    judge(("nausea", "toggle"), verdicts="mine.xlsx")
    again = run("facts", "task.yaml", "found.jsonl", "-o", "mine.xlsx", status=2)
    assert "has a verdict, which would be lost" in again.stderr
    assert count(verdicts="mine.xlsx") == []


def test_ids_that_became_numbers_match_and_rows_that_match_nothing_are_named():
    save("found.jsonl", paper("007", "Tramadol", "nausea"), PAPERS[3])
    rows = "drug_id,effect_id,document,verdict\nD4,D3,7.0,rejected\nD4,,,rejected\n"
    Path("verdicts.csv").write_text(rows)
    done = run("facts", "task.yaml", "found.jsonl", "--verdicts", "verdicts.csv", "-o", "facts.csv")
    assert re.search("1 of the verdicts, such as verdicts.csv:3", done.stderr)
    assert read_rows("facts.csv")[0]["sources"] == "d"


def test_the_random_draws_of_a_round_say_what_share_is_right():
    # The confident fifth is right, and is offered first. Of all, 20% are right.
    papers = (paper(f"p{n}", "Tramadol", f"ill{n}x", 1 - n / 300) for n in range(300))
    config = Config().with_settings(task="task.yaml", verdicts="verdicts.csv")
    counter = FactCounter(config, may_lack_verdicts=True)
    with open_verdict_session(counter, [save("found.jsonl", *papers)]) as session:
        fact = session.respond(b"{}")["fact"]
        for _ in range(90):
            action = "accept" if fact["confidence"] > 0.8 else "reject"
            fact = session.respond(f'{{"action": "{action}", "fact": "{fact["key"]}"}}'.encode())[
                "fact"
            ]
    (share,) = spanwise.count_facts("task.yaml", "found.jsonl", verdicts="verdicts.csv").share_right
    assert (share.facts, 18 <= share.judged < 45, share.low < 20 < share.high < 55) == (
        300,
        True,
        True,
    )
