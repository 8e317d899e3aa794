"""Extract in a single call. Each function makes a pipeline, uses it once, and closes it."""

from collections.abc import Iterable, Iterator
from typing import Any, Unpack, overload

from spanwise.benchmarks.dataset import Dataset
from spanwise.core.concurrency.loops import run_sync
from spanwise.core.document import Document
from spanwise.core.task import Task
from spanwise.extractors.estimate import Estimate
from spanwise.io.objects import Text
from spanwise.io.tasks import TaskSource
from spanwise.pipeline.arguments import Columns, ExtractArguments, refuse_unknown
from spanwise.pipeline.pipeline import Pipeline


def load_task(source: TaskSource) -> Task:
    """Load and check a task, from a task file, a built-in name, a Pydantic model or a dict."""
    return Dataset.load(source).task


@overload
def extract(task: TaskSource, texts: Text, **options: Unpack[ExtractArguments]) -> Document: ...  # type: ignore[overload-overlap]
@overload
def extract(
    task: TaskSource, texts: Iterable[Text], **options: Unpack[ExtractArguments]
) -> list[Document]: ...
def extract(
    task: TaskSource, texts: Any, **options: Unpack[ExtractArguments]
) -> Document | list[Document]:
    """Return a document with its records for one text, or a list of them for several texts.

    Args:
        task: Anything that `load_task` takes.
        texts: A string, a dict with "text" or a `Document`; an iterable of those; or a table.
        text_column, id_column: The keys or the columns of the text and the id, if not obvious.
        model: A name such as `openai:NAME`, a `ModelSettings`, or an object with an `ask` or an
            `extract` method. The default is the embedded model.
        recipe: How to prompt the model, such as `Recipe(shots=3)`.
        demos: Labelled documents to show the model, or a file of them.
        vocabulary, synonyms: What to link mentions to, as in `link`.

    A document that went wrong says so in its `status`. If the model cannot be used at all,
    or the budget is spent, `ProviderError` is raised, and its `documents` are those that were
    finished. For many calls with the same task and model, a `Pipeline` is faster.
    """
    found: Document | list[Document] = run_sync(aextract(task, texts, **options))
    return found


@overload
async def aextract(  # type: ignore[overload-overlap]
    task: TaskSource, texts: Text, **options: Unpack[ExtractArguments]
) -> Document: ...
@overload
async def aextract(
    task: TaskSource, texts: Iterable[Text], **options: Unpack[ExtractArguments]
) -> list[Document]: ...
async def aextract(
    task: TaskSource, texts: Any, **options: Unpack[ExtractArguments]
) -> Document | list[Document]:
    """Do as `extract` does, on the caller's event loop."""
    async with _make_pipeline(task, options) as pipeline:
        found: Document | list[Document] = await pipeline.aextract(texts, **_columns(options))
    return found


def stream(
    task: TaskSource, texts: Iterable[Text], **options: Unpack[ExtractArguments]
) -> Iterator[Document]:
    """Do as `extract` does, but yield each document as it is finished, in order."""
    return _make_pipeline(task, options).stream(texts, **_columns(options))


def estimate(
    task: TaskSource, texts: Text | Iterable[Text], **options: Unpack[ExtractArguments]
) -> Estimate:
    """Estimate the requests, tokens, cost and time of `extract`, without asking the model."""
    return _make_pipeline(task, options).estimate(texts, **_columns(options))


def _columns(options: ExtractArguments) -> Columns:
    return {"text_column": options.get("text_column"), "id_column": options.get("id_column")}


def _make_pipeline(task: TaskSource, options: ExtractArguments) -> Pipeline:
    refuse_unknown(options, ExtractArguments)
    arguments: dict[str, Any] = {k: v for k, v in options.items() if k not in _columns(options)}
    return Pipeline(task, **arguments)
