"""Write a configuration as a file that gives the same job from any folder, and holds no key."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from spanwise.core.settings import Settings
from spanwise.core.task import Task
from spanwise.extractors.providers.remote.secrets import remove_secrets_from_url
from spanwise.pipeline.config import CONFIG_VERSION, Config
from spanwise.pipeline.settings import ParsedModelName

HEADER = "# A configuration for spanwise. Give it to a command with --config.\n"
_WITHOUT_SECRETS = "# Credentials were left out of an address. Add them again to use it.\n"


def format_config_as_yaml(
    config: Config, groups: Iterable[type[Settings]], beside: Mapping[str, str] | None = None
) -> str:
    """Return a config file's YAML, with the model and the non-default settings of `groups`.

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
            section |= {key: _to_yaml_value(values[key]) for key in changed}
    written = {key: value for key, value in written.items() if value != {}}
    if written.get("eval", {}).get("models"):
        written.pop("model", None)
    public = _remove_credentials(written)
    notice = "" if public == written else _WITHOUT_SECRETS
    return HEADER + notice + yaml.safe_dump(public, sort_keys=False, allow_unicode=True, width=100)


def _remove_credentials(value: Any, key: str = "") -> Any:
    """Clean the addresses among a configuration's values, which stand under certain keys."""
    if key in ("base_url", "ray"):
        return remove_secrets_from_url(value)
    if key in ("model", "models") and isinstance(value, str):
        model = ParsedModelName.parse(value)
        return model._replace(url=model.url and remove_secrets_from_url(model.url)).join()
    if key == "models" and isinstance(value, list):
        return [_remove_credentials(model, key) for model in value]
    if key in ("", "eval", "models") and isinstance(value, dict):
        return {
            name: _remove_credentials(inner, key if key == "models" else name)
            for name, inner in value.items()
        }
    return value


def _to_yaml_value(value: Any) -> Any:
    """Convert a setting to a YAML value, without URL secrets. Objects become placeholders."""
    if isinstance(value, Task):
        return value.to_dict()
    if isinstance(value, Mapping):
        return {key: _to_yaml_value(inner) for key, inner in value.items()}
    if isinstance(value, tuple):
        return [_to_yaml_value(member) for member in value]
    if isinstance(value, Path):
        return str(value)
    if isinstance(value, str | int | float | None):
        return value
    name = getattr(value, "__name__", type(value).__name__)
    return f"<the {name} that was given in Python>"
