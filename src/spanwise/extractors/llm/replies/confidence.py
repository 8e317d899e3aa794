"""Give each record of a reply the probability with which the model wrote it."""

import json
import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from spanwise.core.mention import Span
from spanwise.extractors.llm.replies.parse_json import RawRecords
from spanwise.extractors.providers.protocol import Reply

_OPENING = re.compile(r"\{")


def estimate_confidences(reply: Reply, raw: RawRecords) -> list[float]:
    """Multiply the probabilities of each record's tokens. The result is empty if any is unknown.

    The tokens that begin and end a record count too, since the model could have done otherwise.
    """
    if not reply.logprobs:
        return []
    spans = raw.spans or list(_find_objects(reply.text, raw.items))
    if len(raw.items) == 1 and raw.format == "bare" and not raw.has_reasons:
        spans = [(0, len(reply.text))]
    if len(spans) != len(raw.items):  # The JSON was repaired, so only a lower bound is known.
        spans = [(0, len(reply.text))] * len(raw.items)
    ends = [end for end, _ in reply.logprobs]
    confidences = []
    for start, end in spans:
        tokens = reply.logprobs[bisect_right(ends, start - 1) : bisect_left(ends, end) + 1]
        confidences.append(round(min(math.exp(sum(logprob for _, logprob in tokens)), 1), 3))
    return confidences


def _find_objects(text: str, items: list[Any]) -> Iterator[Span]:
    """Yield where each item stands in the reply, for as long as they stand there as valid JSON."""
    decoder = json.JSONDecoder(strict=False)
    openings = _OPENING.finditer(text)
    for item in items:
        for opening in openings:
            with suppress(ValueError, RecursionError):
                value, end = decoder.raw_decode(text, opening.start())
                if value == item:
                    yield opening.start(), end
                    break
