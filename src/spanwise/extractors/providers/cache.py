"""Cache replies in SQLite, so that a repeated run costs nothing and a stopped one loses nothing."""

import hashlib
import json
import logging
import sqlite3
import time
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from spanwise.core.errors import ProviderError
from spanwise.core.home import restrict_path_to_owner
from spanwise.core.version import refuse_newer_format
from spanwise.extractors.providers.protocol import Reply, Request, sanitise_model_reply

log = logging.getLogger(__name__)

CACHE_FILE = "replies.sqlite"

# Applied in order; `PRAGMA user_version` counts those that a file has had. Append only.
_MIGRATIONS = (
    """CREATE TABLE IF NOT EXISTS replies (
        key BLOB PRIMARY KEY,
        text BLOB NOT NULL,
        finish TEXT NOT NULL,
        input_tokens INTEGER NOT NULL,
        output_tokens INTEGER NOT NULL
    )""",
    """ALTER TABLE replies ADD COLUMN details TEXT;
    CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL)""",
    """ALTER TABLE replies ADD COLUMN model TEXT NOT NULL DEFAULT 'unknown';
    ALTER TABLE replies ADD COLUMN stored INTEGER;
    UPDATE replies SET stored = strftime('%s', 'now')""",
)
_DETAILS = ("reused_tokens", "stored_tokens", "batched", "changes", "cost", "logprobs")
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def make_reply_cache_key(identity: str, request: Request) -> bytes:
    """Hash a model's identity and a chat request into a key for the reply cache.

    Unset fields are left out, so that a new field leaves the old keys unchanged.
    """
    names = sorted(field.name for field in fields(request) if field.compare)
    pairs = [(name, value) for name in names if (value := getattr(request, name)) is not None]
    return hashlib.sha256(json.dumps([identity, pairs]).encode()).digest()


class ReplyCacheStats(NamedTuple):
    """The count, size and date range of one model's cached replies. Times are Unix timestamps."""

    model: str
    replies: int
    size: int
    oldest: int
    newest: int


class ReplyCache:
    """A SQLite cache of model replies, which processes may share. Each write commits at once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._db: sqlite3.Connection | None = None

    def check(self) -> None:
        """Open the reply cache now, so that a broken one stops a job before it spends money."""
        self._execute("SELECT 1 FROM replies LIMIT 1")

    def get(self, key: bytes) -> Reply | None:
        query = (
            "SELECT text, finish, input_tokens, output_tokens, details FROM replies WHERE key = ?"
        )
        if not (rows := self._execute(query, key)):
            return None
        text, finish, input_tokens, output_tokens, details = rows[0]
        try:
            words = text.decode(errors="surrogatepass")
            stored = json.loads(details or "{}")
            reply = Reply(words, finish, input_tokens, output_tokens, cached=True, **stored)
            return sanitise_model_reply(reply)  # An old cache may hold unchecked counts.
        except (ValueError, TypeError, AttributeError):
            return None  # A damaged row counts as a miss.

    def put(self, key: bytes, reply: Reply, model: str) -> None:
        details = {name: value for name in _DETAILS if (value := getattr(reply, name))}
        text = reply.text.encode(errors="surrogatepass")
        tokens = reply.input_tokens, reply.output_tokens
        row = key, text, reply.finish, *tokens, json.dumps(details), model, int(time.time())
        self._execute("INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *row)

    def count_by_model(self) -> list[ReplyCacheStats]:
        size = "sum(length(key) + length(text) + coalesce(length(details), 0))"
        columns = f"model, count(*), {size}, min(stored), max(stored)"
        rows = self._execute(f"SELECT {columns} FROM replies GROUP BY model ORDER BY 3 DESC")
        return [ReplyCacheStats(*row) for row in rows]

    def prune(self, before: float | None, model: str | None) -> int:
        """Delete and count the cached replies of `model` older than `before`. None means any."""
        condition = "(?1 IS NULL OR stored < ?1) AND (?2 IS NULL OR model = ?2)"
        self._execute(f"DELETE FROM replies WHERE {condition}", before, model)
        count: int = self._execute("SELECT changes()")[0][0]
        # Until the file is rewritten, it keeps its size and the deleted words.
        self._execute("VACUUM")
        self._execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return count

    def get_notes(self, prefix: str) -> dict[str, Any]:
        """Return the cached metadata about servers and batches whose keys start with `prefix`."""
        rows = self._execute(
            "SELECT key, value FROM notes WHERE substr(key, 1, ?) = ?", len(prefix), prefix
        )
        return {key: json.loads(value) for key, value in rows}

    def put_note(self, key: str, value: Any) -> None:
        """Cache JSON metadata about a server or a batch job under `key`. None deletes it."""
        if value is None:
            self._execute("DELETE FROM notes WHERE key = ?", key)
        else:
            self._execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", key, json.dumps(value))

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db = None

    def _execute(self, statement: str, *values: Any) -> list[Any]:
        try:
            try:
                return self._connect().execute(statement, values).fetchall()
            except sqlite3.DatabaseError as error:
                if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _DAMAGE_CODES:
                    raise
                self._set_aside()
                return self._connect().execute(statement, values).fetchall()
        except (sqlite3.Error, OSError) as error:
            raise ProviderError(
                f"cannot use the reply cache {self.path}: {error}. "
                "Make room on its disk, or set SPANWISE_HOME"
            ) from None

    def _connect(self) -> sqlite3.Connection:
        if self._db is None:
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
            with FileLock(f"{self.path}.lock"):
                if not self.path.exists():
                    self.path.touch(0o600)  # SQLite gives its other files the same mode.
                for file in self.path.parent.glob(f"{self.path.stem}.*sqlite*"):
                    restrict_path_to_owner(file)
                self._db = sqlite3.connect(
                    self.path, timeout=60, isolation_level=None, check_same_thread=False
                )
                self._inode = self.path.stat().st_ino
                try:
                    self._migrate(self._db)
                except BaseException:
                    self.close()
                    raise
        return self._db

    def _migrate(self, db: sqlite3.Connection) -> None:
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA synchronous = NORMAL")
        (done,) = db.execute("PRAGMA user_version").fetchone()
        refuse_newer_format(self.path, done, len(_MIGRATIONS))
        for version, statements in enumerate(_MIGRATIONS[done:], start=done + 1):
            db.executescript(
                f"BEGIN IMMEDIATE; {statements}; PRAGMA user_version = {version}; COMMIT"
            )

    def _set_aside(self) -> None:
        """Rename a damaged cache file, so that a new one can take its place."""
        self.close()
        with FileLock(f"{self.path}.lock"):
            if not self.path.exists() or self.path.stat().st_ino != self._inode:
                return  # Another process has already renamed it.
            aside = self.path.with_name(f"{self.path.stem}.damaged-{time.time_ns()}.sqlite")
            for ending in ("-wal", "-shm", ""):
                with suppress(FileNotFoundError):
                    Path(f"{self.path}{ending}").rename(f"{aside}{ending}")
        log.warning("The reply cache is damaged. It is now %s, and a new one is begun", aside)
