"""A configuration: a file of settings, overridden by flags or by keyword arguments."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from spanwise.benchmarks.dataset import Dataset
from spanwise.core.errors import UsageError, suggest
from spanwise.core.settings import (
    Flag,
    PathLike,
    Settings,
    SettingsT,
    explain_error,
    join_path,
    to_flag,
)
from spanwise.core.version import refuse_newer
from spanwise.extractors.config import ExtractorConfig
from spanwise.extractors.llm.config import DemoSettings
from spanwise.extractors.llm.recipe import Recipe as Recipe
from spanwise.extractors.providers.ledger import Ledger
from spanwise.extractors.providers.settings import RequestSettings
from spanwise.extractors.registry import EXTRACTORS, describe_users, find_extractor
from spanwise.extractors.resources import Resources, open_resources
from spanwise.io.settings import InputSettings
from spanwise.io.syntax.yaml import YamlFile
from spanwise.pipeline.settings import PIPELINE_SETTINGS, ModelChoice, ModelName, TaskChoice
from spanwise.pipeline.settings import ModelSettings as ModelSettings
from spanwise.steps.linking.settings import LinkingSettings

CONFIG_VERSION = 1
SECTIONS = ("input", "eval", "train", "serve")
"""The keys under which a file holds the settings that only some commands read."""


@dataclass(frozen=True)
class Config:
    """Every setting of a job. `config[Group]` returns one group of them, checked and typed."""

    file: YamlFile | None = None
    overrides: Mapping[str, Any] = field(default_factory=dict)
    ledger: Ledger = field(default_factory=Ledger)
    """The budget and the rate limits, which configurations made from this one share."""

    @classmethod
    def read(
        cls, path: PathLike | None, sections: Sequence[type[Settings]] = (InputSettings,)
    ) -> Self:
        """Read a configuration file, and check these of its sections. None gives the defaults."""
        config = cls(None if path is None else _read_file(join_path(Path(), path), sections))
        for group in sections if path else ():
            _ = config[group]
        return config.with_settings()

    def __getitem__(self, group: type[SettingsT]) -> SettingsT:
        values = self._read_from_file(group)
        for key, value in group.pick(self.overrides).items():
            is_table = isinstance(value, dict) and isinstance(values.get(key), dict)
            values[key] = values[key] | value if is_table else value
        if "base_url" in group.model_fields and self.model.url:
            values["base_url"] = self.model.url
        try:
            return group.model_validate(values)
        except ValidationError as error:
            raise UsageError(explain_error(error)) from None

    def with_settings(self, **settings: Any) -> Self:
        """Return a copy in which these settings take the place of the present ones."""
        changed = replace(self._forget_address(settings), overrides={**self.overrides, **settings})
        ledger = changed[RequestSettings].make_ledger()
        if ledger.limits == self.ledger.limits:
            self.ledger.lease = max(self.ledger.lease, ledger.lease)
            return changed
        return replace(changed, ledger=ledger)

    def _forget_address(self, settings: Mapping[str, Any]) -> Self:
        """Leave out the file's address if the settings name another, or another provider."""
        if not (self.file and "model" in self.file.data):
            return self
        values, model = self.file.data, ModelName.parse(self.file.data["model"])
        if "model" in settings and ModelName.parse(settings["model"]).provider != model.provider:
            values = _without(values, ["base_url"])
        if settings.get("base_url"):
            values = values | {"model": model._replace(url=None).join()}
        return replace(self, file=replace(self.file, data=values))

    def with_arguments(self, arguments: Mapping[str, Any], *groups: type[Settings]) -> Self:
        """Add a public function's keyword arguments, which must be keys of these groups.

        None stands for an argument that was left out, and a `Recipe` or `ModelSettings` for those
        of its fields that differ from their defaults.
        """
        known = {key for group in groups for key in group.fields_by_key()}
        if unknown := [key for key in arguments if key not in known]:
            raise TypeError(f"unexpected argument '{unknown[0]}'; {suggest(unknown[0], known)}")
        bundled, plain = dict[str, Any](), dict[str, Any]()
        for key, value in arguments.items():
            if isinstance(value, Recipe | ModelSettings):
                bundled |= value.find_changes()
            elif value is not None:
                plain[key] = list(value) if isinstance(value, Iterator) else value
        config = self.with_settings(**bundled | plain)
        model = arguments.get("model")
        if isinstance(model, ModelSettings) and model.ledger.limits == config.ledger.limits:
            return replace(config, ledger=model.ledger)
        return config

    def states(self, key: str, section: str | None = None) -> bool:
        return key in self.overrides or key in self._find_section(section)

    @property
    def task(self) -> Any:
        if (task := self[TaskChoice].task) is None:
            raise UsageError("name a task, or give a --config that has one")
        return task

    @property
    def model(self) -> ModelName:
        return ModelName.parse(self[ModelChoice].model)

    @property
    def extractor(self) -> ExtractorConfig:
        """Return the settings of the kind of extractor that the model's name chooses."""
        return self[find_extractor(self.model.name)]

    def load_dataset(self, data: Path | None = None) -> Dataset:
        """Load the task, and give it the vocabularies that are configured."""
        dataset = Dataset.load(self.task, data)
        return replace(dataset, task=self[LinkingSettings].apply_to(dataset.task))

    def open_resources(self) -> AbstractContextManager[Resources]:
        return open_resources(self.ledger, use_cache=self[RequestSettings].cache)

    def list_files(self, dataset: Dataset) -> list[object]:
        """List the files that a pipeline reads, so that no output overwrites one."""
        fields = dataset.task.linked_fields.values()
        return [
            self.file and self.file.path,
            dataset.source,
            self[DemoSettings].demos,
            *(file for linked in fields for file in linked.vocabulary),
            *self[LinkingSettings].synonyms,
        ]

    def list_unused(self) -> list[str]:
        """List the settings that differ from their defaults, but that the model cannot use."""
        extractor = self.extractor
        unused = (
            key
            for kind in EXTRACTORS
            for key, declared in kind.fields_by_key().items()
            if self.states(key) or (key == "base_url" and self.model.url)
            if not (extractor.uses(key) or Flag.of(declared).is_ignorable)
            if not self[kind].has_default(key)
        )
        return list(dict.fromkeys(unused))

    def drop_unused(self, *, used_elsewhere: Collection[str] = ()) -> Self:
        """Leave out the settings that the model cannot use, and refuse any that nothing uses.

        If a flag has replaced the file's model, the file's settings for that model are no error.
        """
        unused = self.list_unused()
        for key in unused:
            is_in_file = key in self._find_section(None) and key not in self.overrides
            is_left_over = is_in_file and "model" in self.overrides
            if not (is_left_over or key in used_elsewhere):
                where = f"'{key}' in the --config" if is_in_file else to_flag(key)
                raise UsageError(
                    f"{where} is for {describe_users(key)}, which "
                    f"{_describe_model(self.model.name)} is not; leave it out, or change --model"
                )
        file = self.file and replace(self.file, data=_without(self.file.data, unused))
        return replace(self, file=file, overrides=_without(self.overrides, unused))

    def _find_section(self, section: str | None) -> Any:
        values = self.file.data if self.file else {}
        return (values.get(section) or {}) if section else values

    def _read_from_file(self, group: type[Settings]) -> dict[str, Any]:
        """Return the group's values that the file has, with their paths made absolute."""
        stated = self._find_section(group.section)
        stated = stated if group.section else group.pick(stated)
        if not (self.file and stated):
            return {}
        checked = self.file.validate_part(group, stated, (group.section,) if group.section else ())
        return {key: value for key, value in checked.values_by_key().items() if key in stated}


