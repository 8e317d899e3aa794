"""Import what the user names on the command line: an extractor, or a Pydantic task."""

import sys
from functools import cache
from importlib import import_module, invalidate_caches
from importlib.util import module_from_spec, spec_from_file_location
from operator import attrgetter
from pathlib import Path
from typing import Any

from spanwise.core.errors import UsageError, describe_exception, suggest_spelling


def import_object_by_reference(reference: str) -> Any:
    """Import a user's Python object from `[FOLDER/]MODULE:NAME`, instantiating it if a class.

    The module is looked for in the folder, or the working directory, and then in the environment.
    """
    location, _, name = reference.rpartition(":")
    folder, module_name = Path(location).parent.absolute(), Path(location).name
    if module_name.endswith(".py") or not all(map(_is_dotted_identifier, (module_name, name))):
        raise UsageError(
            f"cannot read 'python:{reference}'; write python:MODULE:NAME, "
            "as in python:drugs:finder for the object `finder` in drugs.py"
        )
    member = _get_module_attribute(
        _import_module_from_folder(folder, module_name), module_name, name
    )
    try:
        return _instantiate_class_once(member) if isinstance(member, type) else member
    except Exception as error:
        raise UsageError(
            f"{name}() raised {describe_exception(error)}; mend it, or name an instance instead"
        ) from None


def import_object_from_file(path: Path, name: str) -> Any:
    """Import a named object from a Python file, which may itself import the modules beside it."""
    if not path.is_file():
        raise UsageError(f"there is no file {path}; check the path")
    _add_to_import_path(path.resolve().parent)
    unique = f"<{path.resolve()}>".replace(".", "_")  # A file may have the name of another module.
    spec = spec_from_file_location(unique, path)
    assert spec and spec.loader
    sys.modules[unique] = module = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        raise UsageError(f"importing {path} raised {describe_exception(error)}") from None
    return _get_module_attribute(module, str(path), name)


def _get_module_attribute(module: Any, module_name: str, name: str) -> Any:
    try:
        return attrgetter(name)(module)
    except AttributeError:
        public = [
            member_name
            for member_name, value in vars(module).items()
            if not member_name.startswith("_")
            and getattr(value, "__module__", None) == module.__name__
        ]
        remedy = suggest_spelling(name, public) if public else "define it there"
        raise UsageError(f"the module {module_name} has no '{name}'; {remedy}") from None


def _add_to_import_path(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))  # It stays there, since a module may import others later.
    invalidate_caches()


def _import_module_from_folder(folder: Path, module_name: str) -> Any:
    _add_to_import_path(folder)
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
def _instantiate_class_once(cls: type) -> Any:
    """Make one instance of a class for this process, since that may load a large model."""
    return cls()


def _is_dotted_identifier(name: str) -> bool:
    return all(part.isidentifier() for part in name.split("."))
