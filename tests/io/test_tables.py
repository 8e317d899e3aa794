"""Spreadsheets with a record on each row, out and in."""

import zipfile
from pathlib import Path

import openpyxl
import pandas
import pyarrow.parquet
import pytest

import spanwise
from files import marked, text_of, written
from spanwise.core.record import replace_mentions
from support import ENTITIES, NAMES, PAIRS, TASKS, Failure, run, save, spans, texts_in

READERS = {"csv": pandas.read_csv, "xlsx": pandas.read_excel, "parquet": pandas.read_parquet}


@pytest.mark.parametrize("kind", READERS)
def test_a_row_for_each_record_and_for_each_document_without_one(endpoint, kind):
    replies = {"Well": [["zinc", "flu"], ["zinc", "gout"]], "Fine": [], "Lost": "Sorry."}
    endpoint.answer = lambda request: replies[texts_in(request)[-1][:4]]
    first = "Well now. On zinc, flu. So. Then gout."
    Path("in.csv").write_text(f'id,text,status\na,"{first}",new\nb,Fine,old\nc,Lost,old')
    run(
        "extract",
        save("task.yaml", PAIRS),
        "in.csv",
        "-o",
        f"out.{kind}",
        *endpoint.options,
        status=1,
    )
    rows = READERS[kind](f"out.{kind}")
    assert rows["document"].tolist() == ["a", "a", "b", "c"]
    assert rows["status"].tolist() == ["ok", "ok", "ok", "failed"]
    assert rows["meta.status"].tolist() == ["new", "new", "old", "old"]
    assert rows["effect_start"].dropna().tolist() == [19, 33]
    assert rows["evidence"].dropna().tolist() == ["On zinc, flu.", "On zinc, flu. … Then gout."]
    assert "no JSON" in rows["reason"][3]

    back = spanwise.read(f"out.{kind}")
    assert [
        (document.status, document.meta["status"], len(document.records)) for document in back
    ] == [
        ("ok", "new", 2),
        ("ok", "old", 0),
        ("failed", "old", 0),
    ]
    assert spans(back[0]) == [(13, 17), (19, 22), (13, 17), (33, 37)]


@pytest.mark.parametrize("text", ["=1+1", "+SUM(A1)", "-2", "@cmd", "'=x"])
def test_a_cell_that_looks_like_a_formula_stays_text(text):
    keys = {"id": text, "text": text, "records": [{"name": text}], text: text}
    documents = spanwise.read(save("in.jsonl", keys), task=NAMES)
    for name in ("out.xlsx", "out.csv"):
        spanwise.write(documents, name)
        (back,) = spanwise.read(name)
        assert (back.id, back.text, back.records) == (text, text, documents[0].records)
    cells = [cell for row in openpyxl.load_workbook("out.xlsx").active for cell in row]
    assert [cell.data_type for cell in cells if cell.value == text] == ["s"] * 6
    assert Path("out.csv").read_text("utf-8").count(f"'{text}") == 6


def test_a_stopped_job_still_writes_its_spreadsheet(endpoint):
    endpoint.says(["Oslo"], Failure(429, {"type": "insufficient_quota", "message": "No credit"}))
    flags = ["--lines", "--concurrency", 1, "-o", "out.xlsx", *endpoint.options]
    run("extract", save("task.yaml", NAMES), *flags, stdin="Oslo\nLima", status=1)
    assert pandas.read_excel("out.xlsx")["name"].tolist() == ["Oslo"]
    assert sorted(path.name for path in Path().iterdir()) == ["out.xlsx", "task.yaml"]


def test_a_graph_of_a_task_without_relations_is_refused_before_any_request(endpoint):
    task = save("task.yaml", NAMES)
    done = run("extract", task, "-o", "out.graphml", *endpoint.options, stdin="Oslo", status=2)
    assert ("join mentions" in done.stderr, endpoint.requests) == (True, [])


def gold(task, content):
    Path("gold.csv").write_text(content)
    return [
        (document.text, replace_mentions(document.records, str))
        for document in spanwise.read("gold.csv", task=task)
    ]


def test_gold_as_a_curator_types_it():
    content = "Text;Drug;Effect;by\nzinc flu gout;zinc ;flu;Al\n;zinc;gout;Al\nFine;;;Bo\n"
    assert gold(PAIRS, content) == [
        ("zinc flu gout", [{"drug": "zinc", "effect": "flu"}, {"drug": "zinc", "effect": "gout"}]),
        ("Fine", []),
    ]
    assert gold(ENTITIES, "sentence,text,type\nIn Oslo,Oslo,City") == [
        ("In Oslo", [{"text": "Oslo", "type": "city"}])
    ]