def _read_file(path: Path, sections: Sequence[type[Settings]]) -> YamlFile:
    """Read a file, and check its top-level keys. One without a value counts as left out."""
    file = YamlFile.read(path)
    if not isinstance(file.data, dict):
        raise file.error((), "expected keys with values, such as `task: task.yaml`")
    if not str(version := file.data.get("version", CONFIG_VERSION)).isdecimal():
        raise file.error(("version",), f"version: expected {CONFIG_VERSION}")
    refuse_newer(path, int(version), CONFIG_VERSION)
    keys = [key for group in PIPELINE_SETTINGS for key in group.fields_by_key()]
    known = ["version", *keys, *SECTIONS]
    if unknown := [key for key in file.data if key not in known]:
        remedy = "this is a task file, so give it as TASK, or name it under `task:`"
        if "instruction" not in unknown:
            remedy = _advise_on_unknown_key(unknown[0], known, sections)
        raise file.error((unknown[0],), f"unknown key '{unknown[0]}'; {remedy}")
    values = {
        key: _without_nulls(value) if key in SECTIONS else value for key, value in file.data.items()
    }
    return replace(file, data=_without_nulls(values))


def _advise_on_unknown_key(key: str, known: list[str], sections: Sequence[type[Settings]]) -> str:
    if homes := [f"`{group.section}:`" for group in sections if key in group.fields_by_key()]:
        return f"put it under {' or '.join(homes)}"
    if get_close_matches(key, known, cutoff=0.75):
        return suggest(key, known)
    if re.search("(key|token|secret|password)$", key, re.IGNORECASE):
        return "a key never goes into a file; set its environment variable"
    return f"remove it or, if it is a command's own, put it under one of {', '.join(SECTIONS)}"


def _without_nulls(values: Any) -> Any:
    if not isinstance(values, dict):
        return values
    return {key: value for key, value in values.items() if value is not None}


def _without(values: Mapping[str, Any], keys: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key not in keys}


def _describe_model(model: Any) -> str:
    return model if isinstance(model, str) else type(model).__name__
