"""Hold what a model said, or what a gold file holds, against the task's fields."""

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from spanwise.core.document import Fault, Mention, Record, Rejection, as_list
from spanwise.core.errors import suggest
from spanwise.core.fields import Field, Fields, controlling_field, fields_allowed_by
from spanwise.core.spec import explain_error
from spanwise.core.text.search import caseless

_NOTHING = ("", "null", "none", "n/a")
_TRUTH = {True: ("true", "yes"), False: ("false", "no")}


class Invalid(Exception):
    """A value does not fit its field."""

    def __init__(self, reason: str, fault: Fault = "malformed") -> None:
        super().__init__(reason)
        self.fault: Fault = fault

    def about(self, said: Any) -> Rejection:
        return Rejection(said=said, fault=self.fault, reason=str(self))


@dataclass
class Validator:
    """Reads raw values into records whose mentions are yet to be placed.

    A fault costs the whole record, since the rest would be a claim that nobody made. Only the
    members of a group list, such as an event's arguments, stand or fall alone.
    """

    in_text: Callable[[str], bool] | None = None
    """Checks a mention's words. Without it any words pass."""
    verbatim: bool = False
    """Change nothing but a label's letter case or alias, and let unknown labels pass."""
    stored: bool = False
    """The values come from a documents file: keep offsets and ids, and drop no member."""
    dropped: list[Rejection] = field(default_factory=list)

    def record(self, raw: Any, fields: Fields, given: Record | None = None) -> Record:
        """`raw` as a record. Fields that `given` has a value for are taken from there."""
        known = given or {}
        values = _by_field(raw, [name for name in fields if name not in known]) | known
        if (name := controlling_field(fields)) and values.get(name) is not None:
            chosen = self._label(name, fields[name], values[name])
            fields = fields_allowed_by(fields[name].labels.get(chosen), fields)
        record = {}
        for name, declared in fields.items():
            value = known[name] if name in known else self._field(name, declared, values.get(name))
            if value is not None:
                record[name] = value
        return record

    def _field(self, name: str, declared: Field, raw: Any) -> Any:
        if declared.optional and _is_nothing(raw, declared):
            return None
        if raw is None and (self.verbatim or not declared.is_list or declared.kind != "group"):
            raise Invalid(f'"{name}" is missing')
        if not declared.is_list:
            return self._value(name, declared, raw)
        members = []
        for member in as_list(raw):
            try:
                members.append(self._value(name, declared, member))
            except Invalid as invalid:
                if declared.kind != "group" or self.stored or self.verbatim:
                    raise
                self.dropped.append(invalid.about(member))
        if len(members) < declared.min_items and not (self.verbatim or self.stored):
            raise Invalid(f'"{name}" needs at least {declared.min_items} members')
        return members

    def _value(self, name: str, declared: Field, raw: Any) -> Any:
        if type(raw) is Mention:  # Of a document, where any object with offsets reads as one.
            if declared.kind == "mention":
                return raw
            raw = raw.model_dump()
        match declared.kind:
            case "group":
                return self.record(raw, declared.fields)
            case "mention":
                return self._mention(name, raw)
            case "label":
                return self._label(name, declared, raw)
            case "number":
                return self._number(name, declared, raw)
            case "text":
                return _string(name, raw)

    def _mention(self, name: str, raw: Any) -> Mention:
        if isinstance(raw, dict) and "text" in raw:
            if self.stored:
                try:
                    return Mention.model_validate(raw)
                except ValidationError as error:
                    raise Invalid(f"{name}.{explain_error(error)}") from None
            raw = raw["text"]  # A model's own offsets are not to be trusted.
        words = _string(name, raw) if self.verbatim else _string(name, raw).strip()
        if not words and not self.verbatim:
            raise Invalid(f'"{name}" is empty')
        if self.in_text and not self.in_text(words):
            raise Invalid(f"{name} {quote(words)} is not in the text", "not_in_text")
        return Mention(text=words)

    def _label(self, name: str, declared: Field, raw: Any) -> str:
        said = _string(name, raw)
        if said in declared.labels:
            return said
        spellings = _TRUTH[raw] if isinstance(raw, bool) else (said,)
        for plain in (str.casefold,) if self.verbatim else (str.casefold, _loosely):
            wanted = {plain(spelling) for spelling in spellings}
            fitting = {word for each, word in declared.spellings.items() if plain(each) in wanted}
            if len(fitting) == 1:
                return fitting.pop()
        if self.verbatim:
            return said
        remedy = suggest(said, declared.labels) if declared.labels else "none is allowed here"
        raise Invalid(f"{name} {quote(said)} is not an allowed label; {remedy}", "unknown_label")

    def _number(self, name: str, declared: Field, raw: Any) -> float:
        said = _string(name, raw)
        try:
            number = float(said)
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise Invalid(f"{name} {quote(said)} is not a number")
        if not self.verbatim:
            if declared.integer and not number.is_integer():
                raise Invalid(f"{name} {said} is not a whole number")
            low, high = declared.min, declared.max
            if (low is not None and number < low) or (high is not None and number > high):
                raise Invalid(f"{name} {said} must be {declared.bounds}")
        if isinstance(raw, int):
            return raw
        return int(number) if number.is_integer() else number


def quote(value: Any) -> str:
    """`value` as JSON, short enough for a message."""
    quoted = json.dumps(value, ensure_ascii=False, default=str)
    return quoted if len(quoted) <= 120 else f"{quoted[:119]}…"


def _by_field(raw: Any, names: list[str]) -> dict[str, Any]:
    """The values in an object whatever its keys' case, in a row, or in a lone value."""
    if isinstance(raw, dict):
        if all(name in raw for name in names):
            return raw
        loose = {_loosely(key): value for key, value in raw.items()}
        return {name: raw.get(name, loose.get(_loosely(name))) for name in names}
    if len(names) == 1:
        return {names[0]: raw}
    if isinstance(raw, list) and len(raw) == len(names):
        return dict(zip(names, raw, strict=True))
    raise Invalid(f"expected an object with {', '.join(names)}, not {quote(raw)}")


def _string(name: str, raw: Any) -> str:
    """Where a string is expected, an object with one key or a list of one reads as its value."""
    if isinstance(raw, str):
        return raw
    if isinstance(raw, Mention):
        raw = raw.model_dump()
    if isinstance(raw, dict | list) and len(raw) == 1:
        return _string(name, next(iter(raw.values() if isinstance(raw, dict) else raw)))
    if isinstance(raw, dict | list) or raw is None:
        raise Invalid(f'"{name}" should be a single value, not {quote(raw)}')
    return json.dumps(raw)


def _is_nothing(raw: Any, declared: Field) -> bool:
    if isinstance(raw, str) and (word := raw.strip().casefold()) in _NOTHING:
        return word not in map(str.casefold, declared.labels)
    return raw is None


def _loosely(word: str) -> str:
    """Without case, or the spaces, underscores and hyphens that part words."""
    return re.sub(r"(?<=\w)-(?=\w)|[\s_]", "", caseless(word))
