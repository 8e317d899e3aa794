"""Plain string search."""

from collections.abc import Iterator


def find_all(haystack: str, needle: str) -> Iterator[int]:
    """Where each occurrence starts, overlapping ones included."""
    start = haystack.find(needle) if needle else -1
    while start >= 0:
        yield start
        start = haystack.find(needle, start + 1)
