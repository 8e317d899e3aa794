"""Extract in a single call. Each function makes a pipeline, uses it once, and closes it."""

from collections.abc import Iterator
from typing import Any, overload

from spanwise.benchmarks.dataset import Dataset
from spanwise.core.concurrency.loops import run_sync
from spanwise.core.document import Document
from spanwise.core.task import Task
from spanwise.extractors.estimate import CostEstimate
from spanwise.io.objects import Text, Texts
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
def extract(task: TaskSource, texts: Texts, **settings: Any) -> list[Document]: ...
def extract(task: TaskSource, texts: Any, **settings: Any) -> Document | list[Document]:
    """Extract records from one text or several, and return a document or a list of them.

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
async def aextract(task: TaskSource, texts: Texts, **settings: Any) -> list[Document]: ...
async def aextract(task: TaskSource, texts: Any, **settings: Any) -> Document | list[Document]:
    """Extract records from texts asynchronously, with the arguments and result of `extract`.

    >>> import asyncio
    >>> finder = "python:examples.wordlist:finder"
    >>> asyncio.run(aextract("examples/adverse-events.yaml", "All is well.", model=finder)).records
    []
    """
    columns = _pop_column_arguments(settings)
    async with Pipeline(task, **settings) as pipeline:
        extracted: Document | list[Document] = await pipeline.aextract(texts, **columns)
    return extracted


def stream(task: TaskSource, texts: Texts, **settings: Any) -> Iterator[Document]:
    """Extract records from texts lazily, yielding each finished document in input order.

    It takes what `extract` does. It reads ahead in your thread, so for texts that arrive one by
    one, call a `Pipeline` for each.

    >>> texts = (f"Nausea on day {day} of metformin." for day in range(3))
    >>> finder = "python:examples.wordlist:finder"
    >>> extracted = stream("examples/adverse-events.yaml", texts, model=finder)
    >>> sum(len(document.records) for document in extracted)
    3
    """
    columns = _pop_column_arguments(settings)
    return Pipeline(task, **settings).stream(texts, **columns)


def estimate(task: TaskSource, texts: Text | Texts, **settings: Any) -> CostEstimate:
    """Estimate an extraction's requests, tokens, cost and time, without calling the model.

    The result has `documents`, `requests`, `input_tokens`, `output_tokens`, `cost`, `most_cost` and
    `seconds`.

    >>> estimate("examples/adverse-events.yaml", ["A rash.", "A cough."], votes=3).requests
    6
    """
    columns = _pop_column_arguments(settings)
    return Pipeline(task, **settings).estimate(texts, **columns)


def _pop_column_arguments(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: settings.pop(key, None) for key in ("text_column", "id_column")}
