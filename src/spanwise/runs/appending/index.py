"""Know which documents are done and which are not, in a temporary file and not in memory."""

import pickle
import sqlite3
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.runs.appending.entry import Entry

Need = Literal["new", "changed", "not ok"]
"""This says why a document has to be extracted."""

_TABLES = """
CREATE TABLE held (id TEXT PRIMARY KEY, digest BLOB, status TEXT, file TEXT) WITHOUT ROWID;
CREATE TABLE finished (id TEXT UNIQUE, digest BLOB, status TEXT, offset INTEGER);
CREATE TABLE waiting (id TEXT UNIQUE, digest BLOB, need TEXT, document BLOB);
"""


class Index:
    """A document is `held` by the output, `finished` in the journal, or `waiting` for the model."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.executescript(_TABLES)
        weakref.finalize(self, self._db.close)

    def add_held(self, file: str, entries: Iterable[Entry]) -> None:
        for entry in entries:
            try:
                self._db.execute("INSERT INTO held VALUES (?, ?, ?, ?)", (*entry, file))
            except sqlite3.IntegrityError:
                raise UsageError(
                    f"{file} repeats the id '{entry.id}', and --append keeps each id once; "
                    "append to a new output, with distinct ids or --id-column"
                ) from None

    def add_finished(self, entries: Iterable[tuple[Entry, int]]) -> None:
        """Note the journal's documents. A failure does not replace a partial result."""
        rows = ((*entry, offset) for entry, offset in entries)
        self._db.executemany("INSERT OR REPLACE INTO finished VALUES (?, ?, ?, ?)", rows)
        self._db.execute(
            "DELETE FROM finished WHERE status = 'failed' AND digest = "
            "(SELECT digest FROM held WHERE held.id = finished.id AND status = 'partial')"
        )

    def find_need(self, name: str, digest: bytes) -> Need | None:
        query = "SELECT digest, status FROM {} WHERE id = ?"
        for table in ("finished", "held"):
            if found := self._db.execute(query.format(table), [name]).fetchone():
                return "changed" if found[0] != digest else None if found[1] == "ok" else "not ok"
        return "new"

    def withdraw(self, name: str) -> bytes | None:
        """Take a document off the waiting list, and return its digest if it was there."""
        if found := self._db.execute("SELECT digest FROM waiting WHERE id = ?", [name]).fetchone():
            self._db.execute("DELETE FROM waiting WHERE id = ?", [name])
        return bytes(found[0]) if found else None

    def add_waiting(self, document: Document, digest: bytes, need: Need) -> None:
        row = str(document.id), digest, need, pickle.dumps(document)
        self._db.execute("INSERT INTO waiting VALUES (?, ?, ?, ?)", row)

    def limit_waiting(self, limit: int) -> None:
        """Keep so many. Those that failed before give way, since they may fail again."""
        chosen = "SELECT rowid FROM waiting ORDER BY need = 'not ok', rowid LIMIT ?"
        self._db.execute(f"DELETE FROM waiting WHERE rowid NOT IN ({chosen})", [limit])

    def count_waiting(self) -> Counter[str]:
        return Counter(dict(self._db.execute("SELECT need, count(*) FROM waiting GROUP BY need")))

    def read_waiting(self) -> Iterator[Document]:
        for (stored,) in self._db.execute("SELECT document FROM waiting ORDER BY rowid"):
            yield pickle.loads(stored)

    def list_offsets(self, *, new_only: bool = False) -> Iterator[int]:
        """Yield where in the journal the last version of each finished document is."""
        condition = "WHERE id NOT IN (SELECT id FROM held)" if new_only else ""
        rows = self._db.execute(f"SELECT offset FROM finished {condition} ORDER BY rowid")
        return (offset for (offset,) in rows)

    def find_replaced(self) -> dict[str, dict[str, int]]:
        """Map each file of the output to the ids in it that were done again, and their offsets."""
        replaced: dict[str, dict[str, int]] = {}
        query = "SELECT file, id, offset FROM finished JOIN held USING (id)"
        for file, name, offset in self._db.execute(query):
            replaced.setdefault(file, {})[name] = offset
        return replaced
