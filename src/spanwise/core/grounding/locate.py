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
    find_substring_offsets,
    fold_text,
    is_span_on_word_boundaries,
    splits_number_or_accent,
)

_GRAPHEME = regex.compile(r"\X")
_BEFORE_SUPERSCRIPT = regex.compile(r"(?<=\d)(?=[⁰¹²³⁴-⁹])")
_WRAPPING = "\"'“”‘’*`.,;: \t\n"

_MIN_MISSPELLED_LENGTH = 5
"""The shortest word that may be misspelled. In "hepatitis B" or "Iran", one letter matters."""
_CHARACTERS_PER_EDIT = 15
_ALTERNATE_LETTERS = [set(pair) for pair in ("sz", "iy", "ck", "cs")]
"""Letters that vary between spellings. Any other change may give another word, as in "nitrite"."""


class TextMatch(NamedTuple):
    """A span of a text that matches a searched phrase: exactly, after normalising, or fuzzily."""

    start: int
    end: int
    match: Literal["tolerant", "fuzzy"] | None
    """How loosely the span matches. None means exactly."""


class PhraseLocator:
    """An exact and fuzzy search for phrases in one text, with lazily built indexes."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._cache: dict[str, list[TextMatch]] = {}

    def find(self, said: str) -> list[TextMatch]:
        """Find a phrase's occurrences in the text, in order, keeping the best kind of match.

        Whole words are best, whether exact or normalised. Then come parts of words, and last fuzzy
        matches. No match ever cuts or changes a number.
        """
        if said not in self._cache:
            self._cache[said] = self._search(said) if said.strip() else []
        return self._cache[said]

    def sentence_at(self, offset: int) -> int:
        """Return the index of the sentence that contains a character offset."""
        return bisect(self._sentence_starts, offset)

    @cached_property
    def _sentence_starts(self) -> list[int]:
        return sentence_starts(self.text)

    def _search(self, said: str) -> list[TextMatch]:
        text = self.text
        numbers = _find_numbers_in_text(said)
        exact = {(start, start + len(said)) for start in find_substring_offsets(text, said)}
        spans = [
            (start, end)
            for start, end in exact.union(*map(self._find_tolerant, {said, said.replace("^", "")}))
            if not splits_number_or_accent(text, start)
            and not splits_number_or_accent(text, end)
            and _find_numbers_in_text(text[start:end]) == numbers
        ]
        if spans:
            best = sorted(
                [span for span in spans if is_span_on_word_boundaries(text, span)] or spans
            )
            return [TextMatch(*span, None if span in exact else "tolerant") for span in best]
        return [
            TextMatch(start, end, "fuzzy")
            for start, end in self._find_fuzzy(said)
            if not (splits_number_or_accent(text, start) or splits_number_or_accent(text, end))
        ]

    def _find_tolerant(self, said: str) -> Iterator[Span]:
        """Yield a phrase's spans, ignoring case, spacing, Unicode form, dashes and quotes."""
        folded, starts, ends = self._folded
        needle = fold_text(said)
        for first in find_substring_offsets(folded, needle):
            start, end = starts[first], ends[first + len(needle) - 1]
            words = self.text[start:end]
            # A match with different spacing must not start or end inside a word of the text.
            if fold_text(words) == needle and (
                len(words.split()) == len(said.split())
                or is_span_on_word_boundaries(self.text, (start, end))
            ):
                yield start, end

    @cached_property
    def _folded(self) -> tuple[str, list[int], list[int]]:
        """Return the normalised text, and the original offsets of each of its characters."""
        if self.text.isascii() and self.text.isprintable():
            starts = [index for index, character in enumerate(self.text) if character != " "]
            return fold_text(self.text), starts, [index + 1 for index in starts]
        pieces = [(fold_text(match[0]), match.span()) for match in _GRAPHEME.finditer(self.text)]
        spans = [span for piece, span in pieces for _ in piece]
        folded = "".join(piece for piece, _ in pieces)
        return folded, [start for start, _ in spans], [end for _, end in spans]

    def _find_fuzzy(self, said: str) -> Iterator[Span]:
        """Yield the spans that match a phrase word by word, allowing hyphens and a few typos."""
        wanted = [word for word, _ in _tokenise_for_fuzzy_match(said.strip(_WRAPPING))]
        words = self._tokens
        budget = 1 + len(said) // _CHARACTERS_PER_EDIT
        vocabulary = {word for word, _ in words}
        spellings = {
            want: {word for word in vocabulary if _is_spelling_variant(want, word)}
            for want in set(wanted)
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
        return _tokenise_for_fuzzy_match(self.text)


def _tokenise_for_fuzzy_match(text: str) -> list[tuple[str, Span]]:
    """Split a text into normalised tokens with offsets, dropping the hyphens that join words.

    A hyphen that is a sign, as in "-5" or "CD4-", is kept.
    """
    tokens = [(fold_text(match[0]), match.span()) for match in TOKEN.finditer(text)]
    return [
        (word, (start, end))
        for word, (start, end) in tokens
        if word
        and not (
            word == "-" and text[start - 1 : start].isalnum() and _word_starts_at_offset(text, end)
        )
    ]


def _word_starts_at_offset(text: str, position: int) -> bool:
    return text[position : position + 3].lstrip("\r\n")[:1].isalnum()


def _is_spelling_variant(said: str, word: str) -> bool:
    """Tell whether two words are equal, or are spelling variants that are one edit apart.

    Two edits would be too many, since they turn "hyper" into "hypo".
    """
    return said == word or (
        min(len(said), len(word)) >= _MIN_MISSPELLED_LENGTH
        and said[0] == word[0]
        and said.isalpha()
        and word.isalpha()
        and OSA.distance(said, word, score_cutoff=1) == 1
        and not _substitution_changes_word(said, word)
    )


def _substitution_changes_word(said: str, word: str) -> bool:
    """Tell whether two words differ in one letter that is not a spelling variant, such as s/z."""
    if {said[-2:], word[-2:]} == {"ia", "ic"}:  # "Anaemic" is the adjective of "anaemia".
        return False
    changes = [{old, new} for old, new in zip(said, word, strict=False) if old != new]
    return len(said) == len(word) and len(changes) == 1 and changes[0] not in _ALTERNATE_LETTERS


def _find_numbers_in_text(text: str) -> list[str]:
    """Return the numbers in a text. A superscript is one of its own, so 10⁴ is not 104."""
    return NUMBER.findall(unicodedata.normalize("NFKC", _BEFORE_SUPERSCRIPT.sub(" ", text)))
