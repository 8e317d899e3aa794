"""An annotation's offsets, checked against its own words."""

import logging
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from spanwise.core.document import Mention, Span
from spanwise.core.errors import UsageError

log = logging.getLogger(__name__)


class Anchor(NamedTuple):
    mention: Mention
    fault: str | None = None
    moved: bool = False

    def checked(self, place: str) -> Mention:
        """For a user's own file, whose faults are theirs to mend."""
        if self.fault and not self.moved:
            raise UsageError(f"{place}: {self.fault}; mend its offsets or its words")
        if self.fault:
            log.warning("%s: %s, so it is moved to %d", place, self.fault, self.mention.start)
        return self.mention


def anchor(text: str, said: str, *spans: Span, ids: tuple[str, ...] = ()) -> Anchor:
    """The mention, in the document's own words.

    Offsets may count characters, bytes or UTF-16 units, and a CRLF as one. If none of those holds
    `said`, they move to its nearest occurrence as whole words, in any spacing. If it has none,
    `said` is what is wrong, and the offsets are believed.
    """
    wanted = "".join(said.casefold().split())
    for convert in _counts(text):
        pieces = [(convert(start), convert(end)) for start, end in spans]
        if all(0 <= start < end <= len(text) for start, end in pieces):
            mention = Mention.at(text, *pieces, ids=ids)
            held = {"".join(each.casefold().split()) for each in (mention.words, mention.text)}
            if not wanted or (wanted in held and _same_edges(mention.text, said)):
                return Anchor(mention)

    start, end = spans[0][0], spans[-1][1]
    fault = f"{start}–{end} holds {text[start:end]!r:.80}, not {said!r:.80}"
    letters = r"\s*".join(map(re.escape, "".join(said.split())))
    if wanted and (
        found := [each.span() for each in re.finditer(rf"(?<!\w){letters}(?!\w)", text)]
    ):
        return Anchor(
            Mention.at(text, min(found, key=lambda s: abs(s[0] - start)), ids=ids), fault, True
        )
    if all(0 <= start < end <= len(text) for start, end in spans):
        return Anchor(Mention.at(text, *spans, ids=ids), fault)
    return Anchor(Mention(text=said, ids=ids), fault)


def anchored(text: str, said: str, *spans: Span, ids: tuple[str, ...] = ()) -> Mention:
    """For a pinned corpus, whose faults are known."""
    return anchor(text, said, *spans, ids=ids).mention


def _same_edges(held: str, said: str) -> bool:
    return all(held[edge].isspace() == said[edge].isspace() for edge in (0, -1))


def _counts(text: str) -> Iterator[Callable[[int], int]]:
    """From each way of counting to code points."""
    yield lambda offset: offset
    for encoding, width in (("utf-8", 1), ("utf-16-le", 2)):
        encoded = text.encode(encoding, errors="replace")
        yield lambda offset: len(encoded[: offset * width].decode(encoding, errors="ignore"))  # noqa: B023
    joined = text.replace("\r\n", "\n")
    yield lambda offset: offset + joined.count("\n", 0, offset)
