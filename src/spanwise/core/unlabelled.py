"""Describe documents that were labelled before their task gained a required field.

Such a document names those fields in its `meta`. Its records may lack them, and nothing is scored
or learned about them there. Its other fields are as good as any gold.
"""

from collections.abc import Collection, Iterable, Iterator

from spanwise.core.document import UNLABELLED_FIELDS, Document
from spanwise.core.fields import Fields
from spanwise.core.record import Record, as_list


def list_unlabelled_fields(document: Document) -> list[str]:
    """Return the dotted paths of the fields that nobody has labelled in a document."""
    paths = document.meta.get(UNLABELLED_FIELDS)
    return paths.split("|") if paths and isinstance(paths, str) else []


def is_within_fields(path: str, paths: Iterable[str]) -> bool:
    """Tell whether a dotted path is one of `paths`, or lies in a group that is."""
    return any(f"{path}.".startswith(f"{other}.") for other in paths)


def find_missing_fields(fields: Fields, record: Record, prefix: str = "") -> Iterator[str]:
    """Yield the dotted paths of the required fields that a record lacks."""
    for name, field in fields.items():
        if record.get(name) is None and not field.optional:
            yield prefix + name
        for group in as_list(record.get(name)) if field.kind == "group" else ():
            if isinstance(group, dict):
                yield from find_missing_fields(field.fields, group, f"{prefix}{name}.")


def mark_unlabelled_fields(fields: Fields, document: Document) -> Document:
    """Name in a document's `meta` just the required fields that some of its records lack.

    A record with none of the fields is of another task, and is left to be refused.
    """
    records = (record for record in document.records if fields.keys() & record.keys())
    paths = [path for record in records for path in find_missing_fields(fields, record)]
    if not paths and UNLABELLED_FIELDS not in document.meta:
        return document
    meta = {key: value for key, value in document.meta.items() if key != UNLABELLED_FIELDS}
    marker = {UNLABELLED_FIELDS: "|".join(dict.fromkeys(paths))} if paths else {}
    return document.model_copy(update={"meta": meta | marker})


def make_fields_optional(fields: Fields, paths: Collection[str], prefix: str = "") -> Fields:
    return {
        name: field.model_copy(
            update={
                "optional": field.optional or prefix + name in paths,
                "fields": make_fields_optional(field.fields, paths, f"{prefix}{name}."),
            }
        )
        for name, field in fields.items()
    }


def drop_fields(
    record: Record, paths: Collection[str], prefix: str = "", *, only_empty: bool = False
) -> Record:
    """Copy a record without the fields at some dotted paths, or without those that are empty."""

    def drop_within(name: str, value: object) -> object:
        if isinstance(value, list):
            return [drop_within(name, member) for member in value]
        if isinstance(value, dict):
            return drop_fields(value, paths, f"{prefix}{name}.", only_empty=only_empty)
        return value

    kept = (
        name
        for name in record
        if prefix + name not in paths or (only_empty and record[name] not in ([], {}))
    )
    return {name: drop_within(name, record[name]) for name in kept}
