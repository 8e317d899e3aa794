"""The network in PyTorch: a pretrained encoder with a span scorer, and a classifier."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from spanwise.extractors.encoder.heads import TaskHeads
from spanwise.extractors.encoder.queries import (
    IMPOSSIBLE,
    SPANS_IN_QUERY,
    ClassifierQuery,
    EncodedBatch,
    Logits,
    build_classifier_inputs,
    count_classifier_features,
)
from spanwise.extractors.encoder.windows import ROLE_COUNT, SIDE_ROLES, TokenWindow, pad_token_batch
from spanwise.extractors.encoder.words import SHAPE_COUNT
from spanwise.training.neural.adapters import add_adapters, is_large
from spanwise.training.neural.pretrained import (
    PretrainedEncoder,
    choose_compute_type,
    use_compute_type,
)

_MAX_QUERY_SIZE = 384
"""The limit on a query's vector, which is otherwise as wide as the encoder. A span's is half."""
_DROPOUT = 0.1
_WIDTHS = 16
"""The number of span widths that have an embedding each. Longer spans share the last."""
_SPAN_PRIOR = -5.0
"""The logit at which spans start. It is low, since few of them are mentions."""


class SpanEncoder(nn.Module):
    """A pretrained transformer with layers that give word vectors and a mention score per span."""

    def __init__(self, pretrained: PretrainedEncoder, heads: TaskHeads, span_size: int) -> None:
        super().__init__()
        self.encoder = pretrained.encoder
        self.compute_type = choose_compute_type()
        self._has_segments = pretrained.has_segments
        size = self.encoder.get_input_embeddings().embedding_dim
        self.span_size = span_size
        self.max_width = heads.profile.max_width if heads.mention_fields else 1
        self.shapes = nn.Embedding(SHAPE_COUNT, size)
        self.roles = nn.Embedding(ROLE_COUNT, size)
        self.project = nn.Linear(self.encoder.config.hidden_size, 3 * span_size)
        self.widths = nn.Embedding(_WIDTHS, span_size)
        self.score = nn.Linear(span_size, max(len(heads.mention_fields), 1))
        self.dropout = nn.Dropout(_DROPOUT)
        for embedding in (self.shapes, self.roles, self.widths):
            nn.init.zeros_(embedding.weight)
        nn.init.constant_(self.score.bias, _SPAN_PRIOR)

        # The token embeddings are a third of a small encoder, and few of them are met in training.
        self.encoder.get_input_embeddings().requires_grad_(False)
        if is_large(self.encoder.config):
            add_adapters(self.encoder, self.compute_type)

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Encode a batch of tokens into three vectors for each word and logits for each span.

        A span is described by one vector of its first word, one of its last, and the mean of the
        third over all its words. The third is returned as a running sum, to make that mean cheap.
        Word 0 is the mean of the whole input.
        """
        ids, shapes, roles, numbers = tokens.unbind(-1)
        is_token = numbers >= 0
        embedded = (
            self.encoder.get_input_embeddings()(ids) + self.shapes(shapes) + self.roles(roles)
        )
        inputs = {"inputs_embeds": embedded, "attention_mask": is_token.long()}
        if self._has_segments:
            is_side = sum(((roles == role).long() for role in SIDE_ROLES), torch.zeros_like(roles))
            inputs["token_type_ids"] = is_side.cumsum(1).clamp(max=1)
        with use_compute_type(self.compute_type, tokens.device):
            states = self.encoder(**inputs)[0].float()

        positions = torch.arange(tokens.shape[1], device=tokens.device)
        rows = positions[None, :, None]
        belongs = ((numbers[:, None, :] == rows) | ((rows == 0) & is_token[:, None, :])).float()
        pooled = belongs @ states / belongs.sum(-1, keepdim=True).clamp(min=1)
        starts, ends, insides = self.project(self.dropout(pooled)).split(self.span_size, -1)
        sums = insides.cumsum(1)
        before = sums - insides

        extra = torch.arange(self.max_width, device=tokens.device)
        lasts = positions[:, None] + extra
        clamped = torch.minimum(lasts, positions[-1])

        def select_last_words(vectors: Tensor) -> Tensor:
            chosen = vectors.index_select(1, clamped.flatten())
            return chosen.reshape(vectors.shape[0], -1, self.max_width, self.span_size)

        means = (select_last_words(sums) - before[:, :, None]) / (extra[:, None] + 1)
        widths = self.widths(extra.clamp(max=_WIDTHS - 1))
        spans = starts[:, :, None] + select_last_words(ends) + means + widths
        logits = self.score(gelu(spans))
        is_in_text = (rows > 0) & (lasts <= numbers.amax(1)[:, None, None])
        words = torch.stack([starts, ends, before, sums], 2)
        return words, logits.masked_fill(~is_in_text[..., None], IMPOSSIBLE)


