"""Add irrelevant context: a sentence with nothing to find before each text, and one after it."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from spanwise.benchmarks.catalogue import load_corpus
from spanwise.benchmarks.dataset import Gold, NamedDataSplit
from spanwise.benchmarks.load import load_corpus_split
from spanwise.core.document import Document
from spanwise.core.leakage import LeakageGuard
from spanwise.core.mention import Mention
from spanwise.core.record import replace_mentions
from spanwise.evaluation.evaluator import Evaluator

NEUTRAL = "our own neutral sentences"

_WORDS = range(5, 41)
_MIN_SENTENCES = 10


@dataclass(frozen=True)
class DistractorSentences:
    sentences: Sequence[str]
    origin: str

    @classmethod
    def of(cls, evaluator: Evaluator, labelled: NamedDataSplit) -> Self:
        """Pick distractors: short texts with nothing to extract, from outside the test set."""
        origin, documents = labelled
        benchmark = evaluator.dataset.benchmark
        if benchmark and evaluator.gold.split and (other := benchmark.corpus.distractors):
            origin = f"{other} train"
            documents = load_corpus_split(load_corpus(other), "train")
        negative = evaluator.task.scores[0].ignore
        free = {
            document.text.strip()
            for document in LeakageGuard().exclude(documents, evaluator.gold.whole)
            if all(
                any(label in record.values() for label in negative) for record in document.records
            )
            and len(document.text.split()) in _WORDS
        }
        if len(free) >= _MIN_SENTENCES:
            return cls(sorted(free), origin)
        return cls(Path(__file__).with_name("neutral.txt").read_text("utf-8").splitlines(), NEUTRAL)

    def around(self, gold: Gold, seed: int) -> Gold:
        padded = [self._pad(document, seed) for document in gold.chosen]
        return Gold(padded, padded, f"{gold.split or 'gold'}+context")

    def _pad(self, document: Document, seed: int) -> Document:
        before, after = random.Random(f"{seed}:{document.id}").sample(self.sentences, 2)
        before = _ensure_final_full_stop(before)
        text = _ensure_final_full_stop(document.text)
        shift = partial(Mention.shifted, by=len(before) + 1)
        entities = [
            entity.model_copy(update={"mentions": tuple(map(shift, entity.mentions))})
            for entity in document.entities
        ]
        moved = {
            name: replace_mentions(getattr(document, name), shift) for name in ("records", "given")
        }
        changes = {"text": f"{before} {text} {after}", "entities": entities}
        return document.model_copy(update=moved | changes)


def _ensure_final_full_stop(sentence: str) -> str:
    """Add a full stop to a sentence that ends in a word, so that it does not run into the next."""
    return f"{sentence} ." if sentence[-1:].isalnum() else sentence
