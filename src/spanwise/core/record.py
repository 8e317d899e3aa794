"""Read records, which are plain dictionaries, and walk through their mentions."""

from collections.abc import Callable, Iterator
from typing import Any

from spanwise.core.mention import Mention, Span

Record = dict[str, Any]
"""A map from each field's name to a `Mention`, a string, a number, a nested record or a list."""

CONFIDENCE = "confidence"
"""The key under which a record may state how sure its extractor was of it, from 0 to 1."""


def parse_mentions_from_json(value: Any) -> Any:
    """Convert each nested JSON object that has `text`, `start` and `end` to a `Mention`.

    A bare string stays a string, since only a task's schema can tell whether it is a mention.
    """
    if isinstance(value, list):
        return [parse_mentions_from_json(member) for member in value]
    if not isinstance(value, dict):
        return value
    if isinstance(value.get("text"), str) and all(
        isinstance(value.get(edge, ""), int | None) for edge in ("start", "end")
    ):
        return Mention.model_validate(value)
    return {name: parse_mentions_from_json(inner) for name, inner in value.items()}


def as_list(value: Any) -> list[Any]:
    """Return a value as a list: a list unchanged, None as `[]`, and anything else as `[value]`."""
    return value if isinstance(value, list) else [] if value is None else [value]


def mentions_in(value: Any) -> list[Mention]:
    """Return every mention in a record, a list of records or a field's value, in order."""
    mentions = []
    for inner in value.values() if isinstance(value, dict) else as_list(value):
        if type(inner) is Mention:  # Pydantic makes `isinstance` slow, and this runs very often.
            mentions.append(inner)
        elif isinstance(inner, (dict, list)):
            mentions += mentions_in(inner)
    return mentions


def mentions_with_paths(
    value: Any, path: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], Mention]]:
    """Yield every mention in a record, with the names of the fields that lead to it."""
    if isinstance(value, Mention):
        yield path, value
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield from mentions_with_paths(inner, (*path, name))
    elif isinstance(value, list):
        for member in value:
            yield from mentions_with_paths(member, path)


def list_alternative_mention_spans(record: Record) -> list[list[Span]]:
    """List the spans of a record's mentions in each alternative sentence that may state it."""
    places = (mention.other_places for mention in mentions_in(record) if mention.other_places)
    return [list(spans) for spans in zip(*places, strict=False)]


def replace_mentions_with_paths(
    value: Any, change: Callable[[tuple[str, ...], Mention], Any], path: tuple[str, ...] = ()
) -> Any:
    """Copy nested records, replacing each mention by `change(field_path, mention)`."""
    if isinstance(value, Mention):
        return change(path, value)
    if isinstance(value, dict):
        return {
            name: replace_mentions_with_paths(inner, change, (*path, name))
            for name, inner in value.items()
        }
    if isinstance(value, list):
        return [replace_mentions_with_paths(member, change, path) for member in value]
    return value


def replace_mentions(value: Any, change: Callable[[Mention], Any]) -> Any:
    """Copy nested records, replacing each mention by `change(mention)`."""
    if isinstance(value, Mention):
        return change(value)
    if isinstance(value, dict):
        return {name: replace_mentions(inner, change) for name, inner in value.items()}
    if isinstance(value, list):
        return [replace_mentions(member, change) for member in value]
    return value
