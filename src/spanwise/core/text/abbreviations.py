"""Find the abbreviations that a text defines, as in "heart failure (HF)"."""

import re
from collections.abc import Mapping
from itertools import islice

from spanwise.core.text.words import is_inside_word

_CHARACTERS_PER_LETTER = 15
"""The most characters that a long form may have for each letter of its short form."""
_MOST_DEFINITIONS = 1000
_LONGEST_EXPANSION = 500
"""The most characters after expansion. Long forms that use each other could grow exponentially."""
_DEFINITION = re.compile(
    r"(?<=\S)\s{0,3}[(\[]\s{0,3}([^\W_][^\s()\[\],;]{0,9}(?: \w{1,3})?)\s{0,3}[)\],;]"
)
_REVERSE_DEFINITION = re.compile(r"\b([^\W_][\w-]{1,9}) ?[(\[]([^\W\d][^()\[\],;=]{3,150})[)\],;]")
_CODE = re.compile(r".[A-Z]|[A-Za-z].*\d")
_BOUNDARY = re.compile(r"[.;:!?] |[()\[\]]\s|\s[()\[\]]|\n\s*\n")


def find_abbreviations(text: str) -> dict[str, str]:
    """Map each abbreviation that a text defines, as in "heart failure (HF)", to its long form.

    "HF (heart failure)" defines it too. The first definition of an abbreviation wins.
    """
    defined: dict[str, str] = {}
    for match in _DEFINITION.finditer(text):
        short = match[1]
        if (
            short not in defined
            and len(defined) < _MOST_DEFINITIONS
            and (long := _find_abbreviation_long_form(text, match.start(), short))
        ):
            defined[short] = long
    for match in islice(_REVERSE_DEFINITION.finditer(text), _MOST_DEFINITIONS):
        short, long = match[1], match[2].strip()
        is_symbol = _CODE.search(short) and long not in defined and short not in long
        is_brief = len(long.split()) <= len(short) + 1
        if is_symbol and is_brief and _find_abbreviation_long_form(long, len(long), short) == long:
            defined.setdefault(short, long)
    return defined


def find_bracketed_aliases(text: str) -> dict[str, list[str]]:
    """Map each code in brackets to the words before it, as in "zidovudine (AZT)"."""
    codes = [match for match in _DEFINITION.finditer(text) if _CODE.search(match[1])]
    return {code[1]: _list_clause_words_before(text, code.start()) for code in reversed(codes)}


def _list_clause_words_before(text: str, end: int) -> list[str]:
    return _BOUNDARY.split(text[max(end - 150, 0) : end])[-1].split()


def _find_abbreviation_long_form(text: str, end: int, short: str) -> str | None:
    # The initials may be in the order of another language, as in "myotonic dystrophy (DM)".
    initials = short.removesuffix("s")
    words = _list_clause_words_before(text, end)[-len(initials) :]
    if len(initials) > 1 and sorted(word[0].upper() for word in words) == sorted(initials):
        return " ".join(words)
    if (start := find_abbreviation_expansion_start(text, end, short)) is None:
        return None
    long = text[start:end]
    is_plausible = len(long.split()) <= min(len(short) + 5, 2 * len(short))
    return long if is_plausible and len(long) > len(short) and not _BOUNDARY.search(long) else None


def find_abbreviation_expansion_start(text: str, end: int, short: str) -> int | None:
    """Find the offset where an abbreviation's long form starts, by Schwartz and Hearst's rule.

    The abbreviation's letters must occur in the long form in order, and the first of them must
    start a word.
    """
    letters = [letter.casefold() for letter in short if letter.isalnum()]
    if short == short.lower():
        return None
    for position in range(end - 1, max(end - _CHARACTERS_PER_LETTER * len(letters), 0) - 1, -1):
        if text[position].casefold() == letters[-1] and (
            letters[1:] or not is_inside_word(text, position)
        ):
            letters.pop()
            if not letters:
                return position
    return None


def expand_abbreviations(words: str, defined: Mapping[str, str]) -> str:
    """Replace the abbreviations in a phrase with their long forms.

    An abbreviation that the phrase itself defines in brackets is dropped instead.
    """
    for short, long in reversed(list(defined.items())):  # A long form may use an earlier one.
        if (stem := short.removesuffix("s") if len(short) > 2 else short) in words:
            form = re.escape(stem) + "s?"
            words = re.sub(rf"(?<=\w)\s*\(\s*{form}\s*\)", "", words)
            expanded = long.join(re.split(rf"(?<!\w){form}(?!\w)", words))
            if len(expanded) > max(len(words), _LONGEST_EXPANSION):
                break
            words = expanded
    return words
