"""Read and write Parquet, one group of rows at a time."""

import json
import pickle
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any
from urllib.parse import unquote

from spanwise.core.errors import UsageError
from spanwise.io.input_file import InputFile
from spanwise.io.located import Located
from spanwise.io.tables.cells import keep_whole_dates
from spanwise.io.tables.columns import NamedRow, cell_to_json_value
from spanwise.io.tables.sheet import InputTable, WritableTable
from spanwise.io.text import open_binary_file

_GROUP_SIZE = 2_000_000
"""The rough number of characters in a group of rows."""
_CELL_SIZE = 20


def read_parquet_table(file: InputFile) -> list[InputTable]:
    """Read a Parquet file, with Hive partition columns from a path like year=2021/a.parquet."""
    import pyarrow

    path = file.path
    schema = read_schema(path)
    types = dict(zip(schema.names, schema.types, strict=True))
    folders = [*takewhile(lambda folder: "=" in folder[1:], reversed(path.parent.parts))][::-1]
    partition = {
        name: cell for name, cell in map(_parse_hive_partition, folders) if name not in types
    }
    types |= {name: pyarrow.date32() for name, cell in partition.items() if keep_whole_dates(cell)}
    rows = (Located(row.location, row.value | partition) for row in read_parquet_rows(path))
    # Every partition has the same file names, so the folders are a part of the table's name.
    return [
        InputTable("/".join([*folders, path.name]), rows, types, _read_hf_class_label_names(schema))
    ]


def read_schema(path: Path) -> Any:
    with _open_parquet(path) as file:
        return file.schema_arrow


def read_parquet_rows(path: Path, columns: Sequence[str] | None = None) -> Iterator[NamedRow]:
    with _open_parquet(path) as file:
        batches = file.iter_batches(batch_size=256, columns=columns)
        rows = (row for batch in batches for row in batch.to_pylist())
        for number, row in enumerate(rows, start=1):
            yield Located(f"{path}, row {number}", cell_to_json_value(row))


@contextmanager
def _open_parquet(path: Path) -> Iterator[Any]:
    import pyarrow
    import pyarrow.parquet

    with open_binary_file(path) as file:
        try:
            yield pyarrow.parquet.ParquetFile(file)
        except (pyarrow.ArrowException, OSError):
            raise UsageError(f"{path} is not a whole Parquet file; write it again") from None
        except (ValueError, OverflowError) as error:  # Python's dates have limits of their own.
            raise UsageError(f"{path} has a time that cannot be read: {error}") from None


def _parse_hive_partition(folder: str) -> tuple[str, int | str | None]:
    name, _, value = folder.partition("=")
    if re.fullmatch(r"0|-?[1-9]\d{0,17}", value):
        return unquote(name), int(value)
    return unquote(name), None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)


def _read_hf_class_label_names(schema: Any) -> dict[str, list[str]]:
    """Return each column's class label names from a Parquet schema's Hugging Face metadata."""
    with suppress(LookupError, TypeError, ValueError):
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        members = {
            column: feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            for column, feature in features.items()
        }
        return {column: member["names"] for column, member in members.items() if "names" in member}
    return {}


def write_first_table_as_parquet(tables: Mapping[str, WritableTable], path: Path) -> None:
    write_parquet(next(iter(tables.values())), path)


def write_parquet(table: WritableTable, path: Path) -> None:
    """Write a table as Parquet, buffering row groups on disk until the column types are known."""
    import pyarrow
    import pyarrow.parquet

    from spanwise.io.tables.arrow import (
        choose_arrow_column_type,
        find_common_arrow_type,
        to_arrow_array,
        to_arrow_type,
    )

    declared = [table.types.get(name) for name in table.columns]
    seen_kinds = [{choose_arrow_column_type((), kind)} for kind in declared]
    with TemporaryFile(dir=path.parent) as spool:
        groups = 0
        for rows in _split_into_row_groups(table):
            columns = list(zip(*rows, strict=True))
            for kinds, cells, kind in zip(seen_kinds, columns, declared, strict=True):
                kinds.add(choose_arrow_column_type(cells, kind))
            pickle.dump(columns, spool)
            groups += 1
        kinds_by_name = zip(table.columns, seen_kinds, strict=True)
        schema = pyarrow.schema(
            (name, to_arrow_type(find_common_arrow_type(kinds))) for name, kinds in kinds_by_name
        )
        spool.seek(0)
        with pyarrow.parquet.ParquetWriter(path, schema) as writer:
            for _ in range(groups):
                arrays = list(map(to_arrow_array, pickle.load(spool), schema.types))
                writer.write_table(pyarrow.table(arrays, schema=schema))


def _split_into_row_groups(table: WritableTable) -> Iterator[list[Sequence[Any]]]:
    rows, size = [], 0
    for row in table:
        rows.append(row)
        size += sum(_CELL_SIZE + (len(cell) if isinstance(cell, str) else 0) for cell in row)
        if size > _GROUP_SIZE:
            yield rows
            rows, size = [], 0
    if rows:
        yield rows
