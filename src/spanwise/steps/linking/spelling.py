"""Tell whether two words that are written differently are the same word."""

from functools import lru_cache
from string import ascii_lowercase

import regex
from rapidfuzz.distance import DamerauLevenshtein

from spanwise.core.text.words import load_english_words

_SUFFIXES = (
    "a al ance ant ar ate atic ation e ed ence ency ent ia ial ian ic ical ing ion is ism ity ive "
    "ness osis otic ous sis tic um us y"
)
_OTHER_THINGS = regex.compile(r"(\w+)ic \1ous|(\w+?)e? \2i?a")
"""Pairs of words that share a stem, and yet differ: "ferric ferrous" and "niger nigeria"."""
_OPPOSING_PREFIX = regex.compile(r"hyper|hypo|m[ai]cro|int(?:ra|er)|endo|exo|[ae][bdn]|in|un|")
_KEYS = " qwertyuiop asdfghjkl zxcvbnm "
_ALIKE_SOUNDS = ("aeiouy", "ckq", "cstz")
_LETTERS = ("", *ascii_lowercase)
_MIXED_CASE = regex.compile(r"\p{Ll}\p{Lu}")
_LONGEST_SYMBOL = 6


@lru_cache(maxsize=50_000)
def share_stem(first: str, second: str) -> bool:
    """Tell whether two words differ only in their endings, as "hypertensive" and "hypertension"."""
    is_other = _OTHER_THINGS.fullmatch(" ".join(sorted([first, second])))
    return not (is_other or _list_stems(first).isdisjoint(_list_stems(second)))


@lru_cache(maxsize=50_000)
def _list_stems(word: str) -> set[str]:
    stems = (word.removesuffix(suffix) for suffix in ("", *_SUFFIXES.split()))
    return {stem for stem in stems if len(stem) > 3}


def is_misspelling(word: str, right: str) -> bool:
    """Tell whether a word is no English one, and one slip away from a long word.

    Another letter more often makes another word, if it is in the ending ("nitrate", "nitrite"), or
    neither sounds alike nor has the next key ("hepatoma", "hematoma").
    """
    sounds_alike = word.replace("ph", "f") == right.replace("ph", "f")
    if len(right) < 6 or not (sounds_alike or DamerauLevenshtein.distance(word, right) == 1):
        return False
    if len(word) == len(right) and sorted(word) != sorted(right):
        letters = "".join(a + b for a, b in zip(word, right, strict=True) if a != b)
        is_likely = letters in _KEYS + _KEYS[::-1] or any({*letters} <= {*s} for s in _ALIKE_SOUNDS)
        if not is_likely or word[-3:] != right[-3:]:
            return False
    is_opposite = _OPPOSING_PREFIX.findall(word)[0] != _OPPOSING_PREFIX.findall(right)[0]
    return not (
        is_opposite or word[1:] == right or word == right[1:] or word in load_english_words()
    )


def list_slips(word: str) -> set[str]:
    """Return the strings that one wrong, missing, added or swapped letter makes of a word."""
    cuts = [(word[:place], word[place:]) for place in range(len(word))]
    return {
        *(start + rest[1:2] + rest[0] + rest[2:] for start, rest in cuts),
        *(
            start + each + rest[skip:]
            for start, rest in cuts
            for each in _LETTERS
            for skip in (0, 1)
        ),
        word.replace("ph", "f"),
    }


def is_symbol(written: str) -> bool:
    """Tell whether a word is written as a symbol or an acronym, as "AIDS" and "cAMP" are."""
    is_marked = written.isupper() or _MIXED_CASE.search(written)
    return bool(is_marked) and 1 < len(written) <= _LONGEST_SYMBOL


def means_another_thing(written: str, name: str) -> bool:
    """Tell whether a word that differs from a name only in its case is some other word.

    That holds for "eGFR" and EGFR, and for "rest" and REST, but not for "Egfr".
    """
    if not is_symbol(name):
        return False
    if _MIXED_CASE.search(written):
        return True
    return not written.isupper() and written.casefold() in load_english_words()
