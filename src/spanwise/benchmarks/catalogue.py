"""Look up corpora, tasks and suites, each of which is a YAML file beside this module."""

import posixpath
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import Field

from spanwise.core.errors import UsageError, suggest_spelling
from spanwise.core.settings import StrictModel
from spanwise.core.task import Task
from spanwise.io.syntax.yaml import YamlFile

_HERE = Path(__file__).parent


class CorpusSplit(StrictModel):
    """The files of one split of a benchmark corpus, such as train or test, with their hashes.

    The corpus's reader gets the user's files, then the downloaded ones.
    """

    documents: int | None = None
    """The number of documents that the split should have."""
    user_files: tuple[tuple[str, ...], ...] = ()
    """For each file that cannot be downloaded, the names or patterns of the user's copy."""
    folder: str = ""
    """The folder on GitHub that holds the pinned files, written as `OWNER/REPO/COMMIT/PATH`."""
    files: dict[str, str] = Field(default_factory=dict)
    """The SHA-256 of each pinned file, by its name in `folder` or else by its whole address."""
    in_prompts: bool = True
    """False for a split that is for training alone, so that users' cached prompts stay valid."""

    @property
    def pinned(self) -> dict[str, str]:
        """Return the SHA-256 of each downloadable file of a corpus split, by its address."""
        return {posixpath.join(self.folder, name): sha256 for name, sha256 in self.files.items()}


class Corpus(StrictModel):
    """The description of a published benchmark corpus: its licence, splits, reader and tasks."""

    name: str
    title: str
    about: str
    suite: str
    terms: str
    credit: str
    obtain: str = ""
    """The instructions that tell the user how to get the files that cannot be downloaded."""
    folders: tuple[str, ...] = ()
    """Other names that the corpus's folder may have, in a user's copy of the whole suite."""
    reader: str
    """The key in `readers.READERS` of the function that reads the files."""
    tasks: dict[str, str]
    """The file in `tasks/` for each task's name. The first task is the default."""
    labels: str | None = None
    """The file in `labels/` that supplies the labels of the tasks' fields."""
    splits: dict[str, CorpusSplit]
    """The splits by name.

    One that is only a part of the published one has a suffix: `train-part`.
    """
    source_key: str | None = None
    """The key of `meta` that lists the articles which a text comes from, to prevent leakage."""
    dev_within_test: bool = False
    """Whether dev is a part of the test split, so that samples of the test split leave it out."""
    sample: int | None = None
    """The number of documents that the paper scores, if it scores only a sample."""

    shots: int | None = None
    """The number of demonstrations in a study, if the texts are too long for the usual five."""
    head: int | None = None
    """The training instances above which a type is a head type. The paper calls this number K."""
    distractors: str | None = None
    """Another corpus, whose unannotated sentences serve as irrelevant context in a study."""
    symmetric: tuple[str, ...] = ()
    """The relations that hold in both directions, though they are scored in only one."""

    def folder_in(self, data: Path) -> Path | None:
        """Find a benchmark corpus's subfolder within a user's folder of several corpora."""
        candidates = (
            parent / name for name in (self.name, *self.folders) for parent in (data, data / "data")
        )
        return next((folder for folder in candidates if folder.is_dir()), None)


class PublishedRow(StrictModel):
    """One benchmark's row in the table of scores that a paper published."""

    benchmark: str
    title: str = ""
    score: str | None = None
    """The name of the task's score that the row shows. None means the headline score."""
    published: tuple[float | None, ...] = ()
    """The paper's figures, one for each of the suite's systems."""
    soft: tuple[float | None, ...] = ()
    """The paper's figures with soft matching, in the same order."""
    precision: tuple[float, ...] = ()
    recall: tuple[float, ...] = ()
    """Like `precision`, the paper's figures for as many of its first systems as have one."""
    labels: dict[str, tuple[int, float, float, float]] = Field(default_factory=dict)
    """The gold count of each label, and the first system's precision, recall and F1 on it."""
    sizes: dict[str, int] = Field(default_factory=dict)
    """The mentions, words or questions that the paper counts in each split."""
    supervised: str | dict[str, str] = ""
    """The printed score of a model that was trained on the corpus, or of several by name."""
    caveat: str = ""
    averaged: bool = True
    """Whether the row counts in the suite's mean."""
    group: str = ""
    """The name of a group of rows that are averaged first, and count once in the suite's mean."""

    @property
    def supervised_systems(self) -> dict[str, str]:
        if isinstance(self.supervised, dict):
            return self.supervised
        return {"best supervised": self.supervised} if self.supervised else {}

    @property
    def best_supervised(self) -> float | None:
        """Return a paper's supervised baseline score, or None unless it is a single number."""
        printed = " ".join(self.supervised_systems.values())
        return float(printed) if printed.replace(".", "").isdigit() else None

    @property
    def corpus(self) -> Corpus:
        return load_corpus(self.benchmark.partition(":")[0])

    @property
    def full_name(self) -> str:
        benchmark = find_benchmark(self.benchmark)
        return benchmark.name if benchmark else self.benchmark


