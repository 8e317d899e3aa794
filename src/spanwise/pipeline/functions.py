"""Extract in a single call. Each function makes a pipeline, uses it once, and closes it."""

from collections.abc import Iterable, Iterator
from typing import Any, overload

from spanwise.benchmarks.dataset import Dataset
from spanwise.core.concurrency.loops import run_sync
from spanwise.core.document import Document
from spanwise.core.task import Task
from spanwise.extractors.estimate import Estimate
from spanwise.io.objects import Text
from spanwise.io.tasks import TaskSource
from spanwise.pipeline.pipeline import Pipeline


def load_task(source: TaskSource) -> Task:
    """Load and check a task, from a task file, a built-in name, a Pydantic model or a dict.

    Every other function takes any of these as its task.

    >>> list(load_task("examples/adverse-events.yaml").fields)
    ['drug', 'effect']
    >>> load_task({"instruction": "Find the places.", "fields": {"place": "mention"}}).many
    True
    """
    return Dataset.load(source).task


@overload
def extract(task: TaskSource, texts: Text, **settings: Any) -> Document: ...
@overload
def extract(task: TaskSource, texts: Iterable[Text], **settings: Any) -> list[Document]: ...
def extract(task: TaskSource, texts: Any, **settings: Any) -> Document | list[Document]:
    """Return a document with its records for one text, or a list of them for several texts.

    A document that went wrong says so in its `status`. If the model cannot be used at all, or the
    budget is spent, `ProviderError` is raised. For many calls, a `Pipeline` is faster.

    Args:
        texts: A string, a dict with "text" or a `Document`; an iterable of those; or a pandas,
            Polars or Arrow table, or one of its columns.
        settings: Those of `Pipeline`, and `text_column` and `id_column` for a table or dicts.

    >>> finder = "python:examples.wordlist:finder"
    >>> document = extract("examples/adverse-events.yaml", "Nausea on metformin.", model=finder)
    >>> [(str(record["drug"]), record["effect"].span) for record in document.records]
    [('metformin', (0, 6))]
    """
    extracted: Document | list[Document] = run_sync(aextract(task, texts, **settings))
    return extracted


@overload
async def aextract(task: TaskSource, texts: Text, **settings: Any) -> Document: ...
@overload
async def aextract(task: TaskSource, texts: Iterable[Text], **settings: Any) -> list[Document]: ...
async def aextract(task: TaskSource, texts: Any, **settings: Any) -> Document | list[Document]:
    """Do as `extract` does, on the caller's event loop.

    >>> import asyncio
    >>> finder = "python:examples.wordlist:finder"
    >>> asyncio.run(aextract("examples/adverse-events.yaml", "All is well.", model=finder)).records
    []
    """
    columns = _take_columns(settings)
    async with Pipeline(task, **settings) as pipeline:
        extracted: Document | list[Document] = await pipeline.aextract(texts, **columns)
    return extracted


def stream(task: TaskSource, texts: Iterable[Text], **settings: Any) -> Iterator[Document]:
    """Do as `extract` does, but yield each document as it is finished, in order.

    It reads ahead in your thread, so for texts that arrive one by one, call a `Pipeline` for each.

    >>> texts = (f"Nausea on day {day} of metformin." for day in range(3))
    >>> finder = "python:examples.wordlist:finder"
    >>> extracted = stream("examples/adverse-events.yaml", texts, model=finder)
    >>> sum(len(document.records) for document in extracted)
    3
    """
    columns = _take_columns(settings)
    return Pipeline(task, **settings).stream(texts, **columns)


def estimate(task: TaskSource, texts: Text | Iterable[Text], **settings: Any) -> Estimate:
    """Estimate what `extract` would take, without asking the model.

    The result has `documents`, `requests`, `input_tokens`, `output_tokens`, `cost`, `most_cost`
    and `seconds`.

    >>> estimate("examples/adverse-events.yaml", ["A rash.", "A cough."], votes=3).requests
    6
    """
    columns = _take_columns(settings)
    return Pipeline(task, **settings).estimate(texts, **columns)


def _take_columns(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: settings.pop(key, None) for key in ("text_column", "id_column")}
