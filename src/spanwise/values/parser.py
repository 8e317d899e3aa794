"""Give each mention of a field with `value:` the value that its words state."""

import logging
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import regex

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.fields import Field, leaf_fields
from spanwise.core.mention import Mention
from spanwise.core.task import Task

log = logging.getLogger(__name__)

_Parsed = tuple[int | float | str | None, str | None]
"""This is a value and its own unit. Either may be missing."""

_NOTHING: _Parsed = (None, None)
_LONGEST = 100
_NARROW_SPACE = regex.compile(r"(?<=\d)[\u00a0\u2009\u202f](?=\d{3})")
_DECADE = regex.compile(r"\d+0s")
_AROUND_UNIT = regex.compile(r"^-|[- ]old$| of age$")
"""These belong to "a 5-mg dose" and "a 45-year-old"."""
_CURRENCY = regex.compile(r"([-−]?)(\p{Sc}) ?")
_SIGN_OF_A_NUMBER = regex.compile(r"\p{Sc}|%")


class ValueParser:
    """This step parses values. The libraries that it needs are imported on first use."""

    def __init__(self, task: Task, *, keep_stated: bool = False) -> None:
        """With `keep_stated`, a mention that has a value, perhaps a person's, is left alone."""
        self._task = task
        self._keep_stated = keep_stated
        self._warned: set[str] = set()
        for path, field in leaf_fields(task.all_fields):
            if field.value:
                _check_settings(path, field)

    @property
    def settings(self) -> Mapping[str, Any]:
        return {}  # They are a part of the task.

    def apply(self, document: Document) -> Document:
        def parse(path: str, field: Field, mention: Mention, _: object) -> Mention:
            if not field.value:
                return mention
            words = " ".join(_NARROW_SPACE.sub("'", mention.words).split())
            value, unit = _parse(words, field.value, field.unit, field.locale, field.date_order)
            if (
                self._keep_stated
                and mention.value is not None
                and not (mention.unit and field.unit)
            ):
                if value not in (None, mention.value):
                    self._warn_once(path, mention, value)
                return mention
            return mention.model_copy(update={"value": value, "unit": unit})

        return self._task.map_mentions(document, parse)

    def _warn_once(self, path: str, mention: Mention, parsed: object) -> None:
        if path not in self._warned:
            self._warned.add(path)
            log.warning(
                "%s: %r states the value %s, which is kept, though its words give %s. If the "
                "task's unit has changed, run spanwise link again",
                *(path, mention.words, mention.value, parsed),
            )


def _check_settings(path: str, field: Field) -> None:
    from babel import localedata

    if not localedata.exists(field.locale):
        raise UsageError(f"{path}: unknown locale '{field.locale}'; write one such as de or pt_BR")
    if field.unit:
        from spanwise.values.quantities import read_unit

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
        from spanwise.values.dates import read_date

        return read_date(words, locale, order), None
    return (
        _parse_number(words, locale) if kind == "number" else _parse_quantity(words, unit, locale)
    )


def _parse_number(words: str, locale: str) -> _Parsed:
    """Read a number alone. A currency's sign or a percent sign is kept as its unit."""
    from spanwise.values.numbers import read_number, to_json_number

    currency = _CURRENCY.match(words)
    bare = currency[1] + words[currency.end() :] if currency else words
    if not (found := read_number(bare, locale)):
        return _NOTHING
    number, rest = found
    if rest and (currency or not _SIGN_OF_A_NUMBER.fullmatch(rest)):
        return _NOTHING
    return to_json_number(number), currency[2] if currency else rest or None


def _parse_quantity(words: str, wanted: str | None, locale: str) -> _Parsed:
    from spanwise.values.numbers import read_number, to_json_number
    from spanwise.values.quantities import convert, is_usual, read_unit, spell_unit

    if _DECADE.fullmatch(words) or not (found := read_number(words, locale)):
        return _NOTHING
    number, rest = found
    unit, target = read_unit(_AROUND_UNIT.sub("", rest)), read_unit(wanted or "")
    if not (unit and is_usual(unit, target or ())):
        return _NOTHING
    if not target:
        return to_json_number(number), spell_unit(unit)
    converted = convert(number, unit, target)
    return _NOTHING if converted is None else (to_json_number(converted), None)
