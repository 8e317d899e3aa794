"""Put a record together from the values of its fields."""

import statistics
from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from spanwise.core.fields import Field, Fields
from spanwise.core.record import Record, mentions_in
from spanwise.core.record_key import KeyMaker
from spanwise.extractors.encoder.heads import ValuePath


class Prediction(NamedTuple):
    """A predicted record, or a member of one of its lists, with the model's confidence in it."""

    value: Any
    confidence: float


def set_at_path(container: Any, path: ValuePath, value: Any) -> Any:
    """Return the container with the value at `path`. A number in a path appends to a list."""
    if not path:
        return value
    if isinstance(path[0], int):
        return [*(container or ()), value]
    container = container or {}
    return container | {path[0]: set_at_path(container.get(path[0]), path[1:], value)}


def arrange_fields(values: Record, fields: Fields) -> Record:
    """Put a record's fields in the task's order, and add the required lists that are empty."""
    record = {}
    for name, field in fields.items():
        value = values.get(name)
        if value is None and not field.optional:
            value = [] if field.is_list else {} if field.kind == "group" else None
        if value is not None and field.kind == "group":
            arrange = partial(arrange_fields, fields=field.fields)
            value = list(map(arrange, value)) if field.is_list else arrange(value)
        if value is not None:
            record[name] = value
    return record


def combine_records(versions: Sequence[Record], fields: Fields) -> Record:
    """Make one record of several versions of it, of which the first is trusted most.

    Lists are united, a number is the median, and any other field has the first value that is there.
    """
    record = {}
    for name, field in fields.items():
        if not (values := [version[name] for version in versions if name in version]):
            continue
        if field.is_list:
            record[name] = _unite_lists(values, field)
        elif field.kind == "group":
            record[name] = combine_records(values, field.fields)
        else:
            record[name] = statistics.median_low(values) if field.kind == "number" else values[0]
    return record


def list_offsets(value: Any) -> list[tuple[int, int]]:
    """Return a key that sorts records, or the members of a list, by where their mentions are."""
    return [mention.span or (0, 0) for mention in mentions_in([value])]


def _unite_lists(lists: Sequence[list[Any]], field: Field) -> Any:
    maker = KeyMaker({"": field})
    members = {maker.keys({"": member})[0]: member for member in chain(*lists)}
    return sorted(members.values(), key=list_offsets)
