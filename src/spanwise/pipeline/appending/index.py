"""Track which documents are done and which are not, in a temporary file and not in memory."""

import json
import pickle
import sqlite3
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, Literal, NamedTuple, Self

from spanwise.core.document import (
    OFFSET_KEYS,
    SECTION_STARTS,
    Document,
    describe_unreadable_content,
)
from spanwise.core.errors import ProviderError
from spanwise.core.identity import (
    DELETED,
    REVIEWED,
    DocumentVersion,
    find_paper_ids,
    make_document_identity_key,
)


class DocumentState(NamedTuple):
    """A document's id, text hash, status and metadata, by which `--append` finds what to redo."""

    name: str
    """The id by which a corrected text is known for the same document."""
    copy: DocumentVersion
    """The hash of its content, and the version of its citation."""
    status: str
    """Its status, which counts as `ok` if only unreadable parts are missing: no retry helps."""
    values: dict[str, str]
    """The user's own columns, as text, since a table may have stored them in another type."""
    extractor: str | None
    """The configuration that made its records."""
    is_models_work: bool
    """False for a reviewed document or a deletion, which no other model may do again."""

    @classmethod
    def from_document(cls, document: Document) -> Self:
        if document.context == "":  # An output does not keep an empty context.
            document = document.model_copy(update={"context": None})
        is_final = document.reason is not None and document.reason == describe_unreadable_content(
            document
        )
        values = {
            name: _metadata_value_to_string(value)
            for name, value in document.meta.items()
            if name not in OFFSET_KEYS and value is not None
        }
        status = "ok" if is_final else document.status
        is_models_work = document.meta.keys().isdisjoint((REVIEWED, DELETED))
        name, copy = make_document_identity_key(document), DocumentVersion.of(document)
        return cls(name, copy, status, values, document.extractor, is_models_work)

    def is_outdated_by(self, extractor: str | None) -> bool:
        """Tell whether `--redo` with that configuration would work on this document."""
        return self.is_models_work and extractor not in (None, self.extractor)


class IndexedInputDocument(NamedTuple):
    """An input document of an `--append` job, with its row number in the job's SQLite index."""

    row: int
    state: DocumentState
    document: Document


def _metadata_value_to_string(value: Any) -> str:
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def is_sectioned_article(document: Document) -> bool:
    """Tell whether a document was read as an article with sections, and not as a table's row."""
    return SECTION_STARTS in document.meta


def uses_paper_id_as_row_id(document: Document) -> bool:
    """Tell whether a table row's id is just its paper's id, which other rows may share."""
    return (
        not is_sectioned_article(document) and str(document.id) in find_paper_ids(document).values()
    )


Need = Literal["new", "changed", "not ok", "by another configuration"]
"""Why a document has to be extracted."""
RETRIED: Need = "not ok"
REDONE: Need = "by another configuration"
_STATUSES_BY_WORTH = "failed", "partial", "ok"

Position = tuple[str, int]
"""Where a document is in its file: its id, and a number whose meaning the format chooses."""

_TABLES = """
CREATE TABLE output (
    name TEXT, content TEXT, state BLOB, file TEXT, position BLOB,
    offset INTEGER, is_dropped INTEGER DEFAULT 0, new_values BLOB
);
CREATE INDEX output_by_name ON output (name);
CREATE TABLE input (name TEXT, content TEXT, document BLOB, need TEXT, replaces BLOB);
CREATE INDEX input_by_name ON input (name);
"""


class PendingDocumentUpdate(NamedTuple):
    """A pending update to a document of an `--append` output: new records, metadata or removal."""

    offset: int | None
    """Where the journal holds the document, if it has been extracted since the last merge."""
    is_dropped: bool
    values: dict[str, Any]
    """New values for keys of its `meta`. None removes a key."""


