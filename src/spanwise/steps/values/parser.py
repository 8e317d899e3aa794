"""Give each mention of a field with `value:` the value that its words state."""

from decimal import Decimal
from functools import lru_cache

import regex

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.fields import Field, leaf_fields
from spanwise.core.mention import Mention
from spanwise.core.task import Task
from spanwise.steps.base import Keep, PipelineStep

_Parsed = tuple[int | float | str | None, str | None]
"""A parsed value and its unit. Either may be missing."""

_NOTHING: _Parsed = (None, None)
_MAX_CHARACTERS = 100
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
"""The marks and words around the unit in "a 5-mg dose" and "a 45-year-old"."""
_CURRENCY = regex.compile(r"([-−]?)(\p{Sc}) ?")
_SIGN_OF_A_NUMBER = regex.compile(r"\p{Sc}|%")


class MentionValueParser(PipelineStep):
    """A post-processing step that parses mentions' text into numbers, quantities and dates.

    It imports its libraries on first use.
    """

    def __init__(self, task: Task, *, keep: Keep = "nothing") -> None:
        self._task = task
        self._keep = keep
        for path, field in leaf_fields(task.all_fields):
            if field.value:
                _check_field_locale_and_unit(path, field)

    def apply(self, document: Document) -> Document:
        def parse(path: str, field: Field, mention: Mention, _: object) -> Mention:
            if not field.value:
                return mention
            words = " ".join(_NARROW_SPACE.sub("'", mention.words).split())
            if self._should_keep(mention, words):
                value, unit = _convert_value_to_field_unit(field, mention, words)
            else:
                value, unit = _parse_mention_value(
                    words, field.locale, field.value, field.unit, field.date_order
                )
            return mention.model_copy(update={"value": value, "unit": unit})

        return self._task.replace_mentions(document, parse)

    def _should_keep(self, mention: Mention, words: str) -> bool:
        if mention.value is None or self._keep == "nothing":
            return False
        return self._keep == "all" or _is_manually_entered_value(mention, words)


def _is_manually_entered_value(mention: Mention, words: str) -> bool:
    """Tell whether a person entered a mention's number or date, as no usual parse reproduces it.

    A mention does not record where its value came from, and its field may have changed since.
    """
    settings: list[tuple[str, str | None, str | None]]
    if isinstance(mention.value, str):
        settings = [("date", None, order) for order in ("dmy", "mdy")]
    else:
        units = (None, mention.unit) if mention.unit else (None, *_USUAL_UNITS)
        settings = [("number", None, None), *(("quantity", unit, None) for unit in units)]
    parsed = (
        _parse_mention_value(words, locale, *setting)
        for locale in ("en", "de")
        for setting in settings
    )
    return all(value != mention.value for value, _ in parsed)


def _convert_value_to_field_unit(field: Field, mention: Mention, words: str) -> _Parsed:
    """Convert a mention's stored quantity to its field's unit, which may have changed since."""
    value = mention.value
    if not field.unit or not isinstance(value, int | float):
        return value, mention.unit

    from spanwise.steps.values.numbers import to_json_number
    from spanwise.steps.values.quantities import convert_between_units, parse_measurement_unit

    def gives_value(unit: str) -> bool:
        return _parse_mention_value(words, field.locale, "quantity", unit, None)[0] == value

    # A value without its unit is in the one in which the words give it, if there is one.
    written_unit = _parse_mention_value(words, field.locale, "quantity", None, None)[1]
    tried = filter(None, (field.unit, written_unit, *_USUAL_UNITS))
    stored_unit = mention.unit or next(filter(gives_value, tried), field.unit)
    if stored_unit == field.unit:
        return value, field.unit
    source, target = parse_measurement_unit(stored_unit), parse_measurement_unit(field.unit)
    converted = (
        convert_between_units(Decimal(str(value)), source, target) if source and target else None
    )
    if converted is None:
        raise UsageError(
            f"'{mention.words}' has a value in {stored_unit}, which cannot be converted to "
            f"{field.unit}; mend or remove it"
        )
    return to_json_number(converted), field.unit


def _check_field_locale_and_unit(path: str, field: Field) -> None:
    from babel import localedata

    if not localedata.exists(field.locale):
        raise UsageError(f"{path}: unknown locale '{field.locale}'; write one such as de or pt_BR")
    if field.unit:
        from spanwise.steps.values.quantities import parse_measurement_unit

        if parse_measurement_unit(field.unit) is None:
            raise UsageError(
                f"{path}: unknown unit '{field.unit}'; write one such as mg, mg/kg or days, "
                "or use `value: number` for things that are counted"
            )


@lru_cache(maxsize=10_000)
def _parse_mention_value(
    words: str, locale: str, kind: str, unit: str | None, order: str | None
) -> _Parsed:
    if len(words) > _MAX_CHARACTERS:
        return _NOTHING
    if kind == "date":
        from spanwise.steps.values.dates import parse_date_to_iso

        return parse_date_to_iso(words, locale, order), None
    if kind == "number":
        return _parse_number(words, locale)
    return _parse_quantity(words, unit, locale)


def _parse_number(words: str, locale: str) -> _Parsed:
    """Parse a mention that is just a number, keeping any currency or percent sign as its unit."""
    from spanwise.steps.values.numbers import parse_leading_number, to_json_number

    currency = _CURRENCY.match(words)
    bare = currency[1] + words[currency.end() :] if currency else words
    if not (leading := parse_leading_number(bare, locale)):
        return _NOTHING
    number, rest = leading
    if rest and (currency or not _SIGN_OF_A_NUMBER.fullmatch(rest)):
        return _NOTHING
    return to_json_number(number), currency[2] if currency else rest or None


def _parse_quantity(words: str, wanted: str | None, locale: str) -> _Parsed:
    from spanwise.steps.values.numbers import parse_leading_number, to_json_number
    from spanwise.steps.values.quantities import (
        convert_between_units,
        format_unit_symbol,
        is_common_measurement_unit,
        parse_measurement_unit,
    )

    if _DECADE.fullmatch(words) or not (leading := parse_leading_number(words, locale)):
        return _NOTHING
    number, rest = leading
    unit, target = (
        parse_measurement_unit(_AROUND_UNIT.sub("", rest)),
        parse_measurement_unit(wanted or ""),
    )
    if not (unit and is_common_measurement_unit(unit, target or ())):
        return _NOTHING
    if not target:
        return to_json_number(number), format_unit_symbol(unit)
    converted = convert_between_units(number, unit, target)
    return _NOTHING if converted is None else (to_json_number(converted), wanted)
