"""Build a text from tokens, and convert token positions to character offsets."""

from collections.abc import Sequence
from itertools import accumulate

from spanwise.core.mention import Mention

_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_ESCAPES = _BRACKETS | {"``": '"', "''": '"'}
_STRAIGHT_QUOTES = str.maketrans("“”„‘’`", "\"\"\"'''")


def undo_treebank_escapes(token: str) -> str:
    """Return a token as it was written. The benchmarks keep theirs, as their papers did."""
    return _ESCAPES.get(token.upper(), token.replace("\\/", "/").replace("\\*", "*"))


def _spells(tokens: Sequence[str], text: str) -> bool:
    letters = "".join(text.split()), "".join(tokens)
    return len({each.translate(_STRAIGHT_QUOTES) for each in letters}) == 1


class Tokens:
    """A tokenised text, which converts token positions to mentions with character offsets.

    The text is the tokens joined by spaces, with -LRB- and the like turned into brackets. If a
    `text` is given that has the tokens in order, it is kept instead.
    """

    def __init__(self, tokens: Sequence[str], text: object = None) -> None:
        tokens = [_BRACKETS.get(token, token) for token in tokens]
        if isinstance(text, str) and _spells(tokens, text):
            self.text = text
            letters = [at for at, letter in enumerate(text) if not letter.isspace()]
            letters.append(len(text))
            self._starts = [letters[count] for count in accumulate(map(len, tokens), initial=0)]
        else:
            self.text = " ".join(tokens)
            self._starts = [0, *accumulate(len(token) + 1 for token in tokens)]

    @classmethod
    def unescape(cls, tokens: Sequence[str], text: object = None) -> "Tokens":
        """Read a user's tokens without the Treebank's escapes, unless `text` has those too."""
        is_as_written = isinstance(text, str) and _spells(tokens, text)
        return cls(tokens if is_as_written else [*map(undo_treebank_escapes, tokens)], text)

    def __len__(self) -> int:
        return len(self._starts) - 1

    def mention(self, first: int, stop: int, ids: tuple[str, ...] = ()) -> Mention:
        """Return the mention that covers tokens `first` up to `stop`, trimmed of whitespace."""
        if not 0 <= first < stop <= len(self):
            raise IndexError(f"there are no tokens {first} to {stop}")
        words = self.text[self._starts[first] : self._starts[stop]]
        start = self._starts[first] + len(words) - len(words.lstrip())
        return Mention.at(self.text, (start, start + len(words.strip())), ids=ids)
