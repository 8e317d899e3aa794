"""Carry out what the page of verdicts asks for, and tell it what to show next.

The table is the only state that counts, since its curator may also edit it. The log beside it has
each change with the cells that take it back:

    {"fact": KEY, "time": ..., "cells": {...}, "before": {...}}
    {"undo": true}
"""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from spanwise.apps.review.concepts import ConceptChoices
from spanwise.apps.review.journal import Journal, LogLine
from spanwise.apps.verdicts.queue import has_gained, list_facts_to_judge
from spanwise.core.errors import UsageError
from spanwise.core.fields import mentions_by_field
from spanwise.core.record import mentions_in
from spanwise.core.version import refuse_newer_format
from spanwise.display.facts import describe_shares
from spanwise.display.pages.cutouts import Cutouts
from spanwise.display.pages.facts import view_evidence, view_fact
from spanwise.display.pages.views import View, document_text_to_page_json, record_to_page_json
from spanwise.facts.accuracy import measure_share_right
from spanwise.facts.fact import Fact, FactEvidence
from spanwise.facts.functions import FactCounter
from spanwise.facts.papers import load_document
from spanwise.facts.store import FactStore
from spanwise.facts.verdicts import VerdictRow, VerdictTable
from spanwise.io.evidence import EvidenceFinder
from spanwise.io.saving.output import AtomicOutput
from spanwise.io.syntax.rows import expecting_data_layout

_LOG_VERSION = 1
_MOST_LISTED = 10


class VerdictRequest(BaseModel):
    action: Literal[
        "open", "previous", "next", "finish", "concepts", "undo",
        "accept", "reject", "skip", "toggle", "note", "correct",
    ] = "open"  # fmt: skip
    fact: Annotated[str, Field(pattern="^([0-9a-f]{2})*$")] | None = None
    """The fact's key, in hexadecimal."""
    evidence: int | None = None
    """The number of the document whose evidence is shown."""
    field: str = ""
    text: str = ""
    """A note, a search, or the id of the right concept."""


