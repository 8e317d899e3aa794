"""Check a model's raw records, or those of a gold file, against the task's fields."""

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from spanwise.core.document import Fault, Rejection
from spanwise.core.errors import suggest_spelling
from spanwise.core.fields import (
    Field,
    Fields,
    find_field_limiting_nested_labels,
    restrict_fields_for_label,
)
from spanwise.core.mention import Mention
from spanwise.core.record import Record, as_list, mentions_in
from spanwise.core.settings import explain_error
from spanwise.core.text.words import casefold_text

_WORDS_FOR_NOTHING = ("", "null", "none", "n/a")
_BOOLEAN_LABELS = {True: ("true", "yes"), False: ("false", "no")}


class InvalidRecordError(Exception):
    """An error for an extracted record with a value that does not fit the task's schema."""

    def __init__(self, reason: str, fault: Fault = "malformed") -> None:
        super().__init__(reason)
        self.fault: Fault = fault

    def as_rejection(self, said: Any) -> Rejection:
        return Rejection(said=said, fault=self.fault, reason=str(self))


class MentionOffsetError(InvalidRecordError):
    """An error for a mention whose character offsets do not point at its words in the text."""


@dataclass
class Validator:
    """A validator that converts raw JSON values to records that fit a task's schema.

    Mentions may still lack offsets afterwards. One bad field rejects the whole record, since what
    remained would be a claim that nobody made. Only the members of a list of groups, such as an
    event's arguments, are rejected one by one.
    """

    is_in_text: Callable[[str], bool] | None = None
    """The check for the words of each mention that has no offsets. Without it, any words pass."""
    as_written: bool = False
    """Whether unknown labels are accepted, and only a label's case or alias is changed."""
    keep_offsets: bool = False
    """Whether a mention keeps the offsets and ids that it states. Otherwise they are ignored."""
    keep_lists: bool = False
    """Whether lists keep every member and their length goes unchecked, as for gold."""
    dropped: list[Rejection] = field(default_factory=list)
    """The members that have been dropped from lists so far."""

    def validate(self, raw: Any, fields: Fields, given: Record | None = None) -> Record:
        """Validate a raw JSON value against a schema's fields, and convert it to a record.

        `given` holds fields that came with the text, such as a question. They are not checked.
        """
        known = given or {}
        values = (
            _map_raw_record_to_fields(raw, [name for name in fields if name not in known]) | known
        )
        if (name := find_field_limiting_nested_labels(fields)) and values.get(name) is not None:
            chosen = self._read_label(name, fields[name], values[name])
            fields = restrict_fields_for_label(fields[name].labels.get(chosen), fields)
        record = {}
        for name, declared in fields.items():
            value = values.get(name)
            if name not in known:
                value = self._read_field(name, declared, value)
            if value is not None:
                record[name] = value
        return record

    def _read_field(self, name: str, declared: Field, raw: Any) -> Any:
        if declared.optional and _is_null_like_value(raw, declared):
            return None
        if raw is None and (self.as_written or not declared.is_list or declared.kind != "group"):
            raise InvalidRecordError(f'"{name}" is missing')
        if not declared.is_list:
            return self._read_value(name, declared, raw)
        members = []
        for member in as_list(raw):
            try:
                members.append(self._read_value(name, declared, member))
            except InvalidRecordError as error:
                if declared.kind != "group" or self.keep_lists or self.as_written:
                    raise
                self.dropped.append(error.as_rejection(member))
        if len(members) < declared.min_items and not (self.as_written or self.keep_lists):
            raise InvalidRecordError(f'"{name}" needs at least {declared.min_items} members')
        return members

    def _read_value(self, name: str, declared: Field, raw: Any) -> Any:
        if type(raw) is Mention:  # A document reads any object with offsets as a mention.
            if declared.kind == "mention":
                return raw
            raw = raw.model_dump()
        match declared.kind:
            case "group":
                return self.validate(raw, declared.fields)
            case "mention":
                return self._read_mention(name, raw)
            case "label":
                return self._read_label(name, declared, raw)
            case "number":
                return self._read_number(name, declared, raw)
            case "text":
                return _coerce_to_string(name, raw)

    def _read_mention(self, name: str, raw: Any) -> Mention:
        if isinstance(raw, dict) and "text" in raw:
            if self.keep_offsets:
                return self._read_placed_mention(name, raw)
            raw = raw["text"]  # A language model's own offsets are not to be trusted.
        words = (
            _coerce_to_string(name, raw)
            if self.as_written
            else _coerce_to_string(name, raw).strip()
        )
        if not words and not self.as_written:
            raise InvalidRecordError(f'"{name}" is empty')
        self._check_is_in_text(name, words)
        return Mention(text=words)

    def _read_placed_mention(self, name: str, raw: dict[str, Any]) -> Mention:
        try:
            mention = Mention.model_validate(raw)
        except ValidationError as error:
            raise InvalidRecordError(f"{name}.{explain_error(error)}") from None
        if not mention.text.strip() or (mention.start is None and mention.end is None):
            self._check_is_in_text(name, mention.text)
        return mention

    def _check_is_in_text(self, name: str, words: str) -> None:
        if self.is_in_text and not self.is_in_text(words):
            raise InvalidRecordError(
                f"{name} {quote_briefly(words)} is not in the text", "not_in_text"
            )

    def _read_label(self, name: str, declared: Field, raw: Any) -> str:
        said = _coerce_to_string(name, raw)
        if said in declared.labels:
            return said
        spellings = _BOOLEAN_LABELS[raw] if isinstance(raw, bool) else (said,)
        normalisers = [str.casefold] if self.as_written else [str.casefold, _normalise_label_or_key]
        for normalise in normalisers:
            wanted = {normalise(spelling) for spelling in spellings}
            fitting = {
                label for alias, label in declared.spellings.items() if normalise(alias) in wanted
            }
            if len(fitting) == 1:
                return fitting.pop()
        if self.as_written:
            return said
        remedy = (
            suggest_spelling(said, declared.labels) if declared.labels else "none is allowed here"
        )
        raise InvalidRecordError(
            f"{name} {quote_briefly(said)} is not an allowed label; {remedy}", "unknown_label"
        )

    def _read_number(self, name: str, declared: Field, raw: Any) -> float:
        said = _coerce_to_string(name, raw)
        try:
            number = float(said)
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise InvalidRecordError(f"{name} {quote_briefly(said)} is not a number")
        if not self.as_written:
            if declared.integer and not number.is_integer():
                raise InvalidRecordError(f"{name} {said} is not a whole number")
            low, high = declared.min, declared.max
            if (low is not None and number < low) or (high is not None and number > high):
                raise InvalidRecordError(f"{name} {said} must be {declared.bounds}")
        if isinstance(raw, int):
            return raw
        return int(number) if number.is_integer() else number


