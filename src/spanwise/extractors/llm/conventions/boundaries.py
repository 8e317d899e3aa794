"""Learn where labelled mentions begin and end, and move a model's mentions to match.

Two things are counted: whether "heart failure (HF)" is labelled by its long form, its short form or
as a whole, and whether a word at an edge, such as "severe" in "severe rash", is inside or outside.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from spanwise.core.mention import Span
from spanwise.core.text.abbreviations import find_abbreviation_expansion_start
from spanwise.extractors.llm.conventions.tokens import FieldPath, TokenizedText, clearly_outnumbers

_SHORT_FORM = re.compile(r"(?<=\S)\s+\(\s*([^\W_][^\s()]{1,9})\s*\)")
_MAX_DISTANCE = 15
"""The most characters between a mention and the brackets of its abbreviation."""
_LEFT, _RIGHT = -1, 1
_SEPARATOR = re.compile(r"[\s\-,;:/]?")
"""The characters at which a mention may be trimmed, so that "IL2" and "U.S." stay whole."""
_NO_LETTER = re.compile(r"\W?")


class MentionBoundaryRules:
    """Rules, learned per field from gold mentions, that adjust predicted span boundaries.

    They count which form of an abbreviation is annotated, and which edge words are included.
    """

    def __init__(self, texts: Sequence[TokenizedText]) -> None:
        self._forms = Counter(key for text in texts for key in _list_abbreviation_forms(text))
        self._edges = Counter(key for text in texts for key in _list_mention_edge_words(text))

    def adjust(self, text: TokenizedText, path: FieldPath, span: Span) -> Span:
        return self._adjust_edges(text, path, self._choose_form(text, path, span))

    def _choose_form(self, text: TokenizedText, path: FieldPath, span: Span) -> Span:
        """Move a mention to the abbreviation form that gold annotations clearly prefer, if any.

        The forms of "heart failure (HF)" are the long one, the short one, and the whole.
        """
        forms = _find_abbreviation_form_spans(text.text, span)
        for current in (form for form, form_span in forms.items() if form_span == span):
            commonest = max(forms, key=lambda form: self._forms[path, form])
            if clearly_outnumbers(self._forms[path, commonest], self._forms[path, current]):
                return forms[commonest]
        return span

    def _adjust_edges(self, text: TokenizedText, path: FieldPath, span: Span) -> Span:
        """Trim a span's edge words that gold mentions usually omit, or add one they include."""

        def is_usually(index: int, side: int, position: str, opposite: str) -> bool:
            key = path, side, text.words[index].casefold()
            return clearly_outnumbers(self._edges[*key, position], self._edges[*key, opposite])

        words = text.find_words(span)
        ends = {_LEFT: span[0], _RIGHT: span[1]}
        edge = {_LEFT: words[0], _RIGHT: words[-1]}

        def move(side: int, index: int, allowed: re.Pattern[str]) -> None:
            offset = text.starts[index] if side == _LEFT else text.ends[index]
            outside = slice(offset - 1, offset) if side == _LEFT else slice(offset, offset + 1)
            if allowed.fullmatch(text.text[outside]):
                edge[side] = index
                ends[side] = offset

        for side in (_LEFT, _RIGHT):
            original = index = edge[side]
            while index != edge[-side] and is_usually(index, side, "outside", "inside"):
                move(side, index := index - side, _SEPARATOR)
            beyond = original + side
            may_grow = index == original and 0 <= beyond < len(text.words)
            if may_grow and is_usually(beyond, side, "inside", "outside"):
                move(side, beyond, _NO_LETTER)
        moved = ends[_LEFT], ends[_RIGHT]
        before, after = (_count_unpaired_brackets(text.text, where) for where in (span, moved))
        return span if after > before else moved


def _list_abbreviation_forms(text: TokenizedText) -> Iterator[Hashable]:
    """Yield the field and form (long, short, whole) of gold mentions that define abbreviations."""
    for path, span in text.mentions:
        for form, form_span in _find_abbreviation_form_spans(text.text, span).items():
            if form_span == span:
                yield path, form


def _find_abbreviation_form_spans(text: str, span: Span) -> dict[str, Span]:
    """Return the long, short and whole spans of a definition like "heart failure (HF)".

    The result is empty unless `span` is one of those three.
    """
    start, end = span
    for match in _SHORT_FORM.finditer(text, max(start - _MAX_DISTANCE, 0), end + _MAX_DISTANCE):
        is_short = span == match.span(1)
        if not (is_short or (start < match.start() and end in match.span())):
            continue
        if (
            long_start := find_abbreviation_expansion_start(text, match.start(), match[1])
        ) is not None:
            first = long_start if is_short else start
            return {
                "long": (first, match.start()),
                "short": match.span(1),
                "whole": (first, match.end()),
            }
    return {}


def _list_mention_edge_words(text: TokenizedText) -> Iterator[Hashable]:
    """Yield each word at a gold mention's boundary, and whether it is inside or outside."""
    for path, span in text.mentions:
        words = text.find_words(span)
        for side, edge in ((_LEFT, words[0]), (_RIGHT, words[-1])):
            if len(words) > 1:
                yield path, side, text.words[edge].casefold(), "inside"
            if 0 <= edge + side < len(text.words):
                yield path, side, text.words[edge + side].casefold(), "outside"


def _count_unpaired_brackets(text: str, span: Span) -> int:
    return sum(
        abs(text.count(left, *span) - text.count(right, *span)) for left, right in ("()", "[]")
    )
