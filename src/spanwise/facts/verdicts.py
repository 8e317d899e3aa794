"""A curator's table of verdicts, whose rows are known by the facts that they are about.

A row with a `document` is about that document's evidence, and any other about the whole fact.
"""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

from spanwise.core.concepts import ConceptLink
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.fields import Field, leaf_fields, map_mentions_by_field, mentions_by_field
from spanwise.core.identity import find_paper_ids, hash_content
from spanwise.core.mention import Mention
from spanwise.core.record import Record
from spanwise.core.version import refuse_newer_format
from spanwise.facts.columns import (
    cells_to_record,
    format_text_hash,
    name_own_column,
    read_cells,
    record_to_cells,
)
from spanwise.facts.grouping import Grouping
from spanwise.facts.verdict_files import SPELLINGS, Verdict, find_grouping, read_rows
from spanwise.io.located import Located
from spanwise.io.saving.output import AtomicOutput
from spanwise.io.tables.cells import JOINER
from spanwise.io.tables.columns import normalise_name
from spanwise.io.tables.editing import Cells, edit_table

log = logging.getLogger(__name__)

VERSION = 1
_OWN_COLUMNS = ("verdict", "note", "document", "documents", "sources", "text_hash", "version")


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
    text_hash: str = ""
    """Which text `document` is, since an id may be only a row's number."""

    @property
    def evidence(self) -> str:
        """Return the name of the text that the row is about, or "" if it is about the fact."""
        return self.document and (self.text_hash or _unify_id(self.document))


@dataclass(frozen=True)
class Ruling:
    """What the table says about one record."""

    record: Record
    """The record, with any concepts corrected."""
    of_fact: VerdictRow | None = None
    is_direct: bool = False
    """Whether that row names the fact as it is now, and has not only come to mean it."""
    of_evidence: VerdictRow | None = None


class DocumentNames(NamedTuple):
    """The names by which a row may mean a document."""

    text_hash: str
    ids: list[str]
    is_paper: bool

    @classmethod
    def of(cls, document: Document) -> Self:
        paper = find_paper_ids(document)
        ids = filter(None, [_unify_id(str(document.id)), paper.get("pmid")])
        return cls(format_text_hash(hash_content(document)), list(ids), bool(paper))


