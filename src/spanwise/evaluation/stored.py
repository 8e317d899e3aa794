"""Read run folders again, for reports, comparisons and reviews."""

import json
import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from spanwise.benchmarks.dataset import Gold
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.grounding.stored import as_gold, as_prediction
from spanwise.core.settings import PathLike
from spanwise.core.task import Score, Task
from spanwise.core.version import check_format
from spanwise.evaluation.assess import Assessor
from spanwise.evaluation.folder import (
    GOLD,
    PREDICTIONS,
    REQUESTS,
    RUN,
    STUDY,
    TASK,
    ZERO_SHOT,
    is_ours,
    read_position,
)
from spanwise.evaluation.result import Evaluation, PaperSetting, System
from spanwise.extractors.outcome import Outcome
from spanwise.extractors.provenance import Provenance
from spanwise.io.labelled import read_labelled
from spanwise.io.saving.folders import is_part
from spanwise.io.syntax import jsonl
from spanwise.io.syntax.rows import expecting
from spanwise.io.tasks import load_user_task
from spanwise.pipeline.summary import Summary

log = logging.getLogger(__name__)

_DEPTH = 2
"""How deep a run may lie within `--out`: in a folder for its model, and in one for its task."""


def read_run(folder: Path) -> Evaluation:
    """Score a folder's predictions again. The results keep the signatures that were stored."""
    manifest = read_manifest(folder / RUN)
    if not manifest.get("finished"):
        raise UsageError(f"{folder} is of a run that was stopped; run its command again")
    task = load_user_task(folder / TASK)
    gold, predictions = _read_documents(task, folder)
    with expecting(folder / RUN, "the record of a run"):
        scores = [Score.model_validate(score) for score in manifest.get("scores", ())]
        counted = {counter.name for counter in fields(Summary)} & manifest["summary"].keys()
        recipe = manifest.get("recipe") or {}
        name = manifest["results"][0]["benchmark"]
        evaluation = Assessor(name, task, Gold(gold, gold, None), scores or task.scores).assess(
            list(map(Outcome, predictions)),
            Provenance(manifest["model"], recipe, recipe, manifest.get("demonstrations")),
            Summary(**{key: manifest["summary"][key] for key in counted}),
            setting=PaperSetting(**manifest["setting"]) if manifest.get("setting") else None,
            folder=folder,
            with_baseline=bool(manifest.get("baseline")),
            system=System(**manifest.get("system", {})),
        )
        signed = [
            replace(result, signature=stored["signature"], seen=stored.get("seen"))
            for result, stored in zip(evaluation.results, manifest["results"], strict=True)
        ]
    return replace(evaluation, results=signed)


def read_study(folder: Path) -> Evaluation:
    """Return a study's first zero-shot run, with the others as its `wordings`."""
    count = len(read_manifest(folder / STUDY)["settings"][ZERO_SHOT]["score"]["scores"])
    first, *others = (read_run(folder / f"{ZERO_SHOT}-{n}") for n in range(1, count + 1))
    return replace(first, _other_wordings=others)


def read_requests(folder: Path | None) -> dict[str, list[dict[str, Any]]]:
    """Return the stored requests and replies, by the id of their document."""
    found = defaultdict(list)
    if folder and (folder / REQUESTS).exists():
        for line in jsonl.read_objects(folder / REQUESTS):
            found[str(line.value.get("id"))].append(line.value)
    return found


def read_manifest(file: Path) -> dict[str, Any]:
    """Read run.json or study.json, and check that this release understands it."""
    if not is_ours(file):
        raise UsageError(
            f"{file.parent} is not a run folder; make one with eval or score --out RUN"
        )
    manifest: dict[str, Any] = json.loads(file.read_bytes())
    try:
        check_format(manifest.get("version", 1))
    except ValueError as error:
        raise UsageError(f"{file}: {error}") from None
    return manifest


def find_run_folders(path: Path) -> list[Path]:
    """Return the folders of runs and studies. That of a suite or of several models has many."""
    inner = (
        subfolder for subfolder in _list_subfolders(path) if any(_search(subfolder, _DEPTH - 1))
    )
    if (path / RUN).exists() and not (path / STUDY).exists() and (hidden := next(inner, None)):
        log.warning("%s is a run itself, so runs within it, such as %s, are left out", path, hidden)
    return sorted(_search(path, _DEPTH), key=read_position) or [path]


def _list_subfolders(folder: Path) -> list[Path]:
    return [subfolder for subfolder in sorted(folder.glob("[!.]*/")) if not is_part(subfolder)]


def _search(folder: Path, depth: int) -> Iterator[Path]:
    if (folder / RUN).exists() or (folder / STUDY).exists():
        yield folder
    elif depth:
        for inner in _list_subfolders(folder):
            yield from _search(inner, depth - 1)


def _read_documents(task: Task, folder: Path) -> tuple[list[Document], list[Document]]:
    """Read the gold and the predictions. Those that were joined by text take the gold's ids."""
    gold = [located.value for located in read_labelled(task, folder / GOLD, as_gold)]
    predictions = [
        located.value for located in read_labelled(task, folder / PREDICTIONS, as_prediction)
    ]
    if [str(document.id) for document in gold] != [str(document.id) for document in predictions]:
        predictions = [
            prediction.model_copy(update={"id": document.id})
            for document, prediction in zip(gold, predictions, strict=False)
            if prediction.text.strip() == document.text.strip()
        ]
    if len(predictions) != len(gold):
        raise UsageError(f"{folder}: its predictions are not of its gold; run its command again")
    return gold, predictions


Runs = PathLike | Evaluation | Iterable["Runs"]
"""Run folders or evaluations, alone or in lists."""


def read_runs(runs: Runs, studies: list[dict[str, Any]]) -> Iterator[Evaluation]:
    """Yield the runs. A study is added to `studies`, and stands for its zero-shot runs."""
    if isinstance(runs, Evaluation):
        yield runs
    elif isinstance(runs, str | os.PathLike):
        for folder in find_run_folders(Path(runs)):
            if is_study := (folder / STUDY).exists():
                studies.append(read_manifest(folder / STUDY))
            yield read_study(folder) if is_study else read_run(folder)
    else:
        for inner in runs:
            yield from read_runs(inner, studies)
