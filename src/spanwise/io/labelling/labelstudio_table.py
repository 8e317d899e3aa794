"""Read Label Studio's CSV and JSON-MIN exports of choices. They have a row for each annotation."""

from collections.abc import Sequence
from typing import Any

from spanwise.io.labelling.labelstudio import OTHER_VERSIONS
from spanwise.io.located import Located
from spanwise.io.standoff.annotations import UNLABELLED, InputFileIssue, warn_of_input_issues
from spanwise.io.tables.columns import NamedRow

_OF_AN_ANNOTATION = ("annotation_id", "annotator")


def is_label_studio_export_row(row: dict[str, Any]) -> bool:
    return all(column in row for column in _OF_AN_ANNOTATION)


def keep_last_annotations(rows: Sequence[NamedRow]) -> list[NamedRow]:
    """Return the row of each task's last annotation."""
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
    return [Located(row.location, columns | row.value) for row in chosen.values()]
