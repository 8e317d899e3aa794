"""Know which documents are done and which are not, in a temporary file and not in memory."""

import json
import pickle
import sqlite3
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, Literal, NamedTuple, Self

from spanwise.core.document import LAYOUT, SECTION_STARTS, Document, describe_unread
from spanwise.core.errors import ProviderError
from spanwise.core.identity import Copy, find_paper_ids, name_of


class DocumentState(NamedTuple):
    name: str
    copy: Copy
    status: str
    """A document that only lacks what could not be read counts as `ok`, since no retry helps."""
    values: dict[str, str]
    """The user's own columns, as text, since a table may have stored them in another type."""

    @classmethod
    def of(cls, document: Document) -> Self:
        if document.context == "":  # An output does not keep an empty context.
            document = document.model_copy(update={"context": None})
        is_final = document.reason is not None and document.reason == describe_unread(document)
        meta = document.meta.items()
        values = {name: as_text(v) for name, v in meta if name not in LAYOUT and v is not None}
        status = "ok" if is_final else document.status
        return cls(name_of(document), Copy.of(document), status, values)


def as_text(value: Any) -> str:
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def is_article(document: Document) -> bool:
    return SECTION_STARTS in document.meta


def is_named_after_paper(document: Document) -> bool:
    """Tell whether a row has only its paper's id, which the paper's other rows would have too."""
    return not is_article(document) and str(document.id) in find_paper_ids(document).values()


Need = Literal["new", "changed", "not ok"]
"""Why a document has to be extracted."""

Position = tuple[str, int]
"""Where a document is in its file: its id, and a number whose meaning the format chooses."""

_TABLES = """
CREATE TABLE held (
    name TEXT, content TEXT, entry BLOB, file TEXT, position BLOB,
    offset INTEGER, is_dropped INTEGER DEFAULT 0, new_values BLOB
);
CREATE INDEX held_by_name ON held (name);
CREATE TABLE read (name TEXT, content TEXT, document BLOB, need TEXT, replaces BLOB);
CREATE INDEX read_by_name ON read (name);
"""


class Change(NamedTuple):
    """What becomes of a document when the journal is merged into the output."""

    offset: int | None
    """The document's new form is at this offset of the journal."""
    is_dropped: bool
    values: dict[str, Any]
    """These keys of its `meta` take new values. None removes one."""

    def update_meta(self, meta: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in (meta | self.values).items() if value is not None}


