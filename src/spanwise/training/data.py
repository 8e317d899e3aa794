"""Choose the documents to train on, and hold some out for choosing and measuring the model."""

import heapq
import logging
import os
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from spanwise.benchmarks.dataset import Dataset
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.grounding.stored import drop_unanswered_items, validate_gold, validate_prediction
from spanwise.core.hashing import fingerprint_documents, fingerprint_json, sample_documents
from spanwise.core.leakage import LeakageGuard
from spanwise.core.task import Task
from spanwise.core.unlabelled import list_unlabelled_fields
from spanwise.io.files import find_files
from spanwise.io.labelled import Fit, LabelledSource, keep_fully_labelled_documents, read_labelled
from spanwise.io.located import raise_error
from spanwise.io.objects import python_objects_to_documents
from spanwise.io.reading import DocumentReader
from spanwise.io.texts import to_extractor_inputs
from spanwise.training.folds import draw_folds
from spanwise.training.settings import TrainingSettings

log = logging.getLogger(__name__)

MIN_DOCUMENTS = 4
_MAX_UNLABELLED = 50_000
"""The most unlabelled texts that are kept, which is more than any teacher has time for."""
_SOURCE_KEYS = ("pmids", "pmid", "doi", "source_id", "document_id", "doc_id")
"""The keys of `meta` that may name a text's source article. The first that occurs is used."""


class NoTrainingSplitError(UsageError):
    """The error raised on an attempt to train on a benchmark that has only a test split."""


@dataclass(frozen=True, eq=False)
class TrainingData:
    """The documents of one model: gold, silver (model-labelled), unlabelled, and held out.

    The silver is learned first, and then the gold. No part overlaps `held_out`.
    """

    gold: list[Document]
    silver: list[Document]
    unlabelled: list[Document]
    held_out: list[Document]

    @property
    def learned(self) -> list[Document]:
        return [*self.silver, *self.gold]

    def fingerprint_job(self, task: Task, settings: TrainingSettings) -> str:
        """Hash all that decides which model is trained on these documents."""
        parts = self.gold, self.silver, self.unlabelled, self.held_out
        deciding = settings.model_dump(
            include={"preset", "encoder", "teacher", "epochs", "max_minutes", "seed"}
        )
        return fingerprint_json([task.to_dict(), [*map(fingerprint_documents, parts)], deciding])


@dataclass(frozen=True)
class TrainingCorpus:
    """All the documents of a training run, and the ways in which some are held out."""

    whole: TrainingData
    splits: list[TrainingData]
    """The data with each fold held out in turn. There are several only if the folds are small."""
    is_held_out_silver: bool
    """Whether a score on the held-out documents only measures agreement with another model."""

    @property
    def first(self) -> TrainingData:
        return self.splits[0]


def prepare_training_data(dataset: Dataset, settings: TrainingSettings) -> TrainingCorpus:
    """Read and check the training documents, and split off held-out folds without leakage.

    The setting `limit` samples the gold, or the silver (model-labelled) if there is no gold.
    """
    seed = settings.seed
    gold = _read_training_documents(dataset, settings.gold, validate_gold)
    silver = _read_training_documents(dataset, settings.silver, validate_prediction)
    dev = _read_training_documents(dataset, settings.dev, validate_gold)
    if settings.gold is None and settings.silver is None:
        gold = _read_benchmark_train_split(dataset, settings.split)
    elif settings.split:
        raise UsageError("--split is for a benchmark's own data; leave it out with a file")

    dev = [document for document in dev if document.status == "ok"]
    if settings.dev is not None and not dev:
        raise UsageError('--dev has no text with the status "ok"; give others, or leave it out')

    guard = _choose_leakage_guard(dataset, [*gold, *silver, *dev])
    gold, silver = (
        _drop_overlap_with_dev_set(guard, gold, dev),
        _drop_overlap_with_dev_set(guard, silver, dev),
    )
    if settings.limit and gold:
        gold = sample_documents(gold, settings.limit, seed)
    elif settings.limit:
        silver = sample_documents(silver, settings.limit, seed)
    silver = LeakageGuard().exclude(silver, gold)
    is_enough = sum(document.status == "ok" for document in gold) >= MIN_DOCUMENTS
    best = gold if is_enough or not silver else silver
    if len(best) < MIN_DOCUMENTS:
        raise UsageError(
            f"there are {len(best)} usable texts to train on; give at least {MIN_DOCUMENTS}, "
            "and 50 or more for a useful model"
        )
    _refuse_unlabelled_fields([*gold, *silver])
    unlabelled = _read_unlabelled_texts(dataset.task, settings.unlabelled, seed)
    whole = TrainingData(gold, silver, LeakageGuard().exclude(unlabelled, [*gold, *silver]), [])

    folds = [dev] if dev else draw_folds(guard, best, seed)
    if not folds and guard.source_key:
        log.warning(
            "The texts have too few values of %s to hold out whole articles, so the held-out score "
            "may be too high",
            guard.source_key,
        )
        guard = LeakageGuard()
        folds = draw_folds(guard, best, seed)
    if not folds:
        raise UsageError('too few different texts have the status "ok"; give some more as --dev')
    splits = [
        TrainingData(
            gold=guard.exclude(gold, fold),
            silver=guard.exclude(silver, fold),
            unlabelled=guard.exclude(whole.unlabelled, fold),
            held_out=fold,
        )
        for fold in folds
    ]
    return TrainingCorpus(whole, splits, is_held_out_silver=not dev and best is silver)


