"""Say what to extract, run any language model, and get every mention back with its offsets.

The names in `__all__` are the public API and are kept compatible. Everything else is internal.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING, Any

from spanwise.core.display import notebook as _notebook
from spanwise.core.version import __version__

if TYPE_CHECKING:
    from spanwise.core.document import Document
    from spanwise.core.errors import ProviderError, RequestError, SpanwiseError, UsageError
    from spanwise.core.mention import Mention
    from spanwise.core.recipe import Recipe
    from spanwise.core.task import Task
    from spanwise.display.functions import compare, write_report
    from spanwise.evaluation.functions import aevaluate, evaluate, score
    from spanwise.evaluation.result import Evaluation
    from spanwise.evaluation.series_functions import evaluate_all, study
    from spanwise.extractors.llm.providers.protocol import Model, Reply, Request
    from spanwise.extractors.llm.providers.settings import ModelSettings
    from spanwise.facts.functions import count_facts
    from spanwise.pipeline.documents import read, show, to_dataframe, write
    from spanwise.pipeline.functions import aextract, estimate, extract, load_task, stream
    from spanwise.pipeline.linking import link
    from spanwise.pipeline.pipeline import Pipeline
    from spanwise.scoring.result import Result
    from spanwise.training.train import train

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
    "pipeline.documents": ("read", "show", "to_dataframe", "write"),
    "pipeline.functions": ("aextract", "estimate", "extract", "load_task", "stream"),
    "facts.functions": ("count_facts",),
    "pipeline.linking": ("link",),
    "evaluation.functions": ("aevaluate", "evaluate", "score"),
    "pipeline.pipeline": ("Pipeline",),
    "display.functions": ("compare", "write_report"),
    "evaluation.series_functions": ("evaluate_all", "study"),
    "training.train": ("train",),
    "core.document": ("Document",),
    "core.errors": ("ProviderError", "RequestError", "SpanwiseError", "UsageError"),
    "core.mention": ("Mention",),
    "core.recipe": ("Recipe",),
    "core.task": ("Task",),
    "evaluation.result": ("Evaluation",),
    "extractors.llm.providers.protocol": ("Model", "Reply", "Request"),
    "extractors.llm.providers.settings": ("ModelSettings",),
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
    from spanwise.display.pages.notebook import display

    return display(value)._repr_html_()


_notebook.render = _render_in_notebook
