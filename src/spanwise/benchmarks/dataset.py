"""A dataset is a task and, if the task is built in, the splits of its benchmark."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from spanwise.benchmarks.index import Benchmark, Corpus, find_benchmark, load_suite
from spanwise.benchmarks.load import has_split, load_split
from spanwise.benchmarks.projection import project
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.leakage import LeakageGuard
from spanwise.core.recipe import Recipe
from spanwise.core.task import Task
from spanwise.io.tasks import TaskSource, load_user_task
from spanwise.steps.linking.settings import Linking


class NamedDocuments(NamedTuple):
    """These are labelled documents, with the name of the split or the source they come from."""

    name: str
    documents: Sequence[Document]


@dataclass(frozen=True)
class Dataset:
    """A dataset is a task and, if the task is built in, the splits of its benchmark."""

    task: Task
    name: str
    """Results carry this name. For a benchmark, it is spelled as the user spelled it."""
    benchmark: Benchmark | None = None
    user_copy: Path | None = None
    """The user's own copy of the benchmark's files is here. A single file is the scored split."""
    linking: Linking = field(default_factory=Linking)
    """These are the user's synonyms, and their vocabularies, which `task` already names."""
    _splits: dict[str, list[Document]] = field(default_factory=dict, repr=False)

    @classmethod
    def load(
        cls, source: TaskSource, data: Path | None = None, linking: Linking | None = None
    ) -> "Dataset":
        """Load the task. A benchmark's splits are not read or downloaded until they are needed."""
        linking = linking or Linking()
        if isinstance(source, str) and (benchmark := find_benchmark(source)):
            user_copy = data and (benchmark.corpus.folder_in(data) or data)
            return cls(
                linking.apply_to(benchmark.load_task()), source, benchmark, user_copy, linking
            )
        if data:
            raise UsageError("--data is for a built-in benchmark; give your labels with --gold")
        task = linking.apply_to(load_user_task(source))
        return cls(task, task.name, linking=linking)

    @property
    def guard(self) -> LeakageGuard:
        return LeakageGuard(self.benchmark.corpus.source_key if self.benchmark else None)

    def base_recipe(self, recipe: Recipe) -> Recipe:
        """Return the defaults that `recipe` builds on: ours, or those of the benchmark's paper."""
        if recipe.base == "default":
            return Recipe()
        if self.benchmark is None:
            raise UsageError("only a built-in benchmark has a paper's recipe; leave out --recipe")
        return load_suite(self._corpus.suite).recipe

    def split(self, name: str) -> list[Document]:
        """Return a split of the benchmark as gold, from the user's copy if they gave one."""
        return self._read_split(name, self.user_copy)

    def training_split(
        self, scored: Sequence[Document] = (), *, name: str | None = None, for_prompts: bool = False
    ) -> NamedDocuments | None:
        """Return documents to train or tune on, or None if the benchmark has none.

        They come from the split of this `name`, or from train, or else from dev, and never from
        test. None of them shares a text or a source article with the test split, or with the
        documents that are `scored`. A fold such as `train-3` has its own test split, `test-3`.
        """
        if name is None:
            candidates = self._available_splits("train", "dev", for_prompts=for_prompts)
        elif name.startswith("test"):
            raise UsageError("a test split is never trained on; name a train or a dev split")
        else:
            candidates = iter([(name, self.split(name))])
        for found, documents in candidates:
            own_test = f"test-{found.partition('-')[2]}"
            test = self._if_available(own_test if own_test in self._corpus.splits else "test")
            if disjoint := self.guard.exclude(documents, [*test, *scored]):
                return NamedDocuments(found, disjoint)
        return None

    def demonstration_split(self) -> NamedDocuments:
        """Return documents to show in prompts: from train, or else dev, or else the test split.

        They may overlap what is scored, since `DemoPool` guards each text against leaks by itself.
        That is not safe for training, which must use `training_split`.
        """
        for name, documents in self._available_splits("train", "dev", "test", for_prompts=True):
            if name != "test" and not self._corpus.dev_within_test:
                documents = LeakageGuard().exclude(documents, self._if_available("test"))
            return NamedDocuments(name, documents)
        return NamedDocuments("train", [])

    @property
    def _corpus(self) -> Corpus:
        assert self.benchmark
        return self.benchmark.corpus

    def _available_splits(
        self, *kinds: str, for_prompts: bool
    ) -> Iterator[tuple[str, list[Document]]]:
        """Yield the splits of these kinds that can be had, reading each only when it is reached."""
        for kind in kinds:
            for name, split in self._corpus.splits.items():
                is_wanted = name.startswith(kind) and (split.in_prompts or not for_prompts)
                if is_wanted and (documents := self._if_available(name)):
                    yield name, documents

    def _if_available(self, name: str) -> list[Document]:
        """Return a split from the user's copy, or else download it, or else return nothing."""
        corpus, copy = self._corpus, self.user_copy
        split = corpus.splits[name]
        shares_test_files = split.files and split.pinned == corpus.splits["test"].pinned
        if name in self._splits or (copy and (shares_test_files or has_split(corpus, name, copy))):
            return self._read_split(name, copy)
        return [] if split.own else self._read_split(name, None)

    def _read_split(self, name: str, copy: Path | None) -> list[Document]:
        if name not in self._splits:
            self._splits[name] = project(self.task, load_split(self._corpus, name, copy))
        return self._splits[name]