class QueryClassifier(nn.Module):
    """A neural classifier that scores the next field's values for a partly extracted record.

    Its last layer holds the output heads of all the fields.
    """

    def __init__(self, heads: TaskHeads, span_size: int, query_size: int) -> None:
        super().__init__()
        self.features = nn.Embedding(count_classifier_features(heads), query_size, padding_idx=0)
        self.first = nn.Linear(span_size, span_size)
        self.last = nn.Linear(span_size, span_size)
        self.combine = nn.Linear((SPANS_IN_QUERY + 1) * span_size, query_size)
        self.heads = nn.Linear(query_size, heads.output_count)
        self.dropout = nn.Dropout(_DROPOUT)
        nn.init.zeros_(self.features.weight)

    def forward(self, words: Tensor, windows: Tensor, spans: Tensor, features: Tensor) -> Tensor:
        places = spans + (windows * words.shape[1])[:, None, None]
        vectors = words.flatten(0, 2)

        def take(edge: int, part: int) -> Tensor:
            return nn.functional.embedding(4 * places[..., edge] + part, vectors)

        width = spans[..., 1:] - spans[..., :1] + 1
        described = take(0, 0) + take(1, 1) + (take(1, 3) - take(0, 2)) / width
        pair = self.first(described[:, 1]) * self.last(described[:, 3])
        hidden = self.combine(torch.cat([described.flatten(1), pair], 1))
        logits: Tensor = self.heads(self.dropout(gelu(hidden + self.features(features).sum(1))))
        return logits


class Network(nn.Module):
    """The PyTorch extraction network: a span encoder, and a classifier of fields' values.

    The encoder reads each chunk of text once, and the classifier is queried about it many times.
    """

    def __init__(self, pretrained: PretrainedEncoder, heads: TaskHeads) -> None:
        super().__init__()
        self.heads = heads
        query_size = min(pretrained.encoder.config.hidden_size, _MAX_QUERY_SIZE)
        self.encoder = SpanEncoder(pretrained, heads, query_size // 2)
        self.classifier = QueryClassifier(heads, query_size // 2, query_size)

    @property
    def device(self) -> torch.device:
        return self.classifier.heads.weight.device

    def forward(self, windows: Sequence[TokenWindow]) -> tuple[Tensor, Tensor]:
        """Encode a batch of text windows, and return their word vectors and span logits."""
        words, span_logits = self.encoder(
            torch.from_numpy(pad_token_batch(windows)).to(self.device)
        )
        return words, span_logits

    def classify(
        self, words: Tensor, windows: Sequence[TokenWindow], queries: Sequence[ClassifierQuery]
    ) -> Tensor:
        arrays = build_classifier_inputs(self.heads, windows, queries)
        inputs = (torch.from_numpy(array).to(self.device) for array in arrays)
        logits: Tensor = self.classifier(words, *inputs)
        return logits

    @torch.no_grad()
    def encode(self, windows: Sequence[TokenWindow]) -> EncodedBatch:
        """Run the encoder on text windows in inference mode, for decoding into records."""
        words, span_logits = self.eval()(windows)

        @torch.no_grad()
        def classify(queries: Sequence[ClassifierQuery]) -> Logits:
            return self.classify(words, windows, queries).cpu().numpy()

        return EncodedBatch(span_logits.cpu().numpy(), classify)