class VerdictSession:
    """A round of verdicts on some counted facts."""

    module = "verdicts"

    def __init__(self, store: FactStore, table: VerdictTable, concepts: ConceptChoices) -> None:
        if table.is_finer:
            raise UsageError(f"{table.path} is about other facts; to judge these, name another")
        self._store = store
        self._table = table
        self._concepts = concepts
        self._queue = list_facts_to_judge(store)
        self._skipped: set[int] = set()
        self._rows: dict[tuple[bytes, str], VerdictRow] = {}
        """The rows that were written since the facts were counted, by their fact and document."""
        self._verdicts: dict[int, str | None] = {}
        self._journal = Journal(_name_log(table.path))
        self._history: list[LogLine] = []
        for place, line in self._journal.read():
            with expecting_data_layout(place, "a verdict"):
                refuse_newer_format(self._journal.path, line.get("version", 1), _LOG_VERSION)
                self._remember(line)

    def describe_page(self) -> View:
        return {"title": f"Facts of {self._store.grouping.task.name}"}

    def respond(self, body: bytes) -> View:
        view = self._carry_out(VerdictRequest.model_validate_json(body))
        counts = Counter(self._verdicts.get(rank) for rank in self._queue)
        progress = {"accepted": counts["accepted"], "rejected": counts["rejected"]}
        return view | {"counts": progress | {"open": counts[None]}, "canUndo": bool(self._history)}

    def rest(self) -> None:
        """Do nothing, since each verdict is saved at once."""

    def _carry_out(self, request: VerdictRequest) -> View:
        fact = self._find_fact(request.fact)
        match request.action:
            case "undo":
                return self._undo()
            case "finish":
                return self._show(None)
            case "open":
                return self._show(fact or self._find_next(None), request.evidence)
        if fact is None:
            raise UsageError("there is no such fact; reload the page")
        row = self._get_row(fact)
        match request.action:
            case "previous" | "next":
                return self._show(self._find_neighbour(fact, 1 if request.action == "next" else -1))
            case "concepts":
                found = self._concepts.search(request.field, request.text, fact.record)
                return {"concepts": [candidate.model_dump() for candidate in found]}
            case "skip":
                self._skipped.add(fact.rank)
                return self._show(self._find_next(fact))
            case "accept" | "reject":
                self._judge(fact, request)
                return self._show(self._find_next(fact))
            case "toggle":
                self._toggle(fact, self._choose_evidence(fact, request.evidence))
            case "note":
                self._write(fact, replace(row, note=request.text.strip()))
            case "correct":
                corrections = {**row.corrections, request.field: request.text}
                self._write(fact, replace(row, corrections=corrections))
        return self._show(fact, request.evidence)

    def _judge(self, fact: Fact, request: VerdictRequest) -> None:
        """Accept a fact on the evidence that is shown, or reject it on all that is listed."""
        standing = [each for each in self._list_evidence(fact) if not self._is_rejected(fact, each)]
        row = replace(self._get_row(fact), documents=self._count_documents(fact))
        if request.action == "reject":
            sources = tuple(str(each.document) for each in standing)
            self._write(fact, replace(row, verdict="rejected", sources=sources))
            return
        if not row.documents:
            raise UsageError("all of its evidence is rejected; take some back, or reject the fact")
        sources = tuple(str(each.document) for each in standing if each.number == request.evidence)
        self._write(fact, replace(row, verdict="accepted", sources=sources))
        if not row.corrections:
            return
        # If it was corrected to a fact that is rejected, this later verdict counts for both.
        corrected = self._store.grouping.make_key(self._table.correct(fact.record, row))
        other = self._find_fact(corrected.hex())
        if other and (earlier := self._get_row(other)).verdict == "rejected":
            self._write(other, replace(earlier, verdict="accepted", sources=sources))

    def _toggle(self, fact: Fact, statement: FactEvidence) -> None:
        row = self._find_evidence_row(fact, statement)
        self._write(fact, replace(row, verdict=None if row.verdict == "rejected" else "rejected"))

    def _write(self, fact: Fact, row: VerdictRow) -> None:
        cells = self._table.make_cells(row)
        before = self._table.write(cells)
        self._note_row(fact, row)
        line = {"fact": fact.key.hex(), "time": round(time.time(), 1)}
        self._log(line | {"cells": cells, "before": before})

    def _undo(self) -> View:
        if not self._history:
            raise UsageError("there is nothing to undo")
        last = self._history[-1]
        self._table.write(last["before"])
        self._log({"undo": True})
        if not (fact := self._find_fact(last["fact"])):
            notice = "that is undone in the table. Start again to see the fact"
            return self._show(self._find_next(None)) | {"notice": notice}
        self._note_row(fact, row := self._table.parse(last["before"]))
        self._queue += [fact.rank] if fact.rank not in self._queue else []
        own = (
            each for each in self._list_evidence(fact) if self._find_evidence_row(fact, each) is row
        )
        return self._show(fact, next((each.number for each in own), None))

    def _note_row(self, fact: Fact, row: VerdictRow) -> None:
        self._rows[fact.key, row.evidence] = row
        if not row.document:
            is_due = row.verdict == "rejected" and (row.documents or 0) < self._count_documents(
                fact
            )
            self._verdicts[fact.rank] = None if is_due else row.verdict

    def _log(self, line: LogLine) -> None:
        heading = [] if self._journal.path.exists() else [{"version": _LOG_VERSION}]
        self._journal.append([*heading, line])
        self._remember(line)

    def _remember(self, line: LogLine) -> None:
        if "undo" in line:
            self._history.pop()
        elif "before" in line:
            self._history.append(line)

    def _find_fact(self, key: str | None) -> Fact | None:
        query = "SELECT rank FROM facts WHERE fact = ? AND found"
        found = self._store.database.execute(query, (bytes.fromhex(key or ""),)).fetchone()
        return Fact.load(self._store, found[0]) if found else None

    def _find_next(self, after: Fact | None) -> Fact | None:
        position = self._queue.index(after.rank) if after and after.rank in self._queue else 0
        in_turn = [*self._queue[position:], *self._queue[:position]]
        due = (rank for rank in in_turn if not (self._verdicts.get(rank) or rank in self._skipped))
        return next((Fact.load(self._store, rank) for rank in due), None)

    def _find_neighbour(self, fact: Fact, step: int) -> Fact:
        position = self._queue.index(fact.rank) + step if fact.rank in self._queue else -1
        return (
            Fact.load(self._store, self._queue[position])
            if 0 <= position < len(self._queue)
            else fact
        )

    def _get_row(self, fact: Fact) -> VerdictRow:
        """Return a fact's own row. One that has only come to mean it lends it the verdict."""
        stored = fact.judgement or VerdictRow(fact.record)
        own = replace(stored, record=fact.record, corrections={})
        return self._rows.get((fact.key, ""), own)

    def _list_evidence(self, fact: Fact) -> list[FactEvidence]:
        """Return a fact's best evidence. If it was rejected, what is new since comes first."""
        seen = fact.judgement.sources if fact.judgement and fact.verdict == "rejected" else ()
        best = islice(fact.stream_evidence(), _MOST_LISTED + len(seen))
        return sorted(best, key=lambda each: (each.is_rejected, str(each.document) in seen))

    def _choose_evidence(self, fact: Fact, number: int | None) -> FactEvidence:
        listed = self._list_evidence(fact)
        return next((each for each in listed if each.number == number), listed[0])

    def _find_evidence_row(self, fact: Fact, statement: FactEvidence) -> VerdictRow:
        row = self._store.find_evidence_row(fact.key, statement.number) or VerdictRow(
            fact.record, document=str(statement.document), text_hash=statement.text_hash
        )
        return self._rows.get((fact.key, row.evidence), row)

    def _is_rejected(self, fact: Fact, statement: FactEvidence) -> bool:
        return self._find_evidence_row(fact, statement).verdict == "rejected"

    def _count_documents(self, fact: Fact) -> int:
        changes = (
            each.is_rejected - self._is_rejected(fact, each) for each in self._list_evidence(fact)
        )
        return fact.documents + sum(changes)

    def _show(self, fact: Fact | None, evidence: int | None = None) -> View:
        if fact is None:
            findings = describe_shares(measure_share_right(self._store, self._verdicts))
            return {"findings": [f"Your verdicts are in {self._table.path}.", *findings]}
        row, fields = self._get_row(fact), self._store.grouping.fields
        record = self._table.correct(fact.record, row) if row.corrections else fact.record
        chosen = self._choose_evidence(fact, evidence)
        document = load_document(self._store.database, chosen.number)
        finder = EvidenceFinder(document)
        statements = (each for each, _ in self._store.list_statements(fact.key, chosen.number))
        records = [record_to_page_json(each, finder) for each in statements]
        start = min((each.start or 0 for each in mentions_in(chosen.record)), default=0)
        mentions = list(mentions_by_field([record], fields))
        paths = Counter(path for path, *_ in mentions)
        cutouts = Cutouts()
        shown = view_fact(fact, fields, record) | {
            "key": fact.key.hex(),
            "documents": self._count_documents(fact),
            "verdict": row.verdict,
            "hasGained": has_gained(fact) and not self._verdicts.get(fact.rank),
            "note": row.note,
            "fields": list(fields),
            "linked": [
                [path, mention.words]
                for path, field, mention, _ in mentions
                if field.vocabulary and paths[path] == 1
            ],
            "evidence": [
                view_evidence(each, cutouts if each.number == chosen.number else None)
                | {"number": each.number, "isRejected": self._is_rejected(fact, each)}
                for each in self._list_evidence(fact)
            ],
            "pictures": cutouts.pictures,
            "chosen": chosen.number,
            "document": document_text_to_page_json(document) | {"records": records, "start": start},
        }
        return {"fact": shown}


def _name_log(table: Path) -> Path:
    return table.with_name(f"{table.name}.decisions.jsonl")


@contextmanager
def open_verdict_session(counter: FactCounter, files: Sequence[Path]) -> Iterator[VerdictSession]:
    """Count the facts of some files for a round of verdicts, of which one can run at a time."""
    if not (path := counter.settings.verdicts):
        raise UsageError(
            "name the table that is to keep your verdicts, as in --verdicts verdicts.csv"
        )
    with AtomicOutput(_name_log(path)).claim():
        store = counter.count(files).store
        assert store.verdicts
        yield VerdictSession(
            store, store.verdicts, ConceptChoices(store.grouping.task, counter.steps)
        )
