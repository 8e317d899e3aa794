"""Turn the user's `--model`, recipe and demonstrations into the plan of an extractor."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from spanwise.benchmarks.dataset import Dataset, NamedDocuments
from spanwise.benchmarks.index import find_benchmark
from spanwise.benchmarks.members import to_file_name
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.recipe import Recipe
from spanwise.core.user_code import import_object
from spanwise.extractors.base import Plan
from spanwise.extractors.custom import CustomPlan
from spanwise.extractors.encoder.folder import MANIFEST, is_model_folder
from spanwise.extractors.llm.demos.pool import DemoPool
from spanwise.extractors.llm.demos.selection import LoadSplit, build_pool
from spanwise.extractors.llm.plan import LlmPlan
from spanwise.extractors.llm.providers.local.engine import LocalModel
from spanwise.extractors.llm.providers.provider import Provider
from spanwise.extractors.llm.providers.remote.anthropic import AnthropicModel
from spanwise.extractors.llm.providers.remote.endpoint import refuse_shared_keys
from spanwise.extractors.llm.providers.remote.model import RemoteModel
from spanwise.extractors.llm.providers.remote.openai import OpenAIModel
from spanwise.extractors.llm.providers.settings import ModelSettings
from spanwise.extractors.llm.providers.user import UserModel
from spanwise.extractors.llm.recipe import check_recipe
from spanwise.io.labelled import Labelled, read_gold

_PROVIDERS: dict[str, Callable[[str, ModelSettings], Provider]] = {
    "local": LocalModel,
    "openai": OpenAIModel,
    "anthropic": AnthropicModel,
}
SERVED = ("openai", "anthropic")
"""These providers have an address. `--base-url` is for the first of them that a command names."""

_SETTINGS_OF_ANY_EXTRACTOR = {
    "name",
    "own",
    "concurrency",
    "cache",
    "ray",
    "seed",
    "min_confidence",
}
"""Every other setting of `ModelSettings` and `Recipe` is about prompting a chat model."""


@dataclass(frozen=True)
class Options:
    """These are the user's choices of how to extract, just as they were stated."""

    model: ModelSettings
    recipe: Recipe
    demos: Labelled | None = None
    is_shared: bool = False
    """If true, other models get the same options, so one that this model cannot use is no error."""


class NoTrainedModel(UsageError):
    """The folder of a suite's models has none for this task."""


def plan_extractor(dataset: Dataset, options: Options, own_gold: Sequence[Document] = ()) -> Plan:
    """Choose the extractor. This is the only function that reads the name given to `--model`.

    `own_gold` holds the user's labels in an evaluation, which may also serve as demonstrations.
    """
    settings = options.model
    prefix, _, rest = settings.name.partition(":")
    if settings.own is not None:
        load: Callable[[], Any] = partial(_own_object, settings)
        name = type(settings.own).__name__
    elif prefix == "python":
        load = partial(import_object, rest)
        name = settings.name
    elif prefix in _PROVIDERS and rest:
        if prefix == "local" and options.is_shared:
            settings = settings.with_changes({"concurrency": None})
        return _plan_llm(dataset, options, own_gold, partial(_PROVIDERS[prefix], rest, settings))
    elif (folder := Path(settings.name).expanduser()).is_dir() and settings.name:
        return _plan_encoder(dataset, options, folder)
    else:
        raise UsageError(
            f"unknown model '{settings.name}'; write local:NAME_OR_PATH, openai:NAME, "
            "anthropic:NAME, python:MODULE:NAME, or the folder of a trained model"
        )

    theirs = load()
    if inspect.isclass(theirs):
        raise UsageError(f"{theirs.__name__} is a class; give an instance, {theirs.__name__}()")
    name = str(getattr(theirs, "name", name))
    if _has_method(theirs, "ask"):
        return _plan_llm(dataset, options, own_gold, lambda: UserModel(load(), name, settings))
    if _has_method(theirs, "extract"):
        _refuse_prompt_options(options, name)
        return CustomPlan(dataset.task, name, load, settings.concurrency)
    raise UsageError(
        f"a value of type {type(theirs).__name__} is no model; "
        "give a name, or an object with ask(request) or extract(documents)"
    )


