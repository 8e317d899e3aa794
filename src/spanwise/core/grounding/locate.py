"""Find every place in a text from which a model's words could come."""

import unicodedata
from bisect import bisect
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

import regex
from rapidfuzz.distance import OSA

from spanwise.core.mention import Span
from spanwise.core.text.sentences import sentence_starts
from spanwise.core.text.words import (
    NUMBER,
    TOKEN,
    find_all,
    fold,
    is_inside_number_or_letter,
    is_inside_word,
)

_GRAPHEME = regex.compile(r"\X")
_BEFORE_SUPERSCRIPT = regex.compile(r"(?<=\d)(?=[⁰¹²³⁴-⁹])")
_WRAPPING = "\"'“”‘’*`.,;: \t\n"

_MIN_MISSPELLED_LENGTH = 5
"""In a shorter word, one letter can change the meaning, as in "hepatitis B" or "Iran"."""
_CHARACTERS_PER_EDIT = 15
_ALTERNATE_LETTERS = [set(pair) for pair in ("sz", "iy", "ck", "cs")]
"""These vary between spellings. Any other change of a letter may give another word: "nitrite"."""


class Occurrence(NamedTuple):
    """An occurrence is a span of the text that matches the words."""

    start: int
    end: int
    match: Literal["tolerant", "fuzzy"] | None
    """This says how loosely it matches. None means exactly."""


class Locator:
    """A locator looks up words in one text, and builds its indexes when they are first needed."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._found: dict[str, list[Occurrence]] = {}

    def find(self, said: str) -> list[Occurrence]:
        """Return the occurrences of the best kind that the text has, in the text's order.

        Whole words are best, whether exact or tolerant. Then come parts of words, and last fuzzy
        matches. No match ever cuts or changes a number.
        """
        if said not in self._found:
            self._found[said] = self._search(said) if said.strip() else []
        return self._found[said]

    def sentence_at(self, offset: int) -> int:
        """Return the number of the sentence that holds this offset."""
        return bisect(self._sentence_starts, offset)

    @cached_property
    def _sentence_starts(self) -> list[int]:
        return sentence_starts(self.text)

    def _search(self, said: str) -> list[Occurrence]:
        text = self.text
        numbers = _numbers(said)
        exact = {(start, start + len(said)) for start in find_all(text, said)}
        found = [
            Occurrence(start, end, None if (start, end) in exact else "tolerant")
            for start, end in exact.union(*map(self._tolerant, {said, said.replace("^", "")}))
            if not (
                is_inside_number_or_letter(text, start) or is_inside_number_or_letter(text, end)
            )
            and _numbers(text[start:end]) == numbers
        ]
        whole = [
            one
            for one in found
            if not (is_inside_word(text, one.start) or is_inside_word(text, one.end))
        ]
        fuzzy = (Occurrence(*span, "fuzzy") for span in self._fuzzy(said))
        return sorted(
            whole or found or (e for e in fuzzy if not is_inside_number_or_letter(text, e.end))
        )

    def _tolerant(self, said: str) -> Iterator[Span]:
        folded, starts, ends = self._folded
        needle = fold(said)
        for first in find_all(folded, needle):
            start, end = starts[first], ends[first + len(needle) - 1]
            found = self.text[start:end]
            # A match with different spacing must not start or end inside a word of the text.
            if fold(found) == needle and (
                len(found.split()) == len(said.split())
                or not (is_inside_word(self.text, start) or is_inside_word(self.text, end))
            ):
                yield start, end

    @cached_property
    def _folded(self) -> tuple[str, list[int], list[int]]:
        """Return the folded text, and the real start and end of each of its characters."""
        if self.text.isascii() and self.text.isprintable():
            starts = [index for index, character in enumerate(self.text) if character != " "]
            return fold(self.text), starts, [index + 1 for index in starts]
        pieces = [(fold(found[0]), found.span()) for found in _GRAPHEME.finditer(self.text)]
        spans = [span for piece, span in pieces for _ in piece]
        return "".join(p for p, _ in pieces), [s for s, _ in spans], [e for _, e in spans]

    def _fuzzy(self, said: str) -> Iterator[Span]:
        """Yield spans with the same words in order, apart from hyphens and a few misspellings."""
        wanted = [word for word, _ in _words(said.strip(_WRAPPING))]
        words = self._words
        budget = 1 + len(said) // _CHARACTERS_PER_EDIT
        vocabulary = {word for word, _ in words}
        spellings = {
            want: {w for w in vocabulary if _is_near_miss(want, w)} for want in set(wanted)
        }
        if not wanted or not all(spellings.values()):
            return
        for first in range(len(words) - len(wanted) + 1):
            edits = 0
            for offset, want in enumerate(wanted):
                word = words[first + offset][0]
                edits += word != want
                if word not in spellings[want] or edits > budget:
                    break
            else:
                yield words[first][1][0], words[first + len(wanted) - 1][1][1]

    @cached_property
    def _words(self) -> list[tuple[str, Span]]:
        return _words(self.text)


def _words(text: str) -> list[tuple[str, Span]]:
    """Return the folded tokens and their spans, without the hyphens that join words.

    A hyphen that is a sign, as in "-5" or "CD4-", is kept.
    """
    tokens = [(fold(found[0]), found.span()) for found in TOKEN.finditer(text)]
    return [
        (word, (start, end))
        for word, (start, end) in tokens
        if word
        and not (word == "-" and text[start - 1 : start].isalnum() and _starts_word(text, end))
    ]


def _starts_word(text: str, position: int) -> bool:
    return text[position : position + 3].lstrip("\r\n")[:1].isalnum()


def _is_near_miss(said: str, word: str) -> bool:
    """Tell whether two words are at most one edit apart. Two edits turn "hyper" into "hypo"."""
    return said == word or (
        min(len(said), len(word)) >= _MIN_MISSPELLED_LENGTH
        and said[0] == word[0]
        and said.isalpha()
        and word.isalpha()
        and OSA.distance(said, word, score_cutoff=1) == 1
        and not _changes_a_letter(said, word)
    )


def _changes_a_letter(said: str, word: str) -> bool:
    if {said[-2:], word[-2:]} == {"ia", "ic"}:  # "Anaemic" is the adjective of "anaemia".
        return False
    changes = [{a, b} for a, b in zip(said, word, strict=False) if a != b]
    return len(said) == len(word) and len(changes) == 1 and changes[0] not in _ALTERNATE_LETTERS


def _numbers(text: str) -> list[str]:
    """Return the numbers in a text. A superscript is one of its own, so 10⁴ is not 104."""
    return NUMBER.findall(unicodedata.normalize("NFKC", _BEFORE_SUPERSCRIPT.sub(" ", text)))
