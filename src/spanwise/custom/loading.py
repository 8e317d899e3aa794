"""Import the object that `--model python:MODULE:NAME` names."""

import sys
from functools import cache
from importlib import import_module, invalidate_caches
from operator import attrgetter
from pathlib import Path
from typing import Any

from spanwise.core.errors import UsageError, describe_exception, suggest


def import_object(reference: str) -> Any:
    """Return the object at `MODULE:NAME`. If that is a class, return an instance of it.

    The module is looked for in the working directory first, and then in the environment.
    """
    module_name, _, name = reference.partition(":")
    if module_name.endswith(".py") or not all(map(_is_dotted_name, (module_name, name))):
        raise UsageError(
            f"cannot read 'python:{reference}'; write python:MODULE:NAME, "
            "as in python:drugs:finder for the object `finder` in drugs.py"
        )
    module = _import_from_working_directory(module_name)
    try:
        found = attrgetter(name)(module)
    except AttributeError:
        public = [each for each in vars(module) if not each.startswith("_")]
        remedy = suggest(name, public) if public else "define it there"
        raise UsageError(f"the module {module_name} has no '{name}'; {remedy}") from None
    try:
        return _instance_of(found) if isinstance(found, type) else found
    except Exception as error:
        raise UsageError(
            f"{name}() raised {describe_exception(error)}; mend it, or name an instance instead"
        ) from None


def _import_from_working_directory(module_name: str) -> Any:
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, folder)  # It stays there, since the module may import others later.
    invalidate_caches()
    try:
        return import_module(module_name)
    except (Exception, SystemExit) as error:
        missing = error.name if isinstance(error, ModuleNotFoundError) else None
        if missing and f"{module_name}.".startswith(f"{missing}."):
            raise UsageError(
                f"there is no module '{module_name}'; "
                f"put {module_name.replace('.', '/')}.py in {folder}, or install it"
            ) from None
        raise UsageError(f"importing {module_name} raised {describe_exception(error)}") from None


@cache
def _instance_of(cls: type) -> Any:
    """Make one instance of a class for this process, since that may load a large model."""
    return cls()


def _is_dotted_name(name: str) -> bool:
    return all(part.isidentifier() for part in name.split("."))
