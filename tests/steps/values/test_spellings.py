"""Money, ranges, rates and dates are read in the many ways in which people write them."""

from datetime import date, timedelta
from decimal import Decimal

import pydantic
from babel.dates import format_date, format_interval
from babel.numbers import format_compact_decimal, format_currency, format_decimal
from hypothesis import given, settings
from hypothesis import strategies as st

import spanwise
from support import counts

WEDNESDAY = "2024-05-15"


def make_task(kind, **field):
    return {
        "instruction": "Quote it.",
        "fields": {"it": {"kind": "mention", "value": kind, **field}},
    }


def quote(words, day=WEDNESDAY):
    return {"text": words, "date": day, "records": [{"it": words}]}


def parse(kind, *spellings, day=WEDNESDAY, **field):
    documents = spanwise.link(make_task(kind, **field), [quote(each, day) for each in spellings])
    mentions = (document.records[0]["it"] for document in documents)
    parts = ((each.value, each.low, each.high, each.unit) for each in mentions)
    return [" ".join(str(part) for part in four if part is not None) for four in parts]


def check(kind, expected, without="", **options):
    expected = expected | dict.fromkeys(filter(None, without.split(" | ")), "")
    assert dict(zip(expected, parse(kind, *expected, **options), strict=True)) == expected


def test_money():
    check(
        "money",
        {
            "£1.5bn": "1500000000 GBP",
            "20k dollars": "20000 USD",
            "$9 CAD": "9 CAD",
            "7 MNOK": "7000000 NOK",
            "five million yen": "5000000 JPY",
            "$2-3 million": "2000000 3000000 USD",
            "between $900 and $1 million": "900 1000000 USD",
        },
        "5 | 5 pesos | ¥500 | over $5 | $5 a month | ($5) | €5 USD | €2.000 | 9 TEUR | 2 bitcoins "
        "| two to three million dollars | 5 marks",
    )
    check("money", {"2,5 Mrd. Euro": "2500000000 EUR", "1.200 €": "1200 EUR"}, locale="de")
    check("money", {"$5": "5 AUD", "US$5": "5 USD"}, locale="en_AU")


def test_rates_and_ranges():
    same = ["2 mg/kg·d", "2 mg/(kg·day)", "2 mg/day/kg", "2 mg/kg b.w. daily", "2 mg.kg-1.d-1"]
    check(
        "quantity",
        dict.fromkeys([*same, "(2 mg/kg/24 h)"], "2 mg/kg/d")
        | {"250 mg/5 mL": "50 mg/ml", "45 mL/min/1.73 m2": "45 ml/min/1.73 m²"}
        | {"500 mg to 2 g": "0.5 2 g", "-5 to 5 °C": "-5 5 °C", "two to three weeks": "2 3 week"},
        "5 mg/L·h | 5 mg/10 mg | 5 and 6 mg | 10-5 mg | 5 mg to 10 mL | 5 mg(kg) | 5 mg twice",
    )
    check("quantity", {"5 mg/L·h": "5 mg*h/L"}, unit="mg*h/L")


def test_a_relative_date_is_counted_from_the_documents_own():
    relative = {
        "Yesterday": "2024-05-14",
        "a week ago": "2024-05-08",
        "last Thursday": "2024-05-09",
        "next Monday": "2024-05-20",
        "last week": "2024-05-06/2024-05-12",
        "six months ago": "2023-11",
        "last November": "2023-11",
        "earlier this year": "2024",
    }
    unclear = (
        "Friday | March 5 | last Tuesday | next Friday | two days later | two weeks | 3 hours ago"
    )
    check("date", relative, unclear)
    check("date", {"vor zwei Tagen": "2024-05-13"}, "zwei Tage später", locale="de")
    for day in (None, "2024-05", "04/05/2024", "soon"):
        check("date", {}, " | ".join(relative), day=day)
    within = {"text": "Over the last year", "date": WEDNESDAY, "records": [{"it": "last year"}]}
    assert spanwise.link(make_task("date"), [within])[0].records[0]["it"].value is None


def test_intervals_of_dates():
    check(
        "date",
        {"28 Feb to 2 March 2021": "2021-02-28/2021-03-02", "2021 Q4": "2021-10/2021-12"}
        | {"1914–1918": "1914/1918", "2021-03-01/2021-03-04": "2021-03-01/2021-03-04"},
        "December to February 2021 | 3 and 5 March 2021 | 30-31 February 2021 | 2021-2019",
    )


