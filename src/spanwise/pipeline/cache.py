"""Show and prune what spanwise keeps in its cache folder."""

import time
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from spanwise.core.errors import UsageError, suggest
from spanwise.core.home import home
from spanwise.extractors.providers.cache import CACHE_FILE, ReplyCache, StoredReplies

_SECONDS_IN_DAY = 86_400
_DATABASES = "replies*.sqlite"
_CONTENTS = {
    _DATABASES: "replies, which quote your texts",
    "models/*": "weights",
    "corpora": "benchmarks",
    "vocabularies": "indexes of vocabularies",
    "runs": "runs without an --out, with their texts",
    "receipts": "hashes of outputs",
}
"""What the paths that match each pattern hold, in words for the user."""


@dataclass(frozen=True)
class Pruned:
    """The number of replies that were deleted from the cache, and of bytes that this freed."""

    replies: int
    freed: int


def describe_cache() -> dict[str, Any]:
    """Describe the files, and the replies of each model, as JSON values. Sizes are in bytes."""
    files = [
        {"path": str(path.relative_to(home())), "holds": kind, "bytes": _measure(path)}
        for pattern, kind in _CONTENTS.items()
        for path in sorted(home().glob(pattern))
    ]
    replies = [
        {"model": cached.model, "replies": cached.replies, "bytes": cached.size}
        | {"oldest": _to_date(cached.oldest), "newest": _to_date(cached.newest)}
        for cached in _count_replies()
    ]
    return {"folder": str(home()), "files": files, "replies": replies}


def prune_replies(days: float | None, model: str | None) -> Pruned:
    """Delete the replies that are older than `days` and are from `model`. None matches any."""
    models = [cached.model for cached in _count_replies()]
    if model is not None and model not in models:
        remedy = suggest(model, models) if models else "the cache has none at all"
        raise UsageError(f"the cache has no replies of '{model}'; {remedy}")
    before = None if days is None else time.time() - days * _SECONDS_IN_DAY
    size, count = _measure_databases(), 0
    if models:
        with closing(ReplyCache(home() / CACHE_FILE)) as cache:
            count = cache.prune(before, model)
    for damaged in home().glob("replies.damaged-*") if model is None else ():
        if before is None or damaged.stat().st_mtime < before:
            damaged.unlink()
    return Pruned(count, max(size - _measure_databases(), 0))


def _count_replies() -> list[StoredReplies]:
    with closing(ReplyCache(home() / CACHE_FILE)) as cache:
        return cache.count_by_model() if cache.path.exists() else []


def _measure_databases() -> int:
    return sum(map(_measure, home().glob(_DATABASES)))


def _measure(path: Path) -> int:
    """Return the bytes of a folder, or of a database with the log that lies beside it."""
    files = path.rglob("*") if path.is_dir() else [path, Path(f"{path}-wal")]
    return sum(file.lstat().st_size for file in files if file.is_file())


def _to_date(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).date().isoformat()
