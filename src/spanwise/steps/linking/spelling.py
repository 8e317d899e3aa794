"""Tell whether two words that are written differently are the same word."""

from functools import lru_cache
from string import ascii_lowercase

import regex
from rapidfuzz.distance import DamerauLevenshtein

from spanwise.core.text.words import load_english_words

_ADJECTIVES = "al ant ar atic ed ent ial ian ic ical ing ive otic ous tic"
_NOUNS = "a ance ate ation ence ency ia ion is ism ity ness osis sis um us y"
"""The endings of a stem's adjectives, and of its nouns."""
_OPPOSING_PREFIX = regex.compile(r"hyper|hypo|m[ai]cro|int(?:ra|er)|endo|exo|[ae][bdn]|in|un|")
_KEYS = " qwertyuiop asdfghjkl zxcvbnm "
_ALIKE_SOUNDS = ("aeiouy", "ckq", "cstz")
_LETTERS = ("", *ascii_lowercase)
_MIXED_CASE = regex.compile(r"\p{Ll}\p{Lu}")
_LONGEST_SYMBOL = 6
_RARE = 1500
"""A count in the spelling dictionary that "cheddar" is below, and "hay" above."""


@lru_cache(maxsize=50_000)
def share_stem(first: str, second: str) -> bool:
    """Tell whether one word is the other's adjective, as "hypertensive" is of "hypertension".

    Two nouns of one stem often differ ("vaccine", "vaccinia"), as do two adjectives ("ferric",
    "ferrous").
    """
    pairs = (first, second), (second, first)
    return any(
        _list_stems(one, _ADJECTIVES) & {other, *_list_stems(other, _NOUNS)} for one, other in pairs
    )


def _list_stems(word: str, endings: str) -> set[str]:
    stems = (word.removesuffix(ending) for ending in endings.split() if word.endswith(ending))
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


def is_rare_name(word: str) -> bool:
    """Tell whether a word is rare, as the variety "Gouda" is, and no adjective like "ocular"."""
    count = load_english_words().get(word, 0)
    return not count or (count < _RARE and not word.endswith(("al", "ic", "ular", "ary", "ory")))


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
