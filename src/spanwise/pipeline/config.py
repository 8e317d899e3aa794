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
from spanwise.core.errors import UsageError, suggest_spelling
from spanwise.core.settings import (
    Flag,
    PathLike,
    Settings,
    SettingsT,
    explain_error,
    join_path,
    setting_key_to_cli_flag,
)
from spanwise.core.version import refuse_newer_format
from spanwise.extractors.config import ExtractorConfig
from spanwise.extractors.llm.config import DemoSettings
from spanwise.extractors.llm.recipe import Recipe as Recipe
from spanwise.extractors.providers.ledger import SpendingLedger
from spanwise.extractors.providers.settings import LlmRequestSettings
from spanwise.extractors.registry import (
    EXTRACTORS,
    describe_models_using_setting,
    find_extractor_config_class,
)
from spanwise.extractors.resources import SharedJobResources, open_job_resources
from spanwise.io.settings import InputSettings
from spanwise.io.syntax.yaml import YamlFile
from spanwise.pipeline.settings import PIPELINE_SETTINGS, ModelChoice, ParsedModelName, TaskSettings
from spanwise.pipeline.settings import ModelSettings as ModelSettings
from spanwise.steps.linking.settings import LinkingSettings

CONFIG_VERSION = 1
SECTIONS = ("input", "eval", "train", "facts", "serve")
"""The keys under which a file holds the settings that only some commands read."""


@dataclass(frozen=True)
class Config:
    """All the settings of a job, from a YAML file and from flags or keyword arguments.

    `config[Group]` returns one group of them, checked and typed.
    """

    file: YamlFile | None = None
    overrides: Mapping[str, Any] = field(default_factory=dict)
    ledger: SpendingLedger = field(default_factory=SpendingLedger)
    """The budget and the rate limits, which configurations made from this one share."""

    @classmethod
    def read(
        cls, path: PathLike | None, sections: Sequence[type[Settings]] = (InputSettings,)
    ) -> Self:
        """Read a configuration file, and check these of its sections. None gives the defaults."""
        config = cls(None if path is None else _read_config_file(join_path(Path(), path), sections))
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
        """Return a copy of this configuration, with some settings overridden."""
        changed = replace(self._forget_address(settings), overrides={**self.overrides, **settings})
        ledger = changed[LlmRequestSettings].make_ledger()
        if ledger.limits == self.ledger.limits:
            self.ledger.lease = max(self.ledger.lease, ledger.lease)
            return changed
        return replace(changed, ledger=ledger)

    def _forget_address(self, settings: Mapping[str, Any]) -> Self:
        """Leave out the file's address if the settings name another, or another provider."""
        if not (self.file and "model" in self.file.data):
            return self
        values, model = self.file.data, ParsedModelName.parse(self.file.data["model"])
        if (
            "model" in settings
            and ParsedModelName.parse(settings["model"]).provider != model.provider
        ):
            values = _omit_keys(values, ["base_url"])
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
            raise TypeError(
                f"unexpected argument '{unknown[0]}'; {suggest_spelling(unknown[0], known)}"
            )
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
        if (task := self[TaskSettings].task) is None:
            raise UsageError("name a task, or give a --config that has one")
        return task

    @property
    def model(self) -> ParsedModelName:
        return ParsedModelName.parse(self[ModelChoice].model)

    @property
    def extractor(self) -> ExtractorConfig:
        """Return the settings of the kind of extractor that the model's name chooses."""
        return self[find_extractor_config_class(self.model.name)]

    def load_dataset(self, data: Path | None = None) -> Dataset:
        """Load the configured task, and attach the configured entity-linking vocabularies."""
        dataset = Dataset.load(self.task, data)
        return replace(dataset, task=self[LinkingSettings].apply_to(dataset.task))

    def open_resources(self) -> AbstractContextManager[SharedJobResources]:
        return open_job_resources(self.ledger, use_cache=self[LlmRequestSettings].cache)

    def list_files(self, dataset: Dataset) -> list[object]:
        """List the files that a pipeline reads, so that no output overwrites one."""
        fields = dataset.task.linked_fields.values()
        return [
            self.file and self.file.path,
            dataset.source,
            self[DemoSettings].demos,
            *(file for linked in fields for file in linked.vocabulary),
            *self[LinkingSettings].synonyms,
            dataset.task.synonyms,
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
        """Return this configuration without the settings that its model cannot use.

        Such a setting is an error, unless it is `used_elsewhere`, or is from the file and a flag
        has replaced the file's model.
        """
        unused = self.list_unused()
        for key in unused:
            is_in_file = key in self._find_section(None) and key not in self.overrides
            is_left_over = is_in_file and "model" in self.overrides
            if not (is_left_over or key in used_elsewhere):
                where = f"'{key}' in the --config" if is_in_file else setting_key_to_cli_flag(key)
                raise UsageError(
                    f"{where} is for {describe_models_using_setting(key)}, which "
                    f"{_format_model_name(self.model.name)} is not; leave it out, or change --model"
                )
        file = self.file and replace(self.file, data=_omit_keys(self.file.data, unused))
        return replace(self, file=file, overrides=_omit_keys(self.overrides, unused))

    def _find_section(self, section: str | None) -> Any:
        values = self.file.data if self.file else {}
        return (values.get(section) or {}) if section else values

    def _read_from_file(self, group: type[Settings]) -> dict[str, Any]:
        """Read one group of settings from the configuration file, with paths made absolute."""
        stated = self._find_section(group.section)
        stated = stated if group.section else group.pick(stated)
        if not (self.file and stated):
            return {}
        checked = self.file.validate_part(group, stated, (group.section,) if group.section else ())
        return {key: value for key, value in checked.values_by_key().items() if key in stated}


def _read_config_file(path: Path, sections: Sequence[type[Settings]]) -> YamlFile:
    """Read a file, and check its top-level keys. One without a value counts as left out."""
    file = YamlFile.read(path)
    if not isinstance(file.data, dict):
        raise file.error((), "expected keys with values, such as `task: task.yaml`")
    if not str(version := file.data.get("version", CONFIG_VERSION)).isdecimal():
        raise file.error(("version",), f"version: expected {CONFIG_VERSION}")
    refuse_newer_format(path, int(version), CONFIG_VERSION)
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
        return suggest_spelling(key, known)
    if re.search("(key|token|secret|password)$", key, re.IGNORECASE):
        return "a key never goes into a file; set its environment variable"
    return f"remove it or, if it is a command's own, put it under one of {', '.join(SECTIONS)}"


def _without_nulls(values: Any) -> Any:
    if not isinstance(values, dict):
        return values
    return {key: value for key, value in values.items() if value is not None}


def _omit_keys(values: Mapping[str, Any], keys: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key not in keys}


def _format_model_name(model: Any) -> str:
    return model if isinstance(model, str) else type(model).__name__
