"""A model quotes words, and spanwise parses their value or leaves it out."""

from datetime import date
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace

import pydantic
import pytest

import spanwise
from support import counts, run, save


def quoting(*names):
    """An extractor that quotes a text's parts, which are parted by semicolons."""
    return SimpleNamespace(
        extract=lambda documents: [
            [dict(zip(names, document.text.split("; "), strict=True))] for document in documents
        ]
    )


def parsed(texts, **field):
    task = {"instruction": "Quote it.", "fields": {"it": {"kind": "mention", **field}}}
    documents = spanwise.extract(task, list(texts), model=quoting("it"))
    mentions = {document.text: document.records[0]["it"] for document in documents}
    assert all(each.value is None for each in mentions.values() if each.low is not None)
    if "unit" in field:
        assert {mention.unit for mention in mentions.values() if mention.value is not None} <= {
            field["unit"]
        }
        return {text: mention.value for text, mention in mentions.items()}
    return {
        text: (mention.value, mention.unit) if mention.unit else mention.value
        for text, mention in mentions.items()
    }


def check(expected, without="", **field):
    expected = expected | dict.fromkeys(filter(None, without.split(" | ")))
    assert parsed(expected, **field) == expected


def test_numbers():
    check(
        {
            "0": 0,
            "1,234.50": 1234.5,
            "1,200": 1200,
            "1.200": 1.2,
            "10\u202f000": 10000,
            ".5": 0.5,
            "0·05": 0.05,
            "10 000": 10000,
            "−3": -3,
            "1½": 1.5,
            "2 1/2": 2.5,
            "1.5 × 10⁻³": 0.0015,
            "10^6": 10**6,
            "2e3": 2000,
            "2.5 million": 2_500_000,
            "Twenty-five": 25,
            "45 %": (45, "%"),
            "-$1,200.50": (-1200.5, "$"),
            "123456789012345678": 123456789012345678,
        },
        ">5 | about 5 | 5 ± 2 | several | two or three | 1,5 | 120/80 "
        "| 5/2 | 1.2.3 | 12 patients | 2 dozen | 1e999 | NaN | 1990s | 5 10 | 0,500 | 1-1/2-3 | ,5",
        value="number",
    )


def test_a_locale_says_how_numbers_are_written():
    expected = {"1.234,5": 1234.5, "1.200": 1200, "2,50": 2.5, "zwölf": 12}
    check(expected, "1.5", value="number", locale="de")
    check({"1 234,5": 1234.5}, value="number", locale="fr")


def test_quantities_are_converted_to_the_unit_of_the_field():
    check(
        {"0.5 g": 500, "250 mcg": 0.25, "250 μg": 0.25, "500MG": 500, "1.1 Grams": 1100}
        | {"5-mg": 5, "two grams": 2000, "1,000 milligrams": 1000},
        "500 | 5 ml | 5 mg/kg | two tablets | 10 mg a day | 5 Mg | 5 mg/ "
        "| 5 u | 2 ct | 2 500 mg | mg | 5 mg twice | 5 gr | 10**10**10 mg | 5 nan",
        value="quantity",
        unit="mg",
    )
    check({"100.4 °F": 38, "38.5°C": 38.5, "38 C": 38}, value="quantity", unit="°C")
    check({"5 g kg-1": 5000}, "5 % | 5 mL/L", value="quantity", unit="mg/kg")
    check({"5 U": 5, "5 units": 5}, value="quantity", unit="IU")
    check({"2 knots": 2}, value="quantity", unit="knots")
    check({"Two weeks": 14, "36 hrs": 1.5}, "1 h 30 min | last week", value="quantity", unit="days")


def test_without_a_unit_a_quantity_keeps_its_own():
    check(
        {
            "5 milligrams": (5, "mg"),
            "75 mg/m2": (75, "mg/m²"),
            "2 mg per kg": (2, "mg/kg"),
            "45-year-old": (45, "yr"),
            "120 mm Hg": (120, "mmHg"),
            "10 mM": (10, "mM"),
            "10 mm": (10, "mm"),
            "1000 IU": (1000, "IU"),
        },
        "5 ML | 8 am | 10 pm | 2 cycles | 5 pts | 30s | 5 | 3 patients | 5 in 10",
        value="quantity",
    )


def test_a_date_is_as_precise_as_it_was_written():
    check(
        {
            "June 2019": "2019-06",
            "06/2019": "2019-06",
            "2019": "2019",
            "2019-06-05": "2019-06-05",
            "2019/06/05 14:30": "2019-06-05",
            "the 3rd of March, 2020": "2020-03-03",
            "Sept. 5, 2020": "2020-09-05",
            "1 January 2000": "2000-01-01",
            "13/05/2020": "2020-05-13",
            "05/05/2020": "2020-05-05",
        },
        "last week | today | 04/05/2020 | March 5 | 5/13/20 | after June 2019 | 04-05-2020 "
        "| by 2020 | 31 February 2020 | 1990s | first of 2020 | March and April 2020 | 2019-13-05 "
        "| 2019-20 | before June 2019 | 5 2020 7 9 | March April 2020 | 0000 "
        "| 1500 hours | 0500 | 2011/12",
        value="date",
    )


