"""Read a sum of money, with the currencies and the words for millions that Babel knows."""

from collections import defaultdict
from functools import cache

import regex
from babel import Locale
from babel.core import get_global
from babel.numbers import get_currency_name

from spanwise.steps.values.numbers import Amount, parse_leading_number

_SYMBOLS = {"US$": "USD", "C$": "CAD", "AU$": "AUD", "S$": "SGD", "RMB": "CNY", "₽": "RUB"}
_UNLESS_LOCAL = {"dollar": "USD", "dollars": "USD", "pound": "GBP", "pounds": "GBP"}
"""The currencies that these words name in a country that has no such currency of its own."""
_ENGLISH_SCALES = {"mn": 10**6, "mm": 10**6, "mln": 10**6, "bn": 10**9, "bln": 10**9}
_ENGLISH_SCALES |= {"tn": 10**12, "trn": 10**12, "lakh": 10**5, "crore": 10**7}
_BEFORE_NUMBER = regex.compile(r"([-−]?)(\D*?[^\s\d.,−-](?:\.(?= ))?) ?(?=[-−]?\.?\d)")
_THREE_DECIMALS = regex.compile(r"(?<![\d.,])[1-9]\d{0,2}[.,]\d{3}(?![\d.,])")


def parse_sum(words: str, locale: str) -> Amount | None:
    """Parse a number whose unit is its currency's ISO 4217 code, or empty if it names none."""
    before = _BEFORE_NUMBER.match(words)
    bare = before[1] + words[before.end() :] if before else words
    if not (amount := parse_leading_number(bare, locale)):
        return None
    currencies = _list_currencies(locale)
    if amount.scale == 1 and _find_currency(amount.unit, currencies) is None:
        for word, scale in _list_scales(locale):
            rest = regex.sub(r"^[. ]*(?:de |d['’])?", "", amount.unit[len(word) :])
            is_scale = amount.unit.casefold().startswith(word)
            # The T of "40 TEUR" is a thousand in German, and a trillion in English.
            is_unclear = word == "t" and amount.unit[1:2].isalpha()
            if is_scale and not is_unclear and _find_currency(rest, currencies) is not None:
                amount = Amount(amount.number * scale, rest, scale)
                break
    if amount.scale == 1 and abs(amount.number) < 1000 and _THREE_DECIMALS.search(words):
        return None  # "€2.000" is more often two thousand, written as in another language.
    first = _find_currency(before[2] if before else "", currencies)
    last = _find_currency(regex.sub(r"^(?:de |d['’])", "", amount.unit), currencies)
    if first is None or last is None:
        return None
    is_some_dollar = before and before[2] == "$" and "dollar" in get_currency_name(last, 1, "en")
    if first and last and first != last and not is_some_dollar:
        return None
    return amount._replace(unit=last or first)


def _find_currency(words: str, currencies: dict[str, str]) -> str | None:
    words = words.replace("U.S. ", "US ")
    return currencies.get(words) or currencies.get(words.casefold()) if words else ""


@cache
def _list_currencies(locale: str) -> dict[str, str]:
    """Map each code, symbol and case-folded name that means just one currency to its code."""
    own = Locale.parse(locale)
    in_use = {
        territory: {code for code, _, end, is_tender in currencies if is_tender and not end}
        for territory, currencies in get_global("territory_currencies").items()
    }
    territory = own.territory or Locale.parse(f"{own.language}_ZZ").territory
    local, current = in_use.get(territory or "", set()), set().union(*in_use.values())
    whole, short = defaultdict(set), defaultdict(set)
    for code in own.currencies.keys() | current:
        for language, count in ((each, count) for each in (own, "en") for count in (1, 2, 5)):
            name = get_currency_name(code, count, language).casefold()
            whole[name].add(code)
            short[regex.split("[ -]", name)[-1]].add(code)
    named = dict(_UNLESS_LOCAL)
    for name, codes in (short | whole).items():
        if len(codes := codes & local or codes) == 1:
            named[name] = min(codes)
    english = {sign: code for code, sign in Locale("en").currency_symbols.items() if sign != "$"}
    symbols = english | _SYMBOLS | {sign: code for code, sign in own.currency_symbols.items()}
    if not local & {"JPY", "CNY"}:
        del symbols["¥"]
    symbols = {sign: code for sign, code in symbols.items() if code in current}
    return named | symbols | {code: code for code in current} | {"usd": "USD", "eur": "EUR"}


@cache
def _list_scales(locale: str) -> list[tuple[str, int]]:
    """List the case-folded words such as "bn" and "Mio" with their factors, the longest first."""
    own = Locale.parse(locale)
    scales = {"k": 10**3, "m": 10**6} | (_ENGLISH_SCALES if own.language == "en" else {})
    for by_plural in own.compact_decimal_formats.values():
        for patterns in by_plural.values():
            for magnitude, pattern in patterns.items():
                zeros, word = pattern.pattern.count("0"), pattern.suffix[0].strip("\xa0 '.")
                if zeros and word:
                    scales[word.casefold()] = int(magnitude) // 10 ** (zeros - 1)
    return sorted(scales.items(), key=lambda scale: -len(scale[0]))