def test_questions_and_their_answers_as_gold(endpoint):
    frame = pandas.DataFrame(
        {"text": ["It works."] * 2, "question": ["A?", "B?"], "answer": ["yes", "no"]}
    )
    endpoint.says([{"item": 1, "answer": "yes"}, {"item": 2, "answer": "yes"}])
    evaluation = spanwise.evaluate(TASKS / "questions.yaml", gold=frame, model=endpoint.model())
    assert (evaluation.headline.score, len(endpoint.requests)) == (50, 1)


def test_a_gold_mention_that_is_not_in_its_text_is_named_by_its_row(caplog):
    gold(PAIRS, "text,drug,effect\nzinc flu,zinc,flu\nzinc flu,lead,flu")
    assert 'gold.csv:3: "lead" is not in the text' in caplog.text


DOSES = {"instruction": "Find.", "fields": {"drug": "mention", "dose": "number"}}


def doses(*cells):
    rows = "".join(f'{number};Zinc {number};Zinc;"{cell}"\n' for number, cell in enumerate(cells))
    documents = spanwise.read(written("gold.csv", f"id;text;drug;dose\n{rows}"), task=DOSES)
    return [document.records[0]["dose"] for document in documents]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["2,5", "1,250", "1.000"], [2.5, 1.25, 1000]),
        (["2.5", "1,250", "1 000"], [2.5, 1250, 1000]),
        (["1.234,5", "0,125"], [1234.5, 0.125]),
        (["1.250", "7"], [1.25, 7]),
    ],
)
def test_a_column_shows_its_decimal_mark(cells, numbers):
    assert doses(*cells) == numbers


def test_a_comma_that_may_mean_either_is_named():
    with pytest.raises(spanwise.UsageError, match=r'gold.csv:2: the comma in dose "1,250"'):
        doses("1,250", "7")


def test_a_row_of_units_or_totals_is_no_document(caplog):
    documents = spanwise.read(written("own.csv", "id,text,dose\n,,mg\n1,Zinc,5\nTotal,,5"))
    assert [document.text for document in documents] == ["Zinc"]
    assert "own.csv:2: rows without a text are passed over (2)" in caplog.text


def test_a_literal_escape_in_a_workbook_that_excel_saved():
    book = openpyxl.Workbook()
    book.save("empty.xlsx")
    main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    rows = "".join(
        f'<row r="{number + 1}"><c r="A{number + 1}" t="s"><v>{number}</v></c></row>'
        for number in (0, 1)
    )
    parts = {
        "xl/worksheets/sheet1.xml": f"<worksheet {main}><sheetData>{rows}</sheetData></worksheet>",
        "xl/sharedStrings.xml": (
            f"<sst {main}><si><t>text</t></si><si><t>a_x005F_x000D_b_x000D_c</t></si></sst>"
        ),
    }
    with zipfile.ZipFile("empty.xlsx") as empty, zipfile.ZipFile("own.xlsx", "w") as workbook:
        for name, content in (
            {name: empty.read(name) for name in empty.namelist()} | parts
        ).items():
            workbook.writestr(name, content)
    assert text_of("own.xlsx") == "a_x000D_b\rc"


def test_any_column_shows_which_mark_groups_digits():
    task = {"instruction": "Count.", "fields": {"height": "number", "visits": "number"}}
    table = written("own.csv", "text;height;visits\nOne;1,75;3.200\nTwo;1,8;45\n")
    assert marked(table, task=task) == [("1.75", "3200"), ("1.8", "45")]


def test_the_columns_of_a_partitioned_dataset_are_kept():
    rows = {"text": ["a", "b", "c"], "year": [2019, 2021, None], "ward": ["A/1", "007", "A/1"]}
    pyarrow.parquet.write_to_dataset(
        pyarrow.table(rows), "papers", ["year", "ward"], basename_template="part-{i}.parquet"
    )
    documents = spanwise.read("papers")
    assert {document.text: document.meta for document in documents} == {
        "a": {"year": 2019, "ward": "A/1"},
        "b": {"year": 2021, "ward": "007"},
        "c": {"ward": "A/1"},
    }
    assert len({document.id for document in documents}) == 3
