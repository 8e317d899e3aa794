"""The catalogue: a YAML file for each corpus, task and suite, in the folders beside this module."""

from functools import cache
from pathlib import Path

from spanwise.core.recipe import Recipe
from spanwise.core.spec import Spec
from spanwise.formats.declared import Declaration

_HERE = Path(__file__).parent


class Split(Spec):
    documents: int
    files: dict[str, str]
    """`OWNER/REPO/COMMIT/PATH` to its SHA-256, in the order that the reader takes them."""


class Corpus(Spec):
    name: str
    title: str
    about: str
    suite: str
    terms: str
    credit: str
    reader: str
    """A module of `spanwise.benchmarks.readers`."""
    tasks: dict[str, str]
    """A name for each file of `tasks/` that applies. The first is the default."""
    splits: dict[str, Split]
    kin: str | None = None
    """The key of `meta` that lists a text's sources. A demonstration never shares one."""
    dev_within_test: bool = False
    """The dev split is a part of the test split, so samples of the test split leave it out."""


class Row(Spec):
    """One line of a paper's table."""

    title: str
    benchmark: str
    score: str
    published: tuple[float | None, ...] = ()
    """A figure for each of the suite's systems."""
    supervised: str = ""
    caveat: str = ""
    averaged: bool = True


class Suite(Spec):
    """The benchmarks of one paper."""

    name: str
    paper: str
    recipe: Recipe
    """What the paper did."""
    systems: dict[str, str | None]
    """The published columns, each with the reason, if any, why it is not like for like."""
    supervised_caveat: str
    rows: tuple[Row, ...]
    average: tuple[float, ...]

    @property
    def benchmarks(self) -> list[str]:
        return list(dict.fromkeys(row.benchmark for row in self.rows))


class Benchmark(Spec):
    """A corpus with one of its tasks."""

    name: str
    corpus: Corpus
    task_file: Path


@cache
def corpus_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in (_HERE / "corpora").glob("*.yaml")))


@cache
def suite_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in (_HERE / "suites").glob("*.yaml")))


@cache
def suite(name: str) -> Suite:
    return Declaration.read(_HERE / "suites" / f"{name}.yaml").as_a(Suite, name=name)


def find_benchmark(name: str) -> Benchmark | None:
    """`CORPUS` or `CORPUS:TASK`, if the catalogue has it."""
    corpus_name, _, task_name = name.partition(":")
    if corpus_name not in corpus_names():
        return None
    file = Declaration.read(_HERE / "corpora" / f"{corpus_name}.yaml")
    corpus = file.as_a(Corpus, name=corpus_name)
    task = corpus.tasks.get(task_name or next(iter(corpus.tasks)))
    if task is None:
        return None
    return Benchmark(name=name, corpus=corpus, task_file=_HERE / "tasks" / f"{task}.yaml")
