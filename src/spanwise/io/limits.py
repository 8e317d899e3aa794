"""Limits that lie far above real use, and stop a damaged or hostile file early."""

from itertools import chain
from typing import Any
from zipfile import ZipFile

from spanwise.core.errors import UsageError

MAX_TEXT_LENGTH = 20_000_000
"""The most characters in one document."""
MAX_BYTES_AT_ONCE = 500_000_000
"""The most bytes in a line, or in a file that has to be read whole."""
MAX_DEPTH = 100
"""The most levels to which JSON and XML may be nested."""
_ANY_EXPANSION_UP_TO = 50_000_000
_MAX_EXPANSION = 100


def check_text_length(length: int, location: object) -> None:
    if length > MAX_TEXT_LENGTH:
        raise UsageError(f"{location} has more than {MAX_TEXT_LENGTH:,} characters; split it")


def check_byte_size_limit(size: int, location: object) -> None:
    if size > MAX_BYTES_AT_ONCE:
        raise UsageError(
            f"{location} is more than {MAX_BYTES_AT_ONCE // 10**6} MB in one piece; split it"
        )


def check_nesting_depth(depth: int, location: object) -> None:
    if depth > MAX_DEPTH:
        raise UsageError(f"{location} is nested more than {MAX_DEPTH} deep; check that it is sound")


def check_json_nesting_depth(value: Any, location: object) -> None:
    level = [value]
    depth = 0
    while level := [member for member in level if isinstance(member, dict | list)]:
        check_nesting_depth(depth := depth + 1, location)
        members = (holder.values() if isinstance(holder, dict) else holder for holder in level)
        level = list(chain.from_iterable(members))


def check_decompression_ratio(packed: int, unpacked: int, location: object) -> None:
    if unpacked > max(_ANY_EXPANSION_UP_TO, _MAX_EXPANSION * packed):
        raise UsageError(
            f"{location} expands more than {_MAX_EXPANSION} times; check that it is sound"
        )


def check_for_zip_bomb(archive: ZipFile, location: object) -> None:
    """Reject a zip bomb by its declared sizes, beyond which `zipfile` never reads."""
    members = archive.infolist()
    unpacked = sum(member.file_size for member in members)
    check_decompression_ratio(sum(member.compress_size for member in members), unpacked, location)
    check_byte_size_limit(unpacked, location)
