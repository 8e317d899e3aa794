"""Check an annotation's offsets against its words, and repair them if they disagree."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from spanwise.core.mention import Mention, Span
from spanwise.core.text.segment import is_inside_word

_GAP = re.compile(r" (?:\[\.\.\.\]|\.\.\.|…) |\\[nrt]")
"""Tools write these for the gap in a discontinuous mention, and for a line break."""

_MOVED = "annotations with wrong offsets are moved to their words"
_BELIEVED = "annotations whose words differ from the text are read by their offsets"
_UNPLACED = "annotations that are nowhere in the text have no offsets"
_CUTS_WORD = "annotations that start or end inside a word are read as they are"
_AFTER_EMOJI = "annotations after an emoji may be off, if their tool counted it twice"


class OddAnnotation(ValueError):
    """An annotation cannot be read, for the reason that the message gives."""


class CheckedOffsets(NamedTuple):
    """This holds the mention that was found and, if the annotation had a fault, what was done."""

    mention: Mention
    fault: str | None = None
    outcome: str = ""


def check_offsets(text: str, said: str, *spans: Span, ids: tuple[str, ...] = ()) -> CheckedOffsets:
    """Return the mention that an annotation means, spelled as the document spells it.

    Offsets may count characters, bytes or UTF-16 units, and may count a CRLF as one. If no way of
    counting finds `said` there, the mention moves to the nearest occurrence of those words. If they
    occur nowhere, the offsets are believed and `said` is taken to be wrong.
    """
    wanted = {_squeezed(said), _squeezed(_GAP.sub(" ", said))}
    for convert in _offset_conversions(text):
        pieces = [(convert(start), convert(end)) for start, end in spans]
        if all(0 <= start < end <= len(text) for start, end in pieces):
            mention = Mention.at(text, *pieces, ids=ids)
            held = {_squeezed(mention.words), _squeezed(mention.text)}
            if not said.strip() or (wanted & held and _same_edges(mention.text, said)):
                return CheckedOffsets(mention)

    start, end = spans[0][0], spans[-1][1]
    fault = f"{start}–{end} holds {text[start:end]!r:.80}, not {said!r:.80}"
    is_inside = all(0 <= start < end <= len(text) for start, end in spans)
    letters = r"\s*".join(map(re.escape, "".join(said.split())))
    found = [each.span() for each in re.finditer(rf"(?<!\w){letters}(?!\w)", text)]
    if letters and found and not (is_inside and _is_widened(text, said, start, end)):
        nearest = min(found, key=lambda span: abs(span[0] - start))
        return CheckedOffsets(Mention.at(text, nearest, ids=ids), fault, _MOVED)
    if is_inside:
        return CheckedOffsets(Mention.at(text, *spans, ids=ids), fault, _BELIEVED)
    return CheckedOffsets(Mention(text=said, ids=ids), fault, _UNPLACED)


def to_offset(stated: object) -> int:
    """Return an offset, which a spreadsheet or a DataFrame may have turned into 4.0 or "4"."""
    if not (number := float(str(stated))).is_integer():
        raise OddAnnotation(f"{stated} is not a whole number")
    return int(number)


def check_bare_offsets(text: str, start: int, end: int) -> CheckedOffsets:
    """Return the mention at offsets that come without words.

    Tools that run in a browser count an emoji twice. Only the edges of words can show whether this
    one did.
    """
    in_units = (
        [_from_units(text, at, "utf-16-le", 2) for at in (start, end)]
        if not text.isascii()
        else [start, end]
    )
    spans = dict.fromkeys([(start, end), (in_units[0], in_units[1])])
    inside = [(a, b) for a, b in spans if 0 <= a < b <= len(text)]
    if not inside or start < 0 or end > len(text.encode("utf-16-le", "replace")) // 2:
        raise OddAnnotation(f"the text has no span from {start} to {end}")
    whole = [span for span in inside if not any(is_inside_word(text, at) for at in span)]
    mention = Mention.at(text, (whole or inside)[0])
    outcome = _CUTS_WORD if not whole else _AFTER_EMOJI if len(whole) > 1 else ""
    fault = f"{start}–{end} holds {mention.text!r:.80}"
    return CheckedOffsets(mention, fault if outcome else None, outcome)


def repaired_mention(text: str, said: str, *spans: Span, ids: tuple[str, ...] = ()) -> Mention:
    """Return the mention without a warning. This is for built-in corpora, whose faults we know."""
    return check_offsets(text, said, *spans, ids=ids).mention


def _squeezed(words: str) -> str:
    return "".join(words.casefold().split())


def _is_widened(text: str, said: str, start: int, end: int) -> bool:
    """Tell whether a tool widened a selection to whole words, but kept the words as selected."""
    before, found, after = text[start:end].partition(said)
    is_whole = not (is_inside_word(text, start) or is_inside_word(text, end))
    return bool(found) and is_whole and (before + after).isalnum()


def _same_edges(held: str, said: str) -> bool:
    return all(held[edge].isspace() == said[edge].isspace() for edge in (0, -1))


def _offset_conversions(text: str) -> Iterator[Callable[[int], int]]:
    """Yield a function for each way of counting offsets, which converts them to code points."""
    yield lambda offset: offset
    if not text.isascii():
        yield lambda offset: _from_units(text, offset, "utf-8", 1)
        yield lambda offset: _from_units(text, offset, "utf-16-le", 2)
    if "\r\n" in text:
        joined = text.replace("\r\n", "\n")
        yield lambda offset: offset + joined.count("\n", 0, offset)


def _from_units(text: str, offset: int, encoding: str, width: int) -> int:
    encoded = text[: max(offset, 0)].encode(encoding, errors="replace")
    return len(encoded[: offset * width].decode(encoding, errors="ignore"))
