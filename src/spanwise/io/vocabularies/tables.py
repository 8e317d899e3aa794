"""Read a vocabulary that is a table: a plain one, JSON, or one of CTD, HGNC or NCBI Gene."""

import ast
import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from spanwise.core.errors import UsageError
from spanwise.io.formats import FORMATS
from spanwise.io.input_file import InputFile
from spanwise.io.located import Located, raise_error
from spanwise.io.syntax.json import read_json_objects
from spanwise.io.syntax.jsonl import reject_lone_surrogates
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
from spanwise.io.vocabularies.entry import Scope, VocabularyEntry

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _VocabularyTableLayout:
    """The columns that hold a concept's id, name and synonyms in one kind of vocabulary table."""

    id: str
    name: str
    synonyms: tuple[str, ...] = ()
    former_names: tuple[str, ...] = ()
    other_ids: tuple[str, ...] = ()
    type_column: str = ""
    type: str = ""
    """The type of every concept in the table."""
    replaced_by: str = ""
    """The column of successors, in a table whose rows are all obsolete concepts."""
    status: str = ""
    splits_at_semicolons: bool = False


_ID_COLUMNS, _NAME_COLUMNS = ("id", "concept_id"), ("name", "canonical_name")
_SYNONYM_COLUMN = re.compile(
    r"(?:\w+_)?(?:synonyms?|alias(?:es)?|aka|abbreviations?|acronyms?|variants?|brands?"
    r"|(?:alt|alternat\w+|other|brand|trade|common)_?(?:name|label|term)s?)(?:[_.]?\d+)?"
)
_HGNC = _VocabularyTableLayout(
    "hgnc_id",
    "symbol",
    synonyms=("name", "alias_symbol", "alias_name"),
    former_names=("prev_symbol", "prev_name"),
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
        former_names=("Other_designations",),
        type_column="tax_id",
    ),
    _VocabularyTableLayout(
        "Discontinued_GeneID", "Discontinued_Symbol", type_column="tax_id", replaced_by="GeneID"
    ),
)
"""The layouts of CTD and NCBI, which have the header in a comment, and tabs without quoting."""

_ROWS_TO_SAMPLE = 1000
_BETWEEN_MEMBERS = re.compile(r"[|\r\n]")
_SEMICOLON = re.compile(r";(?![^()\[\]]*[)\]])")
"""A semicolon between names, and not one in brackets, as in t(9;22)."""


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
    if first := list(islice(rows, _ROWS_TO_SAMPLE)):
        layout = _choose_layout(first)
        yield from (_row_to_vocabulary_entry(row, layout) for row in chain(first, rows))


def read_json_vocabulary(path: Path, language: str) -> Iterator[VocabularyEntry]:
    """Read JSON or JSON Lines whose objects have an id and a name, however deep they lie."""
    objects = read_json_objects(path)
    rows = [row for each in objects for row in _find_objects_with_id(each.location, each.value)]
    if rows:
        layout = _choose_layout(rows[:_ROWS_TO_SAMPLE])
        yield from (_row_to_vocabulary_entry(row, layout) for row in rows)


def _find_objects_with_id(location: str, value: Any) -> Iterator[NamedRow]:
    waiting = [value]
    while waiting:
        if isinstance(value := waiting.pop(), dict):
            if find_column(value, *_ID_COLUMNS):
                reject_lone_surrogates(value, location)
                yield Located(
                    location,
                    {key: value[key] for key in value if not _holds_concepts(key, value[key])},
                )
            waiting += (inner for key, inner in value.items() if _holds_concepts(key, inner))
        elif isinstance(value, list):
            waiting += reversed(value)


def _holds_concepts(key: str, value: Any) -> bool:
    is_nested = isinstance(value, dict) or (isinstance(value, list) and dict in map(type, value))
    return is_nested and not _SYNONYM_COLUMN.fullmatch(normalise_name(key))


def _choose_layout(rows: list[NamedRow]) -> _VocabularyTableLayout:
    """Tell from a table's first rows which columns hold what, and say which are not read."""
    header, location = dict.fromkeys(key for row in rows for key in row.value), rows[0].location
    columns = list(map(_normalise_column_name, header))
    if {_HGNC.id, _HGNC.name} <= {*columns}:
        return _HGNC
    id_, name = find_column(columns, *_ID_COLUMNS), find_column(columns, *_NAME_COLUMNS)
    if not (id_ and name):
        raise UsageError(
            f"{location}: no column '{'name' if id_ else 'id'}'; a vocabulary's header names the "
            f"columns id and name, and this one has {', '.join(header)[:200]}"
        )
    synonyms = tuple(filter(_SYNONYM_COLUMN.fullmatch, columns))
    type_ = find_column(columns, "type", "types") or ""
    if unread := [column for column in columns if column not in (id_, name, type_, *synonyms)]:
        message = "%s: no name is read from %s; call a column of names `synonyms`"
        log.info(message, location, ", ".join(unread)[:200])
    cells = (row.get(column, "") for row in map(row_to_string_cells, rows) for column in synonyms)
    has_bars = any("|" in cell for cell in cells)
    return _VocabularyTableLayout(
        id_, name, synonyms, type_column=type_, splits_at_semicolons=not has_bars
    )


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
    """Return a table row's non-empty cells as strings, keyed by normalised column name.

    The members of a list get a bar after each.
    """
    cells = ((name, _cell_to_string(cell)) for name, cell in row.value.items())
    return {
        _normalise_column_name(name): unescape_spreadsheet_formula(cell)
        for name, cell in cells
        if cell
    }


def _cell_to_string(cell: Any) -> str:
    if isinstance(cell, str) and cell.startswith(("['", '["', "[]")):  # pandas saves lists so.
        with suppress(ValueError, SyntaxError, TypeError):
            cell = ast.literal_eval(cell)
    if isinstance(cell, dict):  # This is one name with its details, or names by their language.
        key = find_column(cell, "name", "label", "term", "text", "value", "val")
        cell = [cell[key]] if key else list(cell.values())
    if isinstance(cell, list):
        return "".join(f"{_cell_to_string(member)}|" for member in cell)
    return "" if cell is None else str(cell).strip()


def split_synonym_cell(cell: str) -> list[str]:
    """Split a cell at its bars and line breaks, or, if it has no bar, also at its semicolons."""
    members = _BETWEEN_MEMBERS.split(cell if "|" in cell else _SEMICOLON.sub("|", cell))
    return list(filter(None, map(str.strip, members)))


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
    synonyms = [
        (synonym, scope)
        for columns, scope in ((layout.synonyms, Scope.EXACT), (layout.former_names, Scope.NARROW))
        for column in columns
        if (cell := cells.get(_normalise_column_name(column)))
        for synonym in (
            split_synonym_cell(cell) if layout.splits_at_semicolons else split_cells(column)
        )
    ]
    return VocabularyEntry(
        ids[0],
        " ".join(name.split()),
        synonyms,
        ids[1:] + split_cells(*layout.other_ids),
        [layout.type] if layout.type else split_cells(layout.type_column),
        is_obsolete=bool(layout.replaced_by) or "withdrawn" in cells.get(layout.status, "").lower(),
        replacements=split_cells(layout.replaced_by),
    )
