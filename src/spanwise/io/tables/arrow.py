"""Convert a table's cells, which are JSON values, to Arrow arrays of the right types."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import accumulate
from typing import Any

import pyarrow
from pyarrow import types

from spanwise.core.record import as_list
from spanwise.io.tables.columns import cell_to_json_value
from spanwise.io.tables.sheet import ColumnType, WritableTable

_TEXT = pyarrow.string()
_CONVERSION_ERRORS = (pyarrow.ArrowException, ArithmeticError, TypeError, ValueError)
_SCALAR_TESTS = (
    types.is_boolean,
    types.is_integer,
    types.is_floating,
    types.is_decimal,
    types.is_date,
    types.is_timestamp,
)
_LIST_TESTS = (types.is_list, types.is_large_list, types.is_fixed_size_list)


def to_arrow_type(kind: ColumnType) -> Any:
    """Return the Arrow type in which to store a column. Types that JSON cannot carry are text."""
    if isinstance(kind, str):
        return pyarrow.type_for_alias(kind)
    if isinstance(kind, list):
        return pyarrow.list_(to_arrow_type(kind[0]))
    if types.is_dictionary(kind):
        return to_arrow_type(kind.value_type)
    if any(is_list(kind) for is_list in _LIST_TESTS):
        return pyarrow.list_(to_arrow_type(kind.value_type))
    if types.is_struct(kind) and kind.num_fields:
        return pyarrow.struct((field.name, to_arrow_type(field.type)) for field in kind)
    return kind if any(is_kept(kind) for is_kept in _SCALAR_TESTS) else _TEXT


def choose_arrow_column_type(cells: Sequence[Any], declared: ColumnType | None) -> Any:
    """Choose a column's Arrow type: as declared if the cells fit, or else inferred, or string."""
    if declared is not None and cells_fit_arrow_type(cells, kind := to_arrow_type(declared)):
        return kind
    cell_types = set(map(type, cells)) - {type(None)}
    if dict not in cell_types and (bool not in cell_types or len(cell_types) == 1):
        with suppress(*_CONVERSION_ERRORS):
            kind = pyarrow.array(cells).type
            return _TEXT if "struct<" in str(kind) else kind
    return _TEXT


def cells_fit_arrow_type(cells: Sequence[Any], kind: Any) -> bool:
    """Tell whether an Arrow type can store a column's cells losslessly. String always can."""
    if kind == _TEXT:
        return True
    with suppress(*_CONVERSION_ERRORS):
        return all(map(_survives_arrow_round_trip, to_arrow_array(cells, kind).to_pylist(), cells))
    return False


def _survives_arrow_round_trip(stored: Any, cell: Any) -> bool:
    if isinstance(stored, Decimal) and isinstance(cell, str):
        return stored == Decimal(cell)
    if isinstance(stored, bool) != isinstance(cell, bool):  # To Python, 0 equals False.
        return False
    if isinstance(stored, list) and isinstance(cell, list):
        return len(stored) == len(cell) and all(map(_survives_arrow_round_trip, stored, cell))
    return bool(stored == cell or cell_to_json_value(stored) == cell_to_json_value(cell))


def find_common_arrow_type(kinds: Iterable[Any]) -> Any:
    """Return one Arrow type that can hold all the given Arrow types, falling back to string."""
    schemas = [pyarrow.schema({"column": kind}) for kind in dict.fromkeys(kinds)]
    with suppress(*_CONVERSION_ERRORS):
        return pyarrow.unify_schemas(schemas, promote_options="permissive").types[0]
    return _TEXT


def to_arrow_array(cells: Sequence[Any], kind: Any) -> Any:
    """Convert a column's cells to an Arrow array, parsing any dates and decimals."""
    if kind == _TEXT:
        return pyarrow.array(map(_cell_to_string, cells), kind)
    if types.is_floating(kind):
        return pyarrow.array((None if cell is None else float(cell) for cell in cells), kind)
    if types.is_list(kind) or types.is_struct(kind):
        return _to_nested_arrow_array(cells, kind)
    return pyarrow.array(cells, kind if kind == pyarrow.uint64() else None).cast(kind)


def _to_nested_arrow_array(cells: Sequence[Any], kind: Any) -> Any:
    missing = pyarrow.array([cell is None for cell in cells], "bool")
    if types.is_struct(kind):
        filled = [dict(cell or {}) for cell in cells]
        parts = [
            to_arrow_array([cell.get(field.name) for cell in filled], field.type) for field in kind
        ]
        return pyarrow.StructArray.from_arrays(parts, fields=list(kind), mask=missing)
    lists = list(map(as_list, cells))
    members = to_arrow_array([member for items in lists for member in items], kind.value_type)
    offsets = pyarrow.array(accumulate(map(len, lists), initial=0), "int32")
    return pyarrow.ListArray.from_arrays(offsets, members, kind, mask=missing)


def table_to_nullable_dataframe(table: WritableTable) -> Any:
    """Convert a table to a pandas DataFrame, with nullable dtypes to allow for missing values."""
    import pandas

    nullable = {
        pyarrow.bool_(): pandas.BooleanDtype(),
        pyarrow.int64(): pandas.Int64Dtype(),
        pyarrow.float64(): pandas.Float64Dtype(),
        _TEXT: pandas.StringDtype(),
    }

    def choose_dtype(kind: Any) -> Any:
        return None if types.is_timestamp(kind) else nullable.get(kind, pandas.ArrowDtype(kind))

    columns = list(zip(*table, strict=True)) or [()] * len(table.columns)
    arrays = [
        to_arrow_array(cells, to_arrow_type(choose_arrow_column_type(cells, table.types.get(name))))
        for name, cells in zip(table.columns, columns, strict=True)
    ]
    return pyarrow.table(arrays, names=list(table.columns)).to_pandas(types_mapper=choose_dtype)


def _cell_to_string(cell: Any) -> str | None:
    if isinstance(cell, dict | list):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return None if cell is None else str(cell)
