"""Score the replies or the predictions that another program made for several tasks."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from spanwise.benchmarks.task_list import ListedTask, TaskList
from spanwise.core.errors import UsageError
from spanwise.evaluation.evaluator import Evaluator
from spanwise.evaluation.folder import PREDICTIONS, RUN, is_ours
from spanwise.evaluation.grid import configure_task
from spanwise.evaluation.recorded import find_answers, score_recorded
from spanwise.evaluation.result import Evaluation, System
from spanwise.evaluation.settings import EvalSettings
from spanwise.pipeline.config import Config

log = logging.getLogger(__name__)


def score_tasks(config: Config, tasks: TaskList, out: Path | None) -> Iterator[Evaluation]:
    """Score a file of answers or, for several tasks, a folder that has a file for each."""
    settings = config[EvalSettings]
    source, key = find_answers(settings), "replies" if settings.replies else "predictions"
    files = [source] if tasks.is_one else _find_files(source, tasks)
    system = System(settings.name or ("" if tasks.is_one else source.resolve().name))
    for listed, file in zip(tasks.found, files, strict=True):
        if file:
            file = file / PREDICTIONS if key == "predictions" and is_ours(file / RUN) else file
            own = configure_task(config, listed, tasks).with_settings(
                **{key: file}, name=system.name
            )
            evaluator = Evaluator.load(own).with_folder(out and tasks.place_in(out, listed))
            yield score_recorded(replace(evaluator, system=system))


def _find_files(folder: Path, tasks: TaskList) -> list[Path | None]:
    files = [_find_file(folder, each, tasks) for each in tasks.found]
    missing = [each for each, file in zip(tasks.found, files, strict=True) if not file]
    if needed := [each for each in missing if each.is_named or not any(files)]:
        example = folder / f"{needed[0].file_name}.jsonl"
        raise UsageError(f"there is no {example}; give a folder with such a file for each task")
    if missing:
        log.warning("Skipped, for want of a file: %s", ", ".join(e.file_name for e in missing))
    return files


def _find_file(folder: Path, listed: ListedTask, tasks: TaskList) -> Path | None:
    """Find the file whose name is the task's, then a dot and anything. The longest name wins."""

    def find_owner(file: Path) -> str | None:
        names = (each.file_name for each in tasks.found)
        return max((e for e in names if f"{file.name}.".startswith(f"{e}.")), key=len, default=None)

    name = listed.file_name
    found = [each for each in sorted(folder.glob("*")) if find_owner(each) == name]
    if len(found) > 1:
        raise UsageError(f"{found[0]} and {found[1].name} are both for {name}; keep one there")
    return found[0] if found else None
