"""Expand the paths, folders and patterns that users name into files."""

import glob
import logging
import os
from collections.abc import Iterable, Iterator
from itertools import filterfalse
from pathlib import Path

from spanwise.core.document import INSTALL_OCR
from spanwise.core.errors import UsageError
from spanwise.core.settings import PathLike
from spanwise.io.detect import find_format_by_extension
from spanwise.io.formats import FORMATS
from spanwise.io.located import OnError
from spanwise.io.pdf.pictures import PICTURE_ENDINGS, has_ocr

log = logging.getLogger(__name__)

STANDARD_INPUT = Path("-")

_MAX_NAMES_SHOWN = 3


def find_files(paths: Iterable[Path], on_error: OnError) -> Iterator[Path]:
    """Expand input paths into files, listing each folder or glob pattern in order of name."""
    for path in paths:
        if path.is_dir():
            files = _list_readable_files(path)
        elif not path.exists() and set("*?[") & set(str(path)):
            matches = sorted(glob.glob(str(path), recursive=True))  # noqa: PTH207
            files = _drop_paired_brat_ann_files(list(filterfalse(Path.is_dir, map(Path, matches))))
        else:
            files = [path]
        if not files:
            on_error(UsageError(f"{path} has no file that spanwise reads; check the path"))
        yield from files


def _list_readable_files(folder: Path) -> list[Path]:
    """List a folder's readable files at any depth, except hidden files and Office's lock files."""
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if not path.is_dir()
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    ]
    if unread := [
        path for path in files if not _has_readable_extension(path) and path.suffix != ".conf"
    ]:
        names = ", ".join(path.name for path in unread[:_MAX_NAMES_SHOWN])
        has_pictures = any(path.suffix.lower() in PICTURE_ENDINGS for path in unread)
        message = "%s: %d files of other kinds are passed over, such as %s"
        log.warning(
            message + f". To read pictures, {INSTALL_OCR}" * has_pictures,
            folder,
            len(unread),
            names,
        )
    return _drop_paired_brat_ann_files(list(filter(_has_readable_extension, files)))


def _has_readable_extension(path: Path) -> bool:
    name = find_format_by_extension(path)
    return name is not None and FORMATS[name].can_read and (name != "image" or has_ocr())


def _drop_paired_brat_ann_files(files: list[Path]) -> list[Path]:
    """Drop each .ann file whose .txt file is listed, so that a brat pair is read only once."""
    texts = {path for path in files if path.suffix == ".txt"}
    return [
        path for path in files if path.suffix != ".ann" or path.with_suffix(".txt") not in texts
    ]


def to_path_list(source: PathLike | Iterable[PathLike]) -> list[Path]:
    return [Path(source)] if isinstance(source, str | os.PathLike) else list(map(Path, source))
