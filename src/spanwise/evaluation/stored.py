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
from spanwise.core.grounding.stored import validate_gold, validate_prediction
from spanwise.core.settings import PathLike
from spanwise.core.task import Score, Task
from spanwise.core.version import check_format_version
from spanwise.evaluation.assess import PredictionScorer
from spanwise.evaluation.folder import (
    GOLD,
    PREDICTIONS,
    REQUESTS,
    RUN,
    STUDY,
    TASK,
    ZERO_SHOT,
    is_spanwise_manifest,
    read_model_display_order,
)
from spanwise.evaluation.result import EvaluatedModel, Evaluation, PaperComparability, average_runs
from spanwise.extractors.outcome import ExtractionOutcome
from spanwise.extractors.provenance import Provenance
from spanwise.io.labelled import read_labelled
from spanwise.io.saving.folders import SEEDS, is_partial_output_folder, name_seed_folder
from spanwise.io.syntax import jsonl
from spanwise.io.syntax.rows import expecting_data_layout
from spanwise.io.tasks import load_user_defined_task
from spanwise.pipeline.summary import RunSummary

log = logging.getLogger(__name__)

_DEPTH = 2
"""How deep a run may lie within `--out`: in a folder for its model, and in one for its task."""


def load_evaluation_run(folder: Path) -> Evaluation:
    """Load an evaluation from a run folder, by scoring its stored predictions again.

    Each result keeps its stored signature, the string that says how the score was produced.
    """
    manifest = read_run_manifest(folder / RUN)
    if not manifest.get("finished"):
        raise UsageError(f"{folder} is of a run that was stopped; run its command again")
    task = load_user_defined_task(folder / TASK)
    gold, predictions = _read_gold_and_predictions(task, folder)
    with expecting_data_layout(folder / RUN, "the record of a run"):
        scores = [Score.model_validate(score) for score in manifest.get("scores", ())]
        counted = {counter.name for counter in fields(RunSummary)} & manifest["summary"].keys()
        recipe = manifest.get("recipe") or {}
        name = manifest["results"][0]["benchmark"]
        evaluation = PredictionScorer(
            name, task, Gold(gold, gold, None), scores or task.scores
        ).assess(
            list(map(ExtractionOutcome, predictions)),
            Provenance(manifest["model"], recipe, recipe, manifest.get("demonstrations")),
            RunSummary(**{key: manifest["summary"][key] for key in counted}),
            setting=PaperComparability(**manifest["setting"]) if manifest.get("setting") else None,
            folder=folder,
            with_baseline=bool(manifest.get("baseline")),
            system=EvaluatedModel(**manifest.get("system", {})),
        )
        signed = [
            replace(result, signature=stored["signature"], seen=stored.get("seen"))
            for result, stored in zip(evaluation.results, manifest["results"], strict=True)
        ]
        count = len(manifest["results"][0].get("runs", ()))
    first = replace(evaluation, results=signed)
    others = (load_evaluation_run(folder / name_seed_folder(n)) for n in range(2, count + 1))
    return average_runs([first, *others]) if count else first


def load_study_zero_shot_runs(folder: Path) -> Evaluation:
    """Load a prompt study as the mean of its zero-shot runs."""
    count = len(read_run_manifest(folder / STUDY)["settings"][ZERO_SHOT]["score"]["scores"])
    runs = [load_evaluation_run(folder / f"{ZERO_SHOT}-{n}") for n in range(1, count + 1)]
    return average_runs(runs) if runs[1:] else runs[0]


def read_llm_request_log(folder: Path | None) -> dict[str, list[dict[str, Any]]]:
    """Read a run folder's logged LLM requests and replies, grouped by document id."""
    found = defaultdict(list)
    if folder and (folder / REQUESTS).exists():
        for line in jsonl.read_jsonl_objects(folder / REQUESTS):
            found[str(line.value.get("id"))].append(line.value)
    return found


def read_run_manifest(file: Path) -> dict[str, Any]:
    """Read run.json or study.json, and check that this release understands it."""
    if not is_spanwise_manifest(file):
        raise UsageError(
            f"{file.parent} is not a run folder; make one with eval or score --out RUN"
        )
    manifest: dict[str, Any] = json.loads(file.read_bytes())
    try:
        check_format_version(manifest.get("version", 1))
    except ValueError as error:
        raise UsageError(f"{file}: {error}") from None
    return manifest


def find_run_folders(path: Path) -> list[Path]:
    """Find the stored evaluation runs and prompt studies at or below a path, in model order."""
    inner = (
        subfolder
        for subfolder in _list_subfolders(path)
        if subfolder.name != SEEDS and any(_walk_run_folders(subfolder, _DEPTH - 1))
    )
    if (path / RUN).exists() and not (path / STUDY).exists() and (hidden := next(inner, None)):
        log.warning("%s is a run itself, so runs within it, such as %s, are left out", path, hidden)
    return sorted(_walk_run_folders(path, _DEPTH), key=read_model_display_order) or [path]


def _list_subfolders(folder: Path) -> list[Path]:
    return [
        subfolder
        for subfolder in sorted(folder.glob("[!.]*/"))
        if not is_partial_output_folder(subfolder)
    ]


def _walk_run_folders(folder: Path, depth: int) -> Iterator[Path]:
    if (folder / RUN).exists() or (folder / STUDY).exists():
        yield folder
    elif depth:
        for inner in _list_subfolders(folder):
            yield from _walk_run_folders(inner, depth - 1)


def _read_gold_and_predictions(task: Task, folder: Path) -> tuple[list[Document], list[Document]]:
    """Read a run folder's gold and predictions. Predictions matched by text get the gold's ids."""
    gold = [located.value for located in read_labelled(task, folder / GOLD, validate_gold)]
    predictions = [
        located.value for located in read_labelled(task, folder / PREDICTIONS, validate_prediction)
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


def load_evaluations(runs: Runs, studies: list[dict[str, Any]]) -> Iterator[Evaluation]:
    """Yield the evaluations in some run folders, `Evaluation` objects, or nested lists of them.

    A prompt study is yielded as its zero-shot runs, in one evaluation, and its study.json is
    appended to `studies`.
    """
    if isinstance(runs, Evaluation):
        yield runs
    elif isinstance(runs, str | os.PathLike):
        for folder in find_run_folders(Path(runs)):
            if is_study := (folder / STUDY).exists():
                studies.append(read_run_manifest(folder / STUDY))
            yield load_study_zero_shot_runs(folder) if is_study else load_evaluation_run(folder)
    else:
        for inner in runs:
            yield from load_evaluations(inner, studies)
