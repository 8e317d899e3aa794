"""Cut a document into the windows that the encoder reads: some for each of its given items."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray

from spanwise.core.document import Document
from spanwise.core.mention import Span
from spanwise.core.record import Record, as_list, mentions_in
from spanwise.core.task import Task
from spanwise.core.text.sentences import sentence_starts
from spanwise.extractors.encoder.profile import TrainingDataProfile
from spanwise.extractors.encoder.records import arrange_record_fields
from spanwise.extractors.encoder.words import SubwordTokeniser, TokenisedWord

WordSpan = tuple[int, int]
"""The numbers of a mention's first and last word in a window, counting from 1."""

Tokens = NDArray[np.int64]
"""An array with four columns for each token: its id, word shape, role, and word's number.

The number is 0 for a token outside the text, and -1 for padding.
"""

_TokenRows = Sequence[tuple[int, ...]]
"""The rows of `Tokens`, before they are put into an array."""

_TEXT, _ITEM, _CONTEXT, _FIRST_GIVEN = range(4)
SIDE_ROLES = (_ITEM, _CONTEXT)
_GIVEN_ROLES = 3
ROLE_COUNT = _FIRST_GIVEN + _GIVEN_ROLES
"""The number of roles. A token is of the text, the given item, the context or a given mention."""

_OVERLAP = 1 / 3
_TOKENS_IN_WORD_TO_FIT = (None, 3, 2, 1)
_MAYBE_ABBREVIATION = regex.compile(
    r"(?r)(?:\b(?:\p{Lu}\p{Ll}{0,2}|vs|al|cf)|\.\p{L}{0,2})\.[ \t\r]*\n?"
)
_INITIALS = regex.compile(r"(?r)(?:\p{Lu}\.|[^\p{L}\s] )\p{Lu}\. ")
_STOP_AT_END_OF_LINE = regex.compile(r"[.!?][ \t\r]*\n\s*")


@dataclass(frozen=True, eq=False, slots=True)
class TokenWindow:
    """A tokenised chunk of a document that an encoder reads in one pass.

    If the task asks about given items, such as entity pairs, each window is for one of them.
    """

    text: str
    """The document's whole text."""
    words: Sequence[TokenisedWord]
    sentence_starts: Sequence[int]
    """The numbers of the words that begin the window's second sentence and the later ones."""
    item: Record
    context: str
    given: tuple[WordSpan, ...]
    """The given item's mentions, as far as they are in the window."""
    tokens: Tokens
    is_cut: tuple[bool, bool]
    """Whether the window starts, and whether it ends, in the middle of a sentence."""

    @property
    def is_side_token(self) -> NDArray[np.bool_]:
        """A mask of the tokens of the given item and the context, which follow the text's."""
        return np.isin(self.tokens[:, 2], SIDE_ROLES)

    def to_offsets(self, span: WordSpan) -> Span:
        return self.words[span[0] - 1].start, self.words[span[1] - 1].end

    def find_words(self, span: Span | None) -> WordSpan | None:
        """Convert character offsets to word positions in a text window, or None if outside it."""
        return _char_span_to_word_span(self.words, span, self.text)


