"""Count a date such as "three days ago" from the day on which its document was written.

The phrases of each language are dateparser's. Its parser is not used, since that also counts
"four days later" from the document's day.
"""

import re
from datetime import date
from functools import cache

from dateparser.languages.loader import default_loader

_STEP = re.compile(r"(in )?(\d{1,4}) (day|week|month|year)(?: ago)?")
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_MONTHS = ["january", "february", "march", "april", "may", "june", "july", "august"]
_MONTHS += ["september", "october", "november", "december"]
_ENGLISH = {
    r"\ban? ": "1 ",
    r"^the (?=day )": "",
    r"^(.+) from (?:now|today)$": r"in \1",
    r"^(?:this (?:morning|afternoon|evening)|tonight)$": "today",
    r"^last night$": "yesterday",
    r" (?:morning|afternoon|evening|night)$": "",
}
"""Patterns for English phrases that dateparser does not list, each with one that it does."""


def parse_relative_date(words: str, language: str, today: date) -> str | None:
    """Return a day, a month or a year in ISO 8601, or for "last week" its Monday and its Sunday."""
    words = words.casefold()
    for unlisted, listed in _ENGLISH.items() if language == "en" else ():
        words = re.sub(unlisted, listed, words)
    side, _, name = words.partition(" ")
    if side in ("last", "next") and name in _WEEKDAYS + _MONTHS:
        return _find_named_period(name, -1 if side == "last" else 1, today)
    for pattern, meaning in _list_phrases(language):
        if (match := pattern.fullmatch(words)) and (step := _STEP.fullmatch(match.expand(meaning))):
            count = int(step[2]) if step[1] else -int(step[2])
            if step[3] == "week" and not match.groups():
                return _find_week(count, today)
            return _count_from(today, count, step[3])
    return None


@cache
def _list_phrases(language: str) -> list[tuple[re.Pattern[str], str]]:
    """List a language's patterns, each with its meaning in the form "2 day ago" or "in 2 day"."""
    info = default_loader.get_locale(language).info
    fixed = [
        (re.compile(re.escape(phrase)), meaning)
        for meaning, phrases in info.get("relative-type", {}).items()
        for phrase in phrases
        if phrase != "till date"
    ]
    counted = info.get("relative-type-regex", {}).items()
    return fixed + [
        (re.compile(each), meaning) for meaning, patterns in counted for each in patterns
    ]


def _count_from(today: date, count: int, unit: str) -> str | None:
    if unit in ("day", "week"):
        day = today.toordinal() + count * (7 if unit == "week" else 1)
        return date.fromordinal(day).isoformat() if day <= date.max.toordinal() else None
    year, month = divmod(
        12 * today.year + today.month - 1 + count * (12 if unit == "year" else 1), 12
    )
    if not 1000 <= year <= 9999:
        return None
    return str(year) if unit == "year" else f"{year}-{month + 1:02}"


def _find_week(count: int, today: date) -> str | None:
    if today.weekday() == _WEEKDAYS.index("sunday"):
        return None  # For some writers it ends a week, and for others it starts one.
    monday, sunday = (_count_from(today, 7 * count - today.weekday() + n, "day") for n in (0, 6))
    return sunday and f"{monday}/{sunday}"


def _find_named_period(name: str, direction: int, today: date) -> str | None:
    """Find "last Friday" or "next March", unless this week or year has one on that side too.

    On a Wednesday, "last Tuesday" is yesterday to some people, and eight days ago to others.
    """
    is_day = name in _WEEKDAYS
    names, position = (_WEEKDAYS, today.weekday()) if is_day else (_MONTHS, today.month - 1)
    if (distance := names.index(name) - position) * direction > 0:
        return None
    return _count_from(today, distance + direction * len(names), "day" if is_day else "month")