class Suite(StrictModel):
    """The benchmarks of one paper, and the table of results that the paper published."""

    name: str
    paper: str
    recipe: dict[str, Any]
    """The settings of a `Recipe` that prompts and reads replies as the paper did."""
    varied: tuple[str, ...] = ()
    """The settings of the recipe for which the paper tried several values."""
    systems: dict[str, str | None]
    """The published columns, each with a caveat if it does not compare directly with a run here."""
    stages: tuple[str, ...] = ()
    """The stage of a study to which each published column corresponds."""
    decimals: int = 1
    supervised_caveat: str = ""
    precision_and_recall: bool = False
    """Whether the paper's table has columns for precision and recall."""
    rows: tuple[PublishedRow, ...]
    mean: str = ""
    """The paper's name for the mean of its rows, if it reports one."""
    printed: PublishedRow | None = None
    """The mean as the paper prints it, if the paper's own rows give another figure."""
    baseline: bool = False
    """Whether the table also shows the score of always giving the commonest answer."""

    @property
    def benchmarks(self) -> list[str]:
        return list(dict.fromkeys(row.benchmark for row in self.rows if row.averaged))


class PublishedFindings(StrictModel):
    """What a paper found about its prompts, beyond their mean scores. Each is by benchmark."""

    system: str
    wordings: int
    spread: dict[str, dict[str, list[tuple[float, float, float]]]]
    invalid: dict[str, tuple[int, float]]
    context: dict[str, tuple[float]]
    types: dict[str, tuple[float, float, int, int, int]]
    swap: dict[str, tuple[int, float]]
    errors: dict[str, tuple[int, ...]]


class Benchmark(StrictModel):
    """A built-in benchmark: a labelled corpus together with one of its extraction tasks."""

    corpus: Corpus
    task_name: str

    @property
    def name(self) -> str:
        several = len(self.corpus.tasks) > 1
        return f"{self.corpus.name}:{self.task_name}" if several else self.corpus.name

    def load_task(self) -> Task:
        file = _read_benchmark_yaml("tasks", self.corpus.tasks[self.task_name])
        if self.corpus.labels:
            labels = _read_benchmark_yaml("labels", self.corpus.labels).data
            has_groups = any("fields" in field for field in file.data["fields"].values())
            for side in ("given", "fields"):
                _add_corpus_labels_to_fields(file.data.get(side, {}), labels, has_groups)
        return file.validate_as(Task, name=self.name)


@cache
def list_corpus_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in (_HERE / "corpora").glob("*.yaml")))


@cache
def list_benchmark_suites() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in (_HERE / "suites").glob("*.yaml")))


@cache
def load_suite(name: str) -> Suite:
    return _read_benchmark_yaml("suites", name).validate_as(Suite, name=name)


@cache
def load_findings(suite: str) -> PublishedFindings:
    return _read_benchmark_yaml("findings", suite).validate_as(PublishedFindings)


@cache
def load_corpus(name: str) -> Corpus:
    return _read_benchmark_yaml("corpora", name).validate_as(Corpus, name=name)


def find_benchmark(name: str) -> Benchmark | None:
    """Look up a built-in benchmark by `CORPUS` or `CORPUS:TASK`, or None for an unknown corpus."""
    corpus_name, _, task_name = name.partition(":")
    if corpus_name not in list_corpus_names():
        return None
    tasks = load_corpus(corpus_name).tasks
    if task_name and task_name not in tasks:
        raise UsageError(
            f"{corpus_name} has no task '{task_name}'; {suggest_spelling(task_name, tasks)}"
        )
    return Benchmark(corpus=load_corpus(corpus_name), task_name=task_name or next(iter(tasks)))


def is_suite(name: object) -> bool:
    return isinstance(name, str) and name in list_benchmark_suites()


def is_built_in_benchmark(name: str) -> bool:
    """Tell whether a name is built in: a suite, a corpus, or a corpus's task like `conll04:rc`."""
    return is_suite(name) or name.partition(":")[0] in list_corpus_names()


def _read_benchmark_yaml(folder: str, name: str) -> YamlFile:
    return YamlFile.read(_HERE / folder / f"{name}.yaml")


def _add_corpus_labels_to_fields(
    fields: dict[str, Any], labels: dict[str, Any], has_groups: bool
) -> None:
    """Add a corpus's shared label definitions to a task's fields, before the task's own labels.

    A label's `allows`, its permitted argument roles, is dropped if the task has no nested fields.
    """
    for name, field in fields.items():
        if isinstance(field, dict):
            _add_corpus_labels_to_fields(field.get("fields", {}), labels, has_groups)
        if name in labels:
            field["labels"] = _label_list_to_dict(labels[name]) | _label_list_to_dict(
                field.get("labels", [])
            )
            for label in field["labels"].values():
                if isinstance(label, dict) and not has_groups:
                    label.pop("allows", None)


def _label_list_to_dict(labels: Any) -> dict[str, Any]:
    return labels if isinstance(labels, dict) else dict.fromkeys(labels)