def test_a_stated_order_and_language_settle_a_date():
    check(
        {"04/05/2020": "2020-05-04", "2020-04-05": "2020-04-05"},
        "05/13/2020",
        value="date",
        date_order="dmy",
    )
    check({"04/05/2020": "2020-04-05"}, value="date", date_order="mdy")
    check({"3. März 2020": "2020-03-03"}, value="date", locale="de")


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ({"value": "quantity", "unit": "miligram"}, "unknown unit 'miligram'"),
        ({"value": "number", "unit": "mg"}, "'unit' needs `kind: mention` and `value: quantity`"),
        ({"value": "number", "locale": "elvish"}, "unknown locale"),
        ({"value": "number", "vocabulary": "a.tsv"}, "either a value or a vocabulary"),
    ],
)
def test_settings_that_cannot_work_are_refused(field, message):
    with pytest.raises(spanwise.UsageError, match=message):
        parsed(["5"], **field)


def test_a_pydantic_task_gets_dates_and_decimals():
    class Dose(pydantic.BaseModel):
        """Find each dose."""

        milligrams: Decimal = pydantic.Field(json_schema_extra={"unit": "mg"})
        start: date | None

    texts = ["0.0001 g; 5 June 2019", "1 g; June 2019"]
    whole, partly = spanwise.extract(Dose, texts, model=quoting("milligrams", "start"))
    assert whole.records_as(Dose) == [Dose(milligrams=Decimal("0.1"), start=date(2019, 6, 5))]
    assert partly.records_as(Dose) == [Dose(milligrams=1000, start=None)]
    assert partly.records[0]["start"].value == "2019-06"


DOSES = {
    "instruction": "Find each dose.",
    "fields": {
        "dose": {"kind": "mention", "value": "quantity"},
        "start": {"kind": "mention", "value": "date"},
    },
}


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.xlsx", "a.parquet"])
def test_values_are_typed_columns_that_read_back(name):
    texts = ["0 mg; 2019", "-2.5 °C; June 2019", "some; last week"]
    extracted = spanwise.extract(DOSES, texts, model=quoting("dose", "start"))
    table = spanwise.to_dataframe(extracted)
    assert (table.dose_value.sum(), table.start_value[1]) == (-2.5, "2019-06")
    spanwise.write(extracted, name, task=DOSES)
    again = spanwise.read(name, task=DOSES)
    assert [document.records for document in again] == [document.records for document in extracted]


def test_a_date_that_a_spreadsheet_rewrote_is_refused():
    Path("gold.csv").write_text("text,dose,start,start_value\n5 mg 2019,5 mg,2019,Jun-19\n")
    with pytest.raises(spanwise.UsageError, match=r'gold\.csv:2: start_value "Jun-19" is no date'):
        spanwise.read("gold.csv", task=DOSES)


def test_scoring_by_value_and_the_summary():
    task = {
        "instruction": "Find doses.",
        "fields": {"dose": DOSES["fields"]["dose"] | {"unit": "mg"}},
    }
    text = "0.5 g, which is 500 mg, or a pinch, or 5 mg"
    gold = [
        {"text": text, "records": [{"dose": "0.5 g"}, {"dose": {"text": "a pinch", "value": 5}}]}
    ]
    said = [{"text": text, "records": [{"dose": dose} for dose in ("500 mg", "a pinch", "5 mg")]}]
    by_value = spanwise.score(task, gold=gold, predictions=said, match="value")
    assert counts(by_value.headline) == (2, 1, 0)
    assert counts(spanwise.score(task, gold=gold, predictions=said).headline) == (1, 2, 1)
    done = run("link", save("task.yaml", task), save("said.jsonl", *said))
    assert "2 mentions with a value, 1 without one" in done.stderr


def test_another_tools_keys_of_the_same_names_are_passed_over():
    mention = {"text": "5", "start": 0, "end": 1, "value": {"a": 1}, "link": "http://x", "unit": []}
    (record,) = spanwise.Document(text="5", records=[{"it": mention}]).records
    assert record["it"] == spanwise.Mention(text="5", start=0, end=1)


def lasting(unit):
    field = {"kind": "mention", "value": "quantity", "unit": unit}
    return {"instruction": "How long?", "fields": {"time": field}}


def durations(*mentions):
    return [{"text": mention["text"], "records": [{"time": mention}]} for mention in mentions]


@pytest.mark.parametrize("ending", ["jsonl", "csv", "parquet"])
def test_a_stored_value_follows_the_field_to_another_unit(ending):
    typed = {"text": "a fortnight and a half", "value": 21}
    linked = spanwise.link(lasting("day"), durations({"text": "28 days"}, typed))
    spanwise.write(linked, file := f"linked.{ending}")
    facts = spanwise.count_facts(lasting("week"), file)
    again = spanwise.link(lasting("week"), file)
    assert sorted(fact.record["time"].value for fact in facts) == [3, 4]
    assert [document.records[0]["time"].value for document in again] == [4, 3]
    with pytest.raises(spanwise.UsageError, match="cannot be converted to mg"):
        spanwise.count_facts(lasting("mg"), file)


def test_a_value_without_its_unit_is_converted_unless_a_person_corrected_it():
    stored = durations({"text": "3 weeks", "value": 21}, {"text": "7 days", "value": 9})
    facts = spanwise.count_facts(lasting("week"), stored)
    assert sorted(fact.record["time"].value for fact in facts) == [3, 9]
