"""Parquet files and DataFrames have the columns and types of their task, whatever was found."""

import datetime
import json
from decimal import Decimal
from pathlib import Path

import duckdb
import pandas
import polars
import pyarrow
import pyarrow.parquet
import pytest
from pydantic import BaseModel

import spanwise
from spanwise.core.record import replace_mentions
from support import NAMES, TASKS, capitals, load, run, save, texts_in

TASK = TASKS / "every-kind.yaml"
RECORD = {"drugs": ["Zinc", "iron"], "days": 3, "dose": 2, "confidence": 0.5}
OWN = {
    "seen": (datetime.datetime(2026, 1, 2), pyarrow.timestamp("ms")),
    "sent": (
        datetime.datetime(2026, 1, 2, 3, 4, 5, 6, datetime.UTC),
        pyarrow.timestamp("us", "Europe/Oslo"),
    ),
    "born": (datetime.date(1970, 5, 6), pyarrow.date32()),
    "fee": (Decimal("12.50"), pyarrow.decimal128(10, 2)),
    "urgent": (True, pyarrow.bool_()),
    "bed": (7, pyarrow.int32()),
    "weight": (70.0, pyarrow.float64()),
    "codes": (["a", "b"], pyarrow.list_(pyarrow.string())),
    "visit": ({"on": datetime.date(2026, 1, 2)}, pyarrow.struct({"on": pyarrow.date32()})),
    "section": ("plan", pyarrow.string()),
}


def day(name, text, *, is_filled):
    columns = {
        name: pyarrow.array([value if is_filled else None], kind)
        for name, (value, kind) in OWN.items()
    }
    return pyarrow.table({"note_id": [name], "text": [text], **columns})


@pytest.fixture
def pharmacy(endpoint):
    endpoint.answer = lambda request: [RECORD] if "Zinc" in texts_in(request)[-1] else []
    return endpoint


def test_two_days_read_as_one_dataset(pharmacy):
    Path("out").mkdir()
    for name, text in (("a", "Nothing today."), ("b", "Zinc and iron.")):
        pyarrow.parquet.write_table(day(name, text, is_filled=name == "b"), "in.parquet")
        output = ["-o", f"out/{name}.parquet", "--id-column", "note_id"]
        run("extract", TASK, "in.parquet", *output, *pharmacy.options)
    first, second = (pyarrow.parquet.read_table(f"out/{name}.parquet") for name in "ab")
    assert first.schema == second.schema
    assert {name: (second[name][0].as_py(), second[name].type) for name in OWN} == OWN

    wanted = "document, drugs, drugs_start, days, dose, confidence, rejected, fee"
    assert duckdb.sql(f"SELECT {wanted} FROM 'out/*.parquet' ORDER BY 1").fetchall() == [
        ("a", None, None, None, None, None, 0, None),
        ("b", ["Zinc", "iron"], [0, 9], 3, 2.0, 0.5, 0, Decimal("12.50")),
    ]
    assert pandas.read_parquet("out")["days"].dropna().tolist() == [3]

    (back,) = spanwise.read("out/b.parquet", task=TASK)
    assert replace_mentions(back.records, str) == [RECORD]
    run("convert", "out/a.parquet", "again.parquet", "--task", TASK)
    assert pyarrow.parquet.read_table("again.parquet") == first


@pytest.mark.parametrize(
    "to_frame",
    [
        lambda table: table,
        polars.from_arrow,
        lambda table: table.to_pandas(types_mapper=pandas.ArrowDtype),
    ],
    ids=["Arrow", "Polars", "pandas"],
)
def test_a_frame_of_any_library_keeps_its_types(pharmacy, to_frame):
    def extract(table):
        model = pharmacy.model()
        return spanwise.extract(TASK, to_frame(table), id_column="note_id", model=model)

    empty = spanwise.to_dataframe(extract(day("a", "Nothing today.", is_filled=False)))
    documents = extract(day("b", "Zinc and iron.", is_filled=True))
    full = spanwise.to_dataframe(documents)
    assert empty.dtypes.to_dict() == full.dtypes.to_dict()
    assert spanwise.to_dataframe(documents[:0]).dtypes.to_dict() == full.dtypes.to_dict()
    assert {name: full[name][0] for name in OWN} == {
        name: value for name, (value, _) in OWN.items()
    }
    assert (full["document"][0], full["drugs"][0], full["days"].dtype) == (
        "b",
        RECORD["drugs"],
        "Int64",
    )

    spanwise.write(documents, "out.parquet")
    full.to_parquet("theirs.parquet")
    for name in ("out.parquet", "theirs.parquet"):
        assert duckdb.sql(f"SELECT born, drugs[2] FROM '{name}'").fetchall() == [
            (OWN["born"][0], "iron")
        ]


def test_a_series_keeps_its_index_and_a_missing_text_is_empty(endpoint):
    endpoint.answer = capitals

    def extract(texts):
        return [
            (document.id, document.text)
            for document in spanwise.extract(NAMES, texts, model=endpoint.model())
        ]

    texts = ["Bo", None]
    assert extract(pandas.Series(texts, index=["x", 70])) == [("x", "Bo"), ("70", "")]
    for column in (polars.Series(texts), pyarrow.chunked_array([texts])):
        assert extract(column) == [("0", "Bo"), ("1", "")]


