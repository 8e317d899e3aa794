"""Read Label Studio's CSV and JSON-MIN exports of choices. They have a row for each annotation."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product
from typing import Any

from spanwise.core.fields import Fields
from spanwise.io.labelling.labelstudio import OTHER_VERSIONS
from spanwise.io.located import Located
from spanwise.io.standoff.annotations import UNLABELLED, InputFileIssue, warn_of_input_issues
from spanwise.io.tables.columns import NamedRow

_OF_AN_ANNOTATION = ("annotation_id", "annotator")


def is_label_studio_export_row(row: dict[str, Any]) -> bool:
    return all(column in row for column in _OF_AN_ANNOTATION)


def label_studio_to_record_rows(rows: Sequence[NamedRow], fields: Fields) -> list[NamedRow]:
    """Turn a Label Studio table into a row for each choice in each task's last annotation.

    The choices of a field that is a list stay together in one row.
    """
    chosen: dict[object, NamedRow] = {}
    doubts = []
    for row in rows:
        if not row.value.get("annotation_id"):
            doubts.append(InputFileIssue(UNLABELLED, row.location))
            continue
        if earlier := chosen.get(task := row.value.get("id", row.location)):
            doubts.append(InputFileIssue(OTHER_VERSIONS, earlier.location))
        chosen[task] = row
    warn_of_input_issues(doubts)
    columns = dict.fromkeys(column for row in rows for column in row.value)
    return [
        Located(row.location, columns | cells)
        for row in chosen.values()
        for cells in _expand_choices_into_rows(row.value, fields)
    ]


def _expand_choices_into_rows(cells: dict[str, Any], fields: Fields) -> Iterator[dict[str, Any]]:
    several = {
        name: choices
        for name, cell in cells.items()
        if (choices := _parse_multiple_choice_cell(cell))
    }
    several |= {name: [several[name]] for name in several.keys() & fields if fields[name].is_list}
    for chosen in product(*several.values()):
        yield cells | dict(zip(several, chosen, strict=True))


def _parse_multiple_choice_cell(cell: Any) -> list[Any]:
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return list((json.loads(cell) if isinstance(cell, str) else cell)["choices"])
    return []
