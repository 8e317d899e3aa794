"""Read the labels of whole texts as tools export them: as numbers, lists or flags."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product
from typing import Any

from spanwise.core.errors import UsageError
from spanwise.core.fields import Field, Fields
from spanwise.io.located import Located
from spanwise.io.standoff.annotations import UNLABELLED, InputFileIssue, warn_of_input_issues
from spanwise.io.tables.columns import NamedRow, find_column

_USUAL_COLUMNS = ("label", "labels", "cats")
_HIDDEN = "-1"
"""The number with which Hugging Face hides the labels of a test set."""


def find_label_columns(rows: Sequence[NamedRow], fields: Fields) -> dict[str, str]:
    """Find each label field's column. A task's only field may have any of the usual names."""
    names = dict.fromkeys(name for row in rows for name in row.value)
    usual = _USUAL_COLUMNS if len(fields) == 1 else ()
    found = {name: find_column(names, name, *usual) for name in fields if fields[name].labels}
    return {name: column for name, column in found.items() if column}


def spread_labels_over_rows(
    rows: Sequence[NamedRow], fields: Fields, names: Mapping[str, Sequence[str]]
) -> list[NamedRow]:
    """Return a row for each label, by name. The labels of a field that is a list share a row."""
    if not (columns := find_label_columns(rows, fields)):
        return list(rows)
    helpers = {f"{column}_text" for column in columns.values()}
    blank = dict.fromkeys(name for row in rows for name in row.value if name not in helpers)
    spread, left_out = [], []
    for row in rows:
        if any(_is_unlabelled(row, column, fields[name]) for name, column in columns.items()):
            left_out.append(InputFileIssue(UNLABELLED, row.location))
            continue
        choices = []
        for name, column in columns.items():
            labels = list(_read_labels(row, column, fields[name], names.get(column)))
            is_one_cell = fields[name].is_list and labels != [row.value.get(column)]
            choices.append([labels] if is_one_cell else labels or [None])
        cells = {key: row.value.get(key) for key in blank if key not in columns.values()}
        spread += [
            Located(row.location, cells | dict(zip(columns, chosen, strict=True)))
            for chosen in product(*choices)
        ]
    warn_of_input_issues(left_out)
    return spread


def _is_unlabelled(row: NamedRow, column: str, field: Field) -> bool:
    if column not in row.value:
        return not field.optional
    return str(row.value[column]) == _HIDDEN and _HIDDEN not in field.spellings


def _read_flag(row: NamedRow, label: str, flag: Any) -> bool:
    """Tell whether a label holds, by the number that spaCy gives it."""
    with suppress(TypeError, ValueError):
        if float(flag) in (0, 1):
            return bool(float(flag))
    raise UsageError(
        f'{row.location}: "{label}" has the value {flag!r}; give a label 1 if it holds, and else 0'
    )


def _read_labels(
    row: NamedRow, column: str, field: Field, names: Sequence[str] | None
) -> Iterator[Any]:
    def is_known(label: Any) -> bool:
        return str(label).strip().casefold() in field.spellings

    cell = row.value.get(column)
    if isinstance(cell, str) and not is_known(cell):
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell) if cell.startswith(("{", "[")) else cell
    match cell:
        case {"choices": list(labels)} | list(labels):
            pass
        case dict():
            labels = [label for label, flag in cell.items() if _read_flag(row, label, flag)]
        case str() if not is_known(cell) and all(map(is_known, cell.split("#"))):
            labels = cell.split("#")
        case _:
            labels = [cell]
    stated = row.value.get(f"{column}_text")
    texts = stated if isinstance(stated, list) else [stated]
    for label, text in zip(
        labels, texts if len(texts) == len(labels) else [None] * len(labels), strict=True
    ):
        if isinstance(label, bool) or not str(label).isdecimal():
            yield label
        elif name := dict(enumerate(names or ())).get(int(label), text):
            yield name if is_known(name) or not is_known(label) else label
        elif is_known(label):
            yield label
        else:
            raise UsageError(
                f'{row.location}: "{column}" holds numbers, and the file does not name them; write '
                "the labels themselves, or give each label of the task its number as an alias"
            )
