"""Read one number, in digits or in words, from the start of a mention."""

import unicodedata
from contextlib import suppress
from decimal import Decimal
from typing import NamedTuple

import regex
from babel.numbers import get_decimal_symbol, get_group_symbol, parse_decimal
from text_to_num import text2num

_FROM_SUPERSCRIPT = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺−", "0123456789-+-")
_NUMBER = regex.compile(
    r"""
    (?<sign>[-+−–])?
    (?: (?:(?<whole>\d+)[ -])? (?<over>\d{1,2})[/⁄](?<under>[2348])(?!\d)
      | (?<whole>\d+)?[ ]?(?<fraction>[¼-¾⅐-⅞])
      | (?:(?<digits>[.,]?\d+(?:[.,]\d+|[ '’]\d{3}(?!\d))*)[ ]?[×x*·][ ]?)?
        10(?:\^(?<power>[-+−]?\d{1,2})|(?<power>[⁻⁺]?[⁰¹²³⁴-⁹]{1,2}))
      | (?<digits>[.,]?\d+(?:[.,·]\d+|[ '’]\d{3}(?!\d))*) (?:[eE](?<power>[-+−]?\d{1,2}))?
    )
    """,
    regex.VERBOSE,
)
_WORD_END = regex.compile(r"(?<=\p{L})(?=[ -]|$)")
_MAX_DIGITS = 30


class Amount(NamedTuple):
    """A number, and the words for its unit, if any."""

    number: Decimal
    unit: str
    scale: int | None = 1
    """What the written digits were multiplied by, as in "2.5 million". None if they are words."""


def parse_leading_number(words: str, locale: str) -> Amount | None:
    """Parse the number, in digits or words, that starts a text. The rest is taken for its unit."""
    if not (match := _NUMBER.match(words)):
        return _parse_spelled_out_number(words, locale)
    if len(match[0]) > _MAX_DIGITS or (number := _number_match_to_decimal(match, locale)) is None:
        return None
    number = -number if match["sign"] in ("-", "−", "–") else number
    rest = words[match.end() :].lstrip()
    if (scale := _parse_spelled_out_number(rest, locale)) and scale.number in (10**3, 10**6, 10**9):
        return Amount(number * scale.number, scale.unit, int(scale.number))
    return Amount(number, rest)


def _number_match_to_decimal(match: regex.Match[str], locale: str) -> Decimal | None:
    whole = Decimal(match["whole"] or 0)
    if match["fraction"]:
        over, under = map(int, unicodedata.normalize("NFKC", match["fraction"]).split("⁄"))
        return whole + Decimal(over) / under
    if match["over"]:
        over, under = int(match["over"]), int(match["under"])
        return whole + Decimal(over) / under if over < under else None  # 5/2 is two doses.
    digits, group = match["digits"] or "1", get_group_symbol(locale)
    if regex.fullmatch(r"\d [1-9]\d\d", digits) and not group.isspace():
        return None  # "2 500 mg" may be two tablets.
    digits = regex.sub("[ '’]", group, digits).replace("·", get_decimal_symbol(locale))
    try:
        number = parse_decimal(digits if digits[0].isdigit() else f"0{digits}", locale, strict=True)
    except (ValueError, ArithmeticError):
        return None
    return number.scaleb(int((match["power"] or "0").translate(_FROM_SUPERSCRIPT)))


def _parse_spelled_out_number(words: str, locale: str) -> Amount | None:
    language = locale.partition("_")[0]
    for end in reversed([word_end.start() for word_end in _WORD_END.finditer(words)]):
        with suppress(ValueError):
            return Amount(
                Decimal(text2num(words[:end].lower(), language)), words[end:].lstrip(), None
            )
    return None


def to_json_number(number: Decimal) -> int | float:
    """Convert a Decimal to an int if it is whole and fits in 64 bits, and otherwise to a float."""
    is_whole = number == number.to_integral_value() and abs(number) < 2**63
    return int(number) if is_whole else float(f"{number:.15g}")
