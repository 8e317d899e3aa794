"""Of "heart failure (HF)", which is the mention: the long form, the short one, or the whole?"""

import re
from collections.abc import Hashable, Iterator

from spanwise.core.document import Span
from spanwise.core.text.segment import in_word
from spanwise.llm.conventions.counts import Counts, Marked, Slot, outweighs

_SHORT = re.compile(r"(?<=\S)\s+\(\s*([^\W_][^\s()]{1,9})\s*\)")
_REACH = 15
"""Characters past a mention's edges within which its brackets lie."""


def seen_in(text: Marked) -> Iterator[Hashable]:
    for slot, span in text.mentions:
        yield from ((slot, form) for form, at in _forms(text.text, span).items() if at == span)


def usual(counts: Counts, text: Marked, slot: Slot, span: Span) -> Span:
    forms = _forms(text.text, span)
    for said in (form for form, at in forms.items() if at == span):
        commonest = max(forms, key=lambda form: counts[slot, form])
        if outweighs(counts[slot, commonest], counts[slot, said]):
            return forms[commonest]
    return span


def _forms(text: str, span: Span) -> dict[str, Span]:
    """Those of the definition that `span` is a form of, if there is one."""
    start, end = span
    for found in _SHORT.finditer(text, max(start - _REACH, 0), end + _REACH):
        is_short = span == found.span(1)
        if not (is_short or (start < found.start() and end in found.span())):
            continue
        if (spelled := _long_start(text, found.start(), found[1])) is not None:
            first = spelled if is_short else start
            return {
                "long": (first, found.start()),
                "short": found.span(1),
                "whole": (first, found.end()),
            }
    return {}


def _long_start(text: str, end: int, short: str) -> int | None:
    """Schwartz and Hearst's rule: the short form's letters in order, the first opening a word."""
    letters = [letter.casefold() for letter in short if letter.isalnum()]
    if short == short.lower():
        return None
    for position in range(end - 1, max(end - _REACH * len(letters), 0) - 1, -1):
        if text[position].casefold() == letters[-1] and (
            letters[1:] or not in_word(text, position)
        ):
            letters.pop()
            if not letters:
                return position
    return None
