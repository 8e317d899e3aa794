"""Where words and sentences begin and end, in any script."""

from collections.abc import Iterator

import regex

from spanwise.core.document import Span

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー"
# These use spaces, but write particles and prepositions as part of a name's word.
_ATTACHING = r"\p{Hangul}\p{Arabic}\p{Hebrew}"
_NUMBER = r"\d+(?:[.,]\d+)*"


def _tokens(by_character: str) -> regex.Pattern[str]:
    word = rf"(?:[\p{{L}}--[{by_character}]]\p{{M}}*)+"
    return regex.compile(rf"{_NUMBER}|{word}|(?=\S)\X", regex.V1)


TOKEN = _tokens(_UNSPACED)
"""A number, a run of letters, or one other character with its marks."""

PIECE = _tokens(_UNSPACED + _ATTACHING)
"""As `TOKEN`, but fine enough to leave a name's attached particles out."""

NUMBER = regex.compile(_NUMBER)

WORD = regex.compile(rf"[\S--[{_UNSPACED}]]+|(?=\S)\X", regex.V1)
"""What lies between spaces, or one character of a script that has none."""

_WORD_CHARACTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]"
_IN_WORD = regex.compile(rf"(?<={_WORD_CHARACTER})(?={_WORD_CHARACTER})", regex.V1)
_IN_ATOM = regex.compile(r"(?<=\d)(?=[.,]?\d)|(?<=\d[.,])(?=\d)|(?<=.)(?=\p{M})")
_SENTENCE_END = regex.compile(
    r"""[.!?]["'”’)\]]*\s++(?![\p{Ll}\d])|[。！？।؟۔።][”’」』）]*\s*|\n\s*\n\s*"""
)
_WEAKER_BREAKS = (regex.compile(r"[.!?;]\s+|\n"), regex.compile(r"\s+"), regex.compile(r"\X"))


def in_word(text: str, position: int) -> bool:
    return _IN_WORD.match(text, position) is not None


def in_atom(text: str, position: int) -> bool:
    """Whether a cut here would split a number, or part a letter from its accent."""
    return _IN_ATOM.match(text, position) is not None


def sentence_starts(text: str) -> list[int]:
    """Where each sentence but the first begins."""
    return [found.end() for found in _SENTENCE_END.finditer(text) if found.end() < len(text)]


def sentences(text: str, span: Span, longest: int) -> Iterator[Span]:
    """Spans that tile `span`: its sentences, or pieces of those longer than `longest`."""
    return _pieces(text, span, longest, (_SENTENCE_END, *_WEAKER_BREAKS))


def _pieces(
    text: str, span: Span, longest: int, breaks: tuple[regex.Pattern[str], ...]
) -> Iterator[Span]:
    start, stop = span
    for end in [*(found.end() for found in breaks[0].finditer(text, start, stop)), stop]:
        if end - start > longest and len(breaks) > 1:
            yield from _pieces(text, (start, end), longest, breaks[1:])
        elif end > start:
            yield start, end
        start = end
