"""Check an annotation's offsets against its words, and repair them if they disagree."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from spanwise.core.mention import Mention, Span
from spanwise.core.text.words import is_inside_word

_GAP = re.compile(r" (?:\[\.\.\.\]|\.\.\.|…) |\\[nrt]")
"""The marks that tools write for the gap in a discontinuous mention, and for a line break."""

_MOVED = "annotations with wrong offsets are moved to their words"
_BELIEVED = "annotations whose words differ from the text are read by their offsets"
_UNPLACED = "annotations that are nowhere in the text have no offsets"
_CUTS_WORD = "annotations that start or end inside a word are read as they are"


class MalformedAnnotationError(ValueError):
    """An error for an annotation that cannot be read. Its message gives the reason."""


class OffsetCheckResult(NamedTuple):
    """The result of checking an annotation's offsets: its mention, and any fault and repair."""

    mention: Mention
    fault: str | None = None
    outcome: str = ""


def check_offsets(
    text: str, said: str, *spans: Span, ids: tuple[str, ...] = ()
) -> OffsetCheckResult:
    """Check an annotation's offsets against its quoted words, `said`, and repair any mismatch.

    Offsets may count characters, bytes or UTF-16 units, and may count a CRLF as one. If no way of
    counting finds `said` there, the mention moves to the nearest occurrence of those words. If they
    occur nowhere, the offsets are believed and `said` is taken to be wrong. The mention is spelled
    as the document spells it.
    """
    wanted = {_casefold_and_remove_spaces(said), _casefold_and_remove_spaces(_GAP.sub(" ", said))}
    for convert in _list_offset_converters(text):
        pieces = [(convert(start), convert(end)) for start, end in spans]
        if all(0 <= start < end <= len(text) for start, end in pieces):
            mention = Mention.at(text, *pieces, ids=ids)
            held = {
                _casefold_and_remove_spaces(mention.words),
                _casefold_and_remove_spaces(mention.text),
            }
            if not said.strip() or (
                wanted & held and _has_same_edge_whitespace(mention.text, said)
            ):
                return OffsetCheckResult(mention)

    start, end = spans[0][0], spans[-1][1]
    fault = f"{start}–{end} holds {text[start:end]!r:.80}, not {said!r:.80}"
    is_inside = all(0 <= start < end <= len(text) for start, end in spans)
    letters = r"\s*".join(map(re.escape, "".join(said.split())))
    occurrences = [match.span() for match in re.finditer(rf"(?<!\w){letters}(?!\w)", text)]
    if (
        letters
        and occurrences
        and not (is_inside and _is_span_widened_to_whole_words(text, said, start, end))
    ):
        nearest = min(occurrences, key=lambda span: abs(span[0] - start))
        return OffsetCheckResult(Mention.at(text, nearest, ids=ids), fault, _MOVED)
    if is_inside:
        return OffsetCheckResult(Mention.at(text, *spans, ids=ids), fault, _BELIEVED)
    return OffsetCheckResult(Mention(text=said, ids=ids), fault, _UNPLACED)


def parse_integer_offset(value: object) -> int:
    """Parse an offset as an integer, since a spreadsheet may have turned it into 4.0 or "4"."""
    if not (number := float(str(value))).is_integer():
        raise MalformedAnnotationError(f"{value} is not a whole number")
    return int(number)


def detect_utf16_offsets(spans: Iterable[tuple[str, int, int]]) -> bool | None:
    """Tell whether a file's span offsets count UTF-16 units, as browsers do, or None if unclear.

    In UTF-16 an emoji counts twice. One tool wrote the whole file, so every span that fits only one
    way of counting has a vote.
    """
    votes = 0
    for text, start, end in spans:
        plain, wide = (
            _rate_span_boundaries(text, *span)
            for span in _read_span_as_chars_and_utf16(text, start, end)
        )
        votes += (wide > plain) - (wide < plain)
    return votes > 0 if votes else None


