"""Read a curator's table of names, whose entries are decisions that overrule the vocabulary."""

import os
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from spanwise.core.errors import UsageError
from spanwise.io.detect import find_format_by_extension
from spanwise.io.formats import TABLE_FORMATS
from spanwise.io.labelled import LabelledSource
from spanwise.io.tables.columns import NamedRow, has_text_column, normalise_name
from spanwise.io.tables.frames import is_dataframe, read_dataframe_rows
from spanwise.io.vocabularies.tables import (
    read_concept_name_rows,
    row_to_string_cells,
    split_synonym_cell,
)
from spanwise.io.writing import choose_table_format
from spanwise.steps.linking.context import Query
from spanwise.steps.linking.index import ConceptGroup, matches_entity_type
from spanwise.steps.linking.names import make_name_lookup_key, split_words, split_written_words
from spanwise.steps.linking.spelling import is_symbol

NO_CONCEPT = "none"
"""What the column `id` holds for a name that has no concept."""
FROM_REVIEW = "review"
"""What the column `link` holds for a concept that was chosen in a review."""


class CuratedName(NamedTuple):
    """A row of a table of names."""

    name: str
    ids: tuple[str, ...] | None
    """The ids of its concepts: empty for a name that has none, and None until it is decided."""
    field: str = ""
    reviewed_sentence: str = ""
    """The sentence in which the concept was chosen, if that was in a review."""


class CuratedNames:
    """The decisions in tables of names."""

    def __init__(self, rows: Iterable[CuratedName]) -> None:
        self._rows: dict[Hashable, list[CuratedName]] = defaultdict(list)
        self.exchange([], rows)

    def exchange(self, old: Iterable[CuratedName], new: Iterable[CuratedName]) -> None:
        """Replace the rows of a table that has changed."""
        for row in old:
            if row in (rows := self._rows[make_name_key(row.name)]):
                rows.remove(row)
        for row in new:
            if row.ids is not None:
                self._rows[make_name_key(row.name)].append(row)

    def decide(self, field: str, name: str, query: Query) -> ConceptGroup | None:
        """Return the concepts that most rows give a name, or None if it is undecided.

        A field's own rows come first. Another field's can give it a concept, but not deny one.
        """
        rows = self._rows.get(make_name_key(name), ()) if self._rows else ()
        votes = Counter[ConceptGroup]()
        for row in [row for row in rows if row.field == field] or rows:
            concepts = query.vocabulary.learned.find_concepts(row.ids or ())
            is_denial = not row.ids and row.field in ("", field)
            if is_denial or (concepts and matches_entity_type(concepts[0].types, query.type)):
                votes[concepts] += 1
        most = [concepts for concepts, count in votes.items() if count == max(votes.values())]
        return most[0] if len(most) == 1 else None


def make_name_key(name: str) -> Hashable:
    """Return a key that "seizures" and "Seizure" share, but not "eGFR" and "EGFR"."""
    symbols = filter(is_symbol, split_written_words(name))
    return make_name_lookup_key(split_words(name)) or name, *symbols


def read_curated_names(source: LabelledSource) -> list[CuratedName] | None:
    """Read a table of `name` and `id`, or return None for any other input."""
    rows: Iterator[NamedRow] = iter(())
    first = None
    with suppress(UsageError):  # Its fault is reported when it is read as labelled texts.
        if is_dataframe(source):
            rows = iter(read_dataframe_rows(source))
        elif (
            isinstance(source, str | os.PathLike)
            and (table_format := find_format_by_extension(Path(source))) in TABLE_FORMATS
        ):
            rows = read_concept_name_rows(Path(source), table_format)
        first = next(rows, None)
    if not (first and _has_name_and_id(first)):
        return None
    has_mentions = any(normalise_name(column).endswith("_id") for column in first.value)
    is_labelled = has_mentions and has_text_column(first.value, None)
    return None if is_labelled else parse_curated_rows(chain([first], rows))


def read_table_of_names(path: Path) -> list[CuratedName]:
    """Read a task's own table, which may be empty or not exist yet."""
    table_format = choose_table_format(path)
    if not path.parent.is_dir():
        raise UsageError(f"cannot keep names in {path}: the folder does not exist; check the path")
    rows = list(read_concept_name_rows(path, table_format)) if path.exists() else []
    if rows and not _has_name_and_id(rows[0]):
        raise UsageError(f"{rows[0].location}: a table of names needs the columns name and id")
    return parse_curated_rows(rows)


def parse_curated_rows(rows: Iterable[NamedRow]) -> list[CuratedName]:
    return [
        CuratedName(
            name,
            _parse_ids(cells.get("id"), cells.get("candidates", "")),
            cells.get("field", ""),
            cells.get("example", "") if cells.get("link") == FROM_REVIEW else "",
        )
        for cells in map(row_to_string_cells, rows)
        for name in filter(
            None, [cells.get("name"), *split_synonym_cell(cells.get("synonyms", ""))]
        )
    ]


def _parse_ids(cell: str | None, candidates: str) -> tuple[str, ...] | None:
    if cell is None:
        return None
    if cell.casefold() in (NO_CONCEPT, "nil", "-"):
        return ()
    ids = filter(None, map(str.strip, cell.split("|")))
    # A candidate is often pasted with its name.
    return tuple(each.split()[0] if each in candidates else each for each in ids)


def _has_name_and_id(row: NamedRow) -> bool:
    return {"id", "name"} <= {*map(normalise_name, row.value)}
