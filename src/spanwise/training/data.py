"""Choose the documents to train on, and hold some out for choosing and measuring the model."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.sampling import shuffled
from spanwise.data.dataset import Dataset
from spanwise.data.labelled import Fit, Labelled, read_labelled, warn_of_flaws
from spanwise.extraction.leakage import LeakageGuard
from spanwise.grounding.stored import as_gold, as_prediction

log = logging.getLogger(__name__)

MIN_DOCUMENTS = 4
_HELD_OUT_SHARE = 0.1
_MAX_HELD_OUT = 500
_SOURCE_KEYS = ("pmids", "pmid", "doi", "source_id", "document_id", "doc_id", "source", "sources")
"""In a user's documents, the first of these keys of `meta` names a text's source article."""
_MIN_SOURCES = 10
"""With fewer sources than this, the key is taken to name a kind of text and not an article."""


@dataclass(frozen=True)
class Sources:
    """These are the user's choices of what to train on."""

    gold: Labelled | None = None
    silver: Labelled | None = None
    dev: Labelled | None = None
    split: str | None = None
    limit: int | None = None


@dataclass(frozen=True)
class TrainingData:
    """The model learns from `silver` and then from `gold`. Neither overlaps `held_out`."""

    gold: list[Document]
    silver: list[Document]
    held_out: list[Document]
    is_held_out_silver: bool
    """If true, a score on the held-out documents measures agreement with another model."""

    @property
    def learned(self) -> list[Document]:
        return [*self.silver, *self.gold]


def choose_data(dataset: Dataset, sources: Sources, seed: int) -> TrainingData:
    """Read and check the documents. `limit` samples the gold, or the silver if there is no gold."""
    if sources.limit is not None and sources.limit < 1:
        raise UsageError("the limit must be 1 or more")
    gold = _read(dataset, sources.gold, as_gold)
    silver = _read(dataset, sources.silver, as_prediction)
    dev = _read(dataset, sources.dev, as_gold)
    if sources.gold is None and sources.silver is None:
        gold = _read_benchmark(dataset, sources.split)
    elif sources.split:
        raise UsageError("--split is for a benchmark's own data; leave it out with a file")

    guard = _choose_guard(dataset, [*gold, *silver, *dev])
    main = _without_overlap(guard, gold or silver, dev)
    if sources.limit:
        main = shuffled(main, seed, "sample")[: sources.limit]
    if len(main) < MIN_DOCUMENTS:
        raise UsageError(
            f"there are {len(main)} usable texts to train on; give at least {MIN_DOCUMENTS}, "
            "and 50 or more for a useful model"
        )
    held_out = dev or _hold_out(guard, main, seed)
    held_out = [each for each in held_out if each.status == "ok"]
    if not held_out:
        raise UsageError('no text with the status "ok" is left to measure on; give some as --dev')
    main = guard.exclude(main, held_out)
    if not main:
        raise UsageError("all the texts are the same, or share a source; give others as --dev")
    if not gold:
        return TrainingData([], main, held_out, is_held_out_silver=not dev)
    silver = LeakageGuard().exclude(guard.exclude(silver, held_out), main)
    return TrainingData(main, silver, held_out, is_held_out_silver=False)


def _read(dataset: Dataset, source: Labelled | None, fit: Fit) -> list[Document]:
    """Read the documents that can teach something. A failed one says nothing about its text."""
    if source is None:
        return []
    task = dataset.task
    found = read_labelled(task, source, fit)
    complete = [each for each in found if each.value.status == "ok"]
    if fit is as_gold:
        warn_of_flaws(complete)
    partial = [each for each in found if each.value.status == "partial" and each.value.records]
    if len(complete) < len(found):
        log.warning(
            "Of %d documents, %d failed and are left out, and %d are partial and teach only the "
            "records that they have",
            *(len(found), len(found) - len(complete) - len(partial), len(partial)),
        )
    usable = [each.value for each in (*complete, *partial)]
    return [each for each in usable if each.text.strip() and task.applies_to(each)]


def _read_benchmark(dataset: Dataset, name: str | None) -> list[Document]:
    if not dataset.benchmark:
        raise UsageError("give labelled texts with --gold FILE, or a model's with --silver FILE")
    split = dataset.training_split(name=name)
    if split is None:
        raise UsageError(
            f"{dataset.name} has no split to train on, and its test split is never used for that; "
            "give --gold FILE or --silver FILE"
        )
    log.info("Training on the %s split of %s", split.name, dataset.name)
    return list(filter(dataset.task.applies_to, split.documents))


def _choose_guard(dataset: Dataset, documents: Sequence[Document]) -> LeakageGuard:
    if dataset.guard.source_key:
        return dataset.guard
    for key in _SOURCE_KEYS:
        if len({str(each.meta[key]) for each in documents if key in each.meta}) >= _MIN_SOURCES:
            return LeakageGuard(key)
    return LeakageGuard()


def _without_overlap(
    guard: LeakageGuard, documents: list[Document], dev: Sequence[Document]
) -> list[Document]:
    kept = guard.exclude(documents, dev)
    if len(kept) < len(documents):
        message = "%d texts are left out of training, as they or their sources are in --dev"
        log.warning(message, len(documents) - len(kept))
    return kept


def _hold_out(guard: LeakageGuard, documents: list[Document], seed: int) -> list[Document]:
    """Take whole sources, in a seeded order, until they make up a tenth of the documents."""
    by_key = defaultdict(list)
    for document in documents:
        for key in guard.keys(document):
            by_key[key].append(document)
    size = min(max(round(_HELD_OUT_SHARE * len(documents)), 1), _MAX_HELD_OUT)
    taken: set[int] = set()
    for document in shuffled(documents, seed, "held out"):
        group = {id(each) for key in guard.keys(document) for each in by_key[key]}
        if document.status == "ok" and (not taken or len(taken | group) <= 2 * size):
            taken |= group if len(group) <= len(documents) / 2 else set()
        if len(taken) >= size:
            break
    return [each for each in documents if id(each) in taken]
