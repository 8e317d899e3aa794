"""Search for strings, and normalise them so that they can be compared."""

import unicodedata
from collections.abc import Iterator


def caseless(words: str) -> str:
    """Return the words without letter case, and with their accents composed (NFC)."""
    return words.lower() if words.isascii() else unicodedata.normalize("NFC", words.casefold())


def find_all(haystack: str, needle: str) -> Iterator[int]:
    """Yield the start of each occurrence of `needle`, including occurrences that overlap."""
    start = haystack.find(needle) if needle else -1
    while start >= 0:
        yield start
        start = haystack.find(needle, start + 1)
