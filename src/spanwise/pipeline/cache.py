"""Show and prune what spanwise keeps in its cache folder."""

import time
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from spanwise.core.errors import UsageError, suggest_spelling
from spanwise.core.home import cache_home
from spanwise.extractors.providers.cache import CACHE_FILE, ReplyCache, ReplyCacheStats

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
class CachePruningResult:
    """The number of replies that were deleted from the cache, and of bytes that this freed."""

    replies: int
    freed: int


def describe_cache_contents() -> dict[str, Any]:
    """List the cache folder's files and each model's cached replies as JSON, sized in bytes."""
    files = [
        {
            "path": str(path.relative_to(cache_home())),
            "holds": kind,
            "bytes": _measure_disk_usage(path),
        }
        for pattern, kind in _CONTENTS.items()
        for path in sorted(cache_home().glob(pattern))
    ]
    replies = [
        {"model": cached.model, "replies": cached.replies, "bytes": cached.size}
        | {
            "oldest": _timestamp_to_iso_date(cached.oldest),
            "newest": _timestamp_to_iso_date(cached.newest),
        }
        for cached in _count_cached_replies()
    ]
    return {"folder": str(cache_home()), "files": files, "replies": replies}


def prune_cached_replies(days: float | None, model: str | None) -> CachePruningResult:
    """Delete cached model replies older than `days` and from `model`. None matches any."""
    models = [cached.model for cached in _count_cached_replies()]
    if model is not None and model not in models:
        remedy = suggest_spelling(model, models) if models else "the cache has none at all"
        raise UsageError(f"the cache has no replies of '{model}'; {remedy}")
    before = None if days is None else time.time() - days * _SECONDS_IN_DAY
    size, count = _measure_reply_cache_bytes(), 0
    if models:
        with closing(ReplyCache(cache_home() / CACHE_FILE)) as cache:
            count = cache.prune(before, model)
    for damaged in cache_home().glob("replies.damaged-*") if model is None else ():
        if before is None or damaged.stat().st_mtime < before:
            damaged.unlink()
    return CachePruningResult(count, max(size - _measure_reply_cache_bytes(), 0))


def _count_cached_replies() -> list[ReplyCacheStats]:
    with closing(ReplyCache(cache_home() / CACHE_FILE)) as cache:
        return cache.count_by_model() if cache.path.exists() else []


def _measure_reply_cache_bytes() -> int:
    return sum(map(_measure_disk_usage, cache_home().glob(_DATABASES)))


def _measure_disk_usage(path: Path) -> int:
    """Return the size in bytes of a folder, or of a SQLite file with its write-ahead log."""
    files = path.rglob("*") if path.is_dir() else [path, Path(f"{path}-wal")]
    return sum(file.lstat().st_size for file in files if file.is_file())


def _timestamp_to_iso_date(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).date().isoformat()
