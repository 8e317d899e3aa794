"""A model that remembers its replies in SQLite, so that a repeated run costs nothing."""

import asyncio
import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from weakref import WeakValueDictionary

from spanwise.core.errors import UsageError
from spanwise.models.protocol import Model, Reply, Request

# Applied in order; `PRAGMA user_version` counts those that a file has had. Append only.
_MIGRATIONS = (
    """CREATE TABLE IF NOT EXISTS replies (
        key BLOB PRIMARY KEY,
        text BLOB NOT NULL,
        finish TEXT NOT NULL,
        input_tokens INTEGER NOT NULL,
        output_tokens INTEGER NOT NULL
    )""",
)


class CachedModel:
    def __init__(self, model: Model, path: Path) -> None:
        self.name, self.identity = model.name, model.identity
        self.modes, self.context_size = model.modes, model.context_size
        self.concurrency = model.concurrency
        self._model, self._path = model, path
        self._in_flight: WeakValueDictionary[bytes, asyncio.Lock] = WeakValueDictionary()
        with self._explained():
            path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(
                path, timeout=60, isolation_level=None, check_same_thread=False
            )
            self._migrate()

    async def ask(self, request: Request) -> Reply:
        key = self._key(request)
        # Equal requests take turns, so that the second is answered by the first one's reply.
        async with self._in_flight.setdefault(key, asyncio.Lock()):
            if not request.fresh and (stored := self._get(key)):
                return stored
            reply = await self._model.ask(request)
            self._put(key, reply)
            return reply

    def close(self) -> None:
        self._db.close()

    def _key(self, request: Request) -> bytes:
        """Unset fields are left out, so that adding one to `Request` keeps the old keys."""
        asked = {f.name: getattr(request, f.name) for f in fields(request) if f.compare}
        stated = sorted((name, value) for name, value in asked.items() if value is not None)
        return hashlib.sha256(json.dumps([self.identity, stated]).encode()).digest()

    def _get(self, key: bytes) -> Reply | None:
        query = "SELECT text, finish, input_tokens, output_tokens FROM replies WHERE key = ?"
        with self._explained():
            row = self._db.execute(query, (key,)).fetchone()
        if row is None:
            return None
        return Reply(row[0].decode(errors="surrogatepass"), row[1], row[2], row[3], cached=True)

    def _put(self, key: bytes, reply: Reply) -> None:
        text = reply.text.encode(errors="surrogatepass")
        row = (key, text, reply.finish, reply.input_tokens, reply.output_tokens)
        with self._explained():
            self._db.execute("INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?, ?)", row)

    def _migrate(self) -> None:
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("PRAGMA synchronous = NORMAL")
        (done,) = self._db.execute("PRAGMA user_version").fetchone()
        if done > len(_MIGRATIONS):
            raise UsageError(f"{self._path} is from a newer spanwise; upgrade, or use --no-cache")
        for version, statement in enumerate(_MIGRATIONS[done:], start=done + 1):
            self._db.executescript(
                f"BEGIN IMMEDIATE; {statement}; PRAGMA user_version = {version}; COMMIT"
            )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise UsageError(
                f"cannot use the reply cache {self._path}: {error}. "
                "Move that file away, set SPANWISE_HOME, or use --no-cache"
            ) from error
