"""A series is several benchmarks that are measured one after another, with the same options."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from spanwise.catalogue.index import Corpus, find_benchmark, load_suite, suite_names
from spanwise.core.concurrency.loops import run_sync
from spanwise.core.errors import UsageError
from spanwise.evaluation.evaluator import Evaluator
from spanwise.evaluation.folder import new_folder
from spanwise.evaluation.result import Evaluation
from spanwise.evaluation.selection import Selection
from spanwise.extraction.estimate import Estimate
from spanwise.models.protocol import Message
from spanwise.runs.job import Job
from spanwise.runs.plans import Options

Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]
"""Given a title and a number of documents, this shows a bar and yields a function to advance it."""


@dataclass(frozen=True)
class Series:
    """A series has an evaluator for each benchmark, all checked before the first request."""

    evaluators: list[Evaluator]
    options: Options
    skipped: list[Corpus]
    """These corpora of a suite cannot be downloaded, and the user gave no copy of them."""

    @classmethod
    def load(
        cls, names: Sequence[str], selection: Selection, options: Options, out: Path | None
    ) -> Self:
        """Expand suites into benchmarks. If there are several, each gets a folder in `out`."""
        out = out or new_folder()
        corpora = {task: _corpus_of(task) for name in names for task in _expand_suite(name)}
        copies = _find_copies(corpora, selection.data)
        skipped = {
            task: corpus
            for task, corpus in corpora.items()
            if corpus and corpus.obtain and task not in names and not copies[task]
        }
        tasks = [task for task in corpora if task not in skipped]
        folders = [out / _folder_name(task) for task in tasks] if len(tasks) > 1 else [out]
        if len(set(folders)) < len(folders):
            raise UsageError("two of the tasks have the same file name; run them one at a time")
        evaluators = [
            Evaluator.load(
                task,
                replace(selection, data=copies[task]),
                seed=options.recipe.seed,
                out=folder,
                inputs=[options.demos],
            )
            for task, folder in zip(tasks, folders, strict=True)
        ]
        return cls(evaluators, options, list({c.name: c for c in skipped.values()}.values()))

    def run(self, progress: Progress) -> Iterator[Evaluation]:
        """Run the benchmarks in turn, and yield each evaluation as soon as it is finished."""
        jobs = self._plan_jobs()
        self.check_folders()
        for evaluator, job in jobs:
            with progress(evaluator.dataset.name, len(evaluator.gold.chosen)) as advance:
                evaluation = run_sync(evaluator.run(job, advance))
            yield evaluation

    def check_folders(self) -> None:
        """Refuse now any folder that would be refused when its benchmark's turn came."""
        for evaluator in self.evaluators:
            with evaluator.claim_folder():
                pass

    def estimate(self) -> Estimate:
        estimates = (job.estimate(each.inputs()) for each, job in self._plan_jobs())
        return sum(estimates, Estimate())

    def first_prompts(self) -> list[Message]:
        """Return the messages of each benchmark's first prompt."""
        prompts = (job.first_prompt(each.inputs()) for each, job in self._plan_jobs())
        return [message for prompt in prompts for message in prompt]

    def _plan_jobs(self) -> list[tuple[Evaluator, Job]]:
        return [(evaluator, evaluator.make_job(self.options)) for evaluator in self.evaluators]


def _expand_suite(name: str) -> Sequence[str]:
    return load_suite(name).benchmarks if name in suite_names() else [name]


def _corpus_of(task: str) -> Corpus | None:
    benchmark = find_benchmark(task)
    return benchmark.corpus if benchmark else None


def _find_copies(corpora: dict[str, Corpus | None], data: Path | None) -> dict[str, Path | None]:
    """Find the user's copy for each task. With several corpora, `data` has a folder for each."""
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
