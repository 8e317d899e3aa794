"""Say what to extract, run any language model, and get every mention back with its offsets.

The names in `__all__` are the public API and are kept compatible. Everything else is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from spanwise.core.version import __version__

if TYPE_CHECKING:
    from spanwise.api import (
        aevaluate,
        aextract,
        evaluate,
        extract,
        load_task,
        read,
        score,
        show,
        stream,
        to_dataframe,
        write,
    )
    from spanwise.core.document import Document, Mention
    from spanwise.core.errors import ProviderError, RequestError, SpanwiseError, UsageError
    from spanwise.core.recipe import Recipe
    from spanwise.core.task import Task
    from spanwise.evaluation.result import Evaluation
    from spanwise.models.connect import ModelSettings
    from spanwise.models.protocol import Model, Reply, Request
    from spanwise.scoring.result import Result

__all__ = [
    "Document",
    "Evaluation",
    "Mention",
    "Model",
    "ModelSettings",
    "ProviderError",
    "Recipe",
    "Reply",
    "Request",
    "RequestError",
    "Result",
    "SpanwiseError",
    "Task",
    "UsageError",
    "__version__",
    "aevaluate",
    "aextract",
    "evaluate",
    "extract",
    "load_task",
    "read",
    "score",
    "show",
    "stream",
    "to_dataframe",
    "write",
]

_HOMES = ("core.errors", "core.document", "models.protocol", "api", "scoring.result")


def __getattr__(name: str) -> object:
    """Import on first use, so that `spanwise --help` does not wait for NumPy and pydantic."""
    if name in __all__:
        modules = (import_module(f"spanwise.{home}") for home in _HOMES)
        return next(getattr(module, name) for module in modules if hasattr(module, name))
    raise AttributeError(f"module 'spanwise' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