def quote_briefly(value: Any) -> str:
    """Format a value as JSON, truncated to 120 characters to fit in an error message."""
    quoted = json.dumps(value, ensure_ascii=False, default=str)
    return quoted if len(quoted) <= 120 else f"{quoted[:119]}…"


def _map_raw_record_to_fields(raw: Any, names: list[str]) -> dict[str, Any]:
    """Map a schema's field names to the values of a raw record from a model or a file.

    The raw record may be an object with loosely spelled keys, a positional list, or a single value.
    """
    if isinstance(raw, dict):
        if all(name in raw for name in names):
            return raw
        loose = {_normalise_label_or_key(key): value for key, value in raw.items()}
        return {name: raw.get(name, loose.get(_normalise_label_or_key(name))) for name in names}
    if len(names) == 1:
        return {names[0]: raw}
    if isinstance(raw, list) and len(raw) == len(names):
        return dict(zip(names, raw, strict=True))
    raise InvalidRecordError(
        f"expected an object with {', '.join(names)}, not {quote_briefly(raw)}"
    )


def _coerce_to_string(name: str, raw: Any) -> str:
    """Coerce a raw JSON value to a string, unwrapping an object or a list that has one member."""
    if isinstance(raw, str):
        return raw
    if isinstance(raw, Mention):
        raw = raw.model_dump()
    if isinstance(raw, dict | list) and len(raw) == 1:
        return _coerce_to_string(name, next(iter(raw.values() if isinstance(raw, dict) else raw)))
    if isinstance(raw, dict | list) or raw is None:
        raise InvalidRecordError(f'"{name}" should be a single value, not {quote_briefly(raw)}')
    return json.dumps(raw)


def _is_null_like_value(raw: Any, declared: Field) -> bool:
    if isinstance(raw, str) and (word := raw.strip().casefold()) in _WORDS_FOR_NOTHING:
        return word not in map(str.casefold, declared.labels)
    return raw is None


def _normalise_label_or_key(word: str) -> str:
    """Normalise a label or a JSON key by removing case, spaces, underscores and inner hyphens."""
    return re.sub(r"(?<=\w)-(?=\w)|[\s_]", "", casefold_text(word))


def check_mention_offsets(record: Record, text: str) -> None:
    """Raise an error unless `text[start:end]` equals the words of each mention that has offsets."""
    for whole in mentions_in(record):
        for mention in (whole, *whole.fragments):
            start, end = mention.start, mention.end
            if start is None and end is None:
                continue
            is_inside = start is not None and end is not None and 0 <= start <= end <= len(text)
            if is_inside and text[start:end] == mention.text:
                continue
            actual, claimed = quote_briefly(text[start:end]), quote_briefly(mention.text)
            problem = f"text[{start}:{end}] is {actual}, not {claimed}"
            if not is_inside:
                problem = (
                    f"text[{start}:{end}] is no place for {quote_briefly(mention.text)}, "
                    f"as both offsets must be in order and from 0 to {len(text)}"
                )
            raise MentionOffsetError(
                f"{problem}; count code points with the end left out, or give the words alone"
            )