def _refuse_unlabelled_fields(documents: Sequence[Document]) -> None:
    """Refuse a required field of which the model would see no example, and so would guess."""
    lacking = [set(list_unlabelled_fields(each)) for each in documents if each.records]
    if lacking and (paths := set.intersection(*lacking)):
        raise UsageError(f"no text is labelled in '{min(paths)}' yet; go on with spanwise review")


def _read_unlabelled_texts(task: Task, source: LabelledSource | None, seed: int) -> list[Document]:
    """Read a seeded sample of texts as `extract` would, without any records that they have."""
    if source is None:
        return []
    if isinstance(source, str | os.PathLike):
        located = DocumentReader(task).read(find_files([Path(source)], raise_error))
    else:
        located = python_objects_to_documents(source)
    documents = (
        document
        for document in to_extractor_inputs(task, located)
        if document.text.strip() and task.applies_to(document)
    )
    rng = random.Random(seed)
    sample = heapq.nsmallest(_MAX_UNLABELLED, documents, key=lambda _: rng.random())
    if not sample:
        raise UsageError("--unlabelled has no text; give others, or leave it out")
    return sample


def _read_training_documents(
    dataset: Dataset, source: LabelledSource | None, fit: Fit
) -> list[Document]:
    """Read a source of labelled documents, keeping those that are usable for training.

    A partly labelled document gives positive examples only.
    """
    if source is None:
        return []
    task = dataset.task
    located = read_labelled(task, source, fit)
    if fit is validate_gold:
        usable = keep_fully_labelled_documents(task, located, allow_partial=True)
    else:
        documents = (entry.value for entry in located)
        usable = [document for document in documents if document.status == "ok" or document.records]
        if len(usable) < len(located):
            log.warning("%d documents failed, and are left out", len(located) - len(usable))
    usable = [drop_unanswered_items(task, document) for document in usable]
    return [document for document in usable if document.text.strip() and task.applies_to(document)]


def _read_benchmark_train_split(dataset: Dataset, name: str | None) -> list[Document]:
    if not dataset.benchmark:
        raise UsageError("give labelled texts with --gold FILE, or a model's with --silver FILE")
    split = dataset.training_split(name=name)
    if split is None:
        raise NoTrainingSplitError(
            f"{dataset.name} has no split to train on, and its test split is never used for that; "
            "give --gold FILE or --silver FILE"
        )
    log.info("Training on the %s split of %s", split.name, dataset.name)
    return list(filter(dataset.task.applies_to, split.documents))


def _choose_leakage_guard(dataset: Dataset, documents: Sequence[Document]) -> LeakageGuard:
    if dataset.guard.source_key:
        return dataset.guard
    keys = (key for key in _SOURCE_KEYS if any(document.meta.get(key) for document in documents))
    return LeakageGuard(next(keys, None))


def _drop_overlap_with_dev_set(
    guard: LeakageGuard, documents: list[Document], dev: Sequence[Document]
) -> list[Document]:
    kept = guard.exclude(documents, dev)
    if len(kept) < len(documents):
        same = f"text or {guard.source_key}" if guard.source_key else "text"
        message = "%d texts are left out of training, as --dev has the same %s"
        log.warning(message, len(documents) - len(kept), same)
    return kept
