"""Corpus files by pinned commit, checked by hash, and stored whole or not at all."""

import hashlib
import logging
import os
import shutil
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

from spanwise.core.errors import UsageError
from spanwise.core.home import home

log = logging.getLogger(__name__)

_ORIGIN = "https://raw.githubusercontent.com"
_REMEDY = (
    "Try again, point SPANWISE_DATA_MIRROR at a folder or URL that has it, "
    "or give your own copy with --data PATH"
)


def stored_at(address: str) -> Path:
    return home() / "corpora" / address


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fetch(address: str, sha256: str) -> Path:
    """`address` is `OWNER/REPO/COMMIT/PATH`. A stored copy that is damaged is fetched again."""
    target = stored_at(address)
    if target.is_file() and digest_of(target) == sha256:
        return target
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    mirror = (os.environ.get("SPANWISE_DATA_MIRROR") or _ORIGIN).rstrip("/")
    parts = urlsplit(mirror)
    if parts.scheme in ("http", "https"):
        source, downloader = f"{mirror}/{quote(address)}", pooch.HTTPDownloader(timeout=60)
        shown = source.replace(parts.netloc, parts.netloc.rpartition("@")[2], 1)
    else:
        folder = url2pathname(parts.path) if parts.scheme == "file" else mirror
        source = shown = str(Path(folder).expanduser() / address)
        downloader = _copy

    log.info("Fetching %s", target.name)
    try:
        pooch.retrieve(source, sha256, target.name, target.parent, downloader=downloader)
    except OSError as error:
        raise UsageError(f"cannot fetch {shown}: {_cause(error)}. {_REMEDY}") from None
    except ValueError:
        raise UsageError(f"{shown} is corrupt: its SHA-256 is not {sha256}. {_REMEDY}") from None
    return target


def _copy(source: str, target: str, _: Any) -> None:
    shutil.copyfile(source, target)


def _cause(error: OSError) -> str:
    response = getattr(error, "response", None)
    if response is not None:
        return f"the server answered {response.status_code}"
    return error.strerror or "the connection failed"