class Argument(BaseModel):
    words: list[spanwise.Mention]
    is_sure: bool | None = None


class Event(BaseModel):
    """Find the events."""

    serious: bool
    spans: list[Argument]


def test_booleans_and_nested_lists_are_typed_and_read_back(endpoint):
    arguments = [{"words": ["Ann", "Bo"], "is_sure": "no"}, {"words": []}]
    endpoint.says([{"serious": "yes", "spans": arguments}, {"serious": "no", "spans": []}])
    documents = spanwise.extract(Event, ["Ann met Bo."], model=endpoint.model())
    spanwise.write(documents, "out.parquet")
    wanted = 'serious, "spans.words_start", "spans.is_sure"'
    assert duckdb.sql(f"SELECT {wanted} FROM 'out.parquet'").fetchall() == [
        (True, [[0, 8], []], [False, None]),
        (False, [], []),
    ]
    assert spanwise.read("out.parquet", task=Event)[0].records == documents[0].records
    assert spanwise.read("out.parquet")[0].records[0]["spans"][0]["words"][1].span == (8, 10)


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_table_tells_all_rejected_from_nothing_found(endpoint, name):
    endpoint.answer = lambda request: ["Lima", "Rome"] if "Oslo" in texts_in(request)[-1] else []
    flags = ["--lines", "--corrections", 0, "-o", name, *endpoint.options]
    run("extract", save("task.yaml", NAMES), *flags, stdin="Oslo\nhome")
    assert duckdb.sql(f"SELECT name, rejected FROM '{name}'").fetchall() == [(None, 2), (None, 0)]
    assert [document.meta for document in spanwise.read(name)] == [{}, {}]


def test_a_users_column_called_rejected_keeps_its_name(endpoint):
    frame = pandas.DataFrame([["home", "by Bo", 1, 2]], columns=["text", "rejected", "n", "n"])
    with pytest.warns(UserWarning, match="not unique"):
        documents = spanwise.extract(NAMES, frame, model=endpoint.model())
    row = spanwise.to_dataframe(documents).iloc[0]
    assert (row["rejected"], row["document_rejected"]) == ("by Bo", 0)
    spanwise.write(documents, "out.parquet")
    assert spanwise.read("out.parquet")[0].meta == documents[0].meta


def test_odd_tables_keep_their_columns(endpoint):
    def convert(table):
        documents = spanwise.extract(NAMES, table, model=endpoint.model())
        spanwise.write(documents, "out.parquet")
        return pyarrow.parquet.read_table("out.parquet")

    columns = {"visit": [OWN["visit"][0], None], "status": ["a", "b"], "meta.status": ["c", "d"]}
    converted = convert(table := pyarrow.table({"text": ["x", "y"], **columns}))
    assert (
        converted.select(["visit", "meta.meta.status", "meta.status"]).columns == table.columns[1:]
    )
    assert convert(table.slice(0, 0)).drop("document").schema == converted.drop("document").schema


def test_several_inputs_share_a_type_that_holds_them_all(endpoint):
    for name, kind in (("a", "null"), ("b", "float32"), ("c", "float64")):
        column = pyarrow.array([{"a": None, "b": 0.5, "c": 0.1}[name]], kind)
        pyarrow.parquet.write_table(
            pyarrow.table({"text": [name], "n": column}), f"in-{name}.parquet"
        )
    run("extract", save("task.yaml", NAMES), "in-*", "-o", "out.parquet", *endpoint.options)
    assert duckdb.sql("SELECT n FROM 'out.parquet'").fetchall() == [(None,), (0.5,), (0.1,)]


def test_a_number_that_no_column_holds_does_not_change_the_type(endpoint, caplog):
    endpoint.says([{"n": 10**30}, {"n": 1}])
    task = {"instruction": "Count.", "fields": {"n": {"kind": "number", "integer": True}}}
    spanwise.write(spanwise.extract(task, ["many"], model=endpoint.model()), "out.parquet")
    assert duckdb.sql("SELECT n FROM 'out.parquet'").fetchall() == [(None,), (1,)]
    assert "cannot hold whole numbers of over 63 bits (1)" in caplog.text


def test_an_empty_column_of_a_spreadsheet_stays(endpoint):
    Path("in.csv").write_text("id,text,ward\n1,home,")
    run("extract", save("task.yaml", NAMES), "in.csv", "-o", "out.parquet", *endpoint.options)
    assert pyarrow.parquet.read_schema("out.parquet").field("ward").type == "string"


@pytest.mark.parametrize("name", ["in.csv", "in.jsonl"])
def test_the_id_column_is_named_and_a_row_without_an_id_is_reported(endpoint, name):
    rows = [{"id": "x", "Key": key, "text": "home"} for key in ("k1", None, "k3", "k4")]
    pandas.DataFrame(rows).to_csv("in.csv", index=False)
    Path("in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    extract = ["extract", save("task.yaml", NAMES), name, *endpoint.options]
    done = run(*extract, "--id-column", "key", "--limit", 2, status=1)
    assert [
        (document["id"], "x" in document["meta"].values()) for document in load(done.stdout)
    ] == [
        ("k1", True),
        ("k3", True),
    ]
    assert "no id under 'key'" in done.stderr
    assert "did you mean 'Key'" in run(*extract, "--id-column", "keys", status=2).stderr
