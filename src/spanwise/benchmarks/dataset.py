"""A task together with its labelled documents: a benchmark's splits, or the user's gold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from spanwise.benchmarks.catalogue import (
    Benchmark,
    Corpus,
    find_benchmark,
    is_suite,
    list_benchmark_suites,
    list_corpus_names,
    load_suite,
)
from spanwise.benchmarks.load import load_corpus_split, local_corpus_has_split
from spanwise.benchmarks.projection import derive_task_gold
from spanwise.core.document import Document
from spanwise.core.errors import UsageError, suggest_spelling
from spanwise.core.hashing import sample_documents
from spanwise.core.leakage import LeakageGuard
from spanwise.core.task import Task
from spanwise.io.labelled import LabelledSource, read_gold_documents
from spanwise.io.tasks import TaskSource, is_task_file_argument, load_user_defined_task


class NamedDataSplit(NamedTuple):
    """Labelled documents, with the name of the split or the source that they come from."""

    name: str
    documents: Sequence[Document]


@dataclass(frozen=True)
class Gold:
    """The gold-labelled documents of an evaluation, and the sample of them that is scored."""

    whole: list[Document]
    chosen: list[Document]
    split: str | None
    """The name of the benchmark's split, or None for the user's own labels."""


@dataclass(frozen=True)
class Dataset:
    """An extraction task with its labelled data: a benchmark's splits, or the user's gold."""

    task: Task
    name: str
    """The name that results carry. A benchmark's is spelled as the user spelled it."""
    source: TaskSource
    benchmark: Benchmark | None = None
    user_copy: Path | None = None
    """The user's own copy of the benchmark's files. A single file is the scored split."""
    gold: Gold | None = None
    """What an evaluation scores against. Nothing may be learned from a text for that text."""
    _splits: dict[str, list[Document]] = field(default_factory=dict, repr=False)

    @classmethod
    def load(cls, source: "TaskSource | Dataset", data: Path | None = None) -> "Dataset":
        """Load a task or a built-in benchmark, whose splits are fetched only when needed."""
        if isinstance(source, Dataset):
            return cls.load(source.source, data) if data else source
        if isinstance(source, str) and (benchmark := find_benchmark(source)):
            user_copy = data and (benchmark.corpus.folder_in(data) or data)
            return cls(benchmark.load_task(), source, source, benchmark, user_copy)
        if data:
            raise UsageError("--data is for a built-in benchmark; give your labels with --gold")
        if isinstance(source, str) and not Path(source).exists():
            _reject_unknown_task_name(source)
        task = load_user_defined_task(source)
        return cls(task, task.name, source)

    @property
    def guard(self) -> LeakageGuard:
        """Return the leakage check for whether documents share a text or a source article."""
        return LeakageGuard(self.benchmark.corpus.source_key if self.benchmark else None)

    @property
    def user_gold(self) -> Sequence[Document]:
        """Return the user's own gold documents, which may serve as few-shot demonstrations."""
        return self.gold.whole if self.gold and not self.gold.split else ()

    def find_paper_recipe(self) -> dict[str, Any]:
        """Return the prompt settings that a built-in benchmark's paper used."""
        if self.benchmark is None:
            raise UsageError("only a built-in benchmark has a paper's recipe; leave out --recipe")
        return load_suite(self._corpus.suite).recipe

    def select_gold(
        self, labelled: LabelledSource | None, *, split: str | None, limit: int | None, seed: int
    ) -> Gold:
        """Read the user's gold or a benchmark's split, and sample `limit` documents to score."""
        if labelled is not None:
            if split:
                raise UsageError("--split is for a benchmark's own data; leave it out with --gold")
            whole = eligible = read_gold_documents(self.task, labelled)
        elif self.benchmark:
            split = split or "test"
            whole = eligible = self.split(split)
            limit = limit or self._corpus.sample
            if limit and split == "test" and self._corpus.dev_within_test:
                tuned_on = {document.id for document in self.split("dev")}
                eligible = [document for document in whole if document.id not in tuned_on]
        else:
            raise UsageError("a task of your own needs labelled documents; add --gold FILE")
        if limit and limit < len(whole):
            eligible = list(filter(self.task.applies_to, eligible))
        return Gold(whole, sample_documents(eligible, limit, seed) if limit else whole, split)

    def split(self, name: str) -> list[Document]:
        """Return a benchmark split's gold documents, from the user's copy if they gave one."""
        return self._read_split(name, self.user_copy)

    def training_split(
        self, scored: Sequence[Document] = (), *, name: str | None = None, for_prompts: bool = False
    ) -> NamedDataSplit | None:
        """Return a benchmark's training documents, free of test leakage, or None if it has none.

        They come from the split of this `name`, or from train, or else from dev, and never from
        test. None of them shares a text or a source article with the test split, or with the
        documents that are `scored`. A fold such as `train-3` has its own test split, `test-3`.
        """
        if name is None:
            candidates = self._read_available_splits("train", "dev", for_prompts=for_prompts)
        elif name.startswith("test"):
            raise UsageError("a test split is never trained on; name a train or a dev split")
        else:
            candidates = iter([(name, self.split(name))])
        for split_name, documents in candidates:
            fold_test = f"test-{split_name.partition('-')[2]}"
            test = self._read_if_available(
                fold_test if fold_test in self._corpus.splits else "test"
            )
            if disjoint := self.guard.exclude(documents, [*test, *scored]):
                return NamedDataSplit(split_name, disjoint)
        return None

    def demonstration_split(self) -> NamedDataSplit:
        """Return documents for few-shot prompts: the user's gold, or else train, dev or test.

        They may overlap what is scored, since the pool of demonstrations guards each text itself.
        That is not safe for training, which must use `training_split`.
        """
        if self.user_gold:
            return NamedDataSplit("gold", self.user_gold)
        for name, documents in self._read_available_splits(
            "train", "dev", "test", for_prompts=True
        ):
            if name != "test" and not self._corpus.dev_within_test:
                documents = LeakageGuard().exclude(documents, self._read_if_available("test"))
            return NamedDataSplit(name, documents)
        return NamedDataSplit("train", [])

    @property
    def _corpus(self) -> Corpus:
        assert self.benchmark
        return self.benchmark.corpus

    def _read_available_splits(
        self, *kinds: str, for_prompts: bool
    ) -> Iterator[tuple[str, list[Document]]]:
        """Lazily yield a benchmark's available splits of some kinds, such as train or dev."""
        for kind in kinds:
            for name, split in self._corpus.splits.items():
                is_wanted = name.startswith(kind) and (split.in_prompts or not for_prompts)
                if is_wanted and (documents := self._read_if_available(name)):
                    yield name, documents

    def _read_if_available(self, name: str) -> list[Document]:
        """Return a benchmark split from the user's copy or a download, or else an empty list."""
        corpus, copy = self._corpus, self.user_copy
        split = corpus.splits[name]
        shares_test_files = split.files and split.pinned == corpus.splits["test"].pinned
        if name in self._splits or (
            copy and (shares_test_files or local_corpus_has_split(corpus, name, copy))
        ):
            return self._read_split(name, copy)
        return [] if split.user_files else self._read_split(name, None)

    def _read_split(self, name: str, copy: Path | None) -> list[Document]:
        if name not in self._splits:
            self._splits[name] = derive_task_gold(
                self.task, load_corpus_split(self._corpus, name, copy)
            )
        return self._splits[name]


def _reject_unknown_task_name(name: str) -> None:
    """Raise a helpful error for an unknown task name, unless it looks like a task file's path."""
    if is_suite(name):
        examples = ", ".join(load_suite(name).benchmarks[:7])
        raise UsageError(f"'{name}' is a suite; name one of its benchmarks, such as {examples}")
    if not (is_task_file_argument(name) or name.lower().endswith((".json", ".py"))):
        advice = suggest_spelling(name, (*list_corpus_names(), *list_benchmark_suites()))
        raise UsageError(f"'{name}' is neither a task file nor a built-in name; {advice}")
