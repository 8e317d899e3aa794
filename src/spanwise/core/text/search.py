"""Search for strings, and normalise them so that they can be compared."""

import unicodedata
from collections.abc import Iterator

import regex

_IGNORED = regex.compile(r"[\s\p{Cf}\uFE0F]")
_DASH = regex.compile(r"[\p{Pd}−]")
_QUOTES = str.maketrans("‘’′`“”„″", "''''\"\"\"\"")


def caseless(words: str) -> str:
    """Return the words without letter case, and with their accents composed (NFC)."""
    return words.lower() if words.isascii() else unicodedata.normalize("NFC", words.casefold())


def fold(text: str) -> str:
    """Return the text without differences of case, spacing, Unicode form, dashes or quotes."""
    if text.isascii():
        return "".join(text.split()).lower().replace("`", "'")
    plain = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    return _DASH.sub("-", _IGNORED.sub("", plain)).translate(_QUOTES)


def find_all(haystack: str, needle: str) -> Iterator[int]:
    """Yield the start of each occurrence of `needle`, including occurrences that overlap."""
    start = haystack.find(needle) if needle else -1
    while start >= 0:
        yield start
        start = haystack.find(needle, start + 1)
