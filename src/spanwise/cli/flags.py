"""Turn groups of settings into flags."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from spanwise.core.settings import (
    Flag,
    Settings,
    is_list_hint,
    list_validation_problems,
    setting_key_to_cli_flag,
    strip_hint,
)
from spanwise.extractors.config import ExtractorConfig


class SettingCliOption(click.Option):
    """The command-line flag for one setting. Its value is None or empty unless the user sets it."""

    def __init__(self, group: type[Settings], key: str) -> None:
        field = group.fields_by_key()[key]
        flag, hint = Flag.of(field), strip_hint(field.annotation)
        members = get_args(hint) if get_origin(hint) in (tuple, dict, Literal) else ()
        self.group, self.key, self.heading = group, key, find_flag_help_heading(group, key)
        self._is_table = get_origin(hint) is dict
        self._table_holds_lists = self._is_table and get_origin(strip_hint(members[1])) is tuple
        is_list = self._is_table or is_list_hint(hint)
        name = setting_key_to_cli_flag(key) + (
            f"/{setting_key_to_cli_flag(f'no_{key}')}" if hint is bool else ""
        )
        super().__init__(
            [name, *filter(None, [flag.alias]), key],
            default=None,
            multiple=is_list or key == "model",  # Commands that measure take several models.
            nargs=len(members) if get_origin(hint) is tuple and not is_list else 1,
            metavar=None if hint is bool else flag.metavar or _choose_cli_metavar(hint),
            help=format_setting_help(field) + " May be repeated." * is_list,
            callback=self._check,
        )

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        """Return a flag's row in --help, without the --no- form if the flag is off by default.

        That form serves only to override a configuration file.
        """
        names, words = super().get_help_record(ctx) or ("", "")
        is_off = self.group.fields_by_key()[self.key].default is False
        return names.partition(" / ")[0] if is_off else names, words

    def _check(self, context: click.Context, option: click.Parameter, value: Any) -> Any:
        if value is None or value == ():
            return None
        value = self._to_table(value) if self._is_table else value
        try:
            self.group.model_validate({self.key: value})
        except ValidationError as error:
            raise click.BadParameter(next(list_validation_problems(error))[1]) from None
        return value

    def _to_table(self, pairs: Iterable[str]) -> dict[str, Any]:
        table: dict[str, Any] = {}
        for pair in pairs:
            name, _, value = pair.partition("=")
            if not value:
                raise click.BadParameter(f"write {self.metavar}, not {pair}")
            table[name] = [*table.get(name, ()), value] if self._table_holds_lists else value
        return table


def settings_to_cli_flags(
    groups: Iterable[type[Settings]], without: Collection[str] = ()
) -> list[SettingCliOption]:
    """Make a command-line flag for each setting. Classes that inherit a setting share its flag."""
    flags: dict[str, SettingCliOption] = {}
    for group in groups:
        for key, field in group.fields_by_key().items():
            if key in without or not Flag.of(field).exists:
                continue
            if key not in flags:
                flags[key] = SettingCliOption(group, key)
            elif flags[key].group.fields_by_key()[key].description != field.description:
                owners = f"{flags[key].group.__name__} and {group.__name__}"
                raise TypeError(f"{owners} both declare '{key}'; rename one, or inherit it")
    return list(flags.values())


def find_flag_help_heading(group: type[Settings], key: str) -> str:
    """Return the --help heading under which a setting's flag is listed.

    It is the heading of the class that declares the setting, or names the extractor that does.
    """
    if key in ExtractorConfig.model_fields:
        return ExtractorConfig.heading
    bases = (base for base in reversed(group.__mro__) if issubclass(base, Settings))
    owner = next(base for base in bases if key in base.fields_by_key())
    if issubclass(owner, ExtractorConfig) and owner.heading == ExtractorConfig.heading:
        return f"For {getattr(group, 'usage', '')}"
    return owner.heading


def format_setting_help(field: FieldInfo) -> str:
    """Return a setting's --help text: its docstring on one line, and any non-empty default."""
    words = " ".join((field.description or "").split())
    default = field.get_default(call_default_factory=True)
    if default is None or default is False or default in ((), "", {}):
        return words
    shown = "yes" if default is True else f"{default:g}" if isinstance(default, float) else default
    return f"{words} Default: {shown}."


def _choose_cli_metavar(hint: Any) -> str:
    if get_origin(hint) is Literal:
        return f"[{'|'.join(map(str, get_args(hint)))}]"
    if get_origin(hint) is dict:
        return "KEY=VALUE"
    return {int: "N", float: "N", Path: "PATH"}.get(hint, "TEXT")
