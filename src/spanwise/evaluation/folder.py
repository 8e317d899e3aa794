"""Write a run folder, with all that is needed to inspect a run, score it again or repeat it."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from spanwise.benchmarks.dataset import Dataset, Gold
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.home import cache_home, make_private_folder, restrict_path_to_owner
from spanwise.core.pydantic_models import has_constraints
from spanwise.core.settings import Settings
from spanwise.core.task import Task
from spanwise.core.version import FORMAT_VERSION, __version__
from spanwise.evaluation.result import Evaluation
from spanwise.evaluation.settings import EvalSettings
from spanwise.extractors.llm.config import DemoSettings
from spanwise.extractors.llm.recipe import Recipe as Recipe
from spanwise.extractors.outcome import ExtractionOutcome
from spanwise.extractors.provenance import Provenance
from spanwise.io.labelled import read_gold_documents
from spanwise.io.saving.files import open_text, refuse_to_overwrite
from spanwise.io.saving.folders import MergingOutputFolder
from spanwise.io.syntax import jsonl
from spanwise.pipeline.config import Config
from spanwise.pipeline.config_writer import HEADER, format_config_as_yaml
from spanwise.pipeline.settings import PIPELINE_SETTINGS, TaskSettings
from spanwise.steps.linking.settings import LinkingSettings

RUN, TASK = "run.json", "task.json"
GOLD, PREDICTIONS = "gold.jsonl", "predictions.jsonl"
REQUESTS, ERRORS = "requests.jsonl", "errors.jsonl"
CONFIG, CONFIG_GOLD, CONFIG_DEMOS = "config.yaml", "config.gold.jsonl", "config.demos.jsonl"
CONFIG_ANSWERS = "config.answers"
STUDY = "study.json"
_UNNAMED_RUNS = "runs"
ZERO_SHOT = "zero-shot"
"""The mean of this stage's runs stands for a study in tables and comparisons."""


def make_default_run_path() -> Path:
    """Return a timestamped output folder path for a run to which the user gave no `--out`."""
    return make_private_folder(_UNNAMED_RUNS) / f"{datetime.now():%Y%m%d-%H%M%S}-{os.getpid()}"


@dataclass(frozen=True)
class RunConfigSnapshot:
    """The text of a run's config.yaml, and the further files of documents that it names.

    The task, gold, demonstrations and recorded answers are copied, as people edit theirs.
    """

    text: str
    copies: Mapping[str, bytes]

    @classmethod
    def of(cls, config: Config, dataset: Dataset, gold: Gold, *, is_recorded: bool) -> Self:
        settings, demos = config[EvalSettings], config[DemoSettings].demos
        copies: dict[str, tuple[str, bytes]] = {}
        if settings.gold is not None and (settings.limit or settings.answered_only):
            copies["gold"] = CONFIG_GOLD, _to_json_lines(gold.whole)
        if demos is not None and not is_recorded:
            copies["demos"] = CONFIG_DEMOS, _to_json_lines(read_gold_documents(dataset.task, demos))
        for key in ("replies", "predictions") if is_recorded else ():
            file = getattr(settings, key)
            if isinstance(file, Path) and file.is_file() and file.suffix in (".jsonl", ".json"):
                copies[key] = f"{CONFIG_ANSWERS}/{file.name}", file.read_bytes()
        task = _name_task(dataset)
        beside = {"gold": GOLD} | {key: name for key, (name, _) in copies.items()}
        beside |= {"task": TASK} if task is None else {}
        config = config.with_settings(task=task or TASK, tasks=(), models=())
        groups: Sequence[type[Settings]] = TaskSettings, Recipe, LinkingSettings
        if not is_recorded:
            config, groups = config.with_settings(replies=None, predictions=None), PIPELINE_SETTINGS
        return cls(
            format_config_as_yaml(config, (*groups, EvalSettings), beside), dict(copies.values())
        )


def _name_task(dataset: Dataset) -> Any:
    """Return the value of `task` in a run's saved configuration, or None if task.json is enough.

    It is the name of a benchmark, a path, or a Pydantic model.
    """
    model = dataset.task.pydantic_model
    if not (dataset.benchmark or (model and has_constraints(model))):
        return None
    if isinstance(dataset.source, str) or not model:
        return dataset.source
    file = getattr(sys.modules.get(model.__module__), "__file__", None)
    is_importable = file and model.__module__ != "__main__" and "<" not in model.__qualname__
    return f"{file}:{model.__qualname__}" if is_importable else model


def _to_json_lines(documents: Iterable[Document]) -> bytes:
    lines = (jsonl.to_json_line(document.to_dict()) for document in documents)
    return "".join(lines).encode(errors="backslashreplace")


