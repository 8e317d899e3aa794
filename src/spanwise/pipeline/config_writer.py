"""Write a configuration as a file that gives the same job from any folder, and holds no key."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from spanwise.core.settings import Settings
from spanwise.core.task import Task
from spanwise.extractors.providers.remote.secrets import remove_secrets
from spanwise.pipeline.config import CONFIG_VERSION, Config

HEADER = "# A configuration for spanwise. Give it to a command with --config.\n"
_URL = re.compile(r"https?://\S+")


def format_config(
    config: Config, groups: Iterable[type[Settings]], beside: Mapping[str, str] | None = None
) -> str:
    """Return the model, and the settings of these groups that differ from their defaults.

    Paths are made absolute. `beside` has the settings that name a file next to the written one.
    """
    written: dict[str, Any] = {"version": CONFIG_VERSION}
    for group in groups:
        section = written.setdefault(group.section, {}) if group.section else written
        keys = [
            key
            for key in group.fields_by_key()
            if key not in section and (key == "model" or config.states(key, group.section))
        ]
        if keys:
            stated = config[group].values_by_key()
            settings = group.model_validate(stated, context={"folder": Path.cwd()})
            values = settings.values_by_key() | dict(beside or {})
            changed = (key for key in keys if key == "model" or not settings.has_default(key))
            section |= {key: _to_plain(values[key]) for key in changed}
    written = {key: value for key, value in written.items() if value != {}}
    return HEADER + yaml.safe_dump(written, sort_keys=False, allow_unicode=True, width=100)


def _to_plain(value: Any) -> Any:
    """Convert a value for YAML. An object of a Python program becomes a name that no file has."""
    if isinstance(value, Task):
        return value.to_dict()
    if isinstance(value, Mapping):
        return {key: _to_plain(inner) for key, inner in value.items()}
    if isinstance(value, tuple):
        return [_to_plain(member) for member in value]
    if isinstance(value, str):
        return _URL.sub(lambda found: remove_secrets(found[0]), value)
    if isinstance(value, Path):
        return str(value)
    if isinstance(value, int | float | None):
        return value
    if isinstance(value, list) and all(isinstance(member, str | Path) for member in value):
        return _to_plain(tuple(value))
    return f"<a {type(value).__name__} that was given in Python>"
