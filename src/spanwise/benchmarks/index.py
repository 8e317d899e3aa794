"""Look up corpora, tasks and suites, each of which is a YAML file beside this module."""

import posixpath
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import Field

from spanwise.core.errors import UsageError, suggest
from spanwise.core.settings import Spec
from spanwise.core.task import Task
from spanwise.io.syntax.yaml import YamlFile

_HERE = Path(__file__).parent


class Split(Spec):
    """A split lists its files. Its reader gets the user's own files first, then the pinned ones."""

    documents: int | None = None
    own: tuple[tuple[str, ...], ...] = ()
    """Each file that cannot be downloaded has its possible names or patterns listed here."""
    folder: str = ""
    """The pinned files are in this folder on GitHub, written as `OWNER/REPO/COMMIT/PATH`."""
    files: dict[str, str] = Field(default_factory=dict)
    """This maps each file's name in that folder, or else its whole address, to its SHA-256."""
    in_prompts: bool = True
    """If false, the split is for training alone, so that users' cached prompts stay as they are."""

    @property
    def pinned(self) -> dict[str, str]:
        return {posixpath.join(self.folder, name): sha256 for name, sha256 in self.files.items()}


class Corpus(Spec):
    """A corpus is a published set of labelled texts, which may serve several tasks."""

    name: str
    title: str
    about: str
    suite: str
    terms: str
    credit: str
    obtain: str = ""
    """This tells the user how to get the files that cannot be downloaded."""
    folders: tuple[str, ...] = ()
    """In a user's copy of the whole suite, the corpus may be in one of these folders."""
    reader: str
    """This names the module of `spanwise.benchmarks.readers` that reads the files."""
    tasks: dict[str, str]
    """This maps each task's name to its file in `tasks/`. The first task is the default."""
    labels: str | None = None
    """This names a file in `labels/`, which supplies the labels of the tasks' fields."""
    splits: dict[str, Split]
    """A split that holds only a part of the published one has a suffix, as in `train-part`."""
    source_key: str | None = None
    """This key of `meta` lists the articles that a text comes from, to prevent leakage."""
    dev_within_test: bool = False
    """If true, dev is a part of the test split, so samples of the test split leave it out."""
    sample: int | None = None
    """The paper scores a sample of this many documents, if it does not score them all."""

    shots: int | None = None
    """A study shows this many demonstrations, if the texts are too long for the usual five."""
    head: int | None = None
    """A type with more training instances than this is a head type. The paper calls it K."""
    distractors: str | None = None
    """This other corpus supplies the unannotated sentences that serve as irrelevant context."""
    symmetric: tuple[str, ...] = ()
    """These relations hold in both directions, though they are scored in only one."""

    def folder_in(self, data: Path) -> Path | None:
        """Find this corpus's folder within a folder that holds several corpora."""
        candidates = (
            parent / name for name in (self.name, *self.folders) for parent in (data, data / "data")
        )
        return next((folder for folder in candidates if folder.is_dir()), None)


class Row(Spec):
    """A row is one line of a paper's table of results."""

    benchmark: str
    title: str = ""
    score: str | None = None
    """The row shows the task's score of this name. None means the headline score."""
    published: tuple[float | None, ...] = ()
    """These are the paper's figures, one for each of the suite's systems."""
    soft: tuple[float | None, ...] = ()
    supervised: str = ""
    caveat: str = ""
    averaged: bool = True
    group: str = ""
    """The rows of one group are averaged first, and count once in the suite's mean."""

    @property
    def best_supervised(self) -> float | None:
        """Return the supervised figure as a number, or None unless there is exactly one."""
        return float(self.supervised) if self.supervised.replace(".", "").isdigit() else None

    @property
    def corpus(self) -> Corpus:
        return load_corpus(self.benchmark.partition(":")[0])

    @property
    def full_name(self) -> str:
        benchmark = find_benchmark(self.benchmark)
        return benchmark.name if benchmark else self.benchmark


