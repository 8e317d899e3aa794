"""Several benchmarks, to be measured one after another with the same settings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from spanwise.catalogue.index import Corpus, find_benchmark, load_suite, suite_names
from spanwise.core.errors import UsageError
from spanwise.core.recipe import Recipe
from spanwise.evaluation.evaluator import Selection, Trial


@dataclass(frozen=True)
class Series:
    trials: list[Trial]
    skipped: list[Corpus]
    """The suites' corpora that cannot be downloaded, and of which the user gave no copy."""

    @classmethod
    def of(
        cls,
        names: Sequence[str],
        selection: Selection,
        recipe: Recipe,
        demos: Path | None,
        out: Path,
    ) -> Self:
        """Each trial is checked before the first request. Each of several has a folder in `out`."""
        corpora = {task: _corpus(task) for name in names for task in _members(name)}
        copies = _copies(corpora, selection.data)
        skipped = {
            task: corpus
            for task, corpus in corpora.items()
            if corpus and corpus.obtain and task not in names and not copies[task]
        }
        tasks = [task for task in corpora if task not in skipped]
        folders = [out / _folder_name(task) for task in tasks] if len(tasks) > 1 else [out]
        if len(set(folders)) < len(folders):
            raise UsageError("two of the tasks have the same file name; run them one at a time")
        trials = [
            Trial(task, replace(selection, data=copies[task]), recipe, out=folder, inputs=[demos])
            for task, folder in zip(tasks, folders, strict=True)
        ]
        return cls(trials, list({corpus.name: corpus for corpus in skipped.values()}.values()))


def _members(name: str) -> Sequence[str]:
    return load_suite(name).benchmarks if name in suite_names() else [name]


def _corpus(task: str) -> Corpus | None:
    benchmark = find_benchmark(task)
    return benchmark.corpus if benchmark else None


def _copies(corpora: dict[str, Corpus | None], data: Path | None) -> dict[str, Path | None]:
    """With several corpora, `data` holds a folder for each one of which the user has a copy."""
    names = {corpus.name for corpus in corpora.values() if corpus}
    if data is None or len(names) < 2:
        return dict.fromkeys(corpora, data)
    copies = {task: corpus.folder_in(data) if corpus else None for task, corpus in corpora.items()}
    if not any(copies.values()):
        raise UsageError(
            f"--data {data} has no folder for any of these corpora; "
            f"name each after its corpus, as in {data / min(names)}"
        )
    return copies


def _folder_name(task: str) -> str:
    return Path(task).stem.replace(":", "-")
