"""Split a configuration of several tasks and models into one for each."""

from collections.abc import Iterable
from typing import Any

from spanwise.benchmarks.task_list import (
    RequestedTask,
    TaskList,
    resolve_requested_tasks,
    split_task_and_gold,
)
from spanwise.core.errors import UsageError
from spanwise.core.text.words import generate_numbered_names
from spanwise.evaluation.settings import EvalSettings
from spanwise.extractors.llm.config import LlmConfig
from spanwise.extractors.provenance import shorten_model_name
from spanwise.extractors.providers.remote.endpoint import refuse_api_key_reuse
from spanwise.extractors.providers.remote.model import RemoteChatModel
from spanwise.extractors.providers.settings import LlmServerSettings
from spanwise.extractors.registry import EXTRACTORS
from spanwise.pipeline.config import Config
from spanwise.pipeline.settings import ModelChoice, ParsedModelName


def list_configured_tasks(config: Config) -> TaskList:
    settings = config[EvalSettings]
    names = settings.tasks or [config.task]
    is_replaced = "gold" not in config.overrides and all(
        split_task_and_gold(name)[1] is not None for name in names
    )
    return resolve_requested_tasks(names, None if is_replaced else settings.gold, settings.data)


def make_config_for_task(config: Config, listed: RequestedTask, tasks: TaskList) -> Config:
    """Narrow a configuration of several tasks to one, with its own gold, data and split.

    Beside benchmarks, a task with its own gold has no split.
    """
    has_split = listed.gold is None or all(other.gold is not None for other in tasks.available)
    split = config[EvalSettings].split if has_split else None
    return config.with_settings(task=listed.task, gold=listed.gold, data=listed.data, split=split)


def make_config_per_model(config: Config) -> dict[str, Config]:
    """Split a configuration of several models into one for each, keyed by the model's title.

    A setting need suit only one of the models.
    """
    stated = config[EvalSettings].models
    titles = list(stated) if isinstance(stated, dict) else [None] * max(len(stated), 1)
    models = list(stated.values() if isinstance(stated, dict) else stated)
    configs = [config.with_arguments({"model": model}, ModelChoice) for model in models] or [config]
    is_of_files_model = config.states("model") and "base_url" not in config.overrides
    if len(configs) > 1 and config.states("base_url") and not is_of_files_model:
        configs = _assign_base_url_to_provider(configs, models)
    unused = [set(entry.list_unused()) for entry in configs]
    used_by_some = set.union(*unused) - set.intersection(*unused)
    configs = [entry.drop_unused(used_elsewhere=used_by_some) for entry in configs]
    _refuse_api_key_sharing(configs)

    titled: dict[str, Config] = {}
    for title, entry in zip(titles, configs, strict=True):
        if (title := title or entry.model.title) in titled:
            raise UsageError(f"two models are called '{title}'; rename one")
        title = (
            title
            or entry.extractor.find_title(entry.model.name)
            or shorten_model_name(entry.model.name)
        )
        titled[next(name for name in generate_numbered_names(title, "-") if name not in titled)] = (
            entry
        )
    return titled


def _assign_base_url_to_provider(configs: list[Config], models: list[Any]) -> list[Config]:
    """Keep `--base-url` only for the first provider's models that have no URL of their own."""
    kinds = [type(config.extractor) for config in configs]
    servers = (kind for kind in EXTRACTORS if issubclass(kind, LlmServerSettings) and kind in kinds)
    served = next(servers, None)
    has_url = [bool(ParsedModelName.parse(model).url) for model in models]
    if all(
        is_addressed or kind is not served
        for kind, is_addressed in zip(kinds, has_url, strict=True)
    ):
        raise UsageError("--base-url is for an openai: model without an address of its own")
    return [
        config if is_addressed or kind is served else config.with_settings(base_url=None)
        for config, kind, is_addressed in zip(configs, kinds, has_url, strict=True)
    ]


def _refuse_api_key_sharing(configs: Iterable[Config]) -> None:
    providers = (
        extractor.make_provider(config.model.name)
        for config in configs
        if isinstance(extractor := config.extractor, LlmConfig) and extractor.uses("base_url")
    )
    refuse_api_key_reuse(
        remote.endpoint for remote in providers if isinstance(remote, RemoteChatModel)
    )
