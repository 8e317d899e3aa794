"""Reduce a name to its words, so that different spellings of it become equal.

Indexes store what this module returns. After any change here, raise `index.VERSION`.
"""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import regex

_GREEK = {
    ord(letter): f" {unicodedata.name(letter).split()[-1].lower().replace('lamda', 'lambda')} "
    for small in map(chr, range(ord("α"), ord("ω") + 1))
    for letter in (small, small.upper())
}
_ROMAN = dict(
    zip(["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"], "123456789", strict=True)
)
_ROMAN |= {"xi": "11", "xii": "12", "xiii": "13", "xiv": "14", "xv": "15"}
_LATIN_ACCENT = regex.compile(r"(?<=\p{Latin})\p{Mn}+|\p{Cf}")
_POSSESSIVE = regex.compile(r"(?<=\w)['’]s\b")
_MINUS = regex.compile(r"(?<=[\d\p{Lu}])[-−](?= (?!and|or)|$)")
_PLURAL_ACRONYM = regex.compile(r"(?<=\p{Lu}{2})s\b")
_AFTER_PREFIX = regex.compile(
    r"(?i)(?<=\b(?:non|anti|un|ex|pre|post|sub|para|pseudo|hyper|hypo))[-‐‑ ](?=\p{L}{3})"
)
"""The hyphen in "pre-eclampsia", which is one word, and no kind of eclampsia."""
_WORD = regex.compile(r"\d+|[\p{L}\p{M}]+|[+#]")
_BETWEEN_DIGITS = regex.compile(r"(?<!\d) | (?!\d)")
_SPELLINGS = [
    (regex.compile(pattern), replacement)
    for pattern, replacement in {
        r"(?<=...)ies$": "y",
        r"(?<=..[sc]h|..x|..ss)es$": "",
        r"(?<=...[^siu])s$": "",
        r"[ao]e(?=.)": "e",
        r"(?<=...)our$": "or",
        r"sulph": "sulf",
        r"isation$": "ization",
        r"^hcl$": "hydrochloride",
    }.items()
]
"""Rules that make English words singular, and their spelling American."""


def split_words(name: str) -> list[str]:
    """Split a concept's name into words, normalising case, accents, plurals and punctuation."""
    return list(map(normalise_word, split_written_words(name)))


def split_written_words(name: str) -> list[str]:
    """Split a name into words that keep their letter case and their spelling."""
    name = _PLURAL_ACRONYM.sub("", _POSSESSIVE.sub("", _MINUS.sub(" negative", name)))
    if not name.isascii():
        name = _LATIN_ACCENT.sub("", unicodedata.normalize("NFKD", name))
        if not regex.search(r"\p{Greek}{3}", name):  # Only a lone Greek letter is spelled out.
            name = name.translate(_GREEK)
    return _WORD.findall(_AFTER_PREFIX.sub("", name))


@lru_cache(maxsize=100_000)
def normalise_word(word: str) -> str:
    word = word.casefold()
    for pattern, replacement in _SPELLINGS:
        word = pattern.sub(replacement, word)
    return _ROMAN.get(word, word)


def make_name_lookup_key(words: list[str]) -> str:
    """Join a name's normalised words into a lookup key, the same for "IL-6", "IL 6" and "IL6"."""
    return _BETWEEN_DIGITS.sub("", " ".join(words))


def make_character_trigrams(words: Iterable[str]) -> set[str]:
    """Return the character trigrams of some words, each word padded with a space at both ends."""
    padded = (f" {word} " for word in words)
    return {word[start : start + 3] for word in padded for start in range(len(word) - 2)}
