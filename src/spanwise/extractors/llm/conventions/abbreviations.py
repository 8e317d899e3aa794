"""Learn whether "heart failure (HF)" is labelled by its long form, its short form or as a whole."""

import re
from collections.abc import Hashable, Iterator

from spanwise.core.mention import Span
from spanwise.core.text.abbreviations import long_form_start
from spanwise.extractors.llm.conventions.counts import Counts, FieldPath, TokenizedText, outweighs

_SHORT_FORM = re.compile(r"(?<=\S)\s+\(\s*([^\W_][^\s()]{1,9})\s*\)")
_MAX_DISTANCE = 15
"""An abbreviation's brackets must lie within this many characters of the mention."""


def observations(text: TokenizedText) -> Iterator[Hashable]:
    """Yield the field and the form of each labelled mention that defines an abbreviation."""
    for path, span in text.mentions:
        yield from (
            (path, form) for form, at in _definition_forms(text.text, span).items() if at == span
        )


def adjust(counts: Counts, text: TokenizedText, path: FieldPath, span: Span) -> Span:
    """Move `span` to the form that the labelled texts clearly prefer, if there is one."""
    forms = _definition_forms(text.text, span)
    for said in (form for form, at in forms.items() if at == span):
        commonest = max(forms, key=lambda form: counts[path, form])
        if outweighs(counts[path, commonest], counts[path, said]):
            return forms[commonest]
    return span


def _definition_forms(text: str, span: Span) -> dict[str, Span]:
    """Return the span of each form, if `span` is one form of an abbreviation's definition."""
    start, end = span
    for found in _SHORT_FORM.finditer(text, max(start - _MAX_DISTANCE, 0), end + _MAX_DISTANCE):
        is_short = span == found.span(1)
        if not (is_short or (start < found.start() and end in found.span())):
            continue
        if (spelled := long_form_start(text, found.start(), found[1])) is not None:
            first = spelled if is_short else start
            return {
                "long": (first, found.start()),
                "short": found.span(1),
                "whole": (first, found.end()),
            }
    return {}
