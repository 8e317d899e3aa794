"""From however a user names a task to the task, its recipe and its demonstrations."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from spanwise.benchmarks import catalogue
from spanwise.benchmarks.catalogue import Benchmark
from spanwise.benchmarks.load import has_split, load_split
from spanwise.core.document import Document
from spanwise.core.errors import UsageError, suggest
from spanwise.core.recipe import Recipe
from spanwise.core.sampling import shuffled
from spanwise.core.shapes import task_from_shape
from spanwise.core.spec import explain
from spanwise.core.task import Task
from spanwise.extraction.bind import ExampleError, examples_of, unplaced
from spanwise.extraction.demonstrations import Demonstrations
from spanwise.extraction.lessons import most_instructive_first
from spanwise.formats.declared import Declaration
from spanwise.runs.sources import Labelled, read_labelled

log = logging.getLogger(__name__)

TaskSource = str | os.PathLike[str] | Task | type[BaseModel] | Mapping[str, Any]
"""A task file, a built-in name, a Pydantic model, or what a task file would hold."""

_SHOTS_FROM_DEMOS = 5


@dataclass(frozen=True)
class Assignment:
    """A task, and the benchmark that it belongs to if it is built in."""

    task: Task
    benchmark: Benchmark | None = None
    data: Path | None = None
    """The user's own copy of the benchmark's files."""

    @classmethod
    def of(cls, source: TaskSource, data: Path | None = None) -> "Assignment":
        benchmark = catalogue.find_benchmark(source) if isinstance(source, str) else None
        if benchmark:
            return cls(_read_task(benchmark.task_file, benchmark.name), benchmark, data)
        if data:
            raise UsageError("--data is for a built-in benchmark; give your labels with --gold")
        return cls(_user_task(source))

    def base_recipe(self, recipe: Recipe) -> Recipe:
        """The defaults that `recipe` builds on."""
        if recipe.base == "default":
            return Recipe()
        if self.benchmark is None:
            raise UsageError("only a built-in benchmark has a paper's recipe; leave out --recipe")
        return catalogue.suite(self.benchmark.corpus.suite).recipe

    def demonstrations(
        self, recipe: Recipe, demos: Labelled | None, gold: Sequence[Document] = ()
    ) -> Demonstrations:
        """From `demos`; else the task's examples, then the benchmark's or the user's own gold."""
        kin = self.benchmark.corpus.kin if self.benchmark else None
        if demos is not None:
            shots = _SHOTS_FROM_DEMOS if recipe.shots is None else recipe.shots
            pool, origins = (
                self._showable(read_labelled(self.task, demos), recipe, shots),
                ["demos"],
            )
        else:
            pool = examples_of(self.task)
            shots = len(pool) if recipe.shots is None else recipe.shots
            origins = ["examples"] if pool else []
            if shots > len(pool) and (gold or self.benchmark):
                origin, others = ("gold", gold) if gold else self._benchmark_pool()
                pool += self._showable(others, recipe, shots - len(pool))
                origins.append(origin)
        if shots and not pool:
            raise UsageError("there is nothing to show as a demonstration; give --demos FILE")
        if recipe.shots and recipe.shots > len(pool):
            log.warning("There are only %d demonstrations, not %d", len(pool), shots)
        return Demonstrations(pool, min(shots, len(pool)), "+".join(origins), kin)

    def _benchmark_pool(self) -> tuple[str, Sequence[Document]]:
        assert self.benchmark
        corpus = self.benchmark.corpus
        split = next(name for name in ("train", "dev", "test") if name in corpus.splits)
        same_files = corpus.splits[split].files == corpus.splits["test"].files
        own = self.data and (same_files or has_split(corpus, split, self.data))
        return split, load_split(corpus, split, self.data if own else None)

    def _showable(
        self, documents: Iterable[Document], recipe: Recipe, shots: int
    ) -> list[Document]:
        """The best first, less those that would teach a model to say what is not in the text."""
        grounded = (document for document in documents if not unplaced(document))
        pool = shuffled(grounded, recipe.seed, "demonstrations")
        return most_instructive_first(pool, self.task.fields, shots)


def _user_task(source: TaskSource) -> Task:
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        if path.exists() or path.suffix.lower() in (".yaml", ".yml", ".json"):
            return _read_task(path, path.stem)
        if str(source) in catalogue.suite_names():
            names = ", ".join(catalogue.suite(str(source)).benchmarks)
            raise UsageError(f"'{source}' is a suite; name one of its benchmarks: {names}")
        names = suggest(str(source), (*catalogue.corpus_names(), *catalogue.suite_names()))
        raise UsageError(f"'{source}' is neither a task file nor a built-in name; {names}")
    if isinstance(source, type) and issubclass(source, BaseModel):
        return task_from_shape(source)
    try:
        task = Task.model_validate(dict(source) if isinstance(source, Mapping) else source)
    except ValidationError as error:
        raise UsageError(f"the task: {explain(error)}") from None
    examples_of(task)
    return task


def _read_task(path: Path, name: str) -> Task:
    file = Declaration.read(path)
    task = file.as_a(Task, name=name)
    try:
        examples_of(task)
    except ExampleError as error:
        raise file.error(("examples", error.index), str(error)) from None
    return task
