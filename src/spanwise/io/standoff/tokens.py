"""Build a text from tokens, and convert token positions to character offsets."""

from collections.abc import Sequence
from itertools import accumulate

from spanwise.core.mention import Mention

_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}


class Tokens:
    """A tokenised text, which converts token positions to mentions with character offsets.

    The text is the tokens joined by spaces, with -LRB- and the like turned into brackets. If a
    `text` is given that has the tokens in order, it is kept instead.
    """

    def __init__(self, tokens: Sequence[str], text: object = None) -> None:
        tokens = [_BRACKETS.get(token, token) for token in tokens]
        if isinstance(text, str) and "".join(text.split()) == "".join(tokens):
            self.text = text
            letters = [at for at, letter in enumerate(text) if not letter.isspace()]
            letters.append(len(text))
            self._starts = [letters[count] for count in accumulate(map(len, tokens), initial=0)]
        else:
            self.text = " ".join(tokens)
            self._starts = [0, *accumulate(len(token) + 1 for token in tokens)]

    def __len__(self) -> int:
        return len(self._starts) - 1

    def mention(self, first: int, stop: int, ids: tuple[str, ...] = ()) -> Mention:
        """Return the mention that covers tokens `first` up to `stop`, trimmed of whitespace."""
        if not 0 <= first < stop <= len(self):
            raise IndexError(f"there are no tokens {first} to {stop}")
        words = self.text[self._starts[first] : self._starts[stop]]
        start = self._starts[first] + len(words) - len(words.lstrip())
        return Mention.at(self.text, (start, start + len(words.strip())), ids=ids)
