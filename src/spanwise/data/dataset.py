"""From however a user names a task to the task, its recipe and its benchmark's documents."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from spanwise.catalogue.index import (
    Benchmark,
    corpus_names,
    find_benchmark,
    load_suite,
    suite_names,
)
from spanwise.catalogue.load import has_split, load_split
from spanwise.core.document import Document
from spanwise.core.errors import UsageError, suggest
from spanwise.core.recipe import Recipe
from spanwise.core.spec import explain_error
from spanwise.core.task import Task
from spanwise.data.projection import project
from spanwise.data.pydantic_task import task_from_shape
from spanwise.formats.syntax.yaml import YamlFile
from spanwise.grounding.locate import fold
from spanwise.grounding.stored import ExampleError, examples_of

TaskSource = str | os.PathLike[str] | Task | type[BaseModel] | Mapping[str, Any]
"""A task file, a built-in name, a Pydantic model, or what a task file would hold."""


@dataclass(frozen=True)
class Assignment:
    """A task, and the benchmark that it belongs to if it is built in."""

    task: Task
    benchmark: Benchmark | None = None
    data: Path | None = None
    """The user's own copy of the benchmark's files. A single file is the split that is scored."""
    _read: dict[str, list[Document]] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, source: TaskSource, data: Path | None = None) -> "Assignment":
        benchmark = find_benchmark(source) if isinstance(source, str) else None
        if benchmark:
            return cls(
                benchmark.load_task(),
                benchmark,
                data and (benchmark.corpus.folder_in(data) or data),
            )
        if data:
            raise UsageError("--data is for a built-in benchmark; give your labels with --gold")
        return cls(_user_task(source))

    def base_recipe(self, recipe: Recipe) -> Recipe:
        """The defaults that `recipe` builds on."""
        if recipe.base == "default":
            return Recipe()
        if self.benchmark is None:
            raise UsageError("only a built-in benchmark has a paper's recipe; leave out --recipe")
        return load_suite(self.benchmark.corpus.suite).recipe

    def scored(self, split: str) -> list[Document]:
        return self._documents(split, self.data)

    def training(self) -> tuple[str, list[Document]]:
        """The benchmark's split to learn from, by name, less any text that is also in test."""
        assert self.benchmark
        splits = self.benchmark.corpus.splits
        order = (
            name for kind in ("train", "dev", "test") for name in splits if name.startswith(kind)
        )
        for name in order:
            if documents := self._at_hand(name):
                if name == "test" or self.benchmark.corpus.dev_within_test:
                    return name, documents
                tested = {fold(each.text) for each in self._at_hand("test")}
                return name, [each for each in documents if fold(each.text) not in tested]
        return "train", []

    def _at_hand(self, split: str) -> list[Document]:
        """From the user's copy if that has it, else downloaded if it can be, else nothing."""
        assert self.benchmark
        corpus = self.benchmark.corpus
        wanted = self.benchmark.corpus.splits[split]
        shares_files = wanted.files and wanted.pinned == corpus.splits["test"].pinned
        if split in self._read or (
            self.data and (shares_files or has_split(corpus, split, self.data))
        ):
            return self._documents(split, self.data)
        return [] if wanted.own else self._documents(split, None)

    def _documents(self, split: str, data: Path | None) -> list[Document]:
        assert self.benchmark
        if split not in self._read:
            self._read[split] = project(self.task, load_split(self.benchmark.corpus, split, data))
        return self._read[split]


def _user_task(source: TaskSource) -> Task:
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        if path.exists() or path.suffix.lower() in (".yaml", ".yml", ".json"):
            return _read_task(path)
        if str(source) in suite_names():
            names = ", ".join(load_suite(str(source)).benchmarks[:7])
            raise UsageError(f"'{source}' is a suite; name one of its benchmarks, such as {names}")
        names = suggest(str(source), (*corpus_names(), *suite_names()))
        raise UsageError(f"'{source}' is neither a task file nor a built-in name; {names}")
    if isinstance(source, type) and issubclass(source, BaseModel):
        return task_from_shape(source)
    try:
        task = Task.model_validate(dict(source) if isinstance(source, Mapping) else source)
    except ValidationError as error:
        raise UsageError(f"the task: {explain_error(error)}") from None
    examples_of(task)
    return task


def _read_task(path: Path) -> Task:
    file = YamlFile.read(path)
    task = file.validate_as(Task, name=path.stem)
    try:
        examples_of(task)
    except ExampleError as error:
        raise file.error(("examples", error.index), str(error)) from None
    return task
