"""Expand the names of suites into their benchmarks, and give each task its own labelled data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from spanwise.benchmarks.catalogue import Corpus, find_benchmark, is_suite, load_suite
from spanwise.benchmarks.dataset import Dataset
from spanwise.core.errors import UsageError
from spanwise.io.labelled import LabelledSource
from spanwise.io.tasks import TaskSource

TaskWithGold = TaskSource | Dataset | tuple[TaskSource, LabelledSource]
"""A task, perhaps paired with its gold, which the command line writes as `TASK=GOLD`."""


@dataclass(frozen=True)
class RequestedTask:
    """One extraction task that a command was asked to run, with where its labelled data are."""

    task: TaskSource | Dataset
    corpus: Corpus | None
    is_named: bool
    """Whether the user named the task itself. If only its suite was named, it may be skipped."""
    gold: LabelledSource | None = None
    data: Path | None = None

    @property
    def file_name(self) -> str:
        """Return the name of a task's output file or folder, for a run of several tasks."""
        is_path = isinstance(self.task, str | Path)
        return task_to_file_name(str(self.task) if is_path else Dataset.load(self.task).name)


@dataclass(frozen=True)
class TaskList:
    """The tasks that a command was asked to run, with suites expanded into their benchmarks."""

    available: list[RequestedTask]
    skipped: list[Corpus]
    """The corpora of a suite that cannot be downloaded, and of which the user gave no copy."""
    suites: list[str]

    @property
    def is_single(self) -> bool:
        return len(self.available) == 1

    def describe_skipped(self) -> str:
        names = ", ".join(corpus.name for corpus in self.skipped)
        return (
            f"Skipped, for want of your own copy: {names}. "
            "`spanwise list` says how to get each. Put it in FOLDER/NAME, and add --data FOLDER."
        )

    def place_in(self, out: Path, listed: RequestedTask, ending: str = "") -> Path:
        """Return a task's output path: `out` itself, or a path within it for several tasks."""
        return out if self.is_single else out / f"{listed.file_name}{ending}"


def task_to_file_name(task: str) -> str:
    return Path(task.replace(".py:", "-")).stem.replace(":", "-")


def resolve_requested_tasks(
    names: Sequence[TaskWithGold], gold: LabelledSource | None = None, data: Path | None = None
) -> TaskList:
    """Expand a command's task and suite names into tasks, and find each one's labelled data.

    `gold` is for the user's own tasks or, if there are none, for the benchmarks.
    """
    expanded = _expand_suites_into_benchmarks(names)
    corpora = {listed.corpus.name: listed.corpus for listed in expanded if listed.corpus}
    copies = _find_local_corpus_copies(corpora, data)
    has_user_task = any(listed.corpus is None for listed in expanded)
    tasks, skipped = [], {}
    for listed in expanded:
        if listed.gold is None and not (listed.corpus and has_user_task):
            listed = replace(listed, gold=gold)
        if not listed.corpus:
            tasks.append(replace(listed, data=None if corpora else data))
        elif (copy := copies[listed.corpus.name]) or listed.is_named or not listed.corpus.obtain:
            tasks.append(replace(listed, data=copy))
        else:
            skipped[listed.corpus.name] = listed.corpus
    if gold is not None and not any(listed.gold is gold for listed in tasks):
        raise UsageError("no task takes --gold, since each of yours brings its own; leave it out")
    if len(tasks) > 1 and len({listed.file_name for listed in tasks}) < len(tasks):
        raise UsageError("two of the tasks have the same file name; run them one at a time")
    return TaskList(tasks, list(skipped.values()), list(map(str, filter(is_suite, names))))


def _expand_suites_into_benchmarks(names: Sequence[TaskWithGold]) -> list[RequestedTask]:
    tasks: list[RequestedTask] = []
    for task, gold in map(split_task_and_gold, names):
        for member in load_suite(str(task)).benchmarks if is_suite(task) else [task]:
            benchmark = find_benchmark(member) if isinstance(member, str) else None
            is_named = member is task or member in names
            if gold is not None or not any(listed.task == member for listed in tasks):
                corpus = benchmark.corpus if benchmark else None
                tasks.append(RequestedTask(member, corpus, is_named, gold))
    return tasks


def split_task_and_gold(name: TaskWithGold) -> tuple[TaskSource | Dataset, LabelledSource | None]:
    if isinstance(name, tuple):
        return name
    if isinstance(name, str) and "=" in name and not Path(name).exists():
        task, _, gold = name.partition("=")
        return task, gold
    return name, None


def _find_local_corpus_copies(
    corpora: Mapping[str, Corpus], data: Path | None
) -> dict[str, Path | None]:
    """Find the user's copy of each benchmark corpus in `data`, a folder each if several."""
    if data is None or len(corpora) < 2:
        return dict.fromkeys(corpora, data)
    copies = {name: corpus.folder_in(data) for name, corpus in corpora.items()}
    if not any(copies.values()):
        raise UsageError(
            f"--data {data} has no folder for any of these corpora; "
            f"name each after its corpus, as in {data / min(corpora)}"
        )
    return copies
