"""Check an annotation's offsets against its words, and repair them if they disagree."""

import logging
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from spanwise.core.document import Mention, Span
from spanwise.core.errors import UsageError

log = logging.getLogger(__name__)


class CheckedOffsets(NamedTuple):
    """This holds the mention that was found and, if the stated offsets were wrong, how so."""

    mention: Mention
    fault: str | None = None
    moved: bool = False

    def checked(self, location: str) -> Mention:
        """Return the mention. Warn if it was moved, and raise an error if it could not be found."""
        if self.fault and not self.moved:
            raise UsageError(f"{location}: {self.fault}; mend its offsets or its words")
        if self.fault:
            log.warning("%s: %s, so it is moved to %d", location, self.fault, self.mention.start)
        return self.mention


def check_offsets(text: str, said: str, *spans: Span, ids: tuple[str, ...] = ()) -> CheckedOffsets:
    """Return the mention that an annotation means, spelled as the document spells it.

    Offsets may count characters, bytes or UTF-16 units, and may count a CRLF as one. If no way of
    counting finds `said` there, the mention moves to the nearest occurrence of those words. If they
    occur nowhere, the offsets are believed and `said` is taken to be wrong.
    """
    wanted = "".join(said.casefold().split())
    for convert in _offset_conversions(text):
        pieces = [(convert(start), convert(end)) for start, end in spans]
        if all(0 <= start < end <= len(text) for start, end in pieces):
            mention = Mention.at(text, *pieces, ids=ids)
            held = {"".join(each.casefold().split()) for each in (mention.words, mention.text)}
            if not wanted or (wanted in held and _same_edges(mention.text, said)):
                return CheckedOffsets(mention)

    start, end = spans[0][0], spans[-1][1]
    fault = f"{start}–{end} holds {text[start:end]!r:.80}, not {said!r:.80}"
    letters = r"\s*".join(map(re.escape, "".join(said.split())))
    if wanted and (
        found := [each.span() for each in re.finditer(rf"(?<!\w){letters}(?!\w)", text)]
    ):
        return CheckedOffsets(
            Mention.at(text, min(found, key=lambda s: abs(s[0] - start)), ids=ids), fault, True
        )
    if all(0 <= start < end <= len(text) for start, end in spans):
        return CheckedOffsets(Mention.at(text, *spans, ids=ids), fault)
    return CheckedOffsets(Mention(text=said, ids=ids), fault)


def repaired_mention(text: str, said: str, *spans: Span, ids: tuple[str, ...] = ()) -> Mention:
    """Return the mention without a warning. This is for built-in corpora, whose faults we know."""
    return check_offsets(text, said, *spans, ids=ids).mention


def _same_edges(held: str, said: str) -> bool:
    return all(held[edge].isspace() == said[edge].isspace() for edge in (0, -1))


def _offset_conversions(text: str) -> Iterator[Callable[[int], int]]:
    """Yield a function for each way of counting offsets, which converts them to code points."""
    yield lambda offset: offset
    for encoding, width in (("utf-8", 1), ("utf-16-le", 2)):
        encoded = text.encode(encoding, errors="replace")
        yield lambda offset: len(encoded[: offset * width].decode(encoding, errors="ignore"))  # noqa: B023
    joined = text.replace("\r\n", "\n")
    yield lambda offset: offset + joined.count("\n", 0, offset)
