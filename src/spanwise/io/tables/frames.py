"""Read the tables of pandas, Polars and Arrow, without importing a library that is not in use."""

from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from spanwise.core.errors import UsageError
from spanwise.io.located import Located
from spanwise.io.tables.columns import NamedRow, cell_to_json_value
from spanwise.io.tables.sheet import ColumnType, WritableTable

if TYPE_CHECKING:
    import pandas

_WIDEST_DECIMAL = 38


def is_dataframe(value: object) -> bool:
    """Recognise a pandas or Polars DataFrame, or an Arrow table or record batch."""
    return hasattr(value, "columns") and (hasattr(value, "to_dict") or hasattr(value, "to_pylist"))


def is_dataframe_column(value: object) -> bool:
    """Tell whether a value is a pandas or Polars Series, or an Arrow array."""
    return not is_dataframe(value) and (hasattr(value, "to_frame") or hasattr(value, "to_pylist"))


def read_dataframe_rows(frame: Any) -> Iterator[NamedRow]:
    if hasattr(frame, "to_pylist"):
        rows = frame.to_pylist()
    else:
        rows = frame.to_dicts() if hasattr(frame, "to_dicts") else frame.to_dict("records")
    return (Located(f"row {index}", cell_to_json_value(row)) for index, row in enumerate(rows))


def infer_dataframe_arrow_types(frame: Any) -> dict[str, ColumnType]:
    """Return the Arrow type of each DataFrame column for which one can be inferred."""
    import pyarrow

    if hasattr(frame, "to_pylist"):
        return {field.name: field.type for field in frame.schema}
    kinds = {}
    for name in frame.columns:
        # A column may mix types, or share its name with another.
        with suppress(pyarrow.ArrowException, OverflowError, ValueError, TypeError, KeyError):
            cells = frame[name]
            if hasattr(cells, "to_arrow"):
                kind = cells.head(0).to_arrow().type
            else:
                kind = pyarrow.array(cells, from_pandas=True).type
                if cells.dtype == object and pyarrow.types.is_decimal128(kind):
                    # The precision that was inferred is only that of these values.
                    kind = pyarrow.decimal128(_WIDEST_DECIMAL, kind.scale)
            kinds[str(name)] = kind
    return kinds


def table_to_dataframe(table: WritableTable) -> "pandas.DataFrame":
    if not find_spec("pandas"):
        raise UsageError("a DataFrame needs pandas; run pip install pandas")
    from spanwise.io.tables.arrow import table_to_nullable_dataframe  # PyArrow is slow to import.

    frame: pandas.DataFrame = table_to_nullable_dataframe(table)
    return frame
