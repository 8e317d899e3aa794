"""A series measures some models on some tasks, one run after another."""

import logging
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from spanwise.benchmarks.members import Member, Members
from spanwise.core.concurrency.loops import run_sync
from spanwise.core.errors import UsageError
from spanwise.evaluation.evaluator import Evaluator
from spanwise.evaluation.folder import RUN, STUDY, RunFolder, read_position
from spanwise.evaluation.result import Evaluation, System
from spanwise.evaluation.selection import Selection
from spanwise.evaluation.stored import find_run_folders
from spanwise.extractors.estimate import Estimate
from spanwise.extractors.llm.plan import LlmPlan
from spanwise.extractors.llm.providers.protocol import Message
from spanwise.pipeline.job import Job
from spanwise.pipeline.plans import NoTrainedModel, Options

log = logging.getLogger(__name__)

Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]
"""Given a title and a number of documents, this shows a bar and yields a function to advance it."""


@dataclass(frozen=True)
class Entry:
    """An entry is one model on one task."""

    title: str
    evaluator: Evaluator
    options: Options
    may_be_skipped: bool


@dataclass(frozen=True)
class Series:
    """A series has an entry for each model and task, all checked before the first request."""

    entries: list[Entry]

    @classmethod
    def load(
        cls, members: Members, selection: Selection, models: Mapping[str, Options], out: Path | None
    ) -> Self:
        """Within `out`, each of several models gets a folder, and in that each of several tasks."""
        if len(models) > 1 and out and any((out / name).exists() for name in (RUN, STUDY)):
            raise UsageError(f"{out} holds the run of a single model; name another folder")
        loaded = [load_member(each, members, selection) for each in members.found]
        if len({each.task.name for each in loaded}) < len(loaded):
            raise UsageError("two of the tasks have the same name; rename one in its file")
        homes = [out and (out / each if len(models) > 1 else out) for each in _name_folders(models)]
        entries, first = [], _count_other_models(out, homes)
        for position, (name, home) in enumerate(zip(models, homes, strict=True), start=first):
            server = urlsplit(models[name].model.base_url or "").netloc.rpartition("@")[2]
            system = System(name, position, server or None)
            for member, evaluator in zip(members.found, loaded, strict=True):
                inputs = [*evaluator.inputs_to_keep, models[name].demos]
                folder = RunFolder(members.place_in(home, member), inputs) if home else None
                own = replace(evaluator, folder=folder, system=system)
                title = own.dataset.name + (f" with {name}" if len(models) > 1 else "")
                may_be_skipped = len(models) > 1 or not member.is_named
                entries.append(Entry(title, own, models[name], may_be_skipped))
        return cls(entries)

    def run(self, progress: Progress) -> Iterator[Evaluation]:
        """Make the runs in turn, and yield each evaluation as soon as it is finished."""
        jobs = self._plan_jobs()
        self.check_folders()
        for entry, job in jobs:
            with progress(entry.title, len(entry.evaluator.gold.chosen)) as advance:
                evaluation = run_sync(entry.evaluator.run(job, advance))
            yield evaluation

    def check_folders(self) -> None:
        """Refuse now any folder that would be refused when its turn came."""
        for entry in self.entries:
            with entry.evaluator.claim_folder():
                pass

    def estimate(self) -> Estimate:
        estimates = (job.estimate(each.evaluator.inputs()) for each, job in self._plan_jobs())
        return sum(estimates, Estimate())

    def first_prompts(self) -> list[Message]:
        """Return the messages of each run's first prompt."""
        jobs = self._plan_jobs()
        prompted = [(each, job) for each, job in jobs if isinstance(job.plan, LlmPlan)] or jobs
        prompts = (job.first_prompt(each.evaluator.inputs()) for each, job in prompted)
        return [message for prompt in prompts for message in prompt]

    def _plan_jobs(self) -> list[tuple[Entry, Job]]:
        jobs, untrained = [], []
        for entry in self.entries:
            try:
                jobs.append((entry, entry.evaluator.make_job(entry.options)))
            except NoTrainedModel as error:
                if not entry.may_be_skipped:
                    raise
                untrained.append((entry, error))
        for entry, refusal in untrained:
            if not any(each.options is entry.options for each, _ in jobs):
                raise refusal
        if not any(isinstance(job.plan, LlmPlan) for _, job in jobs):
            entry = jobs[0][0]  # Options about prompts are refused if no model can use them.
            entry.evaluator.make_job(replace(entry.options, is_shared=False))
        if untrained:
            titles = ", ".join(entry.title for entry, _ in untrained)
            log.warning("Skipped, for want of a trained model: %s", titles)
        return jobs


def load_member(member: Member, members: Members, selection: Selection) -> Evaluator:
    """Read a task and its gold. Beside benchmarks, a task with its own gold has no split."""
    has_split = member.gold is None or all(each.gold is not None for each in members.found)
    split = selection.split if has_split else None
    own = replace(selection, gold=member.gold, data=member.data, split=split)
    return Evaluator.load(member.task, own)


def _count_other_models(out: Path | None, homes: Sequence[Path | None]) -> int:
    """Return the first position that no model of an earlier command has in the folder."""
    if out is None or len(homes) < 2 or not out.exists():
        return 0
    runs = (each for each in find_run_folders(out) if each != out)
    others = (run for run in runs if not any(home and run.is_relative_to(home) for home in homes))
    return max((read_position(run) + 1 for run in others), default=0)


def _name_folders(names: Collection[str]) -> list[str]:
    folders = [re.sub(r"[^\w.+-]+", "-", name).strip(".-") for name in names]
    if len(names) > 1 and len(set(map(str.casefold, folders)) - {""}) < len(names):
        raise UsageError(f"the models {', '.join(names)} need names that differ in their letters")
    return folders
