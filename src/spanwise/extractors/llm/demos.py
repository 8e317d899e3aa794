"""Choose each prompt's demonstrations from a pool of labelled texts."""

import dataclasses
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from statistics import median_high
from typing import Any

from spanwise.benchmarks.dataset import Dataset
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.fields import Fields
from spanwise.core.grounding.stored import (
    drop_unanswered_items,
    task_examples_to_documents,
    unplaced_mentions,
)
from spanwise.core.hashing import fingerprint_labels, shuffle_documents
from spanwise.core.leakage import LeakageGuard
from spanwise.core.record import Record, as_list
from spanwise.core.task import Task
from spanwise.core.text.words import TOKEN
from spanwise.core.unlabelled import list_unlabelled_fields
from spanwise.extractors.llm.conventions.learner import AnnotationConventions
from spanwise.extractors.llm.recipe import ResolvedPromptingRecipe
from spanwise.io.labelled import LabelledSource, read_gold_documents

log = logging.getLogger(__name__)

DEFAULT_SHOTS = 5
_CANDIDATES_PER_SHOT = 10
_MIN_TO_ESTIMATE_SHARE = 20
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True)
class FewShotDemoPool:
    """The labelled documents from which each prompt's few-shot demonstrations are chosen.

    Each input text gets the first `shots` documents, and then the `similar` ones most like it. A
    document that would leak the input's answer is skipped. So nearly every prompt starts with the
    same demonstrations, and the model can cache that prefix.
    """

    documents: Sequence[Document] = ()
    shots: int = 0
    similar: int = 0
    origin: str = "none"
    """Where the documents come from, such as `examples+train`, for the run's signature."""
    guard: LeakageGuard = dataclasses.field(default_factory=LeakageGuard)
    conventions: AnnotationConventions | None = None
    empty_share: float | None = None
    """The share of the labelled texts that have no record, if they are enough to tell."""

    @property
    def count(self) -> int:
        """The number of demonstrations in a prompt."""
        return self.shots + self.similar

    def choose_for(self, document: Document, passage: str | None = None) -> list[Document]:
        """Choose the few-shot demonstrations for a document or passage, most similar last."""
        if not self.count:
            return []
        keys = self.guard.keys(document)

        def skip_leaks(documents: Iterable[Document]) -> Iterable[Document]:
            return (demo for demo in documents if keys.isdisjoint(self.guard.keys(demo)))

        shots = list(islice(skip_leaks(self.documents), self.shots))
        if not self.similar:
            return shots
        nearest: dict[str, Document] = {}
        for demo in skip_leaks(self._rank_by_similarity(passage or document.text)):
            if all(demo.text != shot.text for shot in shots):
                nearest.setdefault(demo.text, demo)
            if len(nearest) == self.similar:
                break
        return [*shots, *reversed(nearest.values())]

    def prepare(self) -> None:
        """Build the demonstrations' BM25 index and learn their annotation conventions up front."""
        if self.similar:
            _ = self._search_index
        if self.conventions:
            self.conventions.prepare()

    def describe(self, task: Task) -> str | None:
        """Return a fingerprint of the demonstrations that can affect a prediction, or None."""
        used = self.documents if self.similar or self.conventions else self.documents[: self.shots]
        return f"{self.count}*{self.origin}@{fingerprint_labels(task, used)}" if used else None

    def _rank_by_similarity(self, text: str) -> Iterable[Document]:
        """Rank candidate demonstrations by BM25 similarity to `text`. Ties keep their order."""
        if not (terms := sorted(set(_tokenize_for_bm25(text)))):
            return self.documents
        scores = self._search_index.get_scores(terms)
        return (self.documents[index] for index in (-scores).argsort(kind="stable"))

    @cached_property
    def _search_index(self) -> Any:
        import bm25s

        terms = [_tokenize_for_bm25(demo.text) or [""] for demo in self.documents]
        index = bm25s.BM25()
        index.index(terms, show_progress=False)
        return index


def build_demo_pool(
    dataset: Dataset, recipe: ResolvedPromptingRecipe, source: LabelledSource | None
) -> FewShotDemoPool:
    """Build the pool of few-shot demonstrations from `source`, or else the task's examples.

    If the prompting settings need more than those examples, add the user's gold documents or a
    benchmark's split.
    """
    task = dataset.task
    demos = None if source is None else read_gold_documents(task, source)
    if recipe.one_per_label and recipe.shots:
        raise UsageError("give either --shots or --one-per-label")
    examples = task_examples_to_documents(task) if demos is None else []
    default_shots = len(examples) if demos is None else DEFAULT_SHOTS
    shots = default_shots if recipe.shots is None else recipe.shots

    origins = ["examples"] if examples else []
    others: Sequence[Document] = ()
    if demos is not None:
        origins, others = ["demos"], demos
    elif (dataset.user_gold or dataset.benchmark) and _needs_extra_demos(examples, shots, recipe):
        origin, others = dataset.demonstration_split()
        origins.append(origin)

    whole = (document for document in others if not list_unlabelled_fields(document))
    others = [drop_unanswered_items(task, document) for document in whole]
    ordered, shots = _order_demo_pool(task, recipe, examples, others, shots)
    if (shots or recipe.similar) and not ordered:
        raise UsageError("there is nothing to show as a demonstration; give --demos FILE")
    if recipe.shots and recipe.shots > len(ordered):
        log.warning("There are only %d demonstrations, not %d", len(ordered), shots)
    learns_conventions = recipe.conventions and not recipe.verbatim and others
    return FewShotDemoPool(
        ordered,
        shots=min(shots, len(ordered)),
        similar=recipe.similar,
        origin="+".join(origins),
        guard=dataset.guard,
        conventions=AnnotationConventions(task, ordered, dataset.guard)
        if learns_conventions
        else None,
        empty_share=_estimate_empty_share(dataset, others) if learns_conventions else None,
    )