class EvaluationRunFolder:
    def __init__(self, path: Path, inputs: Sequence[object] = ()) -> None:
        """Check, before a run starts, that writing its folder would overwrite no user's file."""
        self.path = path
        self.output = MergingOutputFolder(path, _holds_finished_run, inputs)
        self._inputs = inputs
        names = RUN, TASK, GOLD, PREDICTIONS, REQUESTS, ERRORS, CONFIG, CONFIG_GOLD, CONFIG_DEMOS
        files = [path / name for name in names]
        taken = (
            [] if is_spanwise_manifest(path / RUN) else [file for file in files if file.exists()]
        )
        with suppress(OSError):  # The run may be from a release that wrote no configuration.
            if not (path / CONFIG).read_bytes().startswith(HEADER.encode()):
                taken.append(path / CONFIG)
        if taken:
            raise UsageError(f"{taken[0]} is not from a run and would be lost; name another folder")
        for file in files:
            refuse_to_overwrite(file, inputs)

    def temporary_subfolder(self, name: str) -> "EvaluationRunFolder":
        """Check that a run's subfolder is safe to write, and return its temporary stand-in."""
        EvaluationRunFolder(self.path / name, self._inputs)
        return EvaluationRunFolder(self.output.temporary / name)

    def write(
        self,
        task: Task,
        config: RunConfigSnapshot,
        provenance: Provenance,
        gold: Sequence[Document],
        outcomes: Sequence[ExtractionOutcome],
        evaluation: Evaluation | None,
    ) -> Path:
        """Write a run's gold, predictions and scores to its locked folder, and return the path.

        A run that was stopped has no `evaluation`, and fewer outcomes.
        """
        manifest: dict[str, Any] = {
            "version": FORMAT_VERSION,
            "spanwise": __version__,
            "finished": evaluation is not None,
            "model": provenance.model,
            "recipe": dict(provenance.settings) or None,
            "demonstrations": provenance.demonstrations,
        }
        if evaluation:
            manifest |= {
                "system": asdict(evaluation.system),
                "scores": [score.model_dump(exclude_defaults=True) for score in evaluation.scores],
                "setting": evaluation.setting and asdict(evaluation.setting),
                **evaluation.to_dict(),
            }
        mistakes = evaluation.analysis.mistakes if evaluation else ()
        lines: dict[str, Iterable[Any]] = {
            GOLD: (document.to_dict() for document in gold),
            PREDICTIONS: (outcome.document.to_dict() for outcome in outcomes),
            REQUESTS: _format_request_log(outcomes),
            ERRORS: (mistake.to_dict() for mistake in mistakes),
        }
        # The paths of its vocabularies must not start from the run's folder.
        task = Task.model_validate(task.to_dict(), context={"folder": Path.cwd()})
        with self.output.explaining_errors():
            write_json(self.output.temporary / RUN, manifest)
            write_json(self.output.temporary / TASK, task.to_dict())
            for name, content in {CONFIG: config.text.encode(), **config.copies}.items():
                (file := self.output.temporary / name).parent.mkdir(exist_ok=True)
                file.write_bytes(content)
            for name, values in lines.items():
                with open_text(self.output.temporary / name) as stream:
                    stream.writelines(map(jsonl.to_json_line, values))
            if self.path.is_relative_to(cache_home() / _UNNAMED_RUNS):
                for file in self.output.temporary.rglob("*"):
                    restrict_path_to_owner(file)
        failed = evaluation is not None and any(run.summary.has_failed() for run in evaluation.runs)
        return self.output.commit(is_whole=bool(evaluation) and not failed, keeps_parts=failed)


def is_spanwise_manifest(file: Path) -> bool:
    """Tell whether a file is a run.json or a study.json that spanwise wrote."""
    return "spanwise" in _read_json_or_empty(file)


def read_model_display_order(folder: Path) -> int:
    """Read the position of a stored run's model among those evaluated together, for sorting."""
    with suppress(LookupError, TypeError, ValueError):
        return int(
            (_read_json_or_empty(folder / RUN) or _read_json_or_empty(folder / STUDY))["system"][
                "position"
            ]
        )
    return 0


def _holds_finished_run(folder: Path) -> bool:
    return bool(_read_json_or_empty(folder / RUN).get("finished"))


def _read_json_or_empty(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def write_json(path: Path, value: Any) -> None:
    with open_text(path) as file:
        file.write(json.dumps(value, ensure_ascii=False, indent=2) + "\n")


def _format_request_log(outcomes: Iterable[ExtractionOutcome]) -> Iterator[dict[str, Any]]:
    for outcome in outcomes:
        for exchange in outcome.trace.exchanges:
            yield {
                "id": outcome.document.id,
                "span": exchange.span,
                "messages": exchange.messages,
                "reply": exchange.reply.text,
                "finish_reason": exchange.reply.finish,
                "prompt_tokens": exchange.reply.input_tokens,
                "completion_tokens": exchange.reply.output_tokens,
            }