def test_a_range_survives_tables_and_counts_in_facts_scores_and_pydantic_tasks():
    task = make_task("quantity", unit="mg")
    linked = spanwise.link(task, [quote(each) for each in ("1-2 g", "1000 to 2000 mg", "1 g")])
    for name in ("a.csv", "a.xlsx", "a.parquet"):
        spanwise.write(linked, name)
        assert [each.records for each in spanwise.read(name, task=task)] == [
            e.records for e in linked
        ]
    facts = spanwise.count_facts(make_task("quantity", unit="g"), "a.csv")
    assert [(fact.record["it"].ends, fact.documents) for fact in facts] == [
        ((1, 2), 2),
        ((1, 1), 1),
    ]
    text = {"text": "1-2 g, or 1000 to 2000 mg, or 1 g"}
    gold, said = [{"it": "1-2 g"}], [{"it": "1000 to 2000 mg"}, {"it": "1 g"}]
    scored = spanwise.score(
        task, gold=[text | {"records": gold}], predictions=[text | {"records": said}], match="value"
    )
    assert counts(scored.headline) == (1, 1, 0)

    class Deal(pydantic.BaseModel):
        """Find each deal."""

        price: tuple[Decimal, Decimal] | None = pydantic.Field(json_schema_extra={"value": "money"})
        days: tuple[date, date] | None
        day: date | None

    record = {"price": "$1-2k", "days": "3–5 May 2020", "day": "3–5 May 2020"}
    (found,) = spanwise.link(Deal, [{"text": "$1-2k, 3–5 May 2020", "records": [record]}])
    days = date(2020, 5, 3), date(2020, 5, 5)
    assert found.records_as(Deal) == [Deal(price=(1000, 2000), days=days, day=None)]


DAYS = st.dates(date(1900, 1, 1), date(2099, 12, 1))
LOCALES = st.sampled_from(["en", "en_GB", "de", "fr", "es", "nl"])
quickly = settings(max_examples=40)


@quickly
@given(st.integers(1, 10**9), st.sampled_from(["EUR", "GBP", "USD", "CHF", "INR"]), LOCALES)
def test_a_sum_reads_back_however_it_is_written(cents, code, locale):
    amount, millions = Decimal(cents) / 100, (cents % 998 + 1) * 10**6
    plain = format_decimal(amount, locale=locale)
    spellings = [f"{code} {plain}", f"{plain} {code}", format_currency(amount, code, locale=locale)]
    spellings.append(format_currency(amount, code, locale=locale, format_type="name"))
    assert set(parse("money", *spellings, locale=locale)) == {f"{amount.normalize():f} {code}"}
    short = (
        format_compact_decimal(millions, format_type=each, locale=locale)
        for each in ("short", "long")
    )
    assert set(parse("money", *(f"{each} {code}" for each in short), locale=locale)) == {
        f"{millions} {code}"
    }


@quickly
@given(DAYS, LOCALES)
def test_a_day_reads_back_however_it_is_written(day, locale):
    spellings = [format_date(day, "long", locale), day.isoformat(), f"{day:%Y%m%d}"]
    if locale == "en":
        spellings += [f"{day:%a, %d %b %Y} 09:30:00 -0500", f"{day:%d%b%Y}".upper()]
    assert set(parse("date", *spellings, locale=locale)) == {day.isoformat()}


@quickly
@given(DAYS, st.integers(1, 400), st.sampled_from(["en", "en_GB"]))
def test_intervals_and_relative_days_read_back(start, length, locale):
    end = start + timedelta(length)
    spellings = [format_interval(start, end, "yMMMd", locale=locale), f"from {start} to {end}"]
    assert set(parse("date", *spellings, locale=locale)) == {f"{start}/{end}"}
    assert parse("date", f"{length} days ago", day=str(end)) == [str(start)]
    assert parse("date", f"in {length} days", day=str(start)) == [str(end)]


@quickly
@given(
    st.integers(1, 900),
    st.integers(1, 99),
    st.sampled_from(["mg/kg/day", "mg kg-1 d-1", "mg/kg per day"]),
)
def test_a_range_of_rates_reads_back(low, width, unit):
    high = low + width
    spellings = [f"{low}{joint}{high} {unit}" for joint in ("-", "–", " – ", " to ")]
    spellings += [f"between {low} and {high} {unit}", f"from {low} {unit} to {high} {unit}"]
    assert set(parse("quantity", *spellings, unit="µg/kg/d")) == {f"{low}000 {high}000 µg/kg/d"}
