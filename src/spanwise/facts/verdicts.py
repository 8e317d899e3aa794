"""A curator's table of verdicts, whose rows are known by the facts that they are about.

A row with a `document` is about that document's evidence, and any other about the whole fact.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from spanwise.core.concepts import ConceptLink
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.fields import Field, leaf_fields, map_mentions_by_field, mentions_by_field
from spanwise.core.mention import Mention
from spanwise.core.record import Record
from spanwise.core.version import refuse_newer_format
from spanwise.facts.columns import (
    Cells,
    cells_to_record,
    name_own_column,
    read_cells,
    record_to_cells,
)
from spanwise.facts.grouping import Grouping
from spanwise.io.formats import FORMATS
from spanwise.io.input_file import InputFile
from spanwise.io.located import Located
from spanwise.io.saving.output import AtomicOutput
from spanwise.io.tables.cells import JOINER
from spanwise.io.tables.columns import normalise_name
from spanwise.io.tables.editing import edit_table
from spanwise.io.writing import choose_table_format

VERSION = 1
Verdict = Literal["accepted", "rejected"]
_SPELLINGS: dict[str, Verdict] = {
    **dict.fromkeys(["accepted", "accept", "yes", "y", "true"], "accepted"),
    **dict.fromkeys(["rejected", "reject", "no", "n", "false"], "rejected"),
}
_OWN_COLUMNS = ("verdict", "note", "document", "documents", "sources", "version")


@dataclass(frozen=True, eq=False)
class VerdictRow:
    """What a row of the table says."""

    record: Record
    """The fact, as it was when it was judged."""
    verdict: Verdict | None = None
    note: str = ""
    document: str = ""
    corrections: Mapping[str, str] = field(default_factory=dict)
    """The right concept's id, by the path of each mention whose concept was corrected."""
    documents: int | None = None
    """How many documents stated the fact then."""
    sources: tuple[str, ...] = ()
    """The documents whose evidence the verdict rests on."""


@dataclass(frozen=True)
class Ruling:
    """What the table says about one record."""

    record: Record
    """The record, with any concepts corrected."""
    of_fact: VerdictRow | None = None
    is_direct: bool = False
    """Whether that row names the fact as it is now, and has not only come to mean it."""
    of_evidence: VerdictRow | None = None


