"""Check the keyword arguments of the public functions, and convert them to settings."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, TypedDict

from spanwise.core.document import Document
from spanwise.core.errors import UsageError, suggest
from spanwise.core.recipe import Recipe
from spanwise.core.task import Match
from spanwise.core.text.names import number_name
from spanwise.evaluation.selection import Selection
from spanwise.extractors.llm.providers.settings import ModelSettings
from spanwise.extractors.provenance import shorten_name
from spanwise.io.labelled import Labelled
from spanwise.pipeline.plans import SERVED, Options, check_keys, find_own_name
from spanwise.steps.linking.settings import Linking

PathLike = str | os.PathLike[str]

_MODEL = re.compile(
    r"(?:(?P<title>(?!(?:local|openai|anthropic|python):)[^=]+)=)?"
    r"(?P<name>.+?)(?:@(?P<base_url>https?://.+))?"
)


class _HasAsk(Protocol):
    def ask(self, request: Any, /) -> Any: ...


class _HasExtract(Protocol):
    def extract(self, documents: list[Document], /) -> Any: ...


ModelSource = PathLike | ModelSettings | _HasAsk | _HasExtract
"""A model is given by its name or its folder, by its settings, or as an object of the user's."""
Vocabularies = Mapping[str, PathLike | Sequence[PathLike]]
Synonyms = Labelled | Sequence[PathLike]


class LinkArguments(TypedDict, total=False):
    vocabulary: Vocabularies | None
    synonyms: Synonyms | None


class ModelArguments(LinkArguments, total=False):
    model: ModelSource
    recipe: Recipe
    demos: Labelled | None


class Columns(TypedDict, total=False):
    text_column: str | None
    id_column: str | None


class ExtractArguments(ModelArguments, Columns):
    pass


class ScoreArguments(LinkArguments, total=False):
    gold: Labelled | None
    data: PathLike | None
    split: str | None
    limit: int | None
    sample_seed: int
    match: Match | None
    threshold: float | None
    out: PathLike | None


class SeriesArguments(ScoreArguments, total=False):
    recipe: Recipe
    demos: Labelled | None


class EvaluateArguments(ModelArguments, ScoreArguments):
    pass


def refuse_unknown(arguments: Mapping[str, object], known: type) -> None:
    """Raise `TypeError` for a keyword that the typed dict `known` lacks, as Python itself would."""
    names = known.__annotations__
    if unknown := [name for name in arguments if name not in names]:
        raise TypeError(f"unexpected argument '{unknown[0]}'; {suggest(unknown[0], names)}")


def parse_model(stated: str, shared: ModelSettings) -> tuple[str | None, ModelSettings]:
    """Read `[TITLE=]MODEL[@URL]`. Return the title, and the shared settings with the rest."""
    found, folder = _MODEL.fullmatch(stated), Path(os.path.expanduser(stated))  # noqa: PTH111
    parts = found.groupdict() if found and not folder.is_dir() else {"name": stated}
    title = parts.pop("title", None)
    return title, shared.with_changes({k: v for k, v in parts.items() if v is not None})


def parse_models(
    stated: Sequence[str], shared: ModelSettings
) -> list[tuple[str | None, ModelSettings]]:
    """Read each `-m`. The shared address goes to one provider's models that have no other."""
    if len(stated) < 2 or not shared.base_url:
        return [parse_model(model, shared) for model in stated] or [(None, shared)]
    models = [parse_model(model, shared.with_changes({"base_url": None})) for model in stated]
    kinds = [settings.name.partition(":")[0] for _, settings in models]
    served = next((kind for kind in SERVED if kind in kinds), None)
    takers = [at for at, kind in enumerate(kinds) if kind == served and not models[at][1].base_url]
    if not takers:
        raise UsageError("--base-url is for an openai: model without an address of its own")
    for at in takers:
        models[at] = parse_model(stated[at], shared)
    return models


def to_options(model: ModelSource | None, recipe: Recipe | None, demos: Labelled | None) -> Options:
    if model is None or isinstance(model, str | os.PathLike):
        model = parse_model(os.fspath(model), ModelSettings())[1] if model else ModelSettings()
    elif not isinstance(model, ModelSettings):
        model = ModelSettings(own=model)
    return Options(model, recipe or Recipe(), demos)


def name_models(models: Sequence[tuple[str | None, Options]]) -> dict[str, Options]:
    """Give each model a name of its own. One that the user did not name is named after itself."""
    check_keys(options.model for _, options in models)
    named: dict[str, Options] = {}
    for stated, options in models:
        name = stated or find_own_name(options.model) or shorten_name(options.model.name)
        if stated in named:
            raise UsageError(f"two models are called '{stated}'; rename one")
        free = (each for each in number_name(name, "-") if each not in named)
        named[next(free)] = replace(options, is_shared=len(models) > 1)
    return named


def to_selection(arguments: ScoreArguments) -> Selection:
    return Selection(
        gold=arguments.get("gold"),
        data=to_path(arguments.get("data")),
        split=arguments.get("split"),
        limit=arguments.get("limit"),
        sample_seed=arguments.get("sample_seed", 0),
        match=arguments.get("match"),
        threshold=arguments.get("threshold"),
        linking=to_linking(arguments),
    )


def to_linking(arguments: LinkArguments) -> Linking:
    stated: Any = arguments.get("vocabulary") or {}
    if not isinstance(stated, Mapping):
        raise UsageError('give a vocabulary for each field, as in vocabulary={"drug": "drugs.tsv"}')
    vocabularies = {
        path: [
            str(Path(f).expanduser().absolute()) for f in ([files] if _is_path(files) else files)
        ]
        for path, files in stated.items()
    }
    synonyms: Any = arguments.get("synonyms")
    if synonyms is None:
        return Linking(vocabularies)
    is_several = isinstance(synonyms, list | tuple) and all(map(_is_path, synonyms))
    return Linking(vocabularies, synonyms if is_several else [synonyms])


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def to_path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)
