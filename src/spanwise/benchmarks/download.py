"""Download corpus files from a pinned commit, and check each against its hash."""

import hashlib
import logging
import os
import shutil
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

from spanwise.core.downloads import retry_download
from spanwise.core.errors import UsageError
from spanwise.core.home import cache_home, make_private_folder

log = logging.getLogger(__name__)

_ORIGIN = "https://raw.githubusercontent.com"
_REMEDY = (
    "Try again, point SPANWISE_DATA_MIRROR at a folder or URL that has it, "
    "or give your own copy with --data PATH"
)


def locate_cached_corpus_file(address: str) -> Path:
    return cache_home() / "corpora" / address


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fetch_corpus_files(pinned: dict[str, str]) -> list[Path]:
    """Return the local paths of corpus files, downloading any that are missing or corrupt.

    `pinned` maps each file's GitHub address, written as `OWNER/REPO/COMMIT/PATH`, to its SHA-256.
    """
    paths = {address: locate_cached_corpus_file(address) for address in pinned}
    missing = [
        address
        for address, sha256 in pinned.items()
        if not (paths[address].is_file() and hash_file(paths[address]) == sha256)
    ]
    if missing:
        more = f" and {len(missing) - 1} more" if len(missing) > 1 else ""
        log.info("Fetching %s%s", paths[missing[0]].name, more)
    for address in missing:
        _download_corpus_file(address, pinned[address])
    return list(paths.values())


def _download_corpus_file(address: str, sha256: str) -> None:
    import pooch

    target = locate_cached_corpus_file(address)
    make_private_folder()
    pooch.get_logger().setLevel(logging.WARNING)
    mirror = (os.environ.get("SPANWISE_DATA_MIRROR") or _ORIGIN).rstrip("/")
    parts = urlsplit(mirror)
    if parts.scheme in ("http", "https"):
        source = f"{mirror}/{quote(address)}"
        downloader = pooch.HTTPDownloader(timeout=60)
        shown = source.replace(parts.netloc, parts.netloc.rpartition("@")[2], 1)
    else:
        folder = url2pathname(parts.path) if parts.scheme == "file" else mirror
        source = shown = str(Path(folder).expanduser() / address)
        downloader = _copy_from_local_mirror

    try:
        place = target.name, target.parent
        retry_download(lambda: pooch.retrieve(source, sha256, *place, downloader=downloader))
    except OSError as error:
        raise UsageError(
            f"cannot fetch {shown}: {_describe_download_error(error)}. {_REMEDY}"
        ) from None
    except ValueError:
        raise UsageError(f"{shown} is corrupt: its SHA-256 is not {sha256}. {_REMEDY}") from None


def _copy_from_local_mirror(source: str, target: str, _: Any) -> None:
    shutil.copyfile(source, target)


def _describe_download_error(error: OSError) -> str:
    response = getattr(error, "response", None)
    if response is not None:
        return f"the server answered {response.status_code}"
    return error.strerror or "the connection failed"
