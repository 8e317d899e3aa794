"""Records of many documents collapse into counted facts."""

import csv
from pathlib import Path

import networkx
import openpyxl
import pandas
import pytest
from playwright.sync_api import expect

import spanwise
from pages import EVIL
from support import run, save

TASK = {
    "name": "harms",
    "instruction": "Find drugs and their effects.",
    "fields": {
        "drug": {"kind": "mention", "vocabulary": "terms.csv"},
        "effect": {"kind": "mention", "vocabulary": "terms.csv"},
        "claim": {"kind": "label", "labels": ["asserted", "negated"]},
        "dose": {"kind": "mention", "value": "quantity", "unit": "mg", "optional": True},
        "why": {"kind": "text", "optional": True},
    },
}


def paper(name, text, *records, **meta):
    names = ("drug", "effect", "claim", "confidence", "dose")
    rows = [dict(zip(names, values, strict=False)) | {"why": name} for values in records]
    return {"id": name, "text": text, "records": rows, **meta}


FIRST = paper(
    "a",
    "We studied it. Doxorubicin caused seizures. Adriamycin gave convulsions.",
    ["Doxorubicin", "seizures", "asserted", 0.6],
    ["Adriamycin", "convulsions", "asserted", 0.7],
    year=2001,
    pmid="11",
)
PAPERS = [
    FIRST,
    FIRST | {"id": "copy", "pmid": None},
    paper("full", "Doxorubicin and seizures.", ["Doxorubicin", "seizures", "asserted"], PMID=11),
    paper(
        "b",
        "Adriamycin led to seizures and nausea.",
        ["Adriamycin", "seizures and nausea", "asserted", 0.9],
        year="1999",
    ),
    paper("c", "Doxorubicin caused no seizure.", ["Doxorubicin", "seizure", "negated"]),
    paper("d", f"=cmd at 0.5 g gave Gout {EVIL}", ["=cmd", "Gout", "asserted", None, "0.5 g"]),
    paper("e", "=cmd at 500 mg gave gout.", ["=cmd", "gout", "asserted", None, "500 mg"]),
]


@pytest.fixture(autouse=True)
def files():
    terms = "id,name,synonyms\nD1,Doxorubicin,Adriamycin\nD2,Seizures,convulsion\nD3,Nausea,\n"
    Path("terms.csv").write_text(terms)
    save("task.yaml", TASK)
    save("found.jsonl", *PAPERS)


def rows_of(*flags, source="found.jsonl"):
    run("facts", "task.yaml", source, "-o", "facts.csv", *flags)
    return list(csv.DictReader(Path("facts.csv").read_text("utf-8-sig").splitlines()))


def test_records_collapse_by_concept_value_and_label_and_a_paper_counts_once():
    names = ("drug_id", "effect_id", "claim", "dose_value", "documents", "conflict")
    rows = rows_of()
    assert [tuple(map(row.get, names)) for row in rows] == [
        ("D1", "D2", "asserted", "", "2", "negated (1)"),
        ("", "", "asserted", "500", "2", ""),
        ("D1", "D3", "asserted", "", "1", ""),
        ("D1", "D2", "negated", "", "1", "asserted (2)"),
    ]
    assert (
        rows[0].items()
        >= {
            "drug": "Doxorubicin",
            "effect_name": "Seizures",
            "records": "6",
            "confidence": "0.9",
            "first_year": "1999",
            "last_year": "2001",
            "evidence": "Adriamycin led to seizures and nausea. | Adriamycin gave convulsions.",
            "sources": "b | a",
        }.items()
    )
    assert rows[1]["drug"] == "'=cmd"


def test_facts_by_some_fields():
    rows = rows_of("--by", "drug")
    assert [(row["drug_name"], row["documents"]) for row in rows] == [
        ("Doxorubicin", "3"),
        ("", "2"),
    ]
    assert "effect" not in rows[0]
    for flags, message in {
        ("--by", "drugs", "-o", "a.csv"): "did you mean 'drug'?",
        ("--by", "drug", "-o", "a.graphml"): "a graph needs facts that join two names",
        ("-o", "a.txt"): "end its name in",
        ("-o", "terms.csv"): "is also an input",
    }.items():
        assert message in run("facts", "task.yaml", "found.jsonl", *flags, status=2).stderr


def test_an_id_that_a_person_corrected_in_a_spreadsheet_is_kept():
    run("link", "task.yaml", save("one.jsonl", PAPERS[4]), "-o", "linked.csv")
    Path("linked.csv").write_bytes(Path("linked.csv").read_bytes().replace(b",D2,", b",MESH:D3,"))
    (row,) = rows_of(source="linked.csv")
    assert (row["effect_id"], row["effect_name"]) == ("D3", "Nausea")


def test_a_symmetric_fact_is_the_same_in_either_order():
    labels = {"interacts": {"symmetric": True}, "raises": "", "none": {"symmetric": True}}
    fields = {"a": "mention", "b": "mention", "how": {"kind": "label", "labels": labels}}
    texts = ["X Y interacts", "Y X interacts", "Y X none", "P Q raises", "Q P raises"]
    documents = [
        {"text": text, "records": [dict(zip(fields, text.split(), strict=True))]} for text in texts
    ]
    facts = spanwise.count_facts({"instruction": "Find pairs.", "fields": fields}, documents)
    counted = [(fact.record["how"], fact.documents, len(fact.conflicts)) for fact in facts]
    assert counted == [("interacts", 2, 1), ("raises", 1, 0), ("raises", 1, 0), ("none", 1, 1)]


