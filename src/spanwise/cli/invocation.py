"""Join a command's arguments, its flags and its --config file into one configuration."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TextIO

import click

from spanwise.apps.service.settings import HttpServiceSettings
from spanwise.benchmarks.catalogue import is_built_in_benchmark
from spanwise.core.errors import UsageError
from spanwise.core.settings import Settings
from spanwise.evaluation.settings import EvalSettings
from spanwise.facts.settings import FactSettings
from spanwise.io.settings import InputSettings
from spanwise.io.tasks import is_task_file_argument
from spanwise.pipeline.config import Config
from spanwise.pipeline.config_writer import format_config_as_yaml
from spanwise.pipeline.settings import ModelChoice
from spanwise.training.settings import TrainingSettings

SECTION_SETTINGS = (
    InputSettings,
    EvalSettings,
    TrainingSettings,
    FactSettings,
    HttpServiceSettings,
)


@dataclass(frozen=True)
class CliConfigLoader:
    """A loader that merges a command's flags and its --config file into one configuration.

    With --print-config, each `load` method prints the configuration and ends the command.
    """

    groups: Sequence[type[Settings]]
    config_file: Path | None
    flags: Mapping[str, Any]
    printer: TextIO | None

    def load(self, task: str | None) -> Config:
        """Build the configuration for a CLI command that runs one task and at most one model."""
        flags = dict(self.flags)
        if models := flags.pop("model", ()):
            if len(set(models)) > 1:
                raise UsageError(
                    "this command runs one model; give -m once, or compare them with eval"
                )
            flags["model"] = models[0]
        return self._finish(self._file.with_settings(**flags, **({"task": task} if task else {})))

    def load_with_files(self, words: Sequence[str]) -> tuple[Config, list[Path]]:
        """Parse the arguments `[TASK] FILE...` into a configuration and a list of input paths.

        If the --config file has a task, the first argument is a task only if it looks like one.
        """
        first = words[0] if words else ""
        is_task = not self._file.states("task") or (
            is_task_file_argument(first)
            or (is_built_in_benchmark(first) and not Path(first).exists())
        )
        return self.load(first if is_task else None), list(map(Path, words[is_task:]))

    def load_several(self, tasks: Sequence[str]) -> Config:
        """Build the configuration for a CLI command that takes several tasks and models."""
        flags = dict(self.flags)
        for key, stated in (("task", tasks), ("model", flags.pop("model", ()))):
            if stated:
                flags |= (
                    {key: stated[0], f"{key}s": ()} if len(stated) == 1 else {f"{key}s": stated}
                )
        return self._finish(self._file.with_settings(**flags))

    @cached_property
    def _file(self) -> Config:
        return Config.read(self.config_file, SECTION_SETTINGS)

    def _finish(self, config: Config) -> Config:
        if self.printer is None:
            return config
        has_several = EvalSettings in self.groups and config[EvalSettings].models
        if ModelChoice in self.groups and not has_several:
            config = config.drop_unused()
        self.printer.write(format_config_as_yaml(config, self.groups))
        raise click.exceptions.Exit
