"""Split a text into sentences, without knowing its language.

`benchmarks/sentences.py` measures these rules beside those of the libraries.
"""

from collections.abc import Callable, Iterator, Sequence

import regex

from spanwise.core.mention import Span

_NEVER_LAST = regex.compile(
    r"Capt|Col|Dr[as]?|Gen|Gov|Hon|Lt|Messrs|Mme|Mrs?|Ms|Mt|Prof|Re[pv]|Sen|Sgt|Sra|St"
    r"|[Ee]\.g|[Ii]\.e|approx|bzw|ca|cf|incl|viz|vs?"
)
"""Abbreviations that lead up to the next word, and so never end a sentence."""
_SELDOM_LAST = regex.compile(
    r"Aug|Bros|Co|Corp|Dec|Dept|Eqs?|Feb|[Ff]igs?|Inc|Jan|Jr|Ltd|Nos?|Nov|Oct|[Rr]efs?|Sept|Sr"
    r"|[Ss]uppl|[Tt]abs?|Univ|Vol|al|caps|conc|excl|resp|subsp"
)
"""Abbreviations that, like a name's initials, end a sentence only before one of `_OPENERS`."""
_OPENERS = regex.compile(
    r"(?:An?|After|All|Although|As|At|But|For|He|However|I|If|In|Its?|Many|Most|No|On|Our|She|Since"
    r"|Th(?:e|ere|ese|ey|is|us)|We|When)[,\s]"
)
"""Common first words of an English sentence."""

_CITATION = r"(?<=\D\.)(?:[⁰¹²³⁴-⁹][⁰¹²³⁴-⁹˒⁻,]*|\[\d[\d,–\- ]*\]|(?<=\p{Ll}{3}\.)\d[\d,–\-]*)"
_POSSIBLE_END = regex.compile(
    rf"""(?P<stop>[.!?])(?:["'”’»)\]]*|{_CITATION})\s++"""
    r"|(?!(?<=\d)．\d)[\p{Sentence_Terminal}--[.!?]]+[”’」』）]*\s*"
    r"|\n\s*\n\s*",
    regex.V1,
)
_LAST_WORD = regex.compile(r"(?r)(?:\p{L}{1,2}\.)*[\p{L}\p{M}\d]*")
_INITIAL = regex.compile(
    r"(?r)(?:^|[\n(\[“\"]|(?:[.,:;]|\b\p{L}{1,4}|\b\p{Lu}\p{Ll}+) )(?:\p{Lu}\p{Ll}?[.-]+)*\p{Lu}"
)
"""The initial of a name: a lone capital, unless it follows a long word as in "vitamin D"."""
_LIST_NUMBER = regex.compile(r"(?r)(?:^|\n|[.:] )\s*(?:\d{1,2}|[a-z]|[ivx]{2,4})")
_LOWERCASE_START = regex.compile(r"\d|\p{Ll}\.|\p{Ll}++(?![\d\p{Lu}]|-\p{Lu})")
"""A digit or a lowercase word, which seldom begins a sentence. "p53" and "mRNA" may."""
_WHOLE_WORD = regex.compile(r"[^.]{4,}|age|all|day|did|her|him|it|men|not|one|out|two|up|use?")
"""A word that is surely not an abbreviation. Any other short word may be an unlisted one."""
_LOOK_BACK = 40


def sentence_starts(text: str, span: Span | None = None) -> list[int]:
    """Return the offset at which each sentence after the first begins, in the text or a span."""
    start, end = span or (0, len(text))
    marks = _POSSIBLE_END.finditer(text, start, end)
    return [mark.end() for mark in marks if mark.end() < end and _is_sentence_end(text, mark)]


def _is_sentence_end(text: str, mark: regex.Match[str]) -> bool:
    if not mark["stop"] or mark[0].count("\n") > 1:
        return True
    starts_lowercase = _LOWERCASE_START.match(text, mark.end()) is not None
    if mark["stop"] != ".":
        return not starts_lowercase

    def match_before(pattern: regex.Pattern[str]) -> str:
        match = pattern.match(text, max(mark.start() - _LOOK_BACK, 0), mark.start())
        return match[0] if match else ""

    word = match_before(_LAST_WORD)
    if _NEVER_LAST.fullmatch(word) or match_before(_LIST_NUMBER):
        return False
    if _SELDOM_LAST.fullmatch(word) or match_before(_INITIAL):
        return _OPENERS.match(text, mark.end()) is not None
    if len(word) == 1 and text[mark.end() + 1 : mark.end() + 2] == "." and word.islower():
        return False  # An abbreviation with a space in it, such as the German "z. B.".
    is_whole = _WHOLE_WORD.fullmatch(word) or text.endswith((")", "]", "%"), 0, mark.start())
    return bool(is_whole) or not starts_lowercase


_FindCuts = Callable[[str, Span], Sequence[int]]


def _make_regex_splitter(pattern: str) -> _FindCuts:
    compiled = regex.compile(pattern)
    return lambda text, span: [match.end() for match in compiled.finditer(text, *span)]


_WEAKER_CUTS = tuple(map(_make_regex_splitter, (r"[.!?;]\s+|\n", r"\s+", r"\X")))


def split_sentences(text: str, span: Span, longest: int) -> Iterator[Span]:
    """Split a span of text into sentences, and any over `longest` characters into pieces."""
    return _split_span_recursively(text, span, longest, (sentence_starts, *_WEAKER_CUTS))


def _split_span_recursively(
    text: str, span: Span, longest: int, cutters: Sequence[_FindCuts]
) -> Iterator[Span]:
    start, stop = span
    for end in [*cutters[0](text, span), stop]:
        if end - start > longest and len(cutters) > 1:
            yield from _split_span_recursively(text, (start, end), longest, cutters[1:])
        elif end > start:
            yield start, end
        start = end
