"""Find, normalise and number words and names, in any script."""

import unicodedata
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import count

import regex

_IGNORED = regex.compile(r"[\s\p{Cf}\uFE0F]")
_DASH = regex.compile(r"[\p{Pd}−]")
_QUOTES = str.maketrans("‘’′`“”„″", "''''\"\"\"\"")


def casefold_text(words: str) -> str:
    """Case-fold a string and compose its accents (NFC), for case-insensitive comparison."""
    return words.lower() if words.isascii() else unicodedata.normalize("NFC", words.casefold())


def fold_text(text: str) -> str:
    """Normalise a text's case, spacing, Unicode form, dashes and quotes, for loose matching."""
    if text.isascii():
        return "".join(text.split()).lower().replace("`", "'")
    plain = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    return _DASH.sub("-", _IGNORED.sub("", plain)).translate(_QUOTES)


def find_substring_offsets(haystack: str, needle: str) -> Iterator[int]:
    """Yield the offset of each occurrence of a substring, including occurrences that overlap."""
    start = haystack.find(needle) if needle else -1
    while start >= 0:
        yield start
        start = haystack.find(needle, start + 1)


_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー"
"""The scripts that put no spaces between words."""
_ATTACHING = r"\p{Hangul}\p{Arabic}\p{Hebrew}"
"""The scripts that use spaces, but write particles and prepositions as part of a name's word."""
_NUMBER = r"\d+(?:[.,]\d+)*"


def _compile_token_pattern(by_character: str) -> regex.Pattern[str]:
    word = rf"(?:[\p{{L}}--[{by_character}]]\p{{M}}*)+"
    return regex.compile(rf"{_NUMBER}|{word}|(?=\S)\X", regex.V1)


TOKEN = _compile_token_pattern(_UNSPACED)
"""The pattern of a token: a number, a run of letters, or one other character with its accents."""

PIECE = _compile_token_pattern(_UNSPACED + _ATTACHING)
"""Like `TOKEN`, but letter by letter in scripts that attach particles to a name, as Korean does."""

NUMBER = regex.compile(_NUMBER)

WORD = regex.compile(rf"[\S--[{_UNSPACED}]]+|(?=\S)\X", regex.V1)
"""The pattern of a word: what lies between spaces, or one character of a script without spaces."""

_WORD_CHARACTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]"
_RAISED = "[⁰¹²³⁴-⁹⁻]"
_IN_WORD = regex.compile(rf"(?<={_WORD_CHARACTER})(?={_WORD_CHARACTER})", regex.V1)
# A power of ten is one number. After any other number, a superscript is usually a citation.
_IN_NUMBER_OR_LETTER = regex.compile(
    r"(?<=\d)(?=[.,]?\d)|(?<=\d[.,])(?=\d)|(?<=.)(?=\p{M})"
    rf"|(?<=(?<![\w-]|\d[.,])10|{_RAISED})(?={_RAISED})"
)


def is_inside_word(text: str, position: int) -> bool:
    return _IN_WORD.match(text, position) is not None


def is_span_on_word_boundaries(text: str, span: tuple[int, int]) -> bool:
    """Tell whether a span neither starts nor ends inside a word."""
    return not (is_inside_word(text, span[0]) or is_inside_word(text, span[1]))


def splits_number_or_accent(text: str, position: int) -> bool:
    """Tell whether a cut at `position` would split a number, or a letter from its accent."""
    return _IN_NUMBER_OR_LETTER.match(text, position) is not None


def generate_numbered_names(name: str, separator: str) -> Iterator[str]:
    """Yield a name, and then the same name with 2, 3 and so on after it, for ever."""
    yield name
    yield from (f"{name}{separator}{number}" for number in count(2))


@cache
def load_english_words() -> Mapping[str, int]:
    """Return a spelling dictionary's words in small letters, each with how common it is."""
    from spellchecker import SpellChecker

    return SpellChecker().word_frequency.dictionary
