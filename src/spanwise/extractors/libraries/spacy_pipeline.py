"""Read the entities, span groups or categories that a spaCy pipeline gives."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import spacy
from spacy.pipeline import EntityRecognizer
from spacy.tokens import Doc
from spacy.training.iob_utils import doc_to_biluo_tags

from spanwise.core.document import Document
from spanwise.core.errors import UsageError, describe_exception
from spanwise.core.record import Record
from spanwise.extractors.libraries.targets import LabelledSpan, RecordMaker, Target, make_encodable

_Confidences = dict[tuple[int, int, str], float]
"""The probability of each entity, by its first token, the token after it, and its label."""


class SpacyPipeline:
    batch_size = 128

    def __init__(
        self, name: str, target: Target, renames: Mapping[str, str], threshold: float
    ) -> None:
        self._finds_spans, self._threshold = bool(target.mention), threshold
        try:
            self._nlp = nlp = spacy.load(name)
        except (OSError, ValueError, ImportError) as error:
            raise UsageError(
                f"cannot load {name}: {describe_exception(error)} Name a pipeline's folder, or "
                f"install it with: python -m spacy download {name}"
            ) from None
        self.revision = nlp.meta.get("version")
        wanted = {"doc.ents", "doc.spans"} if self._finds_spans else {"doc.cats"}
        pipes = [each for each in nlp.pipe_labels if wanted & {*nlp.get_pipe_meta(each).assigns}]
        labels = dict.fromkeys(label for pipe in pipes for label in nlp.pipe_labels[pipe])
        if not labels:
            kind = "entities or spans" if self._finds_spans else "categories"
            raise UsageError(f"{name} has no component for {kind}, which this task needs")
        self._are_exclusive = [nlp.get_pipe_meta(each).factory for each in pipes] == ["textcat"]
        self._maker = RecordMaker(name, target, labels, renames)

    def extract(self, documents: Sequence[Document]) -> list[list[Record]]:
        docs = [self._nlp.make_doc(make_encodable(each.text)) for each in documents]
        confidences: list[_Confidences] = [{} for _ in docs]
        component: Any
        for _, component in self._nlp.pipeline:
            if self._finds_spans and isinstance(component, EntityRecognizer):
                _recognise_with_confidence(component, docs, confidences)
            else:
                docs = list(
                    component.pipe(docs) if hasattr(component, "pipe") else map(component, docs)
                )
        if not self._finds_spans:
            return [
                self._maker.from_scores(
                    doc.cats, self._threshold, are_exclusive=self._are_exclusive
                )
                for doc in docs
            ]
        return [
            self._maker.from_spans(document.text, _list_spans(doc, known))
            for document, doc, known in zip(documents, docs, confidences, strict=True)
        ]


def _recognise_with_confidence(ner: Any, docs: list[Doc], confidences: list[_Confidences]) -> None:
    """Set the entities, and replay the moves that made each, for the probability of its least sure.

    spaCy gives no confidence of its own, and that of its beam search hardly tells right from wrong.
    """
    unread = [doc.copy() for doc in docs]  # Entities that are set would dictate the moves.
    docs[:] = ner.pipe(docs)
    if not any(doc.ents for doc in docs):
        return
    states, steps = ner.moves.init_batch(unread), ner.model.predict(unread)
    moves = {ner.moves.get_class_name(number): number for number in range(ner.moves.n_moves)}
    openings = [number for move, number in moves.items() if move[0] in "BUO" and move != "U-"]

    def replay(state: Any, move: str) -> float:
        chance = 1.0
        if move != "O":
            rivals = [moves[each + move[1:]] for each in "IL"] if move[0] in "IL" else openings
            (scores,) = steps.predict([state])
            chance = float(1 / np.exp(scores[rivals] - scores[moves[move]]).sum())
        ner.moves.apply_transition(state, move)
        return chance

    for before, doc, state, own in zip(unread, docs, states, confidences, strict=True):
        chances = [replay(state, move) for move in doc_to_biluo_tags(doc)]
        for each in (each for each in doc.ents if not before[each.start].ent_type):
            own[each.start, each.end, each.label_] = min(chances[each.start : each.end])


def _list_spans(doc: Doc, confidences: _Confidences) -> Iterator[LabelledSpan]:
    """Yield the entities and the spans of all groups. What a rule has found is sure."""
    for each in doc.ents:
        confidence = confidences.get((each.start, each.end, each.label_), 1)
        yield LabelledSpan(each.start_char, each.end_char, each.label_, confidence)
    for group in doc.spans.values():
        for each, score in zip(group, group.attrs.get("scores", [1] * len(group)), strict=False):
            yield LabelledSpan(each.start_char, each.end_char, each.label_, float(score))
