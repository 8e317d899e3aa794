"""Give each mention of a field with `value:` the value that its words state."""

from contextlib import suppress
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

import regex

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.fields import Field, leaf_fields
from spanwise.core.mention import Mention
from spanwise.core.task import Task
from spanwise.steps.base import Keep, PipelineStep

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
_IN_BRACKETS = regex.compile(r"^\((.*\p{L}.*)\)$")
"""Words in brackets. A bare number there may be an accountant's negative one."""
_AFTER_ARTICLE = regex.compile(r"(?i)(?<=\bthe\s+)")


class _Parsed(NamedTuple):
    """The parts that parsing gives a mention."""

    value: int | float | str | None = None
    low: int | float | None = None
    high: int | float | None = None
    unit: str | None = None


class MentionValueParser(PipelineStep):
    """A post-processing step that parses mentions' text into numbers, quantities, money and dates.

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
            stated = mention.words if mention.typed is None else mention.typed
            words = _IN_BRACKETS.sub(r"\1", " ".join(_NARROW_SPACE.sub("'", stated).split()))
            today = _find_day_to_count_from(document, mention, field)
            if self._should_keep(mention, words, field, today):
                parsed = _convert_to_field_unit(field, mention, words)
            else:
                parsed = _parse(
                    words, field.value, field.locale, field.unit, field.date_order, today
                )
            return mention.model_copy(update=parsed._asdict())

        return self._task.replace_mentions(document, parse)

    def _should_keep(self, mention: Mention, words: str, field: Field, today: date | None) -> bool:
        if mention.ends is None or mention.typed is not None or self._keep == "nothing":
            return False
        return self._keep == "all" or _is_manually_entered(mention, words, field, today)


def _find_day_to_count_from(document: Document, mention: Mention, field: Field) -> date | None:
    """Return the document's own date, unless the mention is as in "over the last year"."""
    if field.value != "date" or _AFTER_ARTICLE.match(document.text, mention.start or 0):
        return None
    with suppress(ValueError):
        return date.fromisoformat(
            parse_document_date(document, field.locale, field.date_order) or ""
        )
    return None


def parse_document_date(
    document: Document, locale: str = "en", order: str | None = None
) -> str | None:
    """Return the document's own `date` in ISO 8601, as precise as it was written."""
    for key, stated in document.meta.items():
        words = str(stated).replace("_", "-")
        if key.strip().casefold() == "date" and (
            value := _parse(words, "date", locale, None, order).value
        ):
            return str(value)
    return None


def _is_manually_entered(mention: Mention, words: str, field: Field, today: date | None) -> bool:
    """Tell whether a person entered a mention's value, as no usual parse reproduces it.

    A value that was edited in a file has no mark of that, and its field may have changed since.
    """
    stored = _Parsed(mention.value, mention.low, mention.high, mention.unit)
    if field.value == "money" and regex.fullmatch("[A-Z]{3}", mention.unit or ""):
        return stored != _parse(words, "money", field.locale)  # She may have mended the currency.
    settings: list[tuple[str, str | None, str | None]]
    if isinstance(mention.value, str):
        settings = [("date", None, order) for order in ("dmy", "mdy")]
    else:
        units = (None, mention.unit) if mention.unit else (None, *_USUAL_UNITS)
        settings = [("number", None, None), *(("quantity", unit, None) for unit in units)]
    return all(
        _parse(words, kind, locale, unit, order, today)[:3] != stored[:3]
        for locale in dict.fromkeys([field.locale, "en", "de"])
        for kind, unit, order in settings
    )


def _convert_to_field_unit(field: Field, mention: Mention, words: str) -> _Parsed:
    """Convert a mention's stored quantity to its field's unit, which may have changed since."""
    stored = _Parsed(mention.value, mention.low, mention.high, mention.unit)
    if field.value != "quantity" or isinstance(stored.value, str) or not mention.ends:
        return stored

    from spanwise.steps.values.quantities import (
        convert_between_units,
        format_unit_symbol,
        parse_measurement_unit,
    )

    written = _parse(words, "quantity", field.locale)
    if not field.unit:  # One unit is to have one symbol, whichever release stored it.
        unit = parse_measurement_unit(stored.unit or "")
        return (
            written
            if unit and stored._replace(unit=format_unit_symbol(unit)) == written
            else stored
        )

    def gives_value(unit: str) -> bool:
        return _parse(words, "quantity", field.locale, unit)[:3] == stored[:3]

    # A value without its unit is in the one in which the words give it, if there is one.
    tried = filter(None, (field.unit, written.unit, *_USUAL_UNITS))
    stored_unit = mention.unit or next(filter(gives_value, tried), field.unit)
    if stored_unit == field.unit:
        return stored._replace(unit=field.unit)
    source, target = parse_measurement_unit(stored_unit), parse_measurement_unit(field.unit)
    low, high = (
        convert_between_units(Decimal(str(end)), source, target) if source and target else None
        for end in mention.ends
    )
    if low is None or high is None:
        raise UsageError(
            f"'{mention.words}' has a value in {stored_unit}, which cannot be converted to "
            f"{field.unit}; mend or remove it"
        )
    return _to_parts(low, high, field.unit)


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
def _parse(
    words: str,
    kind: str,
    locale: str,
    unit: str | None = None,
    order: str | None = None,
    today: date | None = None,
) -> _Parsed:
    if len(words) > _MAX_CHARACTERS:
        return _Parsed()
    if kind == "date":
        from spanwise.steps.values.dates import parse_date

        return _Parsed(parse_date(words, locale, order, today))
    from spanwise.steps.values.amounts import parse_interval

    interval = parse_interval(words, kind, locale, unit)
    return _to_parts(*interval) if interval else _Parsed()


def _to_parts(low: Decimal, high: Decimal, unit: str) -> _Parsed:
    from spanwise.steps.values.numbers import to_json_number

    if low == high:
        return _Parsed(to_json_number(low), unit=unit or None)
    return _Parsed(None, to_json_number(low), to_json_number(high), unit or None)
