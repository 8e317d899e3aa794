"""Put a record together from the values of its fields."""

import statistics
from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from spanwise.core.fields import Field, Fields
from spanwise.core.record import Record, mentions_in
from spanwise.core.record_key import RecordKeyBuilder
from spanwise.extractors.encoder.heads import ValuePath


class Prediction(NamedTuple):
    """A predicted record, or a member of one of its lists, with the model's confidence in it."""

    value: Any
    confidence: float


def set_nested_value(container: Any, path: ValuePath, value: Any) -> Any:
    """Return a copy of a nested dict with a value set at `path`. An integer appends to a list."""
    if not path:
        return value
    if isinstance(path[0], int):
        return [*(container or ()), value]
    container = container or {}
    return container | {path[0]: set_nested_value(container.get(path[0]), path[1:], value)}


def arrange_record_fields(values: Record, fields: Fields) -> Record:
    """Put a record's fields in the schema's order, filling in missing required lists as empty."""
    record = {}
    for name, field in fields.items():
        value = values.get(name)
        if value is None and not field.optional:
            value = [] if field.is_list else {} if field.kind == "group" else None
        if value is not None and field.kind == "group":
            arrange = partial(arrange_record_fields, fields=field.fields)
            value = list(map(arrange, value)) if field.is_list else arrange(value)
        if value is not None:
            record[name] = value
    return record


def merge_record_versions(versions: Sequence[Record], fields: Fields) -> Record:
    """Merge several predicted versions of one record, of which the first is trusted most.

    Lists are united, a number is the median, and any other field has the first value that is there.
    """
    record = {}
    for name, field in fields.items():
        if not (values := [version[name] for version in versions if name in version]):
            continue
        if field.is_list:
            record[name] = _merge_lists_without_duplicates(values, field)
        elif field.kind == "group":
            record[name] = merge_record_versions(values, field.fields)
        else:
            record[name] = statistics.median_low(values) if field.kind == "number" else values[0]
    return record


def list_mention_offsets(value: Any) -> list[tuple[int, int]]:
    """Return the character offsets of a record's mentions, as a key for sorting in text order."""
    return [mention.span or (0, 0) for mention in mentions_in([value])]


def _merge_lists_without_duplicates(lists: Sequence[list[Any]], field: Field) -> Any:
    maker = RecordKeyBuilder({"": field})
    members = {maker.keys({"": member})[0]: member for member in chain(*lists)}
    return sorted(members.values(), key=list_mention_offsets)
