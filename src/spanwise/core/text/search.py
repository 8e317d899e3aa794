"""Plain string search."""

import unicodedata
from collections.abc import Iterator


def caseless(words: str) -> str:
    """Without letter case, and with accents composed however they were typed."""
    return words.lower() if words.isascii() else unicodedata.normalize("NFC", words.casefold())


def find_all(haystack: str, needle: str) -> Iterator[int]:
    """Where each occurrence starts, overlapping ones included."""
    start = haystack.find(needle) if needle else -1
    while start >= 0:
        yield start
        start = haystack.find(needle, start + 1)