def test_a_workbook_a_parquet_file_and_a_graph():
    facts = spanwise.count_facts("task.yaml", "found.jsonl")
    for name in ("facts.xlsx", "facts.parquet", "facts.graphml"):
        facts.write(name)
    book = openpyxl.load_workbook("facts.xlsx")
    assert {sheet.title: sheet.max_row for sheet in book} == {"facts": 5, "evidence": 7}
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)
    table = pandas.read_parquet("facts.parquet")
    assert (table.documents.tolist(), table.dose_value[1]) == ([2, 2, 1, 1], 500)
    assert list(table.columns) == list(facts.to_dataframe().columns)
    graph = networkx.read_graphml("facts.graphml")
    labels = networkx.get_node_attributes(graph, "label")
    edges = [
        (labels[source], labels[target], data["documents"])
        for source, target, data in graph.edges(data=True)
    ]
    assert (len(labels), len(edges), edges[0]) == (5, 4, ("Doxorubicin", "Seizures", 2))


def test_no_records_give_empty_outputs():
    facts = spanwise.count_facts("task.yaml", [{"text": "Nothing.", "records": []}])
    for name in ("a.xlsx", "a.parquet", "a.graphml", "a.html"):
        facts.write(name)
    assert ("documents" in pandas.read_parquet("a.parquet"), len(facts)) == (True, 0)


def test_the_page_finds_a_fact_by_any_of_its_words_and_opens_its_evidence(page):
    run("facts", "task.yaml", "found.jsonl", "-o", "facts.html")
    page.goto(Path("facts.html").absolute().as_uri())
    page.get_by_label("search").fill("convulsions adria")
    expect(page.get_by_role("status")).to_have_text("1 of 4 facts")
    page.get_by_title("Show the evidence").press("Enter")
    expect(page.locator(".evidence mark").nth(3)).to_have_text("convulsions")
    expect(page.locator(".evidence")).to_contain_text("Doxorubicin caused no seizure.")
    page.get_by_label("search").fill("")
    page.get_by_label("show", exact=True).select_option("near")
    expect(page.locator(".fact div.bad", has_text="1 by a near name")).to_have_count(2)
    page.get_by_label("show", exact=True).select_option("unlinked")
    page.locator(".fact").click()
    expect(page.locator(".evidence")).to_contain_text(EVIL)


def test_a_partly_linked_file_a_label_in_a_group_and_papers_with_one_text(caplog):
    claim = {"kind": "group", "fields": {"claim": TASK["fields"]["claim"]}}
    task = TASK | {"fields": {"drug": TASK["fields"]["drug"], "how": claim}}
    drugs = ["Adriamycin", {"text": "Adriamycin", "ids": ["D1"]}, "Adriamycin"]
    documents = [
        {"text": "Adriamycin", "pmid": pmid, "records": [{"drug": drug, "how": {"claim": label}}]}
        for pmid, drug, label in zip(
            [1, 2.0, 3], drugs, ["asserted", "asserted", "negated"], strict=True
        )
    ]
    documents.append(
        {"text": "X", "records": [{"drug": {"text": "X", "ids": ["9"]}, "how": "negated"}]}
    )
    table = spanwise.count_facts(task, documents).to_dataframe()
    assert (table.documents.tolist(), table.conflict[0]) == ([2, 1, 1], "negated (1)")
    assert "such as 9, are not in the vocabulary" in caplog.text


def test_a_cell_names_a_few_conflicts_and_counts_the_rest():
    codes = [f"c{number}" for number in range(40)]
    fields = {"name": "mention", "code": {"kind": "label", "labels": codes}}
    documents = [
        {"text": f"Al {code}", "records": [{"name": "Al", "code": code}]} for code in [*codes, "c7"]
    ]
    documents[-1]["text"] += " again"
    facts = spanwise.count_facts({"instruction": "Code it.", "fields": fields}, documents)
    cell = facts.to_dataframe()["conflict"].iloc[-1]
    assert (cell.startswith("c7 (2); "), cell.endswith("; and 34 more")) == (True, True)


def test_facts_by_month_with_their_sums_of_money():
    fields = {"type": {"kind": "label", "labels": ["ransom", "breach"]}}
    fields |= {
        name: {"kind": "mention", "value": kind, "optional": True}
        for name, kind in {"day": "date", "paid": "money"}.items()
    }
    task = {"instruction": "Find attacks.", "fields": fields}
    reports = [
        ("2021-03-09", {"day": "yesterday", "paid": "US$2 million"}),
        ("2021-04-01", {"day": "yesterday", "paid": "300 euros"}),
        ("2 April 2021", {"day": "March 2021", "paid": "USD 500"}),
        (None, {"day": "2019"}),
    ]
    documents = [
        {"text": " ".join(its.values()), "date": date, "records": [its | {"type": "ransom"}] * 2}
        for date, its in reports
    ]
    by_day = spanwise.count_facts(task, documents, by="type,day:month").to_dataframe().iloc[0]
    wanted = {
        "day_month": "2021-03",
        "documents": 3,
        "paid_sum_USD": 2_000_500,
        "paid_sum_EUR": 300,
    }
    assert by_day[list(wanted)].to_dict() == wanted
    by_report = spanwise.count_facts(task, documents, by="type,month")
    months = [(fact.record.get("month"), fact.documents) for fact in by_report]
    assert months == [("2021-04", 2), ("2021-03", 1), (None, 1)]
