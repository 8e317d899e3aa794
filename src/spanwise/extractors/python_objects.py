"""Find the user's own model, which is given as an object or as `python:MODULE:NAME`."""

import inspect
from pathlib import Path, PurePath
from typing import Any, ClassVar

from spanwise.core.errors import UsageError
from spanwise.core.user_code import import_object_by_reference
from spanwise.extractors.config import ExtractorConfig


class UserObjectExtractorConfig(ExtractorConfig):
    """The base of the kinds whose model is an object of the user's that has a certain method."""

    usage = "python:MODULE:NAME"
    method: ClassVar[str]

    @classmethod
    def serves(cls, model: Any) -> bool:
        if isinstance(model, str) and not model.startswith("python:"):
            return False
        loaded = load_user_model(model)
        if inspect.isclass(loaded):
            raise UsageError(f"{loaded.__name__} is a class; give an instance, {loaded.__name__}()")
        methods = [name for name in ("ask", "extract") if callable(getattr(loaded, name, None))]
        if not methods:
            raise UsageError(
                f"a value of type {type(loaded).__name__} is no model; "
                "give a name, or an object with ask(request) or extract(documents)"
            )
        return methods[0] == cls.method

    @classmethod
    def resolve_path(cls, model: str, folder: Path) -> str:
        """Rewrite `python:MODULE:NAME` as `python:FOLDER/MODULE:NAME` if `folder` has MODULE."""
        location, _, name = cls.strip_prefix(model).rpartition(":")
        module = folder / location
        package = module.parent / module.name.partition(".")[0]
        if location and (package.is_dir() or package.with_suffix(".py").is_file()):
            return f"python:{module}:{name}"
        return model

    def find_title(self, model: Any) -> str | None:
        default = "" if isinstance(model, str) else type(model).__name__
        return str(getattr(load_user_model(model), "name", default))


def load_user_model(model: Any) -> Any:
    return (
        import_object_by_reference(model.removeprefix("python:"))
        if isinstance(model, str)
        else model
    )


def get_user_model_name(model: Any) -> str:
    """Return the name under which runs record a user's Python model, the same on any machine."""
    default = type(model).__name__
    if isinstance(model, str):
        default = f"python:{PurePath(model.removeprefix('python:')).name}"
    return str(getattr(load_user_model(model), "name", default))
