"""Fit and score the cheap models that suit a task, which the network has to beat."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import torch

from spanwise.core.document import Document
from spanwise.core.hashing import shuffle_documents
from spanwise.extractors.encoder import folder as names
from spanwise.extractors.encoder.heads import TaskHeads
from spanwise.extractors.encoder.linear import (
    Embed,
    FrozenEmbedder,
    LinearNetwork,
    LinearWeights,
    Vector,
)
from spanwise.extractors.encoder.model import EncoderModel
from spanwise.extractors.encoder.windows import SlidingWindowCutter, TokenWindow
from spanwise.extractors.encoder.words import SubwordTokeniser
from spanwise.training.candidates import Candidate, ExportedModel
from spanwise.training.data import TrainingCorpus, TrainingData
from spanwise.training.lessons import Lesson, LessonCache
from spanwise.training.linear import Features, fit_linear_weights
from spanwise.training.neural.export import export_embedder, sample_windows
from spanwise.training.neural.setup import TrainingSetup
from spanwise.training.targets import TrainingExampleBuilder
from spanwise.training.tuning import DevSetScorer, Fold

log = logging.getLogger(__name__)

_WHOLE_TEXT = 100_000
"""The tokens in a window of a linear classifier, which can read a whole text at once."""
_MAX_CHARACTERS = 10_000_000
"""The most text that a baseline learns from in all its folds together, which bounds its time."""


class _Embedder(NamedTuple):
    graph: bytes
    embed: Embed


class BaselineTrainer:
    """A trainer of the linear candidates, each of which is scored on every fold of a corpus."""

    def __init__(self, setup: TrainingSetup, corpus: TrainingCorpus, scorer: DevSetScorer) -> None:
        self._setup = setup
        self._corpus = corpus
        self._scorer = scorer
        self._splitter = SubwordTokeniser(setup.embedder.tokenizer)
        profile = setup.heads.profile
        if not setup.heads.mention_fields:
            profile = profile.model_copy(update={"window": _WHOLE_TEXT})
        self._heads = TaskHeads(setup.task, profile)
        self._cutter = SlidingWindowCutter(setup.task, profile, self._splitter)
        builder = TrainingExampleBuilder(self._heads, self._cutter, corpus.first.learned)
        self._lessons = LessonCache(builder)
        self._sampled = set(map(id, _sample_documents(corpus, setup.settings.seed)))

    def train(self) -> Iterator[Candidate]:
        if self._heads.mention_fields:
            yield self._train_candidate("word list", "terms", None)
            return
        yield self._train_candidate("TF-IDF", "terms", None)
        if not self._setup.plan.tries_embeddings:
            return
        try:
            embedder = self._make_embedder()
        except Exception as error:  # An encoder's own code may fail in any way while it is traced.
            log.info("No baseline uses embeddings, as the encoder's export fails (%s)", error)
            return
        yield self._train_candidate("TF-IDF and embeddings", "terms and embeddings", embedder)
        lessons = self._list_lessons(self._corpus.first)
        if all(lesson.window.is_side_token.any() for lesson in lessons):
            yield self._train_candidate("cosine", "cosine", embedder)

    def _keep_sample(self, data: TrainingData) -> TrainingData:
        gold, silver = (
            [document for document in part if id(document) in self._sampled]
            for part in (data.gold, data.silver)
        )
        return replace(data, gold=gold, silver=silver)

    def _list_lessons(self, data: TrainingData) -> list[Lesson]:
        return self._lessons.make_lessons(self._keep_sample(data).learned)

    def _make_embedder(self) -> _Embedder:
        """Export the frozen encoder, so that the model is fitted to the vectors that it gets."""
        setup = self._setup
        cutter = SlidingWindowCutter(
            setup.task,
            self._heads.profile.model_copy(update={"window": setup.embedder.max_tokens}),
            self._splitter,
        )
        lessons = self._list_lessons(self._corpus.first)
        graph = export_embedder(setup.embedder, [*map(cutter.retokenise, sample_windows(lessons))])
        embedder = FrozenEmbedder(graph, torch.get_num_threads())
        vectors: dict[bytes, Vector] = {}

        def embed_once(window: TokenWindow) -> Vector:
            if (key := window.tokens.tobytes()) not in vectors:
                vectors[key] = embedder.embed(window)
            return vectors[key]

        return _Embedder(graph, embed_once)

    def _train_candidate(
        self, name: str, features: Features, embedder: _Embedder | None
    ) -> Candidate:
        embed = embedder.embed if embedder else None

        @cache
        def fit(data: TrainingData) -> LinearWeights:
            return fit_linear_weights(self._heads, self._list_lessons(data), features, embed)

        folds = []
        for data in self._corpus.splits:
            network = LinearNetwork(self._heads, fit(data), embed)
            folds.append(
                Fold(EncoderModel(self._heads, self._cutter, network.encode), data.held_out)
            )
        scored = self._scorer.evaluate(folds)

        def export() -> ExportedModel:
            # After cross-validation no text has to stay out, since each has had its turn.
            data = self._corpus.whole if len(folds) > 1 else self._corpus.first
            files = {names.LINEAR: fit(data).to_bytes()}
            return ExportedModel(
                files=files | ({names.ENCODER: embedder.graph} if embedder else {}),
                splitter=self._splitter,
                profile=self._heads.profile,
                encoder=self._setup.settings.embedder,
                weights="int8" if embedder else "float32",
                scored=scored,
                data=self._keep_sample(data),
            )

        return Candidate(name, folds, scored, export)


def _sample_documents(corpus: TrainingCorpus, seed: int) -> Iterator[Document]:
    """Yield as many labelled documents as a baseline has time for, the gold first."""
    room = _MAX_CHARACTERS / len(corpus.splits)
    for part in (corpus.whole.gold, corpus.whole.silver):
        for document in shuffle_documents(part, seed, "baseline"):
            if room < 0:
                return
            room -= len(document.text)
            yield document
