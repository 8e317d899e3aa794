"""Swap subject and object, to see whether the model notices that the relation no longer holds."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Self, get_args

import numpy as np

from spanwise.benchmarks.dataset import Gold
from spanwise.core.document import Document
from spanwise.core.record import Record
from spanwise.core.record_key import item_key, key_by_words
from spanwise.core.task import Task
from spanwise.evaluation.result import Evaluation
from spanwise.scoring.means import ScoreStatistics
from spanwise.scoring.metrics import Array, bootstrap_metric

Response = Literal["to_no_relation", "stays", "to_another", "unanswered"]


@dataclass(frozen=True)
class SubjectObjectSwapResults:
    pairs: int
    shares: dict[Response, ScoreStatistics]


@dataclass(frozen=True)
class SubjectObjectSwapProbe:
    task: Task
    relation: str
    """The name of the label field that holds the relation."""
    negative: str
    symmetric: frozenset[str]

    @classmethod
    def of(cls, task: Task, symmetric: Iterable[str] = ()) -> Self | None:
        """Build a subject-object swap test for a relation classification task, or return None.

        The task must label ordered pairs, and have a negative label such as "no relation".
        """
        if len(task.arguments) != 2 or task.unordered or len(task.fields) != 1:
            return None
        ((name, field),) = task.fields.items()
        negative = [label for label in task.scores[0].ignore if label in field.labels]
        if not negative or field.is_list:
            return None
        both_ways = [word for word, label in field.labels.items() if label.symmetric]
        both_ways += [field.spellings[word.casefold()] for word in symmetric]
        return cls(task, name, negative[0], frozenset(both_ways))

    def swapped(self, gold: Gold) -> Gold:
        """Return gold with each relation's subject and object swapped, labelled as no relation."""
        documents = []
        for document in gold.chosen:
            if items := [item for item, _ in self._reversible_items(document)]:
                records = [item | {self.relation: self.negative} for item in items]
                documents.append(document.model_copy(update={"given": items, "records": records}))
        return Gold(documents, documents, f"{gold.split or 'gold'}+swapped")

    def findings(self, gold: Gold, runs: Sequence[Evaluation]) -> SubjectObjectSwapResults:
        original = {document.id: document for document in gold.chosen}
        responses: tuple[Response, ...] = get_args(Response)
        by_document = zip(*(run.predictions for run in runs), strict=True)
        tallies = [
            [self._count_responses(original[document.id], document) for document in predictions]
            for predictions in by_document
        ]
        counts = np.array(
            [[[run[response] for response in responses] for run in by_run] for by_run in tallies]
        )

        def shares(summed: Array) -> Array:
            return np.asarray(100 * summed / summed.sum(axis=-1, keepdims=True))

        whole = shares(counts.sum(axis=0))
        resampled = bootstrap_metric(counts, shares).mean(axis=1)
        spreads = {
            response: ScoreStatistics.over(whole[:, index].tolist(), resampled[:, index])
            for index, response in enumerate(responses)
        }
        return SubjectObjectSwapResults(int(counts[:, 0].sum()), spreads)

    def _count_responses(self, gold: Document, predicted: Document) -> Counter[Response]:
        answers = self._labels_by_item(predicted)
        responses = Counter[Response]()
        for item, labels in self._reversible_items(gold):
            said = answers.get(self._key(item))
            if said is None:
                responses["unanswered"] += 1
            else:
                responses[
                    "stays" if said & labels else "to_another" if said else "to_no_relation"
                ] += 1
        return responses

    def _reversible_items(self, document: Document) -> Iterator[tuple[Record, set[str]]]:
        """Yield each related entity pair reversed, with its labels, unless the reverse holds."""
        related = self._labels_by_item(document)
        (first, second) = self.task.arguments
        for item in {self._key(item): item for item in document.given}.values():
            reverse = item | {first: item.get(second), second: item.get(first)}
            labels = related.get(self._key(item))
            if labels and not labels & self.symmetric and not related.get(self._key(reverse)):
                yield reverse, labels

    def _key(self, record: Record) -> Hashable:
        return item_key(self.task, record, key_by_words)

    def _labels_by_item(self, document: Document) -> dict[Hashable, set[str]]:
        """Map each labelled entity pair of a document to its relations, except negative ones."""
        labels: dict[Hashable, set[str]] = defaultdict(set)
        for record in document.records:
            said = {record.get(self.relation, self.negative)} - {*self.task.scores[0].ignore}
            labels[self._key(record)] |= said
        return dict(labels)
