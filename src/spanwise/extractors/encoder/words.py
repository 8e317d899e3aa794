"""Split a text into words, and each word into the encoder's tokens.

Each word is tokenised by itself. So a model reads "(IL-2)" and "( IL - 2 )" alike, offsets never
depend on the tokenizer, and no text can spell one of its control tokens.
"""

from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from tokenizers import Tokenizer

from spanwise.core.text.words import PIECE, TOKEN

SHAPE_COUNT = 6
"""The number of word shapes. A shape is letter case, which an uncased encoder would not see.

Shape 0 means no word.
"""

_MAX_TOKENS_IN_WORD = 12
"""The most tokens kept of a word. A longer one, such as a DNA sequence, is known by its start."""
_MAX_ACRONYM = 3
_CACHED_WORDS = 30_000
_MAX_UNREADABLE_SHARE = 0.3


class TokenisedWord(NamedTuple):
    """A word, number or punctuation mark, with its character offsets and its subword token ids."""

    start: int
    end: int
    tokens: tuple[int, ...]
    shape: int


class SubwordTokeniser:
    """A splitter of texts into words, and of words into subword tokens. It caches recent words."""

    def __init__(self, tokenizer: Tokenizer, *, recases: bool = True) -> None:
        """Wrap a tokenizer. If it `recases`, "LONDON" gets the fewer tokens of "London"."""
        self._recases = recases
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self.tokenizer = tokenizer
        self._split_run = lru_cache(_CACHED_WORDS)(self._tokenise)
        unknown = getattr(tokenizer.model, "unk_token", None) or "<unk>"
        self._unknown = tokenizer.token_to_id(unknown)

    def split(self, text: str) -> list[TokenisedWord]:
        words = []
        for run in TOKEN.finditer(text):
            offset = run.start()
            for start, end, tokens, shape in self._split_run(run[0]):
                words.append(TokenisedWord(offset + start, offset + end, tokens, shape))
        return words

    def spell(self, word: str) -> tuple[int, ...]:
        """Return the tokens of one word. One that the tokenizer drops counts as unknown."""
        tokens = tuple(token for piece in self._split_run(word) for token in piece.tokens)
        return tokens or (self._unknown or 0,)

    def can_read(self, texts: Iterable[str]) -> bool:
        """Tell whether a tokenizer covers texts' script, with few unknown or spelled-out words."""
        letters = unreadable = 0
        for text in texts:
            for start, end, tokens, _ in self.split(text):
                if text[start].isalpha():
                    length = end - start
                    is_spelled = len(tokens) > length or 3 < 0.7 * length <= len(tokens)
                    letters += length
                    unreadable += length * (is_spelled or self._unknown in tokens)
        return unreadable <= _MAX_UNREADABLE_SHARE * letters

    def is_mostly_unknown(self, text: str) -> bool:
        """Tell whether most of a text's letters are in words that tokenise to the unknown token."""
        words = [word for word in self.split(text) if text[word.start].isalpha()]
        unknown = sum(word.end - word.start for word in words if self._unknown in word.tokens)
        return 2 * unknown > sum(word.end - word.start for word in words)

    def _tokenise(self, run: str) -> list[TokenisedWord]:
        """Convert a run of letters into a word with its subword token ids.

        In a script that joins particles to names, each token becomes a word of its own.
        """
        printable = run.encode(errors="replace").decode()
        encoding = self.tokenizer.encode(f" {printable}", add_special_tokens=False)
        if self._recases and run.isupper() and len(run) > _MAX_ACRONYM:
            recased = self.tokenizer.encode(f" {printable.title()}", add_special_tokens=False)
            encoding = recased if len(recased) < len(encoding) else encoding
        shape = _classify_letter_case(run)
        if not encoding.ids:
            return []
        if PIECE.fullmatch(run):
            return [TokenisedWord(0, len(run), tuple(encoding.ids[:_MAX_TOKENS_IN_WORD]), shape)]
        words: list[TokenisedWord] = []
        ends = [max(end - 1, 1) for _, end in encoding.offsets]
        for end, tokens in groupby(zip(ends, encoding.ids, strict=True), key=itemgetter(0)):
            start = words[-1].end if words else 0
            words.append(TokenisedWord(start, end, tuple(token for _, token in tokens), shape))
        return [*words[:-1], words[-1]._replace(end=len(run))]


def _classify_letter_case(word: str) -> int:
    if word.islower():
        return 1
    if word.istitle():
        return 2
    if word.isupper():
        return 3
    return 4 if word.lower() != word else 5
