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
    is_whole_words,
)

_GRAPHEME = regex.compile(r"\X")
_BEFORE_SUPERSCRIPT = regex.compile(r"(?<=\d)(?=[⁰¹²³⁴-⁹])")
_WRAPPING = "\"'“”‘’*`.,;: \t\n"

_MIN_MISSPELLED_LENGTH = 5
"""The shortest word that may be misspelled. In "hepatitis B" or "Iran", one letter matters."""
_CHARACTERS_PER_EDIT = 15
_ALTERNATE_LETTERS = [set(pair) for pair in ("sz", "iy", "ck", "cs")]
"""Letters that vary between spellings. Any other change may give another word, as in "nitrite"."""


class Occurrence(NamedTuple):
    """A span of the text that matches the words that were looked up."""

    start: int
    end: int
    match: Literal["tolerant", "fuzzy"] | None
    """How loosely the span matches. None means exactly."""


class Locator:
    """A search for words in one text. Its indexes are built when they are first needed."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._cache: dict[str, list[Occurrence]] = {}

    def find(self, said: str) -> list[Occurrence]:
        """Return the occurrences of the best kind that the text has, in the text's order.

        Whole words are best, whether exact or tolerant. Then come parts of words, and last fuzzy
        matches. No match ever cuts or changes a number.
        """
        if said not in self._cache:
            self._cache[said] = self._search(said) if said.strip() else []
        return self._cache[said]

    def sentence_at(self, offset: int) -> int:
        """Return the number of the sentence that holds this offset."""
        return bisect(self._sentence_starts, offset)

    @cached_property
    def _sentence_starts(self) -> list[int]:
        return sentence_starts(self.text)

    def _search(self, said: str) -> list[Occurrence]:
        text = self.text
        numbers = _find_numbers(said)
        exact = {(start, start + len(said)) for start in find_all(text, said)}
        spans = [
            (start, end)
            for start, end in exact.union(*map(self._find_tolerant, {said, said.replace("^", "")}))
            if not is_inside_number_or_letter(text, start)
            and not is_inside_number_or_letter(text, end)
            and _find_numbers(text[start:end]) == numbers
        ]
        if spans:
            best = sorted([span for span in spans if is_whole_words(text, span)] or spans)
            return [Occurrence(*span, None if span in exact else "tolerant") for span in best]
        return [
            Occurrence(start, end, "fuzzy")
            for start, end in self._find_fuzzy(said)
            if not is_inside_number_or_letter(text, end)
        ]

    def _find_tolerant(self, said: str) -> Iterator[Span]:
        """Yield the spans that match apart from case, spacing, Unicode form, dashes and quotes."""
        folded, starts, ends = self._folded
        needle = fold(said)
        for first in find_all(folded, needle):
            start, end = starts[first], ends[first + len(needle) - 1]
            words = self.text[start:end]
            # A match with different spacing must not start or end inside a word of the text.
            if fold(words) == needle and (
                len(words.split()) == len(said.split()) or is_whole_words(self.text, (start, end))
            ):
                yield start, end

    @cached_property
    def _folded(self) -> tuple[str, list[int], list[int]]:
        """Return the folded text, and the real start and end of each of its characters."""
        if self.text.isascii() and self.text.isprintable():
            starts = [index for index, character in enumerate(self.text) if character != " "]
            return fold(self.text), starts, [index + 1 for index in starts]
        pieces = [(fold(match[0]), match.span()) for match in _GRAPHEME.finditer(self.text)]
        spans = [span for piece, span in pieces for _ in piece]
        folded = "".join(piece for piece, _ in pieces)
        return folded, [start for start, _ in spans], [end for _, end in spans]

    def _find_fuzzy(self, said: str) -> Iterator[Span]:
        """Yield spans with the same words in order, apart from hyphens and a few misspellings."""
        wanted = [word for word, _ in _tokenise(said.strip(_WRAPPING))]
        words = self._tokens
        budget = 1 + len(said) // _CHARACTERS_PER_EDIT
        vocabulary = {word for word, _ in words}
        spellings = {
            want: {word for word in vocabulary if _is_near_miss(want, word)} for want in set(wanted)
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
    def _tokens(self) -> list[tuple[str, Span]]:
        return _tokenise(self.text)


def _tokenise(text: str) -> list[tuple[str, Span]]:
    """Return the folded tokens and their spans, without the hyphens that join words.

    A hyphen that is a sign, as in "-5" or "CD4-", is kept.
    """
    tokens = [(fold(match[0]), match.span()) for match in TOKEN.finditer(text)]
    return [
        (word, (start, end))
        for word, (start, end) in tokens
        if word
        and not (word == "-" and text[start - 1 : start].isalnum() and _is_word_start(text, end))
    ]


def _is_word_start(text: str, position: int) -> bool:
    return text[position : position + 3].lstrip("\r\n")[:1].isalnum()


def _is_near_miss(said: str, word: str) -> bool:
    """Tell whether two words are at most one edit apart. Two edits turn "hyper" into "hypo"."""
    return said == word or (
        min(len(said), len(word)) >= _MIN_MISSPELLED_LENGTH
        and said[0] == word[0]
        and said.isalpha()
        and word.isalpha()
        and OSA.distance(said, word, score_cutoff=1) == 1
        and not _has_other_letter(said, word)
    )


def _has_other_letter(said: str, word: str) -> bool:
    if {said[-2:], word[-2:]} == {"ia", "ic"}:  # "Anaemic" is the adjective of "anaemia".
        return False
    changes = [{old, new} for old, new in zip(said, word, strict=False) if old != new]
    return len(said) == len(word) and len(changes) == 1 and changes[0] not in _ALTERNATE_LETTERS


def _find_numbers(text: str) -> list[str]:
    """Return the numbers in a text. A superscript is one of its own, so 10⁴ is not 104."""
    return NUMBER.findall(unicodedata.normalize("NFKC", _BEFORE_SUPERSCRIPT.sub(" ", text)))
