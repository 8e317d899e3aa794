"""Run a linear model, which stands in for the network where that would do worse.

A word list proposes the mentions. Each query of the decoder is answered by a weighted sum of its
TF-IDF terms and, if the model has a frozen encoder, of its text's embedding. Names and terms are
stored as hashes, so that the model's folder holds no text.
"""

import hashlib
import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from spanwise.core.text.words import casefold_text
from spanwise.extractors.encoder.heads import TaskHeads
from spanwise.extractors.encoder.network import open_onnx_session
from spanwise.extractors.encoder.queries import (
    IMPOSSIBLE,
    ClassifierQuery,
    EncodedBatch,
    Logits,
    build_classifier_inputs,
)
from spanwise.extractors.encoder.windows import (
    Tokens,
    TokenWindow,
    WordSpan,
    join_nested_values_as_text,
)

Vector = NDArray[np.float32]
Hashes = NDArray[np.int64]

Embed = Callable[[TokenWindow], Vector]
"""A function that describes a window by the dense features of a frozen encoder."""

_UNLISTED = -10.0
"""The logit of a span that is not in the word list. It is chosen only if an answer is needed."""
_MAX_SPAN_TERMS = 20
"""The most words that count of a mention, or of the gap between two."""


class LinearWeights(NamedTuple):
    """The arrays of a linear model. The last axis of each weight has the outputs of all heads."""

    names: Hashes
    name_logits: Logits
    """For each name in the word list, the logit that it is a mention of each field."""
    terms: Hashes
    """The terms that have weights, in ascending order."""
    idf: Vector
    term_weights: Logits
    dense_weights: Logits
    bias: Logits

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        np.savez_compressed(file, **self._asdict())
        return file.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        return cls(**np.load(io.BytesIO(stored), allow_pickle=False))


class LinearNetwork:
    """A word list and a linear classifier, which the decoder uses as it would a neural network."""

    def __init__(self, heads: TaskHeads, weights: LinearWeights, embed: Embed | None) -> None:
        self._heads = heads
        self._weights = weights
        self._embed = embed
        self._name_logits = dict(zip(weights.names.tolist(), weights.name_logits, strict=True))

    def encode(self, windows: Sequence[TokenWindow]) -> EncodedBatch:
        weights = self._weights
        offsets = [
            weights.bias + (self._embed(window) @ weights.dense_weights if self._embed else 0)
            for window in windows
        ]

        def classify(queries: Sequence[ClassifierQuery]) -> Logits:
            logits = []
            counted = count_query_terms(self._heads, windows, queries)
            for query, counts in zip(queries, counted, strict=True):
                rows, values = weigh_by_tf_idf(counts, weights.terms, weights.idf)
                logits.append(values @ weights.term_weights[rows] + offsets[query.window])
            return np.array(logits, np.float32)

        return EncodedBatch(self._look_up_names(windows), classify)

    def _look_up_names(self, windows: Sequence[TokenWindow]) -> Logits:
        heads = self._heads
        length = max(len(window.words) for window in windows) + 1
        shape = len(windows), length, heads.profile.max_width, len(heads.mention_fields)
        logits = np.full(shape, IMPOSSIBLE, np.float32)
        for index, window in enumerate(windows if heads.mention_fields else ()):
            for (first, last), name in hash_spans(window, heads.profile.max_width):
                logits[index, first, last - first] = self._name_logits.get(name, _UNLISTED)
        return logits


class FrozenEmbedder:
    """An ONNX encoder that embeds a text, and apart from it the item or context that comes with it.

    That is how a sentence encoder was pretrained to see a pair of texts.
    """

    def __init__(self, graph: bytes, threads: int = 1) -> None:
        self._session = open_onnx_session(graph, threads)
        self._max_tokens = int(self._session.get_modelmeta().custom_metadata_map["max_tokens"])

    def embed(self, window: TokenWindow) -> Vector:
        """Return the text's unit vector, that of its side text or zeros, and last their cosine."""
        tokens = window.tokens
        text = self._embed_tokens(tokens[tokens[:, 3] > 0], tokens)
        side = tokens[window.is_side_token]
        other = self._embed_tokens(side, tokens) if len(side) else np.zeros_like(text)
        return np.concatenate([text, other, [text @ other]], dtype=np.float32)

    def _embed_tokens(self, tokens: Tokens, whole: Tokens) -> Vector:
        """Embed some tokens in as many pieces as needed, each between `whole`'s control tokens."""
        pieces = np.array_split(tokens, -(-len(tokens) // (self._max_tokens - 2)))
        inputs = (np.concatenate([whole[:1], piece, whole[-1:]])[None] for piece in pieces)
        total = sum(self._session.run(None, {"tokens": batch})[0][0] for batch in inputs)
        unit: Vector = total / np.linalg.norm(total)
        return unit


def hash_spans(window: TokenWindow, max_width: int) -> Iterator[tuple[WordSpan, int]]:
    """Yield each span of up to `max_width` words in a window, with a hash of its words."""
    words = _list_words(window)
    for start in range(len(words)):
        for end in range(start + 1, min(start + max_width, len(words)) + 1):
            yield (start + 1, end), _hash_term(" ".join(words[start:end]))


def count_query_terms(
    heads: TaskHeads, windows: Sequence[TokenWindow], queries: Sequence[ClassifierQuery]
) -> Iterator[Counter[int]]:
    """Count the hashed terms of each query: its mentions, the gap, and the choices made so far.

    If the task has no mentions to find, the words and word pairs of the whole window count too.
    """
    words = list(map(_list_words, windows))
    _, spans, features = build_classifier_inputs(heads, windows, queries)
    for query, places, ids in zip(queries, spans.tolist(), features.tolist(), strict=True):
        terms = [f"feature {number}" for number in ids if number]
        for slot, (first, last) in enumerate(places):
            inside = words[query.window][first - 1 : last][:_MAX_SPAN_TERMS] if first else []
            terms += (f"{slot} {term}" for term in _add_word_pairs(inside))
        if not heads.mention_fields:
            window = windows[query.window]
            side = casefold_text(f"{join_nested_values_as_text(window.item)} {window.context}")
            terms += (f"side {word}" for word in side.split())
            terms += _add_word_pairs([word for word in words[query.window] if word[0].isalnum()])
        yield Counter(map(_hash_term, terms))


def weigh_by_tf_idf(counts: Counter[int], terms: Hashes, idf: Vector) -> tuple[Hashes, Vector]:
    """Return the positions in `terms` of those counted, and their TF-IDF values of unit length."""
    counted = np.fromiter(counts, np.int64)
    rows = np.searchsorted(terms, counted)
    is_known = rows < len(terms)
    is_known[is_known] = terms[rows[is_known]] == counted[is_known]
    rows = rows[is_known]
    values = (1 + np.log(np.fromiter(counts.values(), np.float32)[is_known])) * idf[rows]
    return rows, values / (np.linalg.norm(values) or 1)


def _list_words(window: TokenWindow) -> list[str]:
    return [casefold_text(window.text[word.start : word.end]) for word in window.words]


def _add_word_pairs(words: Sequence[str]) -> Iterable[str]:
    return [*words, *map("_".join, pairwise(words))]


def _hash_term(term: str) -> int:
    digest = hashlib.blake2b(term.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
