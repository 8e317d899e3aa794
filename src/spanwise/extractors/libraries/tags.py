"""Split raw text into words as taggers' training corpora do, and join the words' tags to spans."""

import re
from collections.abc import Iterable
from itertools import pairwise

import regex

from spanwise.core.mention import Span
from spanwise.core.text.sentences import sentence_starts
from spanwise.core.text.words import WORD
from spanwise.extractors.libraries.targets import LabelledSpan

_TAG = re.compile(r"(?:([BIESLU])(?:[-_]|$))?(.*)", re.DOTALL)
_DASH = re.compile(r"—|--+|…|\.{3,}")
_PARTS = regex.compile(
    r"(?P<part>[\p{P}--[#@&]])*(?P<part>.+?)(?P<part>['’][sS])?(?P<part>[\p{P}--[#%]]){0,8}",
    regex.V1,
)


def split_into_words(text: str) -> list[list[Span]]:
    """List each sentence's words, apart from the punctuation and any possessive around them.

    An abbreviation keeps its full stop, and a word keeps the hyphens within it.
    """
    spaced = _DASH.sub(lambda dash: " " * len(dash[0]), text)
    parts = [dash.span() for dash in _DASH.finditer(text)]
    for word in WORD.finditer(spaced):
        found = _PARTS.fullmatch(text, *word.span())
        parts += found.spans("part") if found and word[0] not in ("'s", "’s") else [word.span()]
    parts.sort()
    starts = set(sentence_starts(text))
    words: list[Span] = []
    for (start, end), (following, _) in pairwise([*parts, (len(text), 0)]):
        before = text[slice(*words[-1])] if words and words[-1][1] == start else ""
        goes_on = following not in starts and following < len(text) and text[end] in " ,;"
        if text[start:end] == "." and before[-1:].isalpha() and (goes_on or _has_initials(before)):
            words[-1] = words[-1][0], end
        else:
            words.append((start, end))
    cuts = [0, *(number for number, (start, _) in enumerate(words) if start in starts), len(words)]
    return [words[first:last] for first, last in pairwise(cuts) if first < last]


def _has_initials(word: str) -> bool:
    return word[-2:-1] == "."


def parse_tag(tag: str) -> tuple[str, str]:
    """Split a tag such as `B-PER` into its position and its type, which is "" for `O`."""
    position, kind = _TAG.fullmatch(tag).groups("")  # type: ignore[union-attr]
    return ("", "") if tag == "O" else (position, kind or "entity")


def join_tags(words: Iterable[tuple[Span, str, float]]) -> list[LabelledSpan]:
    """Join words by their tags in any of the usual schemes. A span is as sure as its least word."""
    spans: list[LabelledSpan] = []
    open_kind = ""
    for (start, end), tag, confidence in words:
        position, kind = parse_tag(tag)
        if kind and kind == open_kind and position not in ("B", "S", "U"):
            spans[-1] = spans[-1]._replace(
                end=end, confidence=min(confidence, spans[-1].confidence)
            )
        elif kind:
            spans.append(LabelledSpan(start, end, kind, confidence))
        open_kind = "" if position in ("E", "S", "L", "U") else kind
    return spans
