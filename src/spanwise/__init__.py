"""Say what to extract, run any language model, and get every mention back with its offsets.

The names in `__all__` are the public API and are kept compatible. Everything else is internal.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING, Any

from spanwise.core.display import notebook as _notebook
from spanwise.core.version import __version__

if TYPE_CHECKING:
    from spanwise.api.documents import read, show, to_dataframe, write
    from spanwise.api.extracting import aextract, estimate, extract, load_task, stream
    from spanwise.api.facts import count_facts
    from spanwise.api.linking import link
    from spanwise.api.measuring import aevaluate, evaluate, score
    from spanwise.api.pipeline import Pipeline
    from spanwise.api.reporting import compare, write_report
    from spanwise.api.series import evaluate_all, study
    from spanwise.api.training import train
    from spanwise.core.document import Document
    from spanwise.core.errors import ProviderError, RequestError, SpanwiseError, UsageError
    from spanwise.core.mention import Mention
    from spanwise.core.recipe import Recipe
    from spanwise.core.task import Task
    from spanwise.evaluation.result import Evaluation
    from spanwise.models.protocol import Model, Reply, Request
    from spanwise.models.settings import ModelSettings
    from spanwise.scoring.result import Result

__all__ = [
    "Document",
    "Evaluation",
    "Mention",
    "Model",
    "ModelSettings",
    "Pipeline",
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
    "compare",
    "count_facts",
    "estimate",
    "evaluate",
    "evaluate_all",
    "extract",
    "link",
    "load_task",
    "read",
    "score",
    "show",
    "stream",
    "study",
    "to_dataframe",
    "train",
    "write",
    "write_report",
]

_NAMES_BY_MODULE = {
    "api.documents": ("read", "show", "to_dataframe", "write"),
    "api.extracting": ("aextract", "estimate", "extract", "load_task", "stream"),
    "api.facts": ("count_facts",),
    "api.linking": ("link",),
    "api.measuring": ("aevaluate", "evaluate", "score"),
    "api.pipeline": ("Pipeline",),
    "api.reporting": ("compare", "write_report"),
    "api.series": ("evaluate_all", "study"),
    "api.training": ("train",),
    "core.document": ("Document",),
    "core.errors": ("ProviderError", "RequestError", "SpanwiseError", "UsageError"),
    "core.mention": ("Mention",),
    "core.recipe": ("Recipe",),
    "core.task": ("Task",),
    "evaluation.result": ("Evaluation",),
    "models.protocol": ("Model", "Reply", "Request"),
    "models.settings": ("ModelSettings",),
    "scoring.result": ("Result",),
}


def __getattr__(name: str) -> object:
    """Import a public name on first use, so that `--help` does not wait for NumPy and Pydantic."""
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(_import_module(f"spanwise.{module}"), name)
    raise AttributeError(f"module 'spanwise' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__


def _render_in_notebook(value: Any) -> str:
    from spanwise.report.pages.notebook import display

    return display(value)._repr_html_()


_notebook.render = _render_in_notebook