class SlidingWindowCutter:
    """A splitter of documents into overlapping encoder inputs, for both training and inference."""

    def __init__(
        self, task: Task, profile: TrainingDataProfile, splitter: SubwordTokeniser
    ) -> None:
        self._task = task
        self._profile = profile
        self._splitter = splitter
        # Encoders differ in the control tokens that they put around a pair of texts.
        pair = splitter.tokenizer.encode("a", "a")
        of_texts = [index for index, text in enumerate(pair.sequence_ids) if text is not None]
        first_end = of_texts[len(of_texts) // 2 - 1] + 1
        control = [(token, 0, _TEXT, 0) for token in pair.ids]
        self._opening = control[: of_texts[0]]
        self._separator = control[first_end : of_texts[len(of_texts) // 2]]
        self._closing = control[of_texts[-1] + 1 :]

    def cut(self, document: Document) -> list[list[TokenWindow]]:
        """Cut a document into tokenised windows that fit the encoder's input length.

        There is a list of windows for each given item (such as an entity pair to classify), or just
        one list if the task has no such items.
        """
        words = self._splitter.split(document.text)
        starts = find_sentence_starts(document.text, words, self._profile.input_version)
        context = self._tokenise_side_text(document.context or "", _CONTEXT)
        items = document.given if self._task.given else [{}]
        return [list(self._cut_for_item(item, document, words, starts, context)) for item in items]

    def retokenise(self, window: TokenWindow) -> TokenWindow:
        """Return a window that another cutter made, with the same words in this one's tokens.

        If those take more room than there is, long words are shortened to their first tokens.
        """
        texts = (window.text[word.start : word.end] for word in window.words)
        spellings = [self._splitter.spell(text) for text in texts]
        context = self._tokenise_side_text(window.context, _CONTEXT)
        ending, room = self._make_ending(window.item, context, sum(map(len, spellings)))
        for most in _TOKENS_IN_WORD_TO_FIT:
            if sum(len(spelling[:most]) for spelling in spellings) <= room:
                break
        words = [
            word._replace(tokens=spelling[:most])
            for word, spelling in zip(window.words, spellings, strict=True)
        ]
        return replace(window, tokens=self._make_tokens(words, window.given, ending, room))

    def _cut_for_item(
        self,
        item: Record,
        document: Document,
        words: list[TokenisedWord],
        starts: list[int],
        context: _TokenRows,
    ) -> Iterator[TokenWindow]:
        text = document.text
        ending, room = self._make_ending(item, context, sum(len(word.tokens) for word in words))
        ordered = arrange_record_fields(item, self._task.given)
        edges = [0, *starts, len(words)] if self._profile.by_sentence else [0, len(words)]
        stretches = [
            stretch
            for start, end in pairwise(edges)
            for stretch in _split_into_overlapping_chunks(words, start, end, starts, room)
        ]
        given_offsets = [mention.span for mention in mentions_in(ordered) if mention.span]
        if given_offsets and stretches:
            stretches = [
                max(stretches, key=partial(_rank_chunk_by_mention_coverage, words, given_offsets))
            ]

        for start, end in stretches:
            inside = words[start:end]
            given = [_char_span_to_word_span(inside, offsets, text) for offsets in given_offsets]
            inner = starts[bisect_right(starts, start) : bisect_left(starts, end)]
            yield TokenWindow(
                text,
                inside,
                [index - start + 1 for index in inner],
                item,
                document.context or "",
                tuple(filter(None, given)),
                self._make_tokens(inside, given, ending, room),
                (_is_mid_sentence(start, starts, words), _is_mid_sentence(end, starts, words)),
            )

    def _make_ending(
        self, item: Record, context: _TokenRows, text_tokens: int
    ) -> tuple[_TokenRows, int]:
        """Return the tokens that follow a text in its windows, and the room that they leave it."""
        size = self._profile.window
        ordered = arrange_record_fields(item, self._task.given)  # A user's order may differ.
        side = [
            *self._tokenise_side_text(join_nested_values_as_text(ordered), _ITEM),
            *context[:size],
        ]
        if len(side) > size // 2:  # It gets half of the window, or all that the text leaves free.
            control = len(self._opening) + len(self._separator) + len(self._closing)
            side = side[: max(size // 2, size - control - text_tokens)]
        ending = [*self._separator, *side, *self._closing] if side else self._closing
        return ending, size - len(self._opening) - len(ending)

    def _make_tokens(
        self,
        words: Sequence[TokenisedWord],
        given: Sequence[WordSpan | None],
        ending: _TokenRows,
        room: int,
    ) -> Tokens:
        roles = [_TEXT] * (len(words) + 1)
        for position, span in enumerate(given):
            for number in range(span[0], span[1] + 1) if span else ():
                roles[number] = _FIRST_GIVEN + min(position, _GIVEN_ROLES - 1)
        body = [
            (token, word.shape, roles[number], number)
            for number, word in enumerate(words, start=1)
            for token in word.tokens
        ]
        return np.array([*self._opening, *body[:room], *ending], np.int64)

    def _tokenise_side_text(self, text: str, role: int) -> _TokenRows:
        """Tokenise the encoder's second segment, such as context, where no mention can be found."""
        words = self._splitter.split(text) if text else ()
        return [(token, word.shape, role, 0) for word in words for token in word.tokens]


def find_sentence_starts(
    text: str, words: Sequence[TokenisedWord], input_version: int = 2
) -> list[int]:
    """Return the index of each word that begins a sentence, except the first.

    To read two sentences together does less harm than to cut a name in two, so none of the
    splitter's boundaries counts after initials, as in "U.S. Postal". But a stop at the end of a
    line counts even before a digit or a small letter, unless it may end an abbreviation.
    """

    def follows(pattern: regex.Pattern[str], offset: int) -> bool:
        return pattern.match(text, max(offset - 20, 0), offset) is not None

    doubtful = _INITIALS if input_version > 1 else _MAYBE_ABBREVIATION
    offsets = [start for start in sentence_starts(text) if not follows(doubtful, start)]
    line_starts = (stop.end() for stop in _STOP_AT_END_OF_LINE.finditer(text))
    offsets += (start for start in line_starts if not follows(_MAYBE_ABBREVIATION, start))
    indexes = {bisect_left(words, offset, key=lambda word: word.start) for offset in offsets}
    return sorted(indexes - {0, len(words)})


def join_nested_values_as_text(item: Any) -> str:
    """Join the values of an item to classify, such as an entity pair, into text for an encoder."""
    values = item.values() if isinstance(item, dict) else as_list(item)
    return " ; ".join(
        join_nested_values_as_text(value) if isinstance(value, dict | list) else str(value)
        for value in values
    )


def pad_token_batch(windows: Sequence[TokenWindow]) -> Tokens:
    """Pad the token arrays of several encoder inputs to one length, and stack them as a batch."""
    batch = np.zeros((len(windows), max(len(window.tokens) for window in windows), 4), np.int64)
    batch[:, :, 3] = -1
    for row, window in zip(batch, windows, strict=True):
        row[: len(window.tokens)] = window.tokens
    return batch


def batch_by_length(
    windows: Sequence[TokenWindow], max_tokens: int, max_padding: float = math.inf
) -> Iterator[list[TokenWindow]]:
    """Group encoder inputs into batches of similar length, to waste little on padding."""
    batch: list[TokenWindow] = []
    for window in sorted(windows, key=lambda window: len(window.tokens)):
        size = (len(batch) + 1) * len(window.tokens)
        padding = sum(len(window.tokens) - len(each.tokens) for each in batch)
        if batch and (size > max_tokens or padding > max_padding):
            yield batch
            batch = []
        batch.append(window)
    if batch:
        yield batch


def _split_into_overlapping_chunks(
    words: Sequence[TokenisedWord], start: int, end: int, sentence_starts: Sequence[int], room: int
) -> Iterator[tuple[int, int]]:
    """Split words into overlapping chunks of up to `room` tokens, between sentences if possible."""
    first = start
    totals = [0, *accumulate(len(word.tokens) for word in words[start:end])]
    while start < end:
        limit = first + bisect_right(totals, totals[start - first] + room) - 1
        if limit >= end:
            yield start, end
            return
        limit = max(limit, start + 1)
        stop = _find_largest_in_range(sentence_starts, (start + limit + 1) // 2, limit) or limit
        yield start, stop
        back = stop - int((stop - start) * _OVERLAP)
        start = _find_largest_in_range(sentence_starts, (start + stop) // 2 + 1, back) or back


def _find_largest_in_range(ordered: Sequence[int], low: int, high: int) -> int | None:
    index = bisect_right(ordered, high)
    return ordered[index - 1] if index and ordered[index - 1] >= low else None


def _is_mid_sentence(
    edge: int, sentence_starts: Sequence[int], words: Sequence[TokenisedWord]
) -> bool:
    return 0 < edge < len(words) and _find_largest_in_range(sentence_starts, edge, edge) is None


def _rank_chunk_by_mention_coverage(
    words: Sequence[TokenisedWord], given_offsets: Sequence[Span], stretch: tuple[int, int]
) -> tuple[int, int]:
    """Rank a text chunk by how many target mentions it holds, then by their margin to its edges."""
    start, end = words[stretch[0]].start, words[stretch[1] - 1].end
    margins = [min(left - start, end - right) for left, right in given_offsets]
    return sum(margin >= 0 for margin in margins), min(margins)


def _char_span_to_word_span(
    words: Sequence[TokenisedWord], span: Span | None, text: str
) -> WordSpan | None:
    if span is None or not words:
        return None
    start, end = span
    first = bisect_right(words, start, key=lambda word: word.end) + 1
    last = bisect_left(words, end, key=lambda word: word.start)
    if first > last or text[start : words[0].start].strip() or text[words[-1].end : end].strip():
        return None
    return first, last