class VerdictTable:
    """The verdicts in a file, which follow their facts when names get other concepts."""

    def __init__(
        self, path: Path, counted: Grouping, normalise: Callable[[Document], Document]
    ) -> None:
        """Read a table, which may be about finer facts than are `counted`, or not exist yet."""
        self.path = path
        self._normalise = normalise
        table = list(read_rows(path, name_own_column("verdict", counted.task.all_fields)))
        self.grouping = find_grouping(path, counted, [row.value for row in table])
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
        self._unmatched: dict[VerdictRow, str] = {}
        """The place of each row that no record has needed yet."""
        for located in table:
            row = self._parse(located)
            if row.verdict or row.note or row.corrections:
                self._add(row, located.location)

    def apply(self, record: Record, document: DocumentNames) -> Ruling:
        """Find the rows about a record of a document, and make any correction that they ask for."""
        ruling, obeyed = self._look_up(record, document), set()
        # A rejected fact is not corrected, since it would bring its verdict to other evidence.
        while (row := ruling.of_fact) and row.corrections and row.verdict != "rejected":
            if row in obeyed:
                break
            obeyed.add(row)
            after = self._look_up(self.correct(ruling.record, row), document)
            of_fact = after.of_fact if after.is_direct else row
            of_evidence = after.of_evidence or ruling.of_evidence
            ruling = replace(after, of_fact=of_fact, of_evidence=of_evidence)
        return ruling

    def report_unmatched(self) -> None:
        if places := list(self._unmatched.values()):
            message = "Nothing in these documents matches %d of the verdicts, such as %s"
            log.warning(message, len(places), places[0])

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
            "text_hash": row.text_hash or None,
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
        new = self.parse(cells)
        earlier = dict(
            self.make_cells(VerdictRow(new.record, document=new.document, text_hash=new.text_hash))
        )

        def find(table: list[Cells]) -> list[int]:
            return [number for number, row in enumerate(table) if self._identify(row) == wanted]

        def plan(table: list[Cells]) -> dict[int, Cells]:
            same = find(table)
            earlier.update({name: table[n].get(name) for n in same[-1:] for name in cells})
            return dict.fromkeys(same or [len(table)], cells)

        output = AtomicOutput(self.path)
        with output.claim() as temporary, output.explaining_errors():
            if edit_table(self.path, temporary, {self._names["verdict"]}, plan, is_wanted=find):
                output.commit()
        return earlier

    def _identify(self, raw: Cells) -> tuple[bytes, str]:
        cells = read_cells(raw)
        own = {name: cells.get(self._names[name], "").strip() for name in ("document", "text_hash")}
        row = VerdictRow({}, document=own["document"], text_hash=own["text_hash"])
        return self.grouping.make_key(self._to_record(cells)), row.evidence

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
        verdict = SPELLINGS.get(own["verdict"].casefold())
        if own["verdict"] and not verdict:
            raise UsageError(
                f"{located.location}: the verdict is '{own['verdict']:.40}'; write accepted or "
                "rejected, or leave it empty"
            )
        record = self._to_record(cells)
        if verdict and not record and len(self.grouping.fields) > len(self.grouping.periods):
            raise UsageError(f"{located.location}: the verdict names no fact; fill the row in")
        is_own_table = self._names["document"] not in located.value and not own["documents"]
        if verdict == "rejected" and is_own_table and "pmid" in cells.keys() - record.keys():
            raise UsageError(
                f"{located.location}: is the fact rejected, or only this paper's evidence? For the "
                "evidence, call the column 'pmid' 'document'. Otherwise add an empty 'document'"
            )
        paths = (path for path, _ in leaf_fields(self.grouping.fields))
        corrections = {path: cells.get(_name_correction(path), "") for path in paths}
        if own["document"] and any(corrections.values()):
            raise UsageError(
                f"{located.location}: a concept is corrected for a whole fact; empty 'document', "
                "or correct that document in a review"
            )
        return VerdictRow(
            record,
            verdict,
            own["note"],
            own["document"],
            {path: ids for path, ids in corrections.items() if ids},
            int(own["documents"]) if own["documents"].isdecimal() else None,
            tuple(filter(None, own["sources"].split(JOINER))),
            own["text_hash"],
        )

    def _add(self, row: VerdictRow, place: str) -> None:
        fact = self.grouping.make_key(row.record)
        if (earlier := self._exact.get((fact, row.evidence))) and earlier.evidence == row.evidence:
            earlier_place = self._unmatched.pop(earlier)
            if len({earlier.verdict, row.verdict} - {None}) > 1:
                raise UsageError(
                    f"{place}: {earlier_place} has another verdict on the same fact; remove one"
                )
            corrections = {**earlier.corrections, **row.corrections}
            row = replace(row if row.verdict else earlier, corrections=corrections)
        self._unmatched[row] = place
        for name in {row.evidence, _unify_id(row.document)}:
            self._exact[fact, name] = row
            if paths := self._list_paths_without_meaning(row.record):
                self._by_words[paths][fact, name] = row
                relinked = self.grouping.make_key(self._link(row.record)), name
                if relinked not in self._relinked or row.verdict == "accepted":
                    self._relinked[relinked] = row

    def _look_up(self, record: Record, document: DocumentNames) -> Ruling:
        key = self.grouping.make_key(record)
        indexes = [(self._exact, key)]
        for paths, rows in self._by_words.items():
            indexes.append((rows, self.grouping.make_key(self._strip(record, paths))))
        indexes.append((self._relinked, key))

        def find(name: str) -> list[VerdictRow]:
            return [rows[each, name] for rows, each in indexes if (each, name) in rows]

        # Only a paper's id is sure to mean the same document once its text has changed.
        of_evidence = find(document.text_hash) + [
            row
            for name in document.ids
            for row in find(name)
            if document.is_paper or not row.text_hash
        ]
        of_fact = find("")
        for row in (*of_fact, *of_evidence):
            self._unmatched.pop(row, None)
        is_direct = (key, "") in self._exact
        return Ruling(record, next(iter(of_fact), None), is_direct, next(iter(of_evidence), None))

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


def _unify_id(name: str) -> str:
    """Return the same for an id of digits as for the number that a spreadsheet makes of it."""
    return re.sub(r"\A0*(\d+?)(\.0)?\Z", r"\1", name)


def _name_correction(path: str) -> str:
    return normalise_name(f"{path}_corrected_id")