class VerdictTable:
    """The verdicts in a file, which follow their facts when names get other concepts."""

    def __init__(
        self, path: Path, counted: Grouping, normalise: Callable[[Document], Document]
    ) -> None:
        """Read a table, which may be about finer facts than are `counted`, or not exist yet."""
        self.path = path
        self._normalise = normalise
        table = list(_read_rows(path, name_own_column("verdict", counted.task.all_fields)))
        self.grouping = _find_grouping(path, counted, {name for row in table for name in row.value})
        self.is_finer = self.grouping.fields.keys() != counted.fields.keys()
        self._names = {
            name: name_own_column(name, counted.task.all_fields) for name in _OWN_COLUMNS
        }
        self._exact: dict[tuple[bytes, str], VerdictRow] = {}
        self._by_words: dict[frozenset[str], dict[tuple[bytes, str], VerdictRow]] = defaultdict(
            dict
        )
        """The rows that name some mentions only by their words, by the paths of those mentions."""
        self._relinked: dict[tuple[bytes, str], VerdictRow] = {}
        places: dict[tuple[bytes, str], str] = {}
        for located in table:
            row = self._parse(located)
            key = self.grouping.make_key(row.record), row.document
            earlier = self._exact.get(key)
            if earlier and len({earlier.verdict, row.verdict} - {None}) > 1:
                raise UsageError(
                    f"{located.location}: {places[key]} has another verdict on the same fact; "
                    "remove one"
                )
            if row.verdict or ((row.note or row.corrections) and not earlier):
                self._add(key, row)
                places[key] = located.location

    def apply(self, record: Record, document: Document) -> Ruling:
        """Find the rows about a record of a document, and make any correction that they ask for."""
        ruling = self._look_up(record, str(document.id))
        if not (ruling.of_fact and ruling.of_fact.corrections):
            return ruling
        after = self._look_up(self.correct(record, ruling.of_fact), str(document.id))
        of_evidence = after.of_evidence or ruling.of_evidence
        if after.of_fact and after.is_direct:
            return replace(after, of_evidence=of_evidence)
        return Ruling(after.record, ruling.of_fact, False, of_evidence)

    def correct(self, record: Record, row: VerdictRow) -> Record:
        """Give a record the concepts that a row has corrected, with the vocabulary's names."""
        swappable = self.grouping.find_swappable(record)
        by_words = self._list_paths_without_meaning(row.record)
        in_order = (
            self.grouping.hash_fields(self.grouping.fields, self._strip(each, by_words))
            for each in (record, row.record)
        )
        is_swapped = len(swappable) == 2 and len(set(in_order)) > 1
        mirror = dict(zip(swappable, reversed(swappable), strict=True)) if is_swapped else {}

        def change(path: str, _: Field, mention: Mention, __: Record) -> Mention:
            name, dot, rest = path.partition(".")
            ids = row.corrections.get(mirror.get(name, name) + dot + rest)
            right = {"ids": tuple(ids.split("|")), "link": ConceptLink()} if ids else {}
            return mention.model_copy(update=right)

        return self._link(map_mentions_by_field(record, self.grouping.fields, change))

    def make_cells(self, row: VerdictRow) -> Cells:
        own = {
            "verdict": row.verdict,
            "note": row.note or None,
            "document": row.document or None,
            "documents": row.documents,
            "sources": JOINER.join(row.sources) or None,
            "version": VERSION,
        }
        fields, key = self.grouping.fields, self.grouping.make_key(row.record)
        cells = record_to_cells(row.record, fields)
        if self.grouping.make_key(self._to_record(read_cells(cells))) != key:
            raise UsageError("a table cannot tell this fact from others; count --by fewer fields")
        linked = (path for path, each in leaf_fields(fields) if each.vocabulary)
        corrected = {_name_correction(path): row.corrections.get(path) for path in linked}
        return {**cells, **{self._names[name]: own[name] for name in own}, **corrected}

    def write(self, cells: Cells) -> Cells:
        """Write some cells into their row, and return those that would take that back."""
        wanted = self._identify(cells)
        earlier = dict(
            self.make_cells(VerdictRow(self._to_record(read_cells(cells)), document=wanted[1]))
        )

        def plan(table: list[Cells]) -> dict[int, Cells]:
            same = [number for number, row in enumerate(table) if self._identify(row) == wanted]
            earlier.update({name: table[n].get(name) for n in same[-1:] for name in cells})
            return dict.fromkeys(same or [len(table)], cells)

        output = AtomicOutput(self.path)
        with output.claim() as temporary, output.explaining_errors():
            if edit_table(self.path, temporary, {self._names["verdict"]}, plan):
                output.commit()
        return earlier

    def _identify(self, raw: Cells) -> tuple[bytes, str]:
        cells = read_cells(raw)
        document = cells.get(self._names["document"], "").strip()
        return self.grouping.make_key(self._to_record(cells)), document

    def _to_record(self, cells: Mapping[str, str]) -> Record:
        record = cells_to_record(cells, self.grouping.fields)
        # A spreadsheet turns a month into its first day.
        periods = self.grouping.periods.items()
        return record | {n: each.cut(record[n]) or record[n] for n, each in periods if n in record}

    def parse(self, cells: Cells) -> VerdictRow:
        return self._parse(Located(str(self.path), cells))

    def _parse(self, located: Located[Cells]) -> VerdictRow:
        cells = read_cells(located.value)
        own = {name: cells.get(column, "").strip() for name, column in self._names.items()}
        if own["version"].isdecimal():
            refuse_newer_format(self.path, int(own["version"]), VERSION)
        verdict = _SPELLINGS.get(own["verdict"].casefold())
        if own["verdict"] and not verdict:
            raise UsageError(
                f"{located.location}: the verdict is '{own['verdict']:.40}'; write accepted or "
                "rejected, or leave it empty"
            )
        record = self._to_record(cells)
        if verdict and not record:
            raise UsageError(f"{located.location}: the verdict names no fact; fill the row in")
        paths = (path for path, _ in leaf_fields(self.grouping.fields))
        corrections = {path: cells.get(_name_correction(path), "") for path in paths}
        return VerdictRow(
            record,
            verdict,
            own["note"],
            own["document"],
            {path: ids for path, ids in corrections.items() if ids},
            int(own["documents"]) if own["documents"].isdecimal() else None,
            tuple(filter(None, own["sources"].split(JOINER))),
        )

    def _add(self, key: tuple[bytes, str], row: VerdictRow) -> None:
        self._exact[key] = row
        if paths := self._list_paths_without_meaning(row.record):
            self._by_words[paths][key] = row
            relinked = self.grouping.make_key(self._link(row.record)), row.document
            if relinked not in self._relinked or row.verdict == "accepted":
                self._relinked[relinked] = row

    def _look_up(self, record: Record, document: str) -> Ruling:
        key = self.grouping.make_key(record)
        indexes = [(self._exact, key)]
        for paths, rows in self._by_words.items():
            indexes.append((rows, self.grouping.make_key(self._strip(record, paths))))
        indexes.append((self._relinked, key))

        def find(name: str) -> VerdictRow | None:
            return next((rows[each, name] for rows, each in indexes if (each, name) in rows), None)

        return Ruling(
            record, find(""), (key, "") in self._exact, find(document) if document else None
        )

    def _list_paths_without_meaning(self, record: Record) -> frozenset[str]:
        mentions = [
            (path, each) for path, _, each, _ in mentions_by_field([record], self.grouping.fields)
        ]
        meant = {path for path, mention in mentions if mention.ids or mention.ends}
        return frozenset(path for path, _ in mentions if path not in meant)

    def _strip(self, record: Record, paths: frozenset[str]) -> Record:
        """Leave the mentions at some paths with only their words."""

        def strip(path: str, _: Field, mention: Mention, __: Record) -> Mention:
            return Mention(text=mention.words) if path in paths else mention

        return map_mentions_by_field(record, self.grouping.fields, strip)

    def _link(self, record: Record) -> Record:
        return self._normalise(Document(text="").model_copy(update={"records": [record]})).records[
            0
        ]


