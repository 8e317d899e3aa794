"""Subject and object swapped: does the model notice that the relation no longer holds?"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Self, get_args

import numpy as np

from spanwise.core.document import Document, Record, wording
from spanwise.core.task import Task
from spanwise.data.gold import Gold
from spanwise.evaluation.result import Evaluation
from spanwise.scoring.metrics import Array, resample
from spanwise.studies.means import Spread

Fate = Literal["to_no_relation", "stays", "to_another", "unanswered"]


@dataclass(frozen=True)
class Swaps:
    pairs: int
    shares: dict[Fate, Spread]


@dataclass(frozen=True)
class Swapper:
    task: Task
    relation: str
    """The name of the label field."""
    negative: str
    symmetric: frozenset[str]

    @classmethod
    def of(cls, task: Task, symmetric: Iterable[str] = ()) -> Self | None:
        """For a task that gives a pair, and asks for a label that may be a negative one."""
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
        """The documents that have pairs to swap, with those pairs alone."""
        documents = []
        for document in gold.chosen:
            if items := [item for item, _ in self._reversible(document)]:
                records = [item | {self.relation: self.negative} for item in items]
                documents.append(document.model_copy(update={"given": items, "records": records}))
        return Gold(documents, documents, f"{gold.split or 'gold'}+swapped")

    def findings(self, gold: Gold, runs: Sequence[Evaluation]) -> Swaps:
        original = {document.id: document for document in gold.chosen}
        fates: tuple[Fate, ...] = get_args(Fate)
        by_document = zip(*(run.predictions for run in runs), strict=True)
        tallies = [[self._fates(original[one.id], one) for one in each] for each in by_document]
        counts = np.array([[[run[fate] for fate in fates] for run in each] for each in tallies])

        def shares(summed: Array) -> Array:
            return np.asarray(100 * summed / summed.sum(axis=-1, keepdims=True))

        whole, resampled = shares(counts.sum(axis=0)), resample(counts, shares).mean(axis=1)
        spreads = {
            fate: Spread.over(whole[:, index].tolist(), resampled[:, index])
            for index, fate in enumerate(fates)
        }
        return Swaps(int(counts[:, 0].sum()), spreads)

    def _fates(self, gold: Document, predicted: Document) -> Counter[Fate]:
        answers, fates = self._labels(predicted), Counter[Fate]()
        for item, labels in self._reversible(gold):
            said = answers.get(wording(item))
            if said is None:
                fates["unanswered"] += 1
            else:
                fates["stays" if said & labels else "to_another" if said else "to_no_relation"] += 1
        return fates

    def _reversible(self, document: Document) -> Iterator[tuple[Record, set[str]]]:
        """Each related pair, reversed, unless the gold relates it that way too."""
        related, (first, second) = self._labels(document), self.task.arguments
        for item in {wording(item): item for item in document.given}.values():
            reverse = item | {first: item.get(second), second: item.get(first)}
            labels = related.get(wording(item))
            if labels and not labels & self.symmetric and not related.get(wording(reverse)):
                yield reverse, labels

    def _labels(self, document: Document) -> dict[Hashable, set[str]]:
        """For each pair that has an answer, its labels less the negative ones."""
        labels: dict[Hashable, set[str]] = defaultdict(set)
        for record in document.records:
            said = {record.get(self.relation, self.negative)} - {*self.task.scores[0].ignore}
            labels[wording(self.task.item_of(record))] |= said
        return dict(labels)