class AppendProgressIndex:
    """A temporary SQLite database that tracks which documents `--append` has yet to extract."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.executescript(_TABLES)
        weakref.finalize(self, self._db.close)

    def add_output(self, file: str, documents: Iterable[tuple[Position, Document]]) -> None:
        insert = "INSERT INTO output (name, content, state, file, position) VALUES (?, ?, ?, ?, ?)"
        for position, document in documents:
            state = DocumentState.from_document(document)
            keys = state.name, state.copy.content
            self._run(insert, *keys, pickle.dumps(state), file, pickle.dumps(position))

    def add_finished(
        self, state: DocumentState, offset: int, replaces: Sequence[str] | None
    ) -> None:
        """Index a newly extracted document, in place of the output's earlier versions of it.

        `replaces` has the content hashes of those versions, or is None for every text with the
        document's id. A result never replaces one with a better status for the same text.
        """
        content = state.copy.content
        earlier = [
            (row, old)
            for row, old in self.find_in_output(state.name)
            if replaces is None or old.copy.content in (content, *replaces)
        ]
        same = (old.status for _, old in earlier if old.copy.content == content)
        if max([state.status, *same], key=_STATUSES_BY_WORTH.index) != state.status:
            return
        rows = [row for row, _ in earlier]
        first = rows[0] if rows else self._run("INSERT INTO output DEFAULT VALUES").lastrowid
        update = "UPDATE output SET name=?, content=?, state=?, offset=?, new_values=NULL"
        values = state.name, content, pickle.dumps(state), offset
        self._run(f"{update} WHERE rowid=?", *values, first)
        for row in rows[1:]:
            self._run("UPDATE output SET is_dropped = 1 WHERE rowid = ?", row)

    def find_in_output(self, name: str) -> list[tuple[int, DocumentState]]:
        query = "SELECT rowid, state FROM output WHERE name = ? AND NOT is_dropped"
        return [(row, pickle.loads(state)) for row, state in self._run(query, name)]

    def set_values(self, row: int, values: dict[str, Any]) -> None:
        self._run("UPDATE output SET new_values = ? WHERE rowid = ?", pickle.dumps(values), row)

    def add_input(self, document: Document, need: Need | None = None) -> None:
        state = DocumentState.from_document(document)
        stored = pickle.dumps((state, document))
        insert = "INSERT INTO input VALUES (?, ?, ?, ?, ?)"
        self._run(insert, state.name, state.copy.content, stored, need, pickle.dumps([]))

    def is_left_alone(self, state: DocumentState) -> bool:
        """Tell whether a stored document is neither in the input, nor about to be replaced."""
        query = "SELECT content, replaces FROM input WHERE name = ?"
        content = state.copy.content
        rows = self._run(query, state.name)
        if any(content in (own, *pickle.loads(replaces)) for own, replaces in rows):
            return False
        return any(old == state for _, old in self.find_in_output(state.name))

    def group_input(self) -> Iterator[list[IndexedInputDocument]]:
        """Yield the input documents of an `--append` job, grouped by document id."""
        rows = self._run("SELECT name, rowid, document FROM input ORDER BY name")
        for _, group in groupby(rows, itemgetter(0)):
            yield [IndexedInputDocument(row, *pickle.loads(stored)) for _, row, stored in group]

    def has_shared_names(self) -> bool:
        """Tell whether different texts share a document id, within the output or the input."""
        query = "SELECT 1 FROM {} GROUP BY name HAVING count(DISTINCT content) > 1"
        tables = "output WHERE NOT is_dropped", "input"
        return any(self._run(query.format(table)).fetchone() for table in tables)

    def add_waiting(self, row: int, need: Need, replaces: Iterable[str]) -> None:
        update = "UPDATE input SET need = ?, replaces = ? WHERE rowid = ?"
        self._run(update, need, pickle.dumps(sorted(replaces)), row)

    def limit_waiting(self, limit: int) -> None:
        """Cap the documents to extract at `limit`, leaving out the finished and then the failed.

        Earlier failures are the likeliest to fail again, and so must not hold up new documents.
        """
        order = f"need = '{REDONE}', need = '{RETRIED}', rowid"
        chosen = f"SELECT rowid FROM input WHERE need NOTNULL ORDER BY {order} LIMIT ?"
        update = f"UPDATE input SET need = NULL WHERE need NOTNULL AND rowid NOT IN ({chosen})"
        self._run(update, limit)

    def count_waiting(self) -> Counter[str]:
        query = "SELECT need, count(*) FROM input WHERE need NOTNULL GROUP BY need"
        return Counter(dict(self._run(query)))

    def read_waiting(self) -> Iterator[Document]:
        """Yield the documents to extract. Those of `--redo` come last, in case money runs out."""
        query = "SELECT document FROM input WHERE need NOTNULL ORDER BY need = ?, rowid"
        for (stored,) in self._run(query, REDONE):
            yield pickle.loads(stored)[1]

    def find_need(self, state: DocumentState) -> tuple[Need, list[str]]:
        """Return why a document was extracted, and the hashes of the versions that it replaces."""
        query = "SELECT need, replaces FROM input WHERE name = ? AND content = ? AND need NOTNULL"
        row = self._run(query, state.name, state.copy.content).fetchone()
        return (row[0], pickle.loads(row[1])) if row else ("new", [])

    def has_changes(self) -> bool:
        return next(self._list_changes("TRUE"), None) is not None

    def find_changes(self, file: str) -> dict[Position, PendingDocumentUpdate]:
        changes = self._list_changes("file = ?", file)
        return {pickle.loads(position): change for position, change in changes}

    def list_finished(self, *, new_only: bool = False) -> Iterator[PendingDocumentUpdate]:
        """Yield an update for each newly extracted document to merge, in order of completion."""
        condition = "offset NOTNULL AND NOT is_dropped" + " AND file ISNULL" * new_only
        return (change for _, change in self._list_changes(condition))

    def _list_changes(
        self, condition: str, *values: object
    ) -> Iterator[tuple[bytes, PendingDocumentUpdate]]:
        query = (
            f"SELECT position, offset, is_dropped, new_values FROM output WHERE {condition} "
            "AND (offset NOTNULL OR is_dropped OR new_values NOTNULL) ORDER BY offset"
        )
        for position, offset, is_dropped, new in self._run(query, *values):
            yield (
                position,
                PendingDocumentUpdate(offset, bool(is_dropped), pickle.loads(new) if new else {}),
            )

    def _run(self, statement: str, *values: object) -> sqlite3.Cursor:
        try:
            return self._db.execute(statement, values)
        except sqlite3.OperationalError as error:
            raise ProviderError(
                f"TMPDIR has no room for the documents that wait ({error}); make room there, "
                "or set TMPDIR to a folder on a larger disk"
            ) from None
