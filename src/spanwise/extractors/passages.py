"""Split a long text into passages that each fit the model."""

from spanwise.core.mention import Span
from spanwise.core.text.sentences import sentence_starts, sentences

_OVERLAP = 0.15
"""Up to this share of a passage repeats the one before, so relations across a cut are seen."""


def split_into_passages(text: str, size: int) -> list[Span]:
    """Cover the text with spans of at most `size` characters, cut between sentences if possible."""
    if len(text) <= size:
        return [(0, len(text))]
    done: list[Span] = []
    starts: list[int] = []  # These are the starts of the sentences in the current passage.
    for start, end in sentences(text, (0, len(text)), size):
        if starts and end - starts[0] > size:
            done.append((starts[0], start))
            starts = [s for s in starts if start - s <= size * _OVERLAP and end - s <= size]
        starts.append(start)
    return [*done, (starts[0], len(text))]


def split_in_half(text: str, span: Span, *, anywhere: bool) -> list[Span]:
    """Cut `span` near its middle, between sentences unless `anywhere`.

    Return [] if it cannot be.
    """
    start, end = span
    cuts = sentence_starts(text, span)
    if anywhere:
        cuts = [cut for cut, _ in sentences(text, span, (end - start) // 2) if cut > start]
    if not cuts:
        return []
    middle = min(cuts, key=lambda cut: abs(start + end - 2 * cut))
    return [(start, middle), (middle, end)]
