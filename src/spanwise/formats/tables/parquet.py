"""Write a table as Parquet, one group of rows at a time."""

import pickle
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import pyarrow
import pyarrow.parquet

from spanwise.formats.tables.sheet import Rows

_GROUP_SIZE = 2_000_000
"""A group of rows holds about this many characters."""
_CELL_SIZE = 20


def write_parquet(table: Rows, path: Path) -> None:
    """Keep the groups on the disk until each column's type is known, and then write them."""
    samples: list[dict[type, list[Any]]] = [{} for _ in table.columns]
    with TemporaryFile(dir=path.parent) as spool:
        groups = 0
        for rows in _group_rows(table):
            columns = list(zip(*rows, strict=True))
            for sample, values in zip(samples, columns, strict=True):
                _add_to_sample(sample, values)
            pickle.dump(columns, spool)
            groups += 1
        schema = pyarrow.schema(zip(table.columns, map(_choose_type, samples), strict=True))
        spool.seek(0)
        with pyarrow.parquet.ParquetWriter(path, schema) as writer:
            for _ in range(groups):
                arrays = list(map(_to_array, pickle.load(spool), schema.types))
                writer.write_table(pyarrow.table(arrays, schema=schema))


def _group_rows(table: Rows) -> Iterator[list[Sequence[Any]]]:
    rows, size = [], 0
    for row in table:
        rows.append(row)
        size += sum(_CELL_SIZE + (len(cell) if isinstance(cell, str) else 0) for cell in row)
        if size > _GROUP_SIZE:
            yield rows
            rows, size = [], 0
    if rows:
        yield rows


def _add_to_sample(sample: dict[type, list[Any]], values: Sequence[Any]) -> None:
    """Keep one value of each type, and of whole numbers the extremes, which may not fit."""
    sample |= {type(value): [value] for value in values if type(value) is not int}
    if whole := [value for value in (*values, *sample.get(int, ())) if type(value) is int]:
        sample[int] = [min(whole), max(whole)]


def _choose_type(sample: dict[type, list[Any]]) -> Any:
    if bool in sample and sample.keys() - {bool, type(None)}:
        return pyarrow.string()
    try:
        return pyarrow.array([value for values in sample.values() for value in values]).type
    except (pyarrow.ArrowException, OverflowError):  # The column mixes types.
        return pyarrow.string()


def _to_array(values: Sequence[Any], kind: Any) -> Any:
    if kind == pyarrow.string():
        values = [None if value is None else str(value) for value in values]
    return pyarrow.array(values, kind)