def check_offsets_without_quote(
    text: str, start: int, end: int, *, counts_utf16: bool | None
) -> OffsetCheckResult:
    """Check the offsets of an annotation that does not quote its words, and return its mention.

    `counts_utf16` is what `detect_utf16_offsets` says of the whole file.
    """
    plain, wide = _read_span_as_chars_and_utf16(text, start, end)
    if counts_utf16 is None and plain != wide:
        counts_utf16 = detect_utf16_offsets([(text, start, end)])
    span = wide if counts_utf16 else plain
    if not _rate_span_boundaries(text, *span):
        raise MalformedAnnotationError(f"the text has no span from {start} to {end}")
    mention = Mention.at(text, span)
    if counts_utf16 is None and plain != wide:
        raise MalformedAnnotationError(
            f"{start}–{end} is {mention.text!r:.40}, or {text[slice(*wide)]!r:.40} if its tool "
            'counted each emoji twice; give the spans their words, under "text"'
        )
    if any(is_inside_word(text, edge) for edge in span):
        return OffsetCheckResult(mention, f"{start}–{end} holds {mention.text!r:.80}", _CUTS_WORD)
    return OffsetCheckResult(mention)


def _read_span_as_chars_and_utf16(text: str, start: int, end: int) -> tuple[Span, Span]:
    """Return two readings of a span's offsets: as characters, and as UTF-16 code units."""
    if text.isascii() or end > len(text.encode("utf-16-le", "replace")) // 2 or start < 0:
        return (start, end), (start, end)
    first, last = (_code_units_to_char_offset(text, edge, "utf-16-le", 2) for edge in (start, end))
    return (start, end), (first, last)


def _rate_span_boundaries(text: str, start: int, end: int) -> int:
    """Rate from 0 to 3 how well a span's offsets fit the word boundaries of a text.

    The rating is 0 outside the text, 1 if it cuts a word, 2 if it has punctuation or a space at an
    edge, or else 3.
    """
    if not 0 <= start < end <= len(text):
        return 0
    if is_inside_word(text, start) or is_inside_word(text, end):
        return 1
    return 2 + (text[start].isalnum() and text[end - 1].isalnum())


def repair_mention(text: str, said: str, *spans: Span, ids: tuple[str, ...] = ()) -> Mention:
    """Return a mention with any wrong offsets repaired silently, for corpora with known faults."""
    return check_offsets(text, said, *spans, ids=ids).mention


def _casefold_and_remove_spaces(words: str) -> str:
    return "".join(words.casefold().split())


def _is_span_widened_to_whole_words(text: str, said: str, start: int, end: int) -> bool:
    """Tell whether a labelling tool widened a span's offsets to whole words, but not its quote."""
    before, selected, after = text[start:end].partition(said)
    is_whole = not (is_inside_word(text, start) or is_inside_word(text, end))
    return bool(selected) and is_whole and (before + after).isalnum()


def _has_same_edge_whitespace(held: str, said: str) -> bool:
    return all(held[edge].isspace() == said[edge].isspace() for edge in (0, -1))


def _list_offset_converters(text: str) -> Iterator[Callable[[int], int]]:
    """Yield functions that turn each kind of offset, such as UTF-8 bytes, into code points."""
    yield lambda offset: offset
    if not text.isascii():
        yield lambda offset: _code_units_to_char_offset(text, offset, "utf-8", 1)
        yield lambda offset: _code_units_to_char_offset(text, offset, "utf-16-le", 2)
    if "\r\n" in text:
        joined = text.replace("\r\n", "\n")
        yield lambda offset: offset + joined.count("\n", 0, offset)


def _code_units_to_char_offset(text: str, offset: int, encoding: str, width: int) -> int:
    encoded = text[: max(offset, 0)].encode(encoding, errors="replace")
    return len(encoded[: offset * width].decode(encoding, errors="ignore"))
