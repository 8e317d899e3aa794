"""Score the replies or the predictions that another program made for several tasks."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from spanwise.benchmarks.members import Member, Members
from spanwise.core.errors import UsageError
from spanwise.core.recipe import Recipe
from spanwise.evaluation.folder import PREDICTIONS, RUN, RunFolder, is_ours
from spanwise.evaluation.recorded import choose_source, score_recorded
from spanwise.evaluation.result import Evaluation, System
from spanwise.evaluation.selection import Selection
from spanwise.evaluation.series import load_member

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Answers:
    """These are a model's answers: a file or, for several tasks, a folder with a file for each."""

    replies: Path | None
    predictions: Path | None
    name: str | None
    answered_only: bool


def score_members(
    members: Members, selection: Selection, recipe: Recipe, answers: Answers, out: Path | None
) -> Iterator[Evaluation]:
    source = choose_source(answers.replies, answers.predictions)
    files = [source] if members.is_one else _find_files(source, members)
    system = System(answers.name or ("" if members.is_one else source.resolve().name))
    for member, file in zip(members.found, files, strict=True):
        if file:
            file = file / PREDICTIONS if answers.predictions and is_ours(file / RUN) else file
            evaluator = load_member(member, members, selection)
            path = out and members.place_in(out, member)
            folder = RunFolder(path, [*evaluator.inputs_to_keep, file]) if path else None
            yield score_recorded(
                replace(evaluator, folder=folder, system=system),
                recipe,
                replies=answers.replies and file,
                predictions=answers.predictions and file,
                answered_only=answers.answered_only,
            )


def _find_files(folder: Path, members: Members) -> list[Path | None]:
    files = [_find_file(folder, each, members) for each in members.found]
    missing = [each for each, file in zip(members.found, files, strict=True) if not file]
    if needed := [each for each in missing if each.is_named or not any(files)]:
        example = folder / f"{needed[0].file_name}.jsonl"
        raise UsageError(f"there is no {example}; give a folder with such a file for each task")
    if missing:
        log.warning("Skipped, for want of a file: %s", ", ".join(e.file_name for e in missing))
    return files


def _find_file(folder: Path, member: Member, members: Members) -> Path | None:
    """Find the file whose name is the task's, then a dot and anything. The longest name wins."""

    def find_owner(file: Path) -> str | None:
        names = (each.file_name for each in members.found)
        return max((e for e in names if f"{file.name}.".startswith(f"{e}.")), key=len, default=None)

    name = member.file_name
    found = [each for each in sorted(folder.glob("*")) if find_owner(each) == name]
    if len(found) > 1:
        raise UsageError(f"{found[0]} and {found[1].name} are both for {name}; keep one there")
    return found[0] if found else None
