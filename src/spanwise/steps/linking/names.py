"""Reduce a name to its words, so that different spellings of it become equal.

Indexes store what this module returns. After any change here, raise `index.VERSION`.
"""

import unicodedata
from functools import lru_cache

import regex

_GREEK = {
    code: f" {unicodedata.name(chr(code)).split()[-1].lower().replace('lamda', 'lambda')} "
    for code in range(ord("α"), ord("ω") + 1)
}
_ROMAN = dict(
    zip(["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"], "123456789", strict=True)
)
_ROMAN |= {"xi": "11", "xii": "12", "xiii": "13", "xiv": "14", "xv": "15"}
_LATIN_ACCENT = regex.compile(r"(?<=\p{Latin})\p{Mn}+|\p{Cf}")
_POSSESSIVE = regex.compile(r"(?<=\w)['’]s\b")
_MINUS = regex.compile(r"(?<=[\d\p{Lu}])[-−](?= (?!and|or)|$)")
_PLURAL_ACRONYM = regex.compile(r"(?<=\p{Lu}{2})s\b")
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
    }.items()
]
"""Rules that make English words singular, and their spelling American."""


def split_words(name: str) -> list[str]:
    """Split a concept's name into words, normalising case, accents, plurals and punctuation."""
    name = _PLURAL_ACRONYM.sub("", _POSSESSIVE.sub("", _MINUS.sub(" negative", name)))
    if name.isascii():
        return list(map(_normalise_word_spelling, _WORD.findall(name.lower())))
    bare = _LATIN_ACCENT.sub("", unicodedata.normalize("NFKD", name)).casefold()
    if not regex.search(r"\p{Greek}{3}", bare):  # Only a lone Greek letter is spelled out.
        bare = bare.translate(_GREEK)
    return list(map(_normalise_word_spelling, _WORD.findall(bare)))


@lru_cache(maxsize=100_000)
def _normalise_word_spelling(word: str) -> str:
    for pattern, replacement in _SPELLINGS:
        word = pattern.sub(replacement, word)
    return _ROMAN.get(word, word)


def make_name_lookup_key(words: list[str]) -> str:
    """Join a name's normalised words into a lookup key, the same for "IL-6", "IL 6" and "IL6"."""
    return _BETWEEN_DIGITS.sub("", " ".join(words))


def make_character_trigrams(words: list[str]) -> set[str]:
    """Return the character trigrams of some words, each word padded with a space at both ends."""
    padded = (f" {word} " for word in words)
    return {word[start : start + 3] for word in padded for start in range(len(word) - 2)}