def _estimate_empty_share(dataset: Dataset, labelled: Sequence[Document]) -> float | None:
    """Estimate the share of texts without a record, from those that cannot be scored."""
    if dataset.gold:
        labelled = dataset.guard.exclude(labelled, dataset.gold.whole)
    if len(labelled) < _MIN_TO_ESTIMATE_SHARE:
        return None
    share = sum(not document.records for document in labelled) / len(labelled)
    return min(max(round(share, 2), 0.01), 0.99)


def _needs_extra_demos(
    examples: Sequence[Document], shots: int, recipe: ResolvedPromptingRecipe
) -> bool:
    is_drawn = shots and recipe.draw
    return bool(shots > len(examples) or is_drawn or recipe.one_per_label or recipe.similar)


def _order_demo_pool(
    task: Task,
    recipe: ResolvedPromptingRecipe,
    examples: list[Document],
    others: Sequence[Document],
    shots: int,
) -> tuple[list[Document], int]:
    """Order candidate demonstrations so that those shown in every prompt come first.

    Also return how many of those there are.
    """
    if recipe.one_per_label:
        drawn = examples + _shuffle_usable_demos(task, others, recipe)
        first = _pick_demo_for_each_label(drawn, task.fields)
        if not first:
            raise UsageError(
                "no demonstration has a label; use --shots in place of --one-per-label"
            )
        return first + [document for document in drawn if document not in first], len(first)
    if recipe.draw:
        drawn = _shuffle_usable_demos(task, [*examples, *others], recipe)
        return _put_diverse_demos_first(drawn, task.fields, shots), shots
    drawn = _shuffle_usable_demos(task, others, recipe)
    return examples + _put_diverse_demos_first(drawn, task.fields, shots - len(examples)), shots


def _shuffle_usable_demos(
    task: Task, documents: Iterable[Document], recipe: ResolvedPromptingRecipe
) -> list[Document]:
    """Shuffle candidate demonstrations, dropping those that cannot be shown in a prompt.

    Those are documents that lack the input items the task asks about, or that have mentions without
    offsets, or labels withheld from the model.
    """
    usable = (
        document
        for document in documents
        if task.applies_to(document)
        and not unplaced_mentions(document)
        and not any(
            label in recipe.withheld
            for _, label in _list_record_labels(document.records, task.fields)
        )
    )
    return shuffle_documents(usable, recipe.seed, f"demonstrations{recipe.draw or ''}")


def _put_diverse_demos_first(
    pool: Sequence[Document], fields: Fields, shots: int
) -> list[Document]:
    """Reorder candidate demonstrations so that the first `shots` cover different labels.

    Texts without records get about their share of the pool, so that the model learns how often to
    find nothing. With three shots or more, there is one of them even if they are few.
    """
    waiting = list(range(min(len(pool), shots * _CANDIDATES_PER_SHOT)))
    if waiting and not any(pool[index].records for index in waiting):  # Records are rare.
        waiting += [index for index, document in enumerate(pool) if document.records][:1]
    labels = {index: set(_list_record_labels(pool[index].records, fields)) for index in waiting}
    share = sum(not document.records for document in pool) / max(len(pool), 1)
    wanted = min(max(round(share * shots), shots > 2), shots - 1)
    empty = [index for index in waiting if not pool[index].records][:wanted]
    chosen = list(empty)
    shown = set[tuple[str, str]]()
    waiting = [index for index in waiting if index not in empty]
    while waiting and len(chosen) < shots:
        best = max(
            waiting, key=lambda index: (bool(labels[index] - shown), bool(pool[index].records))
        )
        waiting.remove(best)
        chosen.append(best)
        shown |= labels[best]
    others = [document for index, document in enumerate(pool) if index not in chosen]
    return [pool[index] for index in sorted(chosen)] + others


def _pick_demo_for_each_label(pool: Sequence[Document], fields: Fields) -> list[Document]:
    """Greedily pick few-shot demonstrations, short ones first, until every label is shown."""
    median = median_high(len(document.text) for document in pool) if pool else 0
    chosen = []
    shown = set[tuple[str, str]]()
    for document in sorted(pool, key=lambda document: len(document.text) > median):
        if new := set(_list_record_labels(document.records, fields)) - shown:
            chosen.append(document)
            shown |= new
    return chosen


def _list_record_labels(records: list[Record], fields: Fields) -> Iterator[tuple[str, str]]:
    """Yield (field name, label) for every label in some records, including nested ones."""
    for record in records:
        for name, field in fields.items():
            members = as_list(record.get(name))
            if field.kind == "group":
                yield from _list_record_labels(members, field.fields)
            elif field.kind == "label":
                yield from ((name, label) for label in members)


def _tokenize_for_bm25(text: str) -> list[str]:
    """Tokenize a text for BM25. All numbers become 0, so that two rows of a table are similar."""
    return TOKEN.findall(_DIGITS.sub("0", text.casefold()))
