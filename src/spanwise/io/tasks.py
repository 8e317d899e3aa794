"""Load a task of the user's own, from a file, a Pydantic model or a dict."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from spanwise.core.errors import UsageError
from spanwise.core.grounding.stored import InvalidTaskExampleError, task_examples_to_documents
from spanwise.core.settings import explain_error
from spanwise.core.task import Task
from spanwise.io.pydantic_tasks import import_pydantic_model, pydantic_model_to_task
from spanwise.io.syntax.yaml import YamlFile
from spanwise.io.text import read_text

TaskSource = str | os.PathLike[str] | Task | type[BaseModel] | Mapping[str, Any]
"""A task as a user gives it: a file, a built-in name, a Pydantic model, or a file's contents."""

_LARGEST_TASK_FILE = 5_000_000
_CLASS_IN_FILE = re.compile(r"(?P<file>.+\.py):(?P<name>[\w.]+)")


def load_user_defined_task(source: TaskSource) -> Task:
    """Load an extraction task from a file, a Pydantic model or a dict, and check its examples."""
    if isinstance(source, str) and (named := _CLASS_IN_FILE.fullmatch(source)):
        return pydantic_model_to_task(import_pydantic_model(Path(named["file"]), named["name"]))
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        if path.suffix == ".py":
            raise UsageError(f"name the Pydantic model in that file, as in {path}:Event")
        return _read_task_file(path)
    if isinstance(source, type) and issubclass(source, BaseModel):
        return pydantic_model_to_task(source)
    try:
        task = Task.model_validate(dict(source) if isinstance(source, Mapping) else source)
    except ValidationError as error:
        raise UsageError(f"the task: {explain_error(error)}") from None
    task_examples_to_documents(task)
    return task


def is_task_file_argument(word: str) -> bool:
    """Tell whether a command-line argument names a task definition file, and not input texts."""
    path = Path(word)
    if path.suffix.lower() != ".json":
        return path.suffix.lower() in (".yaml", ".yml") or bool(_CLASS_IN_FILE.fullmatch(word))
    with suppress(OSError, UsageError, ValueError, AttributeError, RecursionError):
        if path.stat().st_size < _LARGEST_TASK_FILE:
            return {"instruction", "fields"} <= set(json.loads(read_text(path)).keys())
    return False


def _read_task_file(path: Path) -> Task:
    file = YamlFile.read(path)
    task = file.validate_as(Task, name=path.stem)
    try:
        task_examples_to_documents(task)
    except InvalidTaskExampleError as error:
        raise file.error(("examples", error.index), str(error)) from None
    return task
