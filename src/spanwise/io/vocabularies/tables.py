"""Read a vocabulary that is a table: a plain one, or one of CTD, HGNC or NCBI Gene."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

from spanwise.core.errors import UsageError
from spanwise.io.formats import FORMATS
from spanwise.io.input_file import InputFile
from spanwise.io.located import Located, raise_error
from spanwise.io.syntax.rows import read_delimited_lines as split_lines
from spanwise.io.tables.columns import (
    SAMPLE,
    NamedRow,
    Row,
    find_column,
    normalise_name,
    table_rows_to_dicts,
)
from spanwise.io.tables.delimited import read_csv_or_tsv
from spanwise.io.tables.sheet import unescape_spreadsheet_formula
from spanwise.io.tables.workbook import read_excel_sheets
from spanwise.io.text import read_lines_with_any_newline
from spanwise.io.vocabularies.entry import VocabularyEntry


@dataclass(frozen=True)
class _VocabularyTableLayout:
    """The columns that hold a concept's id, name and synonyms in one kind of vocabulary table."""

    id: str
    name: str
    synonyms: tuple[str, ...] = ()
    related: tuple[str, ...] = ()
    other_ids: tuple[str, ...] = ()
    type_column: str = ""
    type: str = ""
    """The type of every concept in the table."""
    replaced_by: str = ""
    """The column of successors, in a table whose rows are all obsolete concepts."""
    status: str = ""


_PLAIN = _VocabularyTableLayout("id", "name", ("synonyms", "synonym"), type_column="type")
_HGNC = _VocabularyTableLayout(
    "hgnc_id",
    "symbol",
    synonyms=("name", "alias_symbol", "alias_name"),
    related=("prev_symbol", "prev_name"),
    type="Gene",
    status="status",
)
_UNQUOTED = (
    _VocabularyTableLayout(
        "DiseaseID", "DiseaseName", ("Synonyms",), other_ids=("AltDiseaseIDs",), type="Disease"
    ),
    _VocabularyTableLayout(
        "ChemicalID",
        "ChemicalName",
        ("Synonyms", "MESHSynonyms", "CTDCuratedSynonyms"),
        type="Chemical",
    ),
    _VocabularyTableLayout(
        "GeneID", "GeneSymbol", ("GeneName", "Synonyms"), other_ids=("AltGeneIDs",), type="Gene"
    ),
    _VocabularyTableLayout(
        "GeneID",
        "Symbol",
        synonyms=("Synonyms", "description", "Full_name_from_nomenclature_authority"),
        related=("Other_designations",),
        type_column="tax_id",
    ),
    _VocabularyTableLayout(
        "Discontinued_GeneID", "Discontinued_Symbol", type_column="tax_id", replaced_by="GeneID"
    ),
)
"""The layouts of CTD and NCBI, which have the header in a comment, and tabs without quoting."""

_BETWEEN_MEMBERS = re.compile(r"[|\r\n]")


def read_delimited_vocabulary(path: Path) -> Iterator[VocabularyEntry]:
    """Read a vocabulary from a CTD or NCBI Gene file, known by its header, or any CSV or TSV."""
    for line in islice(read_lines_with_any_newline(path), SAMPLE):
        header = line.lstrip("# ").rstrip().split("\t")
        for layout in _UNQUOTED:
            if {layout.id, layout.name} <= {*header}:
                return (
                    _row_to_vocabulary_entry(row, layout)
                    for row in _read_unquoted_tsv_rows(path, header)
                )
    return read_vocabulary_table(path, "csv")


def read_vocabulary_table(path: Path, kind: str) -> Iterator[VocabularyEntry]:
    """Read a vocabulary's concepts from a table with `id` and `name` columns, or from HGNC's."""
    rows = read_concept_name_rows(path, kind)
    if (first := next(rows, None)) is None:
        return
    names = [name.lstrip("# ") for name in first.value]
    layout = _HGNC if find_column(names, _HGNC.id) and find_column(names, _HGNC.name) else _PLAIN
    if missing := [column for column in (layout.id, layout.name) if not find_column(names, column)]:
        raise UsageError(
            f"{first.location}: no column '{missing[0]}'; a vocabulary's header names the columns "
            f"id and name, and this one has {', '.join(names)[:200]}"
        )
    yield from (_row_to_vocabulary_entry(row, layout) for row in chain([first], rows))


def read_concept_name_rows(path: Path, kind: str | None) -> Iterator[NamedRow]:
    """Yield the rows of a table of concept names, from every suitable sheet if it is a workbook."""
    if kind == "xlsx":
        sheets = list(read_excel_sheets(path).values())
        chosen = list(filter(_has_id_and_name_columns, sheets)) or sheets[:1]
        return chain.from_iterable(
            table_rows_to_dicts(rows, "name", raise_error) for rows in chosen
        )
    read_tables = FORMATS[kind or "csv"].read_tables or read_csv_or_tsv
    tables = read_tables(InputFile(path, text_column="name"))
    return chain.from_iterable(table.rows for table in tables)


def row_to_string_cells(row: NamedRow) -> dict[str, str]:
    """Return a table row's non-empty cells as strings, keyed by normalised column name."""
    cells = ((name, str(cell).strip()) for name, cell in row.value.items() if cell is not None)
    return {
        _normalise_column_name(name): unescape_spreadsheet_formula(cell)
        for name, cell in cells
        if cell
    }


@lru_cache
def _normalise_column_name(column: str) -> str:
    return normalise_name(column.lstrip("# "))


def _has_id_and_name_columns(sheet: list[Row]) -> bool:
    return any({"id", "name"} <= set(map(normalise_name, row.value)) for row in sheet[:SAMPLE])


def _read_unquoted_tsv_rows(path: Path, header: list[str]) -> Iterator[NamedRow]:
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


def _row_to_vocabulary_entry(row: NamedRow, layout: _VocabularyTableLayout) -> VocabularyEntry:
    cells = row_to_string_cells(row)

    def split_cells(*columns: str) -> list[str]:
        joined = "|".join(cells.get(_normalise_column_name(column), "") for column in columns)
        members = _BETWEEN_MEMBERS.split(joined)
        return list(filter(None, map(str.strip, members)))

    ids, name = split_cells(layout.id), cells.get(_normalise_column_name(layout.name), "")
    if not (ids and name):
        lacking = layout.name if ids else layout.id
        raise UsageError(f"{row.location}: the {lacking} is empty; fill it in, or delete the row")
    if any("\t" in cell and "\n" in cell for cell in cells.values()):
        raise UsageError(f"{row.location}: a quote runs on into other rows; close or double it")
    return VocabularyEntry(
        ids[0],
        " ".join(name.split()),
        split_cells(*layout.synonyms),
        split_cells(*layout.related),
        ids[1:] + split_cells(*layout.other_ids),
        [layout.type] if layout.type else split_cells(layout.type_column),
        is_obsolete=bool(layout.replaced_by) or "withdrawn" in cells.get(layout.status, "").lower(),
        replaced_by=cells.get(_normalise_column_name(layout.replaced_by)),
    )