def _name_correction(path: str) -> str:
    return normalise_name(f"{path}_corrected_id")


def _read_rows(path: Path, column: str) -> Iterator[Located[Cells]]:
    """Yield the rows of every sheet that has the column of verdicts."""
    read_tables = FORMATS[choose_table_format(path)].read_tables
    if not (read_tables and path.exists() and path.stat().st_size):
        return
    rows: list[Located[Cells]] = [
        Located(row.location, {normalise_name(name): cell for name, cell in row.value.items()})
        for table in read_tables(InputFile(path, text_column=column))
        for row in table.rows
    ]
    if rows and not any(column in row.value for row in rows):
        raise UsageError(f"{path} has no column '{column}'; add one, with accepted or rejected")
    yield from (row for row in rows if column in row.value)


def _find_grouping(path: Path, counted: Grouping, columns: Iterable[str]) -> Grouping:
    """Tell from a table's columns which fields make its facts."""
    task, present = counted.task, set(columns)
    if not present:
        return counted

    def has_column(name: str) -> bool:
        parts = r"(\..+|_id|_name|_value|_low)?"
        return any(re.fullmatch(re.escape(normalise_name(name)) + parts, each) for each in present)

    needed = (name for name, each in counted.fields.items() if not each.optional)
    if missing := [name for name in needed if not has_column(name)]:
        raise UsageError(
            f"{path} has no column for '{missing[0]}', so its verdicts are about other facts; add "
            "one, or give the --by that it was made with"
        )
    # The sheet of evidence has a column `year` of its own, so only the counted periods are sought.
    possible = Grouping(task, (), counted.spellings).fields | counted.fields
    optional = counted.fields.keys() - counted.periods.keys()
    names = [name for name in possible if has_column(name) or name in optional]
    if set(names) == counted.fields.keys() or not names:
        return counted
    if not (counted.fields.keys() <= {*names} or Grouping(task, names, counted.spellings).is_whole):
        raise UsageError(f"{path} is about other facts; give the --by that it was made with")
    return Grouping(task, names, counted.spellings)
