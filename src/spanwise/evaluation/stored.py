"""Run folders, read again."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from spanwise.core.errors import UsageError
from spanwise.core.task import Score
from spanwise.core.version import check_format
from spanwise.data.dataset import Assignment
from spanwise.data.documents import read_annotated
from spanwise.data.gold import Gold
from spanwise.evaluation.folder import GOLD, PREDICTIONS, REQUESTS, RUN, STUDY, TASK, is_ours
from spanwise.evaluation.result import Evaluation, Method, Setting, assess
from spanwise.extraction.outcome import Outcome
from spanwise.formats.syntax import jsonl
from spanwise.formats.syntax.rows import expecting
from spanwise.runs.summary import Summary


@dataclass(frozen=True)
class Run:
    """An evaluation, with how it was made."""

    evaluation: Evaluation
    name: str = ""
    record: dict[str, Any] = field(default_factory=dict)
    """What run.json holds."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        record = read_record(folder / RUN)
        if not record.get("finished"):
            raise UsageError(f"{folder} is of a run that was stopped; run its command again")
        task = Assignment.of(folder / TASK).task
        gold = [each.value for each in read_annotated(task, folder / GOLD, verbatim=False)]
        said = [each.value for each in read_annotated(task, folder / PREDICTIONS, verbatim=True)]
        if [str(each.id) for each in gold] != [str(each.id) for each in said]:
            said = [
                one.model_copy(update={"id": g.id})
                for g, one in zip(gold, said, strict=False)
                if one.text.strip() == g.text.strip()
            ]
        if len(said) != len(gold):
            raise UsageError(
                f"{folder}: its predictions are not of its gold; run its command again"
            )
        with expecting(folder / RUN, "the record of a run"):
            try:
                scores = [Score.model_validate(each) for each in record.get("scores", ())]
            except ValidationError:
                raise ValueError from None
            outcomes = list(map(Outcome, said))
            method = Method(record["model"])
            with_baseline = bool(record.get("baseline"))
            found = assess(
                task,
                scores or task.scores,
                Gold(gold, gold, None),
                outcomes,
                method,
                with_baseline=with_baseline,
            )
            signed = [
                replace(result, benchmark=stored["benchmark"], signature=stored["signature"])
                for result, stored in zip(found.results, record["results"], strict=True)
            ]
            counted = {f.name for f in fields(Summary)} & record["summary"].keys()
            summary = Summary(**{name: record["summary"][name] for name in counted})
            setting = Setting(**record["setting"]) if record.get("setting") else None
        return cls(
            replace(found, results=signed, summary=summary, setting=setting, folder=folder),
            str(folder),
            record,
        )

    def requests(self) -> dict[str, list[dict[str, Any]]]:
        """By the id of their document."""
        found = defaultdict(list)
        if (folder := self.evaluation.folder) and (folder / REQUESTS).exists():
            for each in jsonl.read_objects(folder / REQUESTS):
                found[str(each.value.get("id"))].append(each.value)
        return found


def read_record(file: Path) -> dict[str, Any]:
    if not is_ours(file):
        raise UsageError(
            f"{file.parent} is not a run folder; make one with eval or score --out RUN"
        )
    record: dict[str, Any] = json.loads(file.read_bytes())
    try:
        check_format(record.get("version", 1))
    except ValueError as error:
        raise UsageError(f"{file}: {error}") from None
    return record


def folders_in(paths: Sequence[Path]) -> Iterator[Path]:
    """Those of runs and of studies. A suite's folder stands for the folders within it."""
    for path in paths:
        inner = sorted(each.parent for name in (RUN, STUDY) for each in path.glob(f"*/{name}"))
        is_one = (path / RUN).exists() or (path / STUDY).exists()
        yield from [path] if is_one or not inner else inner