class Suite(Spec):
    """A suite holds the benchmarks of one paper, and the table that the paper published."""

    name: str
    paper: str
    recipe: dict[str, Any]
    """The settings of a `Recipe` that prompts and reads replies as the paper did."""
    varied: tuple[str, ...] = ()
    """The paper tried several values of these settings of the recipe."""
    systems: dict[str, str | None]
    """This maps each published column to a caveat, if it does not compare directly with ours."""
    stages: tuple[str, ...] = ()
    """Each published column corresponds to the stage of a study that is named here."""
    decimals: int = 1
    supervised_caveat: str = ""
    precision_and_recall: bool = False
    """If true, the paper's table has columns for precision and recall."""
    rows: tuple[Row, ...]
    mean: str = ""
    """This is the paper's name for the mean of its rows, if it reports one."""
    printed: Row | None = None
    """This is the mean as the paper prints it, if the paper's own rows give another figure."""
    baseline: bool = False
    """If true, the table also shows the score of always giving the commonest answer."""

    @property
    def benchmarks(self) -> list[str]:
        return list(dict.fromkeys(row.benchmark for row in self.rows if row.averaged))


class Benchmark(Spec):
    """A benchmark is a corpus together with one of its tasks."""

    corpus: Corpus
    task_name: str

    @property
    def name(self) -> str:
        several = len(self.corpus.tasks) > 1
        return f"{self.corpus.name}:{self.task_name}" if several else self.corpus.name

    def load_task(self) -> Task:
        file = _read_yaml("tasks", self.corpus.tasks[self.task_name])
        if self.corpus.labels:
            labels = _read_yaml("labels", self.corpus.labels).data
            has_groups = any("fields" in field for field in file.data["fields"].values())
            for side in ("given", "fields"):
                _add_labels(file.data.get(side, {}), labels, has_groups)
        return file.validate_as(Task, name=self.name)


@cache
def corpus_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in (_HERE / "corpora").glob("*.yaml")))


@cache
def suite_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in (_HERE / "suites").glob("*.yaml")))


@cache
def load_suite(name: str) -> Suite:
    return _read_yaml("suites", name).validate_as(Suite, name=name)


@cache
def load_corpus(name: str) -> Corpus:
    return _read_yaml("corpora", name).validate_as(Corpus, name=name)


def find_benchmark(name: str) -> Benchmark | None:
    """Look up `CORPUS` or `CORPUS:TASK`. Return None if the catalogue has no such corpus."""
    corpus_name, _, task_name = name.partition(":")
    if corpus_name not in corpus_names():
        return None
    tasks = load_corpus(corpus_name).tasks
    if task_name and task_name not in tasks:
        raise UsageError(f"{corpus_name} has no task '{task_name}'; {suggest(task_name, tasks)}")
    return Benchmark(corpus=load_corpus(corpus_name), task_name=task_name or next(iter(tasks)))


def _read_yaml(folder: str, name: str) -> YamlFile:
    return YamlFile.read(_HERE / folder / f"{name}.yaml")


def _add_labels(fields: dict[str, Any], labels: dict[str, Any], has_groups: bool) -> None:
    """Put the corpus's labels before the task's own. `allows` is dropped if there are no groups."""
    for name, field in fields.items():
        if isinstance(field, dict):
            _add_labels(field.get("fields", {}), labels, has_groups)
        if name in labels:
            field["labels"] = _as_mapping(labels[name]) | _as_mapping(field.get("labels", []))
            for label in field["labels"].values():
                if isinstance(label, dict) and not has_groups:
                    label.pop("allows", None)


def _as_mapping(labels: Any) -> dict[str, Any]:
    return labels if isinstance(labels, dict) else dict.fromkeys(labels)


def is_suite(name: object) -> bool:
    return isinstance(name, str) and name in suite_names()


def is_built_in(name: str) -> bool:
    """Tell whether a word names a suite, a corpus or one of a corpus's tasks."""
    return is_suite(name) or name.partition(":")[0] in corpus_names()
