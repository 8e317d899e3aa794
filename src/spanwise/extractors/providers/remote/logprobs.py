"""Read the tokens' log probabilities that Chat Completions gives, and find the tokens in a reply.

Only their offsets are kept, so that a reply's words are stored once and masked once.
"""

import codecs
import math
from collections.abc import Iterable
from typing import Any

from spanwise.extractors.providers.remote.errors import ERRORS_OF_SHAPE

REQUEST_KEYS = {"logprobs": True, "top_logprobs": 1}
"""We need no alternatives, but their absence shows which tokens have no true probability."""
BYTES_PER_TOKEN = 500
"""An answer grows by at most this much for each token whose probability it gives."""


def tokens_of(choice: Any) -> list[Any]:
    """Return the entries that a choice, or a streamed piece of one, has for its tokens."""
    try:
        return list(choice["logprobs"]["content"])
    except ERRORS_OF_SHAPE:
        return []


def locate_tokens(tokens: Iterable[Any], text: str) -> list[tuple[int, float]]:
    """Return where each token of `text` ends, and its log probability, or nothing if in doubt.

    The tokens may also spell reasoning before the text, and other white space around it.
    """
    decoder = codecs.getincrementaldecoder("utf-8")("replace")  # A character may span tokens.
    spelled = ""
    found = []
    try:
        for token in tokens:
            piece = decoder.decode(bytes(list(token.get("bytes") or token["token"].encode())))
            spelled += piece
            logprob = float(token["logprob"])
            # llama.cpp reports a token that it accepted from a draft as certain.
            if math.isnan(logprob) or (piece and not logprob and token.get("top_logprobs") == []):
                return []
            found.append((len(spelled), round(min(max(logprob, -100), 0), 3)))
    except ERRORS_OF_SHAPE:
        return []
    if not text.strip() or (start := spelled.rfind(text.strip())) < 0:
        return []
    shift = len(text) - len(text.lstrip()) - start
    return [(end + shift, logprob) for end, logprob in found if 0 < end + shift <= len(text)]
