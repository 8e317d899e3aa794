"""Pick the spans of each window that are likely enough to be mentions of a field."""

import numpy as np
from numpy.typing import NDArray

from spanwise.extractors.encoder.windows import Window, WordSpan

Logits = NDArray[np.float32]
Candidate = tuple[WordSpan, float]
"""A candidate is a span and the probability that it is a mention of some field."""

IMPOSSIBLE = -1e4
"""The network gives this logit to a span that leaves the text."""

_MAX_CANDIDATES = 150
"""No window has more mentions of one field. The limit keeps a poor model from taking for ever."""


def sigmoid(logits: Logits) -> Logits:
    return np.exp(-np.logaddexp(0, -logits))


def pick_candidates(
    window: Window, logits: Logits, threshold: float, *, at_least: int, nested: bool
) -> list[Candidate]:
    """Return the spans above the threshold, or else the best few, with the likeliest first.

    `logits` has a row for each first word and a column for each width. Unless mentions may be
    `nested`, a span that overlaps a likelier one is dropped.
    """
    flat = logits.ravel()
    chosen = np.flatnonzero(flat >= np.log(threshold / (1 - threshold + 1e-9)))
    if len(chosen) < at_least:
        chosen = np.argsort(-flat)[: 10 * at_least]
        chosen = chosen[flat[chosen] > IMPOSSIBLE]
    if not len(chosen):
        return []
    ranked = sorted(zip(sigmoid(flat[chosen]).tolist(), chosen.tolist(), strict=True), reverse=True)

    picked: list[Candidate] = []
    for probability, position in ranked[: 10 * _MAX_CANDIDATES]:
        first, extra_words = divmod(position, logits.shape[1])
        last = first + extra_words
        # A span at a cut may be part of a mention, which the neighbouring window sees whole.
        is_cut = (window.is_cut[0] and first == 1) or (
            window.is_cut[1] and last == len(window.words)
        )
        overlaps = not nested and any(first <= end and start <= last for (start, end), _ in picked)
        if not (is_cut or overlaps):
            picked.append(((first, last), probability))
    return picked[:_MAX_CANDIDATES]
