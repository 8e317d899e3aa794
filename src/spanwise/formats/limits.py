"""Bounds on what is read. They lie far above real use, and stop a damaged or hostile file early."""

from typing import Any
from zipfile import ZipFile

from spanwise.core.errors import UsageError

LONGEST_TEXT = 20_000_000
"""Characters in one document."""
LARGEST_PIECE = 500_000_000
"""Bytes that must be held at once: a line, or a file that is not read by lines or articles."""
DEEPEST = 100
"""Levels of JSON or XML."""
_ANY_EXPANSION_UP_TO = 50_000_000
_MOST_EXPANSION = 100


def check_text(length: int, place: object) -> None:
    if length > LONGEST_TEXT:
        raise UsageError(f"{place} has more than {LONGEST_TEXT:,} characters; split it")


def check_piece(size: int, place: object) -> None:
    if size > LARGEST_PIECE:
        raise UsageError(f"{place} is more than {LARGEST_PIECE // 10**6} MB in one piece; split it")


def check_depth(depth: int, place: object) -> None:
    if depth > DEEPEST:
        raise UsageError(f"{place} is nested more than {DEEPEST} deep; check that it is sound")


def check_nesting(value: Any, place: object) -> None:
    level, depth = [value], 0
    while level := [each for each in level if isinstance(each, dict | list)]:
        check_depth(depth := depth + 1, place)
        level = [
            inner for each in level for inner in (each.values() if isinstance(each, dict) else each)
        ]


def check_expansion(packed: int, unpacked: int, place: object) -> None:
    if unpacked > max(_ANY_EXPANSION_UP_TO, _MOST_EXPANSION * packed):
        raise UsageError(
            f"{place} expands more than {_MOST_EXPANSION} times; check that it is sound"
        )


def check_archive(archive: ZipFile, place: object) -> None:
    """By the sizes that it states, past which `zipfile` does not read."""
    members = archive.infolist()
    unpacked = sum(each.file_size for each in members)
    check_expansion(sum(each.compress_size for each in members), unpacked, place)
    check_piece(unpacked, place)
