"""These limits lie far above real use, and stop a damaged or hostile file early."""

from typing import Any
from zipfile import ZipFile

from spanwise.core.errors import UsageError

MAX_TEXT_LENGTH = 20_000_000
"""One document may have this many characters."""
MAX_BYTES_AT_ONCE = 500_000_000
"""A line, or a file that has to be read whole, may have this many bytes."""
MAX_DEPTH = 100
"""JSON and XML may be nested this many levels deep."""
_ANY_EXPANSION_UP_TO = 50_000_000
_MAX_EXPANSION = 100


def check_text(length: int, location: object) -> None:
    if length > MAX_TEXT_LENGTH:
        raise UsageError(f"{location} has more than {MAX_TEXT_LENGTH:,} characters; split it")


def check_size(size: int, location: object) -> None:
    if size > MAX_BYTES_AT_ONCE:
        raise UsageError(
            f"{location} is more than {MAX_BYTES_AT_ONCE // 10**6} MB in one piece; split it"
        )


def check_depth(depth: int, location: object) -> None:
    if depth > MAX_DEPTH:
        raise UsageError(f"{location} is nested more than {MAX_DEPTH} deep; check that it is sound")


def check_nesting(value: Any, location: object) -> None:
    level = [value]
    depth = 0
    while level := [each for each in level if isinstance(each, dict | list)]:
        check_depth(depth := depth + 1, location)
        level = [
            inner for each in level for inner in (each.values() if isinstance(each, dict) else each)
        ]


def check_expansion(packed: int, unpacked: int, location: object) -> None:
    if unpacked > max(_ANY_EXPANSION_UP_TO, _MAX_EXPANSION * packed):
        raise UsageError(
            f"{location} expands more than {_MAX_EXPANSION} times; check that it is sound"
        )


def check_archive(archive: ZipFile, location: object) -> None:
    """Check the sizes that a zip file states. `zipfile` never reads beyond those."""
    members = archive.infolist()
    unpacked = sum(each.file_size for each in members)
    check_expansion(sum(each.compress_size for each in members), unpacked, location)
    check_size(unpacked, location)