def find_own_name(settings: ModelSettings) -> str | None:
    """Return what a model of the user's calls itself, or else the name of its object's class."""
    prefix, _, rest = settings.name.partition(":")
    if settings.own is not None:
        return str(getattr(settings.own, "name", type(settings.own).__name__))
    return str(getattr(import_object(rest), "name", "")) if prefix == "python" else None


def check_keys(models: Iterable[ModelSettings]) -> None:
    """Refuse models whose servers would be sent the same key."""
    named = ((settings.name.partition(":"), settings) for settings in models)
    providers = (
        _PROVIDERS[prefix](rest, settings)
        for (prefix, _, rest), settings in named
        if prefix in SERVED and rest
    )
    refuse_shared_keys(each.endpoint for each in providers if isinstance(each, RemoteModel))


def choose_demos(
    dataset: Dataset, recipe: Recipe, demos: Labelled | None, own_gold: Sequence[Document]
) -> DemoPool:
    """Build the pool from `demos`, or from the task's examples and then other labelled texts."""
    load_more: LoadSplit | None = None
    if own_gold:
        load_more = partial(NamedDocuments, "gold", own_gold)
    elif dataset.benchmark:
        load_more = dataset.demonstration_split
    given = None if demos is None else read_gold(dataset.task, demos)
    return build_pool(dataset.task, recipe, dataset.guard, given, load_more)


def _plan_llm(
    dataset: Dataset,
    options: Options,
    own_gold: Sequence[Document],
    make_provider: Callable[[], Provider],
) -> LlmPlan:
    base = dataset.base_recipe(options.recipe)
    recipe = options.recipe.over(base)
    check_recipe(dataset.task, recipe)
    demos = choose_demos(dataset, recipe, options.demos, own_gold)
    return LlmPlan(dataset.task, recipe, base, demos, make_provider)


def _plan_encoder(dataset: Dataset, options: Options, folder: Path) -> Plan:
    from spanwise.extractors.encoder.extractor import (
        EncoderPlan,  # Only this extractor needs ONNX Runtime.
    )

    if not (folder / MANIFEST).exists() and any(map(is_model_folder, folder.glob("*/"))):
        folder = _find_model_of_suite(folder, dataset)
    minimum = options.recipe.min_confidence
    plan = EncoderPlan.load(dataset.task, folder, minimum, options.model.concurrency)
    _refuse_prompt_options(options, f"the trained model in {folder}")
    return plan


def _find_model_of_suite(folder: Path, dataset: Dataset) -> Path:
    """A suite may spell a benchmark with or without the name of its corpus's first task."""
    benchmark = dataset.benchmark
    names = [dataset.name]
    if benchmark:
        names += [
            each
            for each in (benchmark.name, benchmark.corpus.name)
            if find_benchmark(each) == benchmark
        ]
    for found in (folder / to_file_name(name) for name in names):
        if is_model_folder(found):
            return found
    raise NoTrainedModel(f"{folder} has no model for {dataset.name}; train one, or name its folder")


def _refuse_prompt_options(options: Options, name: str) -> None:
    """Raise an error for a setting that an extractor without a prompt would have to ignore."""
    stated = options.model.changes_from(ModelSettings()) | options.recipe.changes_from(Recipe())
    unusable = [setting for setting in stated if setting not in _SETTINGS_OF_ANY_EXTRACTOR]
    if options.demos is not None:
        unusable.append("demos")
    if unusable and not options.is_shared:
        flag = "recipe" if unusable[0] == "base" else unusable[0].replace("_", "-")
        raise UsageError(f"--{flag} is for a language model, which {name} is not; leave it out")


def _own_object(settings: ModelSettings) -> Any:
    return settings.own


def _has_method(value: Any, name: str) -> bool:
    return callable(getattr(value, name, None))
