"""Tell whether a hyphen at the end of a line belongs to its word, or only divides it."""

import re

from spanwise.core.text.words import load_english_words

_SUSPENDING = ("and", "or", "to")
_COMPOUNDING = (
    *("associated", "based", "containing", "dependent", "derived", "free", "induced", "like"),
    *("mediated", "negative", "positive", "related", "resistant", "specific", "treated"),
)
_HYPHENATED_PREFIXES = (
    *("alpha", "beta", "gamma", "delta", "epsilon", "kappa", "lambda", "sigma", "omega"),
    *("cis", "co", "non", "self"),
)
_SHORTEST_WORD, _LONG_WORD = 3, 8
_TELLING_LINES = 100


class Dehyphenator:
    """A joiner of words that a PDF hyphenates across line breaks.

    It goes by how the document spells a word elsewhere, and then by an English dictionary.
    """

    def __init__(self, text: str) -> None:
        whole = re.sub(r"\b\w+[-‐]\n\w+", " ", text).casefold()
        pairs = re.findall(r"\b(?=(\w+-\w+))", whole)
        self._spelled = {*re.findall(r"\w+", whole), *pairs}
        ends = re.findall(r"\b(\w+)[-‐]\n(\w+)", text.casefold())
        known = (left + right for left, right in ends)
        # A word processor divides no word, which shows once a text is long enough.
        self._divides_words = text.count("\n") < _TELLING_LINES or any(
            word in self._spelled or word in load_english_words() for word in known
        )

    def end_line(self, line: str, following: str) -> str:
        """End a PDF line with a newline, unless its last word is hyphenated onto the next line.

        A hyphen that only divides a word is removed.
        """
        if line.endswith("\N{SOFT HYPHEN}"):
            return line[:-1]
        if len(line) < 2 or line[-1] not in "-‐" or line[-2].isspace():
            return line + "\n"
        left = re.split(r"\W", line[:-1])[-1]
        right = re.split(r"\W", following, maxsplit=1)[0]
        if left and right and self._is_one_word(left, right):
            return line[:-1]
        return line if right and right not in _SUSPENDING else line + "\n"

    def _is_one_word(self, left: str, right: str) -> bool:
        """Tell whether the halves around a line-end hyphen are one word, and not a compound."""
        joined = (left + right).casefold()
        if f"{left}-{right}".casefold() in self._spelled or not joined.isalpha():
            return False
        if joined in self._spelled:
            return True
        if joined.upper() == left + right:
            return joined in load_english_words()
        is_plain = left[-1].islower() and right.islower() and min(len(left), len(right)) > 1
        return is_plain and (
            joined in load_english_words()
            or (self._divides_words and not self._is_compound(left.casefold(), right))
        )

    def _is_compound(self, left: str, right: str) -> bool:
        # Two long halves are two names, unless the first is a stem such as "pharmaco".
        are_names = min(len(left), len(right)) >= _LONG_WORD and not left.endswith(("o", "yl"))
        are_units = max(len(left), len(right)) < _SHORTEST_WORD
        return (
            (left in _HYPHENATED_PREFIXES and len(right) > _SHORTEST_WORD + 1)
            or are_names
            or are_units
            or right in (*_COMPOUNDING, *_SUSPENDING)
            or all(
                len(half) >= _SHORTEST_WORD
                and (half in self._spelled or half in load_english_words())
                for half in (left, right)
            )
        )
