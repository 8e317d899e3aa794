"""Write a table as Parquet, one group of rows at a time."""

import pickle
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import pyarrow
import pyarrow.parquet

from spanwise.io.tables.arrow import choose_type, to_array, to_type, widen
from spanwise.io.tables.sheet import Rows

_GROUP_SIZE = 2_000_000
"""A group of rows holds about this many characters."""
_CELL_SIZE = 20


def write_parquet(table: Rows, path: Path) -> None:
    """Keep the groups on the disk until each column's type is known, and then write them."""
    declared = [table.types.get(name) for name in table.columns]
    found = [{choose_type((), each)} for each in declared]
    with TemporaryFile(dir=path.parent) as spool:
        groups = 0
        for rows in _group_rows(table):
            columns = list(zip(*rows, strict=True))
            for kinds, cells, kind in zip(found, columns, declared, strict=True):
                kinds.add(choose_type(cells, kind))
            pickle.dump(columns, spool)
            groups += 1
        kinds_by_name = zip(table.columns, found, strict=True)
        schema = pyarrow.schema((name, to_type(widen(kinds))) for name, kinds in kinds_by_name)
        spool.seek(0)
        with pyarrow.parquet.ParquetWriter(path, schema) as writer:
            for _ in range(groups):
                arrays = list(map(to_array, pickle.load(spool), schema.types))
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
