"""Show and prune what spanwise keeps in its cache folder."""

import time
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from spanwise.core.errors import UsageError, suggest
from spanwise.core.home import home
from spanwise.extractors.providers.cache import REPLIES, ReplyCache, StoredReplies

_SECONDS_IN_DAY = 86_400
_FOLDERS = {
    "models/*": "weights",
    "corpora": "benchmarks",
    "vocabularies": "indexes of vocabularies",
    "runs": "runs without an --out, with their texts",
    "receipts": "hashes of outputs",
}


@dataclass(frozen=True)
class Pruned:
    replies: int
    freed: int
    """The folder has become this many bytes smaller."""


def describe_cache() -> dict[str, Any]:
    """Describe the files, and the replies of each model, as JSON values. Sizes are in bytes."""
    kinds = {"replies*.sqlite": "replies, which quote your texts"} | _FOLDERS
    files = [
        {"path": str(path.relative_to(home())), "holds": kind, "bytes": _measure(path)}
        for pattern, kind in kinds.items()
        for path in sorted(home().glob(pattern))
    ]
    replies = [
        {"model": each.model, "replies": each.replies, "bytes": each.size}
        | {"oldest": _to_date(each.oldest), "newest": _to_date(each.newest)}
        for each in _count_replies()
    ]
    return {"folder": str(home()), "files": files, "replies": replies}


def prune_replies(days: float | None, model: str | None) -> Pruned:
    """Delete the replies that are older than so many days and are of this model, where stated."""
    models = [each.model for each in _count_replies()]
    if model is not None and model not in models:
        remedy = suggest(model, models) if models else "the cache has none at all"
        raise UsageError(f"the cache has no replies of '{model}'; {remedy}")
    before = None if days is None else time.time() - days * _SECONDS_IN_DAY
    size, count = sum(map(_measure, home().glob("replies*.sqlite"))), 0
    if models:
        with closing(ReplyCache(home() / REPLIES)) as cache:
            count = cache.prune(before, model)
    for damaged in home().glob("replies.damaged-*") if model is None else ():
        if before is None or damaged.stat().st_mtime < before:
            damaged.unlink()
    return Pruned(count, max(size - sum(map(_measure, home().glob("replies*.sqlite"))), 0))


def _count_replies() -> list[StoredReplies]:
    with closing(ReplyCache(home() / REPLIES)) as cache:
        return cache.count_by_model() if cache.path.exists() else []


def _measure(path: Path) -> int:
    """A database's size includes that of its log, which lies beside it while it is open."""
    files = path.rglob("*") if path.is_dir() else [path, Path(f"{path}-wal")]
    return sum(each.lstat().st_size for each in files if each.is_file())


def _to_date(seconds: int) -> str:
    return datetime.fromtimestamp(seconds, UTC).date().isoformat()
