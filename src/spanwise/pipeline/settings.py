"""The settings that every pipeline has: its task, its model, and where the model runs."""

import os
import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import AfterValidator, ValidationInfo

from spanwise.core.settings import (
    NO_FLAG,
    Flag,
    Settings,
    find_config_file_folder,
    is_existing_folder,
    join_path,
)
from spanwise.core.task import Task
from spanwise.extractors.config import ExtractorConfig
from spanwise.extractors.providers.ledger import SpendingLedger
from spanwise.extractors.providers.settings import LlmServerSettings
from spanwise.extractors.registry import EXTRACTORS
from spanwise.steps.linking.settings import LinkingSettings

DEFAULT_MODEL = "local:HuggingFaceTB/SmolLM3-3B"

_PREFIXES = "|".join(kind.usage.partition(":")[0] for kind in EXTRACTORS if ":" in kind.usage)
_MODEL = re.compile(
    rf"(?:(?P<title>(?!(?:{_PREFIXES}):)[^=]+)=)?(?P<name>.+?)(?:@(?P<url>(?i:https?)://.+))?"
)


class ParsedModelName(NamedTuple):
    """A model argument, `[TITLE=]MODEL[@URL]`, in its parts. A Python object has only a `name`."""

    title: str | None
    name: Any
    url: str | None

    @classmethod
    def parse(cls, model: Any, folder: Path = Path()) -> Self:
        model = os.fspath(model) if isinstance(model, os.PathLike) else model
        found = _MODEL.fullmatch(model) if isinstance(model, str) else None
        if found and not is_existing_folder(model, folder):
            return cls(*found.groups())
        return cls(None, model, None)

    @property
    def provider(self) -> str:
        return self.name.partition(":")[0] if isinstance(self.name, str) else ""

    def join(self) -> Any:
        if not isinstance(self.name, str):
            return self.name
        return "@".join(filter(None, ["=".join(filter(None, [self.title, self.name])), self.url]))


def _resolve_model_path(model: Any, info: ValidationInfo) -> Any:
    parts = ParsedModelName.parse(model, folder := find_config_file_folder(info))
    if isinstance(name := parts.name, str) and folder.is_absolute():
        resolved = (kind.resolve_path(name, folder) for kind in EXTRACTORS)
        parts = parts._replace(name=next((path for path in resolved if path != name), name))
    return parts.join()


def _resolve_task_paths(task: Any, info: ValidationInfo) -> Any:
    if not (folder := find_config_file_folder(info)).is_absolute():
        return task
    if isinstance(task, Mapping):
        return Task.model_validate(task, context=info.context)
    if isinstance(task, list):
        raise ValueError("name one task; several go under eval, as its tasks")
    if not isinstance(task, str):
        return folder / task if isinstance(task, os.PathLike) else task
    from spanwise.benchmarks.catalogue import is_built_in_benchmark

    name, *gold = [task] if (folder / task).exists() else task.split("=", 1)
    name = name if is_built_in_benchmark(name) else str(join_path(folder, name))
    return "=".join([name, *(str(join_path(folder, path)) for path in gold)])


TaskSetting = Annotated[Any, AfterValidator(_resolve_task_paths)]
ModelSetting = Annotated[Any, AfterValidator(_resolve_model_path)]


class TaskSettings(Settings):
    heading = "The task"

    task: Annotated[TaskSetting, NO_FLAG] = None
    """A task file, a built-in name, FILE.py:CLASS for a Pydantic model, or the task itself."""


class RayClusterSettings(Settings):
    heading = ExtractorConfig.heading

    ray: Annotated[str | None, Flag("ADDRESS")] = None
    """Spread the work over the Ray cluster at this address."""


class ModelChoice(RayClusterSettings):
    model: Annotated[ModelSetting, Flag("MODEL", alias="-m")] = DEFAULT_MODEL
    """The model, named in one of the ways that are listed under Models."""


PIPELINE_SETTINGS: tuple[type[Settings], ...] = (
    TaskSettings,
    ModelChoice,
    *EXTRACTORS,
    LinkingSettings,
)
"""The groups whose keys stand at the top level of a configuration file."""


class ModelSettings(RayClusterSettings, LlmServerSettings):
    """A model with its settings, to pass as `model=` in the Python API.

    Each field but `own` is also a keyword argument. The calls that are given one such object share
    its rate limits and its budget.

    >>> model = ModelSettings(name="openai:gpt-4o-mini", max_cost=5)
    >>> spanwise.estimate("examples/adverse-events.yaml", "A rash.", model=model).requests
    1
    """

    name: str = DEFAULT_MODEL
    """What `--model` takes, such as `openai:NAME`."""
    own: Any = None
    """An object of your own, with `ask` or `extract`, in place of `name`."""

    @cached_property
    def ledger(self) -> SpendingLedger:
        return self.make_ledger()

    def find_changes(self) -> dict[str, Any]:
        changes = {
            key: value
            for key, value in super().find_changes().items()
            if key not in ("name", "own")
        }
        return changes | {"model": self.name if self.own is None else self.own}


ModelSettings.model_rebuild()  # A public class needs its signature before its first use.
