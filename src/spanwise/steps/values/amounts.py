"""Read a mention as a number, a quantity or a sum of money, or as a range of one of those."""

from decimal import Decimal
from typing import NamedTuple

import regex

from spanwise.steps.values.numbers import Amount, parse_leading_number
from spanwise.steps.values.ranges import split_range

_DECADE = regex.compile(r"\d+0s")
_CURRENCY = regex.compile(r"([-−]?)(\p{Sc}) ?")
_SIGN_OF_A_NUMBER = regex.compile(r"\p{Sc}|%|")


class Interval(NamedTuple):
    """Both ends of a range, which are equal for a single value."""

    low: Decimal
    high: Decimal
    unit: str


def parse_interval(words: str, kind: str, locale: str, unit: str | None) -> Interval | None:
    """Parse a `number`, a `quantity` or `money`. A quantity is converted to `unit`, if given."""
    if (amount := _parse_amount(words, kind, locale)) and (one := _settle(amount, kind, unit)):
        return Interval(one[0], *one)
    for ends in split_range(words):
        first, last = (_parse_amount(end, kind, locale) for end in ends)
        if first and last and (first := _share_scale(first, last)):
            high = _settle(last._replace(unit=last.unit or first.unit), kind, unit)
            low = high and _settle(first._replace(unit=first.unit or last.unit), kind, high[1])
            if low and high and low[0] < high[0] and low[1] == high[1]:
                return Interval(low[0], *high)
    return None


def _parse_amount(words: str, kind: str, locale: str) -> Amount | None:
    if kind == "money":
        from spanwise.steps.values.money import parse_sum

        return parse_sum(words, locale)
    if kind == "number" and (sign := _CURRENCY.match(words)):
        amount = parse_leading_number(sign[1] + words[sign.end() :], locale)
        return amount._replace(unit=sign[2]) if amount and not amount.unit else None
    return None if _DECADE.fullmatch(words) else parse_leading_number(words, locale)


def _share_scale(first: Amount, last: Amount) -> Amount | None:
    """Give the first end the last one's scale, in "5 to 10 million" but not "500 to 1 million"."""
    if last.scale is None:  # In "two to three hundred", the scale is part of the number's words.
        return first if last.number < 100 or first.number >= 100 else None
    if first.scale in (1, None) and first.number * last.scale < last.number:
        return first._replace(number=first.number * last.scale)
    return first


def _settle(amount: Amount, kind: str, wanted: str | None) -> tuple[Decimal, str] | None:
    """Return an amount with its final unit, unless that is not a unit of its kind."""
    if kind == "quantity":
        from spanwise.steps.values.quantities import measure_quantity  # Pint is slow to import.

        return measure_quantity(amount.number, amount.unit, wanted)
    is_unit = amount.unit if kind == "money" else _SIGN_OF_A_NUMBER.fullmatch(amount.unit)
    return (amount.number, amount.unit) if is_unit else None
