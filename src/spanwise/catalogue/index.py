"""The catalogue: a YAML file for each corpus, task, set of labels and suite, beside this module."""

from functools import cache
from pathlib import Path
from typing import Any

from pydantic import Field

from spanwise.core.errors import UsageError, suggest
from spanwise.core.recipe import Recipe
from spanwise.core.spec import Spec
from spanwise.core.task import Task
from spanwise.formats.syntax.yaml import Declaration

_HERE = Path(__file__).parent


class Split(Spec):
    """The reader takes the user's own files first, then the pinned ones, each in this order."""

    documents: int | None = None
    own: tuple[tuple[str, ...], ...] = ()
    """For each file that we cannot fetch, the names that it goes by. A pattern is several files."""
    folder: str = ""
    """`OWNER/REPO/COMMIT/PATH`."""
    files: dict[str, str] = Field(default_factory=dict)
    """Each file of that folder, with its SHA-256."""

    @property
    def pinned(self) -> dict[str, str]:
        return {f"{self.folder}/{name}": sha256 for name, sha256 in self.files.items()}


class Corpus(Spec):
    name: str
    title: str
    about: str
    suite: str
    terms: str
    credit: str
    obtain: str = ""
    """How to get the files that we cannot fetch."""
    folders: tuple[str, ...] = ()
    """Where its files lie within a copy of its whole suite."""
    reader: str
    """A module of `spanwise.catalogue.readers`."""
    tasks: dict[str, str]
    """A name for each file of `tasks/` that applies. The first is the default."""
    labels: str | None = None
    """A file of `labels/`, which gives labels to the tasks' fields by name."""
    splits: dict[str, Split]
    """One that is not the whole of what its name says has a suffix, as in `train-part`."""
    kin: str | None = None
    """The key of `meta` that lists a text's sources. A demonstration never shares one."""
    dev_within_test: bool = False
    """The dev split is a part of the test split, so samples of the test split leave it out."""
    sample: int | None = None
    """How many documents the paper scores, where that is not all."""

    shots: int | None = None
    """Demonstrations in a study, where its texts are too long for five."""
    head: int | None = None
    """The paper's K: a type with more training instances is a head type."""
    distractors: str | None = None
    """The corpus whose unannotated training sentences are irrelevant context for this one."""
    symmetric: tuple[str, ...] = ()
    """Relations that are scored in one direction, yet hold in both."""

    def folder_in(self, data: Path) -> Path | None:
        """This corpus's own, within a folder that holds several."""
        places = (
            parent / name for name in (self.name, *self.folders) for parent in (data, data / "data")
        )
        return next((place for place in places if place.is_dir()), None)


class Row(Spec):
    """One line of a paper's table."""

    benchmark: str
    title: str = ""
    score: str | None = None
    """None is the headline."""
    published: tuple[float | None, ...] = ()
    """A figure for each of the suite's systems."""
    soft: tuple[float | None, ...] = ()
    supervised: str = ""
    caveat: str = ""
    averaged: bool = True
    group: str = ""
    """The rows of a group count once in the suite's mean, as do those of one benchmark."""

    @property
    def record(self) -> float | None:
        """The supervised figure, if there is just one."""
        return float(self.supervised) if self.supervised.replace(".", "").isdigit() else None

    @property
    def corpus(self) -> Corpus:
        return corpus(self.benchmark.partition(":")[0])

    @property
    def full_name(self) -> str:
        benchmark = find_benchmark(self.benchmark)
        return benchmark.name if benchmark else self.benchmark


class Suite(Spec):
    """The benchmarks of one paper."""

    name: str
    paper: str
    recipe: Recipe
    """What the paper did."""
    varied: tuple[str, ...] = ()
    """The recipe's settings of which the paper tried several."""
    systems: dict[str, str | None]
    """The published columns, each with the reason, if any, why it is not like for like."""
    stages: tuple[str, ...] = ()
    """For each system, the stage of a study that it corresponds to."""
    decimals: int = 1
    supervised_caveat: str = ""
    precision_and_recall: bool = False
    """Whether the paper's table has them."""
    rows: tuple[Row, ...]
    mean: str = ""
    """What the paper calls the mean of its rows, if it takes one."""
    printed: Row | None = None
    """That mean as the paper prints it, where its rows give another."""
    baseline: bool = False
    """Whether to show the score of always giving the commonest answer."""

    @property
    def benchmarks(self) -> list[str]:
        return list(dict.fromkeys(row.benchmark for row in self.rows if row.averaged))


class Benchmark(Spec):
    """A corpus with one of its tasks."""

    corpus: Corpus
    task_name: str

    @property
    def name(self) -> str:
        several = len(self.corpus.tasks) > 1
        return f"{self.corpus.name}:{self.task_name}" if several else self.corpus.name

    def task(self) -> Task:
        file = _read("tasks", self.corpus.tasks[self.task_name])
        if self.corpus.labels:
            labels = _read("labels", self.corpus.labels).data
            has_groups = any("fields" in field for field in file.data["fields"].values())
            for side in ("given", "fields"):
                _supply(file.data.get(side, {}), labels, has_groups)
        return file.as_a(Task, name=self.name)


@cache
def corpus_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in (_HERE / "corpora").glob("*.yaml")))


@cache
def suite_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in (_HERE / "suites").glob("*.yaml")))


@cache
def suite(name: str) -> Suite:
    return _read("suites", name).as_a(Suite, name=name)


@cache
def corpus(name: str) -> Corpus:
    return _read("corpora", name).as_a(Corpus, name=name)


def find_benchmark(name: str) -> Benchmark | None:
    """`CORPUS` or `CORPUS:TASK`, if the catalogue has that corpus."""
    corpus_name, _, task_name = name.partition(":")
    if corpus_name not in corpus_names():
        return None
    tasks = corpus(corpus_name).tasks
    if task_name and task_name not in tasks:
        raise UsageError(f"{corpus_name} has no task '{task_name}'; {suggest(task_name, tasks)}")
    return Benchmark(corpus=corpus(corpus_name), task_name=task_name or next(iter(tasks)))


def _read(folder: str, name: str) -> Declaration:
    return Declaration.read(_HERE / folder / f"{name}.yaml")


def _supply(fields: dict[str, Any], labels: dict[str, Any], has_groups: bool) -> None:
    """Put the corpus's labels before the task's own. `allows` means nothing without groups."""
    for name, field in fields.items():
        if isinstance(field, dict):
            _supply(field.get("fields", {}), labels, has_groups)
        if name in labels:
            field["labels"] = _keyed(labels[name]) | _keyed(field.get("labels", []))
            for label in field["labels"].values():
                if isinstance(label, dict) and not has_groups:
                    label.pop("allows", None)


def _keyed(labels: Any) -> dict[str, Any]:
    return labels if isinstance(labels, dict) else dict.fromkeys(labels)
