"""Give all the Parquet files of a folder one schema, without changing any value."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet

from spanwise.io.tables.arrow import fits, to_array, widen
from spanwise.io.tables.columns import plain
from spanwise.io.tables.read import read_schema

log = logging.getLogger(__name__)


def choose_schema(files: Sequence[Path]) -> Any:
    """Return a schema with every column of these files, of which the oldest comes first."""
    kinds: dict[str, dict[Path, Any]] = defaultdict(dict)
    names: list[str] = []
    for file in files:
        position = len(names)
        for field in reversed(read_schema(file)):  # A new column goes before its successor.
            if field.name not in kinds:
                names.insert(position, field.name)
            position = names.index(field.name)
            kinds[field.name][file] = field.type
    return pyarrow.schema({name: _choose_type(name, kinds[name]) for name in names})


def conform(table: Any, schema: Any) -> Any:
    def convert(name: str, kind: Any) -> Any:
        if name not in table.schema.names:
            return pyarrow.nulls(len(table), kind)
        cells = table[name]
        return cells if cells.type == kind else to_array(plain(cells.to_pylist()), kind)

    return pyarrow.table(list(map(convert, schema.names, schema.types)), schema=schema)


def _choose_type(name: str, kinds: Mapping[Path, Any]) -> Any:
    """Take the oldest type that holds all the values, or else a wider one, or else text.

    The values decide, since a column that is empty, or came through the journal, may be text only
    for want of a known type.
    """
    text, found = pyarrow.string(), list(dict.fromkeys(kinds.values()))
    if len(found) == 1:
        return found[0]
    typed = [each for each in found if each != text]
    for kind in (*typed, widen(typed)):
        others = (file for file, own in kinds.items() if own != kind)
        if kind != text and all(fits(e, kind) for file in others for e in _read_cells(file, name)):
            return kind
    if found[0] != text:
        log.warning("The values of '%s' no longer fit one type, so all are now text", name)
    return text


def _read_cells(file: Path, name: str) -> Iterator[list[Any]]:
    with pyarrow.parquet.ParquetFile(file) as opened:
        for batch in opened.iter_batches(columns=[name]):
            yield plain(batch[name].to_pylist())
