"""Read a calendar date with dateparser, and keep only as much of it as was written."""

import re
from datetime import datetime
from functools import cache

from dateparser.date import DateDataParser

_TIME = re.compile(
    r"(?:T|,? (?:at )?)(?:\d\d?:\d\d(?::\d\d(?:\.\d+)?)?|\d\d?(?= ?[apAP]\.?[mM]))"
    r"(?i: ?[ap]\.?m\.?)?(?: ?(?:Z|[A-Z]{1,4}T|UTC)? ?(?:[+-]\d\d?(?::?\d\d)?)?)(?: \(\w+\))?$"
)
_COMPACT = re.compile(r"((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)(?:T\d{4,6}Z?)?")
_ROMAN_MONTH = re.compile(r"(\d\d?)[./ -] ?([IVX]+)[./ -] ?(\d{4})")
_ROMAN = ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"]
_VAGUE = re.compile(
    r"\b(?:about|after|and|before|by|from|just|since|to|until|nach|seit|vor|après|avant|depuis)\b"
    r"|[~–—]|^-|-$",
    re.I,
)
"""Words and marks that make a date a range or a guess, and that dateparser would pass over."""
_YEAR_ALONE = re.compile(r"(?:\w\w )?\d{4}[.年]?")
_BASES = (datetime(2000, 1, 1), datetime(2004, 3, 17))
"""Two dates from which dateparser fills in what is missing. What both agree on was written."""


def parse_calendar_date(words: str, locale: str, order: str | None) -> str | None:
    """Parse a written date to ISO 8601 (`2019`, `2019-06` or `2019-06-05`), or None if unclear."""
    words = _TIME.sub("", words)
    if compact := _COMPACT.fullmatch(words):
        words = "-".join(compact.groups())
    elif (roman := _ROMAN_MONTH.fullmatch(words)) and roman[2] in _ROMAN:
        words = f"{roman[3]}-{_ROMAN.index(roman[2]) + 1}-{roman[1]}"
    numbers = re.findall(r"\d+", words)
    if _VAGUE.search(words) or [len(number) for number in numbers].count(4) != 1:
        return None  # A year of two digits would leave the century to a guess.
    year_is_first = len(numbers[0]) == 4 and words[0].isdigit()
    orders = ["YMD"] if year_is_first else [order.upper()] if order else ["DMY", "MDY"]
    readings = {_parse_year_month_day(words, locale, candidate) for candidate in orders}
    if len(readings) > 1 or not (parts := readings.pop()):
        return None
    written = list(map(int, numbers))
    if any(written.count(number) > parts.count(number) for number in written):
        return None
    if not 1000 <= parts[0] < 2400 or (len(parts) == 1 and not _YEAR_ALONE.fullmatch(words)):
        return None  # This is "1500 hours", or a year of the Thai calendar.
    if year_is_first and written[1:] == [written[0] % 100 + 1]:
        return None  # "2011-12" is more often a season than a month.
    if len(orders) == 1 and len(written) == 3:
        by_letter = dict(zip(orders[0], written, strict=True))
        if parts != tuple(map(by_letter.get, "YMD")):
            return None  # It contradicts the order, which dateparser would overrule.
    return "-".join(f"{part:02}" for part in parts)


def _parse_year_month_day(words: str, locale: str, order: str) -> tuple[int, ...]:
    """Parse a date into its year, month and day, stopping at the first that is not written."""
    try:
        dates = [
            _make_date_parser(locale, order, base).get_date_data(words).date_obj for base in _BASES
        ]
    except (ValueError, OverflowError):
        return ()
    if None in dates:
        return ()
    first, second = (date.timetuple()[:3] for date in dates)
    agreeing = next((index for index in range(3) if first[index] != second[index]), 3)
    return tuple(first[:agreeing])


@cache
def _make_date_parser(locale: str, order: str, base: datetime) -> DateDataParser:
    settings = {"PARSERS": ["absolute-time"], "DATE_ORDER": order, "RELATIVE_BASE": base}
    return DateDataParser(languages=[locale.partition("_")[0]], settings=settings)
