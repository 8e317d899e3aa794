"""Give each mention of a field with `value:` the value that its words state."""

from decimal import Decimal
from functools import lru_cache
from itertools import product

import regex

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.fields import Field, leaf_fields
from spanwise.core.mention import Mention
from spanwise.core.task import Task
from spanwise.steps.base import Keep, Step

_Parsed = tuple[int | float | str | None, str | None]
"""This is a value and its own unit. Either may be missing."""

_NOTHING: _Parsed = (None, None)
_LONGEST = 100
_USUAL_UNITS = (
    *("s", "min", "hour", "day", "week", "month", "year", "mm", "cm", "m", "km", "°C", "°F"),
    *(
        f"{prefix}{unit}"
        for unit in ("g", "L", "mol", "g/kg", "g/L")
        for prefix in ("n", "µ", "m", "", "k")
    ),
)
_NARROW_SPACE = regex.compile(r"(?<=\d)[\u00a0\u2009\u202f](?=\d{3})")
_DECADE = regex.compile(r"\d+0s")
_AROUND_UNIT = regex.compile(r"^-|[- ]old$| of age$")
"""These belong to "a 5-mg dose" and "a 45-year-old"."""
_CURRENCY = regex.compile(r"([-−]?)(\p{Sc}) ?")
_SIGN_OF_A_NUMBER = regex.compile(r"\p{Sc}|%")


class ValueParser(Step):
    """This step parses values. The libraries that it needs are imported on first use."""

    def __init__(self, task: Task, *, keep: Keep = "nothing") -> None:
        self._task = task
        self._keep = keep
        for path, field in leaf_fields(task.all_fields):
            if field.value:
                _check_settings(path, field)

    def apply(self, document: Document) -> Document:
        def parse(path: str, field: Field, mention: Mention, _: object) -> Mention:
            if not field.value:
                return mention
            words = " ".join(_NARROW_SPACE.sub("'", mention.words).split())
            parsed = _parse(words, field.value, field.unit, field.locale, field.date_order)
            is_stated = self._keep != "nothing" and mention.value is not None
            if is_stated and (self._keep == "all" or not _is_parsed(mention, words)):
                parsed = _in_unit_of(field, mention, words)
            return mention.model_copy(update={"value": parsed[0], "unit": parsed[1]})

        return self._task.map_mentions(document, parse)


def _is_parsed(mention: Mention, words: str) -> bool:
    """Tell whether the words give the mention's value under any usual settings of a field.

    If they do not, it is a person's.
    """
    kinds = ("date",) if isinstance(mention.value, str) else ("number", "quantity")
    settings = product(
        kinds,
        (None, mention.unit) if mention.unit else (None, *_USUAL_UNITS),
        ("en", "de"),
        ("dmy", "mdy"),
    )
    return any(_parse(words, *each)[0] == mention.value for each in settings)


def _in_unit_of(field: Field, mention: Mention, words: str) -> _Parsed:
    """Return a stated value in the field's unit, which may have changed since it was stored."""
    value = mention.value
    if not field.unit or not isinstance(value, int | float):
        return value, mention.unit

    from spanwise.steps.values.numbers import to_json_number
    from spanwise.steps.values.quantities import convert, read_unit

    def gives_value(unit: str) -> bool:
        return _parse(words, "quantity", unit, field.locale, None)[0] == value

    # A value without its unit is in the one in which the words give it, if there is one.
    own = _parse(words, "quantity", None, field.locale, None)[1]
    tried = filter(None, (field.unit, own, *_USUAL_UNITS))
    stated = mention.unit or next(filter(gives_value, tried), field.unit)
    if stated == field.unit:
        return value, field.unit
    source, target = read_unit(stated), read_unit(field.unit)
    converted = convert(Decimal(str(value)), source, target) if source and target else None
    if converted is None:
        raise UsageError(
            f"'{mention.words}' has a value in {stated}, which cannot be converted to "
            f"{field.unit}; mend or remove it"
        )
    return to_json_number(converted), field.unit


def _check_settings(path: str, field: Field) -> None:
    from babel import localedata

    if not localedata.exists(field.locale):
        raise UsageError(f"{path}: unknown locale '{field.locale}'; write one such as de or pt_BR")
    if field.unit:
        from spanwise.steps.values.quantities import read_unit

        if read_unit(field.unit) is None:
            raise UsageError(
                f"{path}: unknown unit '{field.unit}'; write one such as mg, mg/kg or days, "
                "or use `value: number` for things that are counted"
            )


@lru_cache(maxsize=10_000)
def _parse(words: str, kind: str, unit: str | None, locale: str, order: str | None) -> _Parsed:
    if len(words) > _LONGEST:
        return _NOTHING
    if kind == "date":
        from spanwise.steps.values.dates import read_date

        return read_date(words, locale, order), None
    return (
        _parse_number(words, locale) if kind == "number" else _parse_quantity(words, unit, locale)
    )


def _parse_number(words: str, locale: str) -> _Parsed:
    """Read a number alone. A currency's sign or a percent sign is kept as its unit."""
    from spanwise.steps.values.numbers import read_number, to_json_number

    currency = _CURRENCY.match(words)
    bare = currency[1] + words[currency.end() :] if currency else words
    if not (found := read_number(bare, locale)):
        return _NOTHING
    number, rest = found
    if rest and (currency or not _SIGN_OF_A_NUMBER.fullmatch(rest)):
        return _NOTHING
    return to_json_number(number), currency[2] if currency else rest or None


def _parse_quantity(words: str, wanted: str | None, locale: str) -> _Parsed:
    from spanwise.steps.values.numbers import read_number, to_json_number
    from spanwise.steps.values.quantities import convert, is_usual, read_unit, spell_unit

    if _DECADE.fullmatch(words) or not (found := read_number(words, locale)):
        return _NOTHING
    number, rest = found
    unit, target = read_unit(_AROUND_UNIT.sub("", rest)), read_unit(wanted or "")
    if not (unit and is_usual(unit, target or ())):
        return _NOTHING
    if not target:
        return to_json_number(number), spell_unit(unit)
    converted = convert(number, unit, target)
    return _NOTHING if converted is None else (to_json_number(converted), wanted)