class WorkIndex:
    """A document is `held` by the output or its journal, or has been `read` from the input."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.executescript(_TABLES)
        weakref.finalize(self, self._db.close)

    def add_held(self, file: str, documents: Iterable[tuple[Position, Document]]) -> None:
        insert = "INSERT INTO held (name, content, entry, file, position) VALUES (?, ?, ?, ?, ?)"
        for position, document in documents:
            entry = DocumentState.of(document)
            keys = entry.name, entry.copy.content
            self._run(insert, *keys, pickle.dumps(entry), file, pickle.dumps(position))

    def add_finished(
        self, entry: DocumentState, offset: int, replaces: Sequence[str] | None
    ) -> None:
        """Note a document of the journal, in the place of the first text that it replaces.

        None replaces every text of its name. A failure never replaces a partial result.
        """
        content = entry.copy.content
        earlier = [
            (row, held)
            for row, held in self.find_held(entry.name)
            if replaces is None or held.copy.content in (content, *replaces)
        ]
        same = (held.status for _, held in earlier if held.copy.content == content)
        if entry.status == "failed" and "partial" in same:
            return
        rows: list[int | None] = [row for row, _ in earlier] or [
            self._run("INSERT INTO held DEFAULT VALUES").lastrowid
        ]
        replace = (
            "UPDATE held SET name=?, content=?, entry=?, offset=?, new_values=NULL WHERE rowid=?"
        )
        self._run(replace, entry.name, content, pickle.dumps(entry), offset, rows[0])
        for row in rows[1:]:
            self._run("UPDATE held SET is_dropped = 1 WHERE rowid = ?", row)

    def find_held(self, name: str) -> list[tuple[int, DocumentState]]:
        query = "SELECT rowid, entry FROM held WHERE name = ? AND NOT is_dropped"
        return [(row, pickle.loads(entry)) for row, entry in self._run(query, name)]

    def set_values(self, row: int, values: dict[str, Any]) -> None:
        self._run("UPDATE held SET new_values = ? WHERE rowid = ?", pickle.dumps(values), row)

    def add_read(self, document: Document) -> None:
        entry = DocumentState.of(document)
        stored = pickle.dumps((entry, document))
        self._run(
            "INSERT INTO read VALUES (?, ?, ?, NULL, NULL)", entry.name, entry.copy.content, stored
        )

    def group_read(self) -> Iterator[list[tuple[int, DocumentState, Document]]]:
        """Yield the input's documents, in a list for each name."""
        rows = self._run("SELECT name, rowid, document FROM read ORDER BY name")
        for _, group in groupby(rows, itemgetter(0)):
            yield [(row, *pickle.loads(stored)) for _, row, stored in group]

    def has_shared_names(self) -> bool:
        """Tell whether any name stands for several texts, in the output or in the input."""
        query = "SELECT 1 FROM {} GROUP BY name HAVING count(DISTINCT content) > 1"
        tables = "held WHERE NOT is_dropped", "read"
        return any(self._run(query.format(table)).fetchone() for table in tables)

    def add_waiting(self, row: int, need: Need, replaces: Iterable[str]) -> None:
        update = "UPDATE read SET need = ?, replaces = ? WHERE rowid = ?"
        self._run(update, need, pickle.dumps(sorted(replaces)), row)

    def limit_waiting(self, limit: int) -> None:
        """Keep so many. Those that failed before give way, since they may fail again."""
        chosen = "SELECT rowid FROM read WHERE need NOTNULL ORDER BY need = 'not ok', rowid LIMIT ?"
        self._run(
            f"UPDATE read SET need = NULL WHERE need NOTNULL AND rowid NOT IN ({chosen})", limit
        )

    def count_waiting(self) -> Counter[str]:
        query = "SELECT need, count(*) FROM read WHERE need NOTNULL GROUP BY need"
        return Counter(dict(self._run(query)))

    def read_waiting(self) -> Iterator[Document]:
        for (stored,) in self._run("SELECT document FROM read WHERE need NOTNULL ORDER BY rowid"):
            yield pickle.loads(stored)[1]

    def find_replaced(self, entry: DocumentState) -> list[str]:
        """List the texts that a waiting document is to replace."""
        query = "SELECT replaces FROM read WHERE name = ? AND content = ? AND need NOTNULL"
        found = self._run(query, entry.name, entry.copy.content).fetchone()
        return pickle.loads(found[0]) if found else []

    def has_changes(self) -> bool:
        return next(self._list_changes("TRUE"), None) is not None

    def find_changes(self, file: str) -> dict[Position, Change]:
        found = self._list_changes("file = ?", file)
        return {pickle.loads(position): change for position, change in found}

    def list_finished(self, *, new_only: bool = False) -> Iterator[Change]:
        """Yield the journal's documents that go into the output, in the order of the journal."""
        condition = "offset NOTNULL AND NOT is_dropped" + " AND file ISNULL" * new_only
        return (change for _, change in self._list_changes(condition))

    def _list_changes(self, condition: str, *values: object) -> Iterator[tuple[bytes, Change]]:
        query = (
            f"SELECT position, offset, is_dropped, new_values FROM held WHERE {condition} "
            "AND (offset NOTNULL OR is_dropped OR new_values NOTNULL) ORDER BY offset"
        )
        for position, offset, is_dropped, new in self._run(query, *values):
            yield position, Change(offset, bool(is_dropped), pickle.loads(new) if new else {})

    def _run(self, statement: str, *values: object) -> sqlite3.Cursor:
        try:
            return self._db.execute(statement, values)
        except sqlite3.OperationalError as error:
            raise ProviderError(
                f"TMPDIR has no room for the documents that wait ({error}); make room there, "
                "or set TMPDIR to a folder on a larger disk"
            ) from None
