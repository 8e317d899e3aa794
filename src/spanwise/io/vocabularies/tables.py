"""Read a vocabulary that is a table: a plain one, or one of CTD, HGNC or NCBI Gene."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

from spanwise.core.errors import UsageError
from spanwise.io.located import Located, raise_error
from spanwise.io.syntax.rows import rows as split_lines
from spanwise.io.tables.columns import SAMPLE, NamedRow, Row, find, key, name_cells
from spanwise.io.tables.read import read_delimited, read_parquet, read_workbook
from spanwise.io.tables.write import unescape_formula
from spanwise.io.text import read_rows
from spanwise.io.vocabularies.entry import Entry


@dataclass(frozen=True)
class _Layout:
    """A layout names the columns that hold each part of an entry."""

    id: str
    name: str
    synonyms: tuple[str, ...] = ()
    related: tuple[str, ...] = ()
    other_ids: tuple[str, ...] = ()
    type_column: str = ""
    type: str = ""
    """Every concept of the table has this type."""
    replaced_by: str = ""
    """If this is set, every row is an obsolete concept."""
    status: str = ""


_PLAIN = _Layout("id", "name", ("synonyms", "synonym"), type_column="type")
_HGNC = _Layout(
    "hgnc_id",
    "symbol",
    synonyms=("name", "alias_symbol", "alias_name"),
    related=("prev_symbol", "prev_name"),
    type="Gene",
    status="status",
)
_UNQUOTED = (
    _Layout(
        "DiseaseID", "DiseaseName", ("Synonyms",), other_ids=("AltDiseaseIDs",), type="Disease"
    ),
    _Layout(
        "ChemicalID",
        "ChemicalName",
        ("Synonyms", "MESHSynonyms", "CTDCuratedSynonyms"),
        type="Chemical",
    ),
    _Layout(
        "GeneID", "GeneSymbol", ("GeneName", "Synonyms"), other_ids=("AltGeneIDs",), type="Gene"
    ),
    _Layout(
        "GeneID",
        "Symbol",
        synonyms=("Synonyms", "description", "Full_name_from_nomenclature_authority"),
        related=("Other_designations",),
        type_column="tax_id",
    ),
    _Layout(
        "Discontinued_GeneID", "Discontinued_Symbol", type_column="tax_id", replaced_by="GeneID"
    ),
)
"""CTD and NCBI put the header in a comment, and part the cells by tabs without quoting them."""

_BETWEEN_MEMBERS = re.compile(r"[|\r\n]")


def read_table(path: Path, kind: str) -> Iterator[Entry]:
    if kind == "delimited" and (found := _find_commented_header(path)):
        layout, header = found
        return (_to_entry(row, layout) for row in _read_unquoted(path, header))
    return _read_named_rows(read_rows_of_names(path, kind))


def read_rows_of_names(path: Path, kind: str | None) -> Iterator[NamedRow]:
    """Yield the rows of a table that has the column `name`. A workbook may have several."""
    if kind == "parquet":
        return read_parquet(path)
    tables: Iterable[Iterable[Row]]
    if kind == "xlsx":
        sheets = list(read_workbook(path).values())
        tables = [sheet for sheet in sheets if _names_columns(sheet)] or sheets[:1]
    else:
        tables = [read_delimited(path, "name", None)]
    return chain.from_iterable(name_cells(rows, "name", raise_error) for rows in tables)


def cells_of(row: NamedRow) -> dict[str, str]:
    """Return the cells that are not empty, as text, under their columns' normalised names."""
    cells = ((name, str(cell).strip()) for name, cell in row.value.items() if cell is not None)
    return {_key(name): unescape_formula(cell) for name, cell in cells if cell}


@lru_cache
def _key(column: str) -> str:
    return key(column.lstrip("# "))


def _names_columns(sheet: list[Row]) -> bool:
    return any({"id", "name"} <= set(map(key, row.value)) for row in sheet[:SAMPLE])


def _read_named_rows(rows: Iterator[NamedRow]) -> Iterator[Entry]:
    if (first := next(rows, None)) is None:
        return
    names = [name.lstrip("# ") for name in first.value]
    layout = _HGNC if find(names, _HGNC.id) and find(names, _HGNC.name) else _PLAIN
    if missing := [each for each in (layout.id, layout.name) if not find(names, each)]:
        raise UsageError(
            f"{first.location}: no column '{missing[0]}'; a vocabulary's header names the columns "
            f"id and name, and this one has {', '.join(names)[:200]}"
        )
    yield from (_to_entry(row, layout) for row in chain([first], rows))


def _find_commented_header(path: Path) -> tuple[_Layout, list[str]] | None:
    for line in islice(read_rows(path), SAMPLE):
        header = line.lstrip("# ").rstrip().split("\t")
        for layout in _UNQUOTED:
            if {layout.id, layout.name} <= {*header}:
                return layout, header
    return None


def _read_unquoted(path: Path, header: list[str]) -> Iterator[NamedRow]:
    for row in split_lines(path, "\t"):
        if row.value[0].startswith("#") or row.value == header:
            continue
        if len(row.value) != len(header):
            raise UsageError(
                f"{row.location}: {len(row.value)} cells, where the header has {len(header)}; "
                "check that the file is whole"
            )
        cells = zip(header, row.value, strict=True)
        yield Located(row.location, {name: cell for name, cell in cells if cell != "-"})


def _to_entry(row: NamedRow, layout: _Layout) -> Entry:
    cells = cells_of(row)

    def listed(*columns: str) -> list[str]:
        members = (m for each in columns for m in _BETWEEN_MEMBERS.split(cells.get(_key(each), "")))
        return list(filter(None, map(str.strip, members)))

    ids, name = listed(layout.id), cells.get(_key(layout.name), "")
    if not (ids and name):
        lacking = layout.name if ids else layout.id
        raise UsageError(f"{row.location}: the {lacking} is empty; fill it in, or delete the row")
    if any("\t" in cell and "\n" in cell for cell in cells.values()):
        raise UsageError(f"{row.location}: a quote runs on into other rows; close or double it")
    return Entry(
        ids[0],
        " ".join(name.split()),
        listed(*layout.synonyms),
        listed(*layout.related),
        ids[1:] + listed(*layout.other_ids),
        [layout.type] if layout.type else listed(layout.type_column),
        is_obsolete=bool(layout.replaced_by) or "withdrawn" in cells.get(layout.status, "").lower(),
        replaced_by=cells.get(_key(layout.replaced_by)),
    )
