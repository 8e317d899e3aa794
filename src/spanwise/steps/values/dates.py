"""Read a mention as a date, or as an interval such as 2020-03-03/2020-03-05."""

import re
from contextlib import suppress
from datetime import date

from text_to_num import alpha2digit

from spanwise.steps.values.calendar_dates import parse_calendar_date
from spanwise.steps.values.ranges import split_range
from spanwise.steps.values.relative_dates import parse_relative_date

_PART_OF = re.compile(
    r"(?i)^(?:(?:early|earlier|late|later)(?: in)? |mid[- ]"
    r"|(?:the )?(?:start|beginning|middle|end) of )"
)
"""Words for a part of a period, which then lies within that period."""
_QUARTER = re.compile(
    r"(?i)(?:Q|(?:the )?(?=\d\w\w quarter))(?P<quarter>[1-4])"
    r"(?:\w\w quarter(?: of)?)?[ ,/-]*(?P<year>\d{4})"
)
_YEAR_AND_QUARTER = re.compile(r"^(\d{4})[ /-]?(Q[1-4])$")
_NUMBER_AND_YEAR = re.compile(r"(?:the )?\d\d?\w{0,2}(?: of)? \d{4}")
"""What "the first of 2020" becomes in digits, which would pass for a month."""
_ISO_INTERVAL = re.compile(r"^(\d{4}-[\d-]+)/(?=\d{4}-)")
_DAY = re.compile(r"(?:the )?(\d\d?)(?:st|nd|rd|th|\.)?")
_DAY_AND_YEAR = re.compile(rf"{_DAY.pattern},? (\d{{4}})")


def parse_date(words: str, locale: str, order: str | None, today: date | None) -> str | None:
    """Parse words to ISO 8601, as precise as they were written. `today` is the document's date."""
    language = locale.partition("_")[0]
    with suppress(ValueError):  # Few languages have their number words listed.
        in_digits = alpha2digit(words, language, threshold=0)
        words = words if _NUMBER_AND_YEAR.fullmatch(in_digits) else in_digits

    def parse_one(part: str) -> str | None:
        part = _PART_OF.sub("", part)
        relative = today and parse_relative_date(part, language, today)
        return relative or _parse_quarter(part) or parse_calendar_date(part, locale, order)

    if single := parse_one(words):
        return single
    for first_words, last_words in split_range(_ISO_INTERVAL.sub(r"\1 to ", words)):
        first, last = parse_one(first_words), parse_one(last_words)
        is_named = re.search(r"[^\W\d]{3}", first_words + last_words)
        if is_named and not first and (day := _DAY_AND_YEAR.fullmatch(last_words)):
            first = parse_calendar_date(f"{first_words} {day[2]}", locale, order)
            last = _replace_day(first, day[1])  # This is "March 3 to 5, 2020".
        elif is_named and not first and last and last[:4] in last_words:
            day = _DAY.fullmatch(first_words)
            first = _replace_day(last, day[1]) if day else parse_one(f"{first_words} {last[:4]}")
        if first and last:
            start, end = first.partition("/")[0], last.rpartition("/")[2]
            if start < end and not end.startswith(start):
                return f"{start}/{end}"
    return None


def _parse_quarter(words: str) -> str | None:
    if not (match := _QUARTER.fullmatch(_YEAR_AND_QUARTER.sub(r"\2 \1", words))):
        return None
    year, last_month = match["year"], 3 * int(match["quarter"])
    return f"{year}-{last_month - 2:02}/{year}-{last_month:02}"


def _replace_day(whole_date: str | None, day: str) -> str | None:
    try:
        return date.fromisoformat(whole_date or "").replace(day=int(day)).isoformat()
    except ValueError:
        return None
