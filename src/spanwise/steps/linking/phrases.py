"""Take a name apart: its words, how each was written, and which one says what kind of thing it is.

The word lists are English. They hold what no single vocabulary can be relied on to show.
"""

import re
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

import regex

from spanwise.steps.linking.names import (
    make_character_trigrams,
    normalise_word,
    split_written_words,
)


def _list_words(words: str) -> frozenset[str]:
    return frozenset(map(normalise_word, words.split()))


PREPOSITIONS = _list_words("of in to with for from by on at against after during due")
CONJUNCTIONS = _list_words("and or nor")
NEGATIONS = _list_words("non no not anti without free negative")
DEGREES = _list_words(
    "mild moderate severe slight marked minor major massive serious profound significant very "
    "acute chronic recurrent persistent transient sudden early late advanced fatal bilateral "
    "fresh oral intravenous topical"
)
"""Words that say how much, when or how, and so leave a thing what it is."""
AILMENTS = _list_words("disease disorder syndrome")
"""Words that make a disease of an organ or of a surname."""
HARMS = AILMENTS | _list_words(
    "injury damage toxicity dysfunction impairment lesion complication abnormality defect"
)
"""Words that say only that something is wrong, and so may stand for each other."""
SALTS = _list_words(
    "hydrochloride dihydrochloride hydrobromide sulfate acetate citrate maleate fumarate succinate "
    "tartrate mesylate besylate tosylate"
)
"""Words that make a salt of a drug, which is the same drug, but another thing of a metal."""
METALS = _list_words(
    "sodium potassium calcium magnesium lithium zinc iron copper silver barium aluminum aluminium "
    "lead manganese cobalt nickel cadmium mercury gold strontium bismuth ammonium hydrogen"
)

_FILLERS = PREPOSITIONS | CONJUNCTIONS | _list_words("the type")
_MARK = regex.compile(r"\d+|\p{Latin}|[+#]|alpha|beta|gamma|delta|epsilon|kappa")
_HYPHENATED = regex.compile(r"\b(\w++)[-–](\w+)")
_ARTICLE_OR_GRADE = re.compile(r"^an? |(?i:\b(?:grade|stage)(?:[ /–-]+(?:\d|[IV]+|or|and|to)\b)+)")


class Phrase(NamedTuple):
    """A mention or a name, with "Carcinoma, Renal" put in the order of "renal carcinoma"."""

    words: tuple[str, ...]
    """The normalised words, without fillers such as "the" and "of"."""
    written: tuple[str, ...]
    """Each of `words` as it was written."""
    head: str
    """The word that says what kind of thing is named, as "failure" in "failure of the heart"."""
    joints: frozenset[tuple[str, str, str]]
    """Each preposition or hyphen with the words around it, as in "left to right"."""
    trigrams: frozenset[str]
    is_list: bool
    is_in_capitals: bool
    """Whether it is several words in capitals, which then does not make them symbols."""


@lru_cache(maxsize=20_000)
def parse_phrase(text: str) -> Phrase:
    written = [word for part in reversed(text.split(", ")) for word in split_written_words(part)]
    words = list(map(normalise_word, written))
    is_in_capitals = text.isupper() and " " in text and sum(len(word) > 2 for word in written) > 1
    kept = [
        (word, spelling)
        for word, spelling in zip(words, written, strict=True)
        if word not in _FILLERS or (spelling.isupper() and not is_in_capitals)  # As in "AT1".
    ]
    content, spellings = zip(*kept or zip(words, written, strict=True), strict=True)
    front = takewhile(lambda word: word not in PREPOSITIONS, words)
    heads = [word for word in front if word in content and not (is_mark(word) or word in SALTS)]
    triples = zip(words, words[1:], words[2:], strict=False)
    pairs = _HYPHENATED.findall(text.lower(), overlapped=True) if "-" in text or "–" in text else ()
    hyphenated = {(first, "-", last) for first, last in pairs}
    return Phrase(
        content,
        spellings,
        head=(heads or content)[-1],
        joints=frozenset(hyphenated.union(each for each in triples if each[1] in PREPOSITIONS)),
        trigrams=frozenset(make_character_trigrams(content)),
        is_list=not CONJUNCTIONS.isdisjoint(words) or "/" in text,
        is_in_capitals=is_in_capitals,
    )


@lru_cache(maxsize=20_000)
def is_mark(word: str) -> bool:
    """Tell whether a word is a number or a letter that tells a family's members apart."""
    return bool(_MARK.fullmatch(word))


def drop_article_and_grade(text: str) -> str:
    """Remove what never changes the concept, as in "a grade 3 rash"."""
    return _ARTICLE_OR_GRADE.sub("", text).strip()
