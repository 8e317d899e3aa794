"""Measure some models on some tasks, one run after another."""

import logging
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from spanwise.benchmarks.task_list import TaskList
from spanwise.core.concurrency.loops import run_sync
from spanwise.core.errors import NoTrainedModelError, UsageError
from spanwise.evaluation.evaluator import Evaluator
from spanwise.evaluation.folder import RUN, STUDY, read_model_display_order
from spanwise.evaluation.grid import make_config_for_task, make_config_per_model
from spanwise.evaluation.result import EvaluatedModel, Evaluation
from spanwise.evaluation.stored import find_run_folders
from spanwise.extractors.estimate import CostEstimate
from spanwise.extractors.llm.config import LlmConfig
from spanwise.extractors.providers.protocol import Message
from spanwise.extractors.providers.settings import LlmServerSettings
from spanwise.pipeline.config import Config

log = logging.getLogger(__name__)

Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]
"""Given a title and a number of documents, shows a bar and yields a function that advances it."""


@dataclass(frozen=True)
class ModelTaskEvaluation:
    """A planned evaluation of one model on one task, within a grid of models and tasks."""

    title: str
    evaluator: Evaluator
    may_be_skipped: bool


@dataclass(frozen=True)
class EvaluationGrid:
    """The planned evaluations of each model on each task, all checked before the first request."""

    entries: list[ModelTaskEvaluation]

    @classmethod
    def load(cls, config: Config, tasks: TaskList, out: Path | None) -> Self:
        """Plan an evaluation of each configured model on each task, to be written in `out`.

        Each of several models gets a folder there, and within that each of several tasks.
        """
        models = make_config_per_model(config)
        has_rivals = len(models) > 1
        if has_rivals and out and any((out / name).exists() for name in (RUN, STUDY)):
            raise UsageError(f"{out} holds the run of a single model; name another folder")
        loaded = [
            Evaluator.load(make_config_for_task(config, listed, tasks))
            for listed in tasks.available
        ]
        if len({evaluator.task.name for evaluator in loaded}) < len(loaded):
            raise UsageError("two of the tasks have the same name; rename one in its file")
        homes = [
            out and (out / name if has_rivals else out) for name in _make_model_folder_names(models)
        ]
        entries, first = [], _find_next_model_position(out, homes)
        for position, (name, home) in enumerate(zip(models, homes, strict=True), start=first):
            server = urlsplit(models[name][LlmServerSettings].base_url or "").netloc.rpartition(
                "@"
            )[2]
            system = EvaluatedModel(name, position, server or None)
            for listed, shared in zip(tasks.available, loaded, strict=True):
                task_config = make_config_for_task(models[name], listed, tasks)
                evaluator = replace(shared, config=task_config, system=system)
                evaluator = evaluator.with_folder(home and tasks.place_in(home, listed))
                title = shared.dataset.name + (f" with {name}" if has_rivals else "")
                entries.append(
                    ModelTaskEvaluation(title, evaluator, has_rivals or not listed.is_named)
                )
        return cls(entries)

    def run(self, progress: Progress) -> Iterator[Evaluation]:
        """Run each model on each task in turn, and yield each evaluation as it finishes."""
        entries = self._list_runnable()
        self.check_folders()
        for entry in entries:
            with progress(entry.title, entry.evaluator.count_extractions()) as advance:
                evaluation = run_sync(entry.evaluator.run(advance))
            yield evaluation

    def check_folders(self) -> None:
        """Check that every run's output folder can be written, before any run starts."""
        for entry in self.entries:
            with entry.evaluator.claim_folder():
                pass

    def estimate(self) -> CostEstimate:
        firsts = (entry.evaluator for entry in self._list_runnable())
        evaluators = (run for first in firsts for run in (first, *first.list_further_runs()))
        return sum((run.pipeline.estimate(run.inputs()) for run in evaluators), CostEstimate())

    def build_first_prompts(self) -> list[Message]:
        """Return the chat messages of each planned evaluation's first LLM prompt."""
        runs = [entry.evaluator for entry in self._list_runnable()]
        prompted = [run for run in runs if isinstance(run.config.extractor, LlmConfig)] or runs
        prompts = (run.pipeline.build_first_prompt(run.inputs()) for run in prompted)
        return [message for prompt in prompts for message in prompt]

    def _list_runnable(self) -> list[ModelTaskEvaluation]:
        """List the planned evaluations that can run, skipping tasks without a trained model."""
        runnable, untrained = [], []
        for entry in self.entries:
            try:
                entry.evaluator.check()
                runnable.append(entry)
            except NoTrainedModelError as error:
                if not entry.may_be_skipped:
                    raise
                untrained.append((entry, error))
        for entry, refusal in untrained:
            if all(other.evaluator.system != entry.evaluator.system for other in runnable):
                raise refusal
        if untrained:
            titles = ", ".join(entry.title for entry, _ in untrained)
            log.warning("Skipped, for want of a trained model: %s", titles)
        return runnable


def _find_next_model_position(out: Path | None, homes: Sequence[Path | None]) -> int:
    """Return the next free display position, after the models already stored in `out`."""
    if out is None or len(homes) < 2 or not out.exists():
        return 0
    runs = (folder for folder in find_run_folders(out) if folder != out)
    others = (run for run in runs if not any(home and run.is_relative_to(home) for home in homes))
    return max((read_model_display_order(run) + 1 for run in others), default=0)


def _make_model_folder_names(names: Collection[str]) -> list[str]:
    folders = [re.sub(r"[^\w.+-]+", "-", name).strip(".-") for name in names]
    if len(names) > 1 and len(set(map(str.casefold, folders)) - {""}) < len(names):
        raise UsageError(f"the models {', '.join(names)} need names that differ in their letters")
    return folders
