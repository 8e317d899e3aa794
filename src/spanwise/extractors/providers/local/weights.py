"""Find, download or convert the GGUF file that a `local:` name stands for, if there is room."""

import hashlib
import logging
import mmap
import re
import shutil
import struct
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil
from filelock import FileLock

from spanwise.core.downloads import retry_download
from spanwise.core.errors import ProviderError, SpanwiseError, UsageError
from spanwise.core.home import make_private_folder

log = logging.getLogger(__name__)


_HUB_NAME = re.compile(r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(?::(?P<choice>[\w./-]+))?")
_PREFERRED_TYPES = ("q4_k_m", "q8_0")
_PUBLISHED_ELSEWHERE = {"HuggingFaceTB/SmolLM3-3B": ["ggml-org/SmolLM3-3B-GGUF"]}
"""The repositories of llama.cpp's makers, for models whose publishers keep no GGUF files."""
_SAFETENSORS = ["model*.safetensors"]
_CONVERTED = "converted.gguf"
_CONFIG_FILES = ["config.json", "tokenizer*.json", "chat_template.jinja"]
_SHARD = re.compile(r"-\d{5}-of-\d{5}")
_NOT_ANOTHER_TYPE = r"(?<!b(?=f16))(?<!i(?=q\d))"
"""A guard that keeps a choice of F16 from matching BF16, and one of Q4 from matching IQ4."""
_GGUF_STRING_TYPE = 8
_MAX_HEADER_BYTES = 64_000_000
_HASHED_PARTS = 1024

_MEMORY_OVERHEAD = 1_000_000_000
"""About how many bytes of memory the context and the program take, beside the weights."""
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
_TRY_SMALLER = "name a smaller model, such as --model local:HuggingFaceTB/SmolLM2-360M-Instruct"


def find_or_download_gguf(name: str) -> Path:
    """Return the path of a local model's GGUF file, downloading or converting it if needed.

    `name` is a file, a safetensors folder, or `OWNER/REPO[:PART_OF_NAME]` on the Hugging Face hub.
    Once a name has been downloaded, the network is not asked about it again.
    """
    path = Path(name).expanduser()
    if path.is_file():
        return path
    hub = _HUB_NAME.fullmatch(name)
    if path.is_dir():
        files = [(file.name, file.stat().st_mtime_ns) for file in sorted(path.iterdir())]
        slug = hashlib.sha256(repr((path.resolve(), files)).encode()).hexdigest()[:16]
    elif hub and not hub["repo"].endswith(".gguf"):
        slug = re.sub("[/:]", "--", name)
    else:
        raise UsageError(f"no model at '{name}'; give a GGUF file, or a hub name as OWNER/REPO")

    folder = make_private_folder() / "models" / slug
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not _list_cached_gguf_files(folder):
            if hub and not path.is_dir():
                _download_model_as_gguf(hub["repo"], hub["choice"], folder)
            else:
                _convert_weights_to_gguf(path, folder)
    return min(_list_cached_gguf_files(folder))


def fingerprint_weights(path: Path) -> str:
    """Hash evenly spaced parts of a file. That is quick, and any other weights differ in some."""
    size, digest = path.stat().st_size, hashlib.sha256()
    with path.open("rb") as file:
        for part in range(_HASHED_PARTS):
            file.seek(size * part // _HASHED_PARTS)
            digest.update(file.read(4096))
    return digest.hexdigest()[:12]


def _list_cached_gguf_files(folder: Path) -> list[Path]:
    return [*folder.glob(_CONVERTED), *folder.glob("published/**/*.gguf")]


def _download_model_as_gguf(repo: str, choice: str | None, folder: Path) -> None:
    def download() -> Path | None:
        for source in (repo, f"{repo}-GGUF", *_PUBLISHED_ELSEWHERE.get(repo, ())):
            if files := _list_hub_gguf_shards(source, choice):
                _download_gguf(source, files, folder)
                return None
        if choice:
            raise UsageError(f"{repo} has no GGUF file to be had with '{choice}' in its name")
        return _download_safetensors(repo, folder)

    try:
        weights = retry_download(download)
    except SpanwiseError:
        raise
    except Exception as error:  # The hub's client raises its HTTP library's errors too.
        cause = str(error).strip().partition("\n")[0] or f"{type(error).__name__}."
        raise ProviderError(
            f"cannot download {repo}: {cause} Check the name and the "
            "connection, or use a file that you have: --model local:FILE.gguf"
        ) from error
    if weights:
        _convert_weights_to_gguf(weights, folder)


def _download_gguf(repo: str, files: list[str], folder: Path) -> None:
    from huggingface_hub import hf_hub_download

    unfinished = folder / "unfinished"
    planned = [hf_hub_download(repo, file, local_dir=unfinished, dry_run=True) for file in files]
    size = sum(download.file_size or 0 for download in planned)
    _check_model_fits_memory(repo, size)
    missing = sum(download.file_size or 0 for download in planned if download.will_download)
    _check_disk_space(repo, [(folder, missing)])
    log.info("Downloading %s from %s (once, %s)", files[0], repo, _to_gigabytes(size))
    for file in files:
        hf_hub_download(repo, file, local_dir=unfinished)
    unfinished.rename(folder / "published")


def _download_safetensors(repo: str, folder: Path) -> Path:
    from huggingface_hub import snapshot_download

    from spanwise.extractors.providers.local.convert import (
        check_convertible_to_gguf,
        estimate_gguf_size,
    )

    config_folder = Path(snapshot_download(repo, allow_patterns=_CONFIG_FILES))
    check_convertible_to_gguf(config_folder)
    planned = snapshot_download(repo, allow_patterns=_SAFETENSORS, dry_run=True)
    converted = estimate_gguf_size(
        config_folder, sum(download.file_size or 0 for download in planned)
    )
    missing = sum(download.file_size or 0 for download in planned if download.will_download)
    _check_model_fits_memory(repo, converted)
    _check_disk_space(repo, [(config_folder, missing), (folder, converted)])
    if missing:
        log.info("Downloading %s (once, %s)", repo, _to_gigabytes(missing))
    return Path(snapshot_download(repo, allow_patterns=_SAFETENSORS))


def _list_hub_gguf_shards(repo: str, choice: str | None) -> list[str]:
    """List the shards of the preferred GGUF model in a Hugging Face repository, if it has one."""
    from huggingface_hub import list_repo_files
    from huggingface_hub.errors import HfHubHTTPError

    try:
        names = sorted(list_repo_files(repo))
    except HfHubHTTPError as error:
        if error.response.status_code not in (401, 403, 404):
            raise  # The hub is busy or down, which does not tell what it has.
        return []
    models = [name for name in names if name.endswith(".gguf") and "mmproj" not in name]
    for wanted in [choice] if choice else [*_PREFERRED_TYPES, ""]:
        part = re.compile(_NOT_ANOTHER_TYPE + re.escape(wanted), re.IGNORECASE)
        if fitting := list(filter(part.search, models)):
            return [name for name in fitting if _SHARD.sub("", name) == _SHARD.sub("", fitting[0])]
    return []


def _convert_weights_to_gguf(source: Path, folder: Path) -> None:
    from spanwise.extractors.providers.local.convert import convert_safetensors_to_gguf

    log.info("Converting the weights for llama.cpp (once)")
    convert_safetensors_to_gguf(source, folder / _CONVERTED)


def read_gguf_metadata(weights: Path, key: str) -> str:
    """Return a string from a GGUF file's metadata, or "" if the file lacks the key.

    It searches for the key, since gguf's reader takes many seconds to pass a large vocabulary.
    """
    entry = struct.pack(f"<Q{len(key)}sI", len(key), key.encode(), _GGUF_STRING_TYPE)
    if not weights.stat().st_size:
        return ""
    with weights.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if (offset := data.find(entry, 0, _MAX_HEADER_BYTES)) < 0:
            return ""
        data.seek(offset + len(entry))
        return data.read(int.from_bytes(data.read(8), "little")).decode(errors="replace")


def _check_disk_space(name: str, needs: Iterable[tuple[Path, int]]) -> None:
    """Raise an error unless there is disk space for a model's files. Folders may share a disk."""
    folders: dict[int, Path] = {}
    totals = Counter[int]()
    for folder, size in needs:
        existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        folders.setdefault(disk := existing.stat().st_dev, existing)
        totals[disk] += size
    for disk, needed in totals.items():
        if (free := shutil.disk_usage(folders[disk]).free) < needed:
            raise ProviderError(
                f"{name} needs {_to_gigabytes(needed)} on the disk of {folders[disk]}, which has "
                f"{_to_gigabytes(free)} free. Make room, set SPANWISE_HOME and HF_HOME to another "
                f"disk, or {_TRY_SMALLER}"
            )


def _check_model_fits_memory(name: str, size: int) -> None:
    """Raise an error if model weights of `size` bytes cannot fit this machine's total memory."""
    needed = size + _MEMORY_OVERHEAD
    if (total := _cap_at_container_memory(psutil.virtual_memory().total)) < needed:
        raise ProviderError(
            f"{name} needs about {_to_gigabytes(needed)} of memory, and this machine has "
            f"{_to_gigabytes(total)}; {_TRY_SMALLER}, or a server. To try it all the same, "
            "download its GGUF file and name that"
        )


def warn_if_low_memory(weights: Path) -> None:
    """Warn if a model's weights may not fit in free memory. A GPU or swap may still hold them."""
    needed = weights.stat().st_size + _MEMORY_OVERHEAD
    if (free := _cap_at_container_memory(psutil.virtual_memory().available)) < needed:
        message = "The model needs about %s of memory, and %s is free. If it stalls or dies, %s"
        log.warning(message, _to_gigabytes(needed), _to_gigabytes(free), _TRY_SMALLER)


def _to_gigabytes(size: int) -> str:
    return f"{size / 1e9:.1f} GB"


def _cap_at_container_memory(memory: int) -> int:
    with suppress(OSError, ValueError):
        return min(memory, int(_CONTAINER_LIMIT.read_bytes()))
    return memory
