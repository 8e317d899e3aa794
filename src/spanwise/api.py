"""The functions that `spanwise` exports."""

import gc
import os
from collections.abc import AsyncGenerator, Iterable, Iterator, Mapping
from contextlib import aclosing, contextmanager
from pathlib import Path
from typing import Any, TypedDict, Unpack, overload

from spanwise.core.document import Document
from spanwise.core.errors import UsageError, suggest
from spanwise.core.recipe import Recipe
from spanwise.core.task import Match, Task
from spanwise.data.dataset import Assignment, TaskSource
from spanwise.data.documents import Labelled, Text, as_inputs, bound, from_python, warn_of_flaws
from spanwise.evaluation.evaluator import Selection, Trial
from spanwise.evaluation.result import Evaluation
from spanwise.extraction.outcome import Outcome
from spanwise.formats.files import find_files
from spanwise.formats.inputs import DocumentReader
from spanwise.formats.located import raise_error
from spanwise.formats.output import document_writer
from spanwise.formats.tables.flatten import Table
from spanwise.models.connect import ModelSettings
from spanwise.models.protocol import Model
from spanwise.report.pages.notebook import Display, display
from spanwise.report.pages.page import documents_page
from spanwise.runs.extraction import extraction_job, run_extraction
from spanwise.runs.streams import at_hand, iterate, wait_for

_Path = str | os.PathLike[str]


class _Asking(TypedDict, total=False):
    model: str | ModelSettings | Model
    recipe: Recipe
    demos: Labelled | None


class _Extracting(_Asking, total=False):
    text_column: str | None


class _Measuring(TypedDict, total=False):
    gold: Labelled | None
    data: _Path | None
    split: str | None
    limit: int | None
    match: Match | None
    threshold: float | None
    out: _Path | None


class _Evaluating(_Asking, _Measuring):
    pass


def load_task(source: TaskSource) -> Task:
    """A checked task, from a task file, a built-in name, a Pydantic model or a dict."""
    return Assignment.of(source).task


@overload
def extract(task: TaskSource, texts: Text, **options: Unpack[_Extracting]) -> Document: ...  # type: ignore[overload-overlap]
@overload
def extract(
    task: TaskSource, texts: Iterable[Text], **options: Unpack[_Extracting]
) -> list[Document]: ...
def extract(
    task: TaskSource, texts: Any, **options: Unpack[_Extracting]
) -> Document | list[Document]:
    """The records in one text, or in each of several.

    Args:
        task: Anything that `load_task` takes.
        texts: A string, a dict with "text" or a `Document`; an iterable of those; or a DataFrame.
        text_column: The key or column that holds the text, if it is not plain which.
        model: A name such as `openai:NAME`, `ModelSettings` or a `Model`. Default: embedded.
        recipe: How to ask, such as `Recipe(shots=3)`.
        demos: Labelled documents to show the model, or a file of them.

    A document that went wrong says so in its `status`. If the model cannot be used at all,
    `ProviderError` is raised; the replies so far stay in the cache.
    """
    found: Document | list[Document] = wait_for(aextract(task, texts, **options))
    return found


@overload
async def aextract(task: TaskSource, texts: Text, **options: Unpack[_Extracting]) -> Document: ...  # type: ignore[overload-overlap]
@overload
async def aextract(
    task: TaskSource, texts: Iterable[Text], **options: Unpack[_Extracting]
) -> list[Document]: ...
async def aextract(
    task: TaskSource, texts: Any, **options: Unpack[_Extracting]
) -> Document | list[Document]:
    """`extract`, to be awaited."""
    async with aclosing(_outcomes(task, texts, options)) as outcomes:
        documents = [outcome.document async for outcome in outcomes]
    return documents[0] if _is_one(texts) else documents


def stream(
    task: TaskSource, texts: Iterable[Text], **options: Unpack[_Extracting]
) -> Iterator[Document]:
    """`extract` for more texts than fit in memory: each document as it is done, in order."""
    return (outcome.document for outcome in iterate(_outcomes(task, texts, options)))


def evaluate(task: TaskSource, **options: Unpack[_Evaluating]) -> Evaluation:
    """Extract from labelled documents, and score the result against their labels.

    Takes `model`, `recipe` and `demos` as `extract` does.

    Args:
        task: A benchmark's name, or any task together with `gold`.
        gold: Labelled documents, or a file, folder or DataFrame of them.
        data: Your own copy of a benchmark's files.
        split: Of a benchmark. Default: test.
        limit: Score a seeded sample of this many documents.
        match: How mentions compare, in place of the task's own choice.
        threshold: The similarity that soft matching must exceed. Default: 0.5.
        out: Write a run folder here.
    """
    return wait_for(aevaluate(task, **options))


async def aevaluate(task: TaskSource, **options: Unpack[_Evaluating]) -> Evaluation:
    """`evaluate`, to be awaited."""
    _refuse_unknown(options, _Evaluating)
    demos = options.get("demos")
    trial = _trial(task, options.get("recipe"), options, [demos])
    return await trial.run(_model(options), trial.demonstrations(demos))


def score(
    task: TaskSource,
    *,
    replies: _Path | None = None,
    predictions: Labelled | None = None,
    answered_only: bool = False,
    recipe: Recipe | None = None,
    **options: Unpack[_Measuring],
) -> Evaluation:
    """Score recorded replies, or documents with predicted records. No model is asked.

    Gold documents without an answer count as misses, unless `answered_only`. The other options
    are those of `evaluate`.
    """
    _refuse_unknown(options, _Measuring)
    with _without_collector():
        trial = _trial(task, recipe, options, [replies, predictions])
        return trial.score(_path(replies), predictions, answered_only=answered_only)


def read(
    source: _Path | Iterable[_Path],
    *,
    task: TaskSource | None = None,
    text_column: str | None = None,
) -> list[Document]:
    """The documents in files, folders or patterns, with any records that they have.

    With `task`, the files are labelled ones, and their records take its shape and are checked.
    """
    paths = [source] if isinstance(source, str | os.PathLike) else source
    shape = None if task is None else load_task(task)
    files = find_files(map(Path, paths), raise_error)
    found = list(DocumentReader(shape, labelled=True, column=text_column).read(files))
    if not found:
        raise UsageError("the input holds no documents; check that it is the right one")
    if shape:
        warn_of_flaws(found := [bound(shape, each, verbatim=False) for each in found])
    return [each.value for each in found]


def write(
    documents: Iterable[Document],
    path: _Path,
    *,
    task: TaskSource | None = None,
    format: str | None = None,
) -> None:
    """Write documents in the format that the path's ending names, or else in `format`.

    What the format cannot hold is logged as a warning. `task` tells labels from free text.
    """
    with document_writer(
        Path(path), None if task is None else load_task(task), format, documents_page
    ) as add:
        for document in documents:
            add(document)


def show(results: Evaluation | Document | Iterable[Document]) -> Display:
    """What a notebook displays as the report, or as highlighted documents. Its `html` is a page."""
    return display(results)


def to_dataframe(documents: Iterable[Document]) -> Any:
    """A pandas DataFrame with a record on each row, as a spreadsheet would have them."""
    try:
        import pandas
    except ImportError:
        raise UsageError("a DataFrame needs pandas; run pip install pandas") from None
    table = Table(list(documents), None, None)
    return pandas.DataFrame(list(table), columns=table.columns).convert_dtypes()


def _outcomes(task: TaskSource, texts: Any, options: _Extracting) -> AsyncGenerator[Outcome, None]:
    _refuse_unknown(options, _Extracting)
    assignment = Assignment.of(task)
    inputs = as_inputs(
        assignment.task,
        from_python([texts] if _is_one(texts) else texts, options.get("text_column")),
    )
    recipe = options.get("recipe") or Recipe()
    job = extraction_job(assignment, _model(options), recipe, options.get("demos"))
    return run_extraction(job, at_hand(inputs))


def _trial(
    task: TaskSource, recipe: Recipe | None, options: _Measuring, inputs: Iterable[object]
) -> Trial:
    selection = Selection(
        gold=options.get("gold"),
        data=_path(options.get("data")),
        split=options.get("split"),
        limit=options.get("limit"),
        match=options.get("match"),
        threshold=options.get("threshold"),
    )
    return Trial(task, selection, recipe or Recipe(), out=_path(options.get("out")), inputs=inputs)


@contextmanager
def _without_collector() -> Iterator[None]:
    """Scoring makes many small objects and no cycles. Looking for some took a third of its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _model(options: _Asking) -> ModelSettings:
    model = options.get("model") or ModelSettings()
    if isinstance(model, ModelSettings):
        return model
    return ModelSettings(name=model) if isinstance(model, str) else ModelSettings(own=model)


def _is_one(texts: object) -> bool:
    return isinstance(texts, str | Mapping | Document)


def _path(path: _Path | None) -> Path | None:
    return None if path is None else Path(path)


def _refuse_unknown(options: Mapping[str, object], known: type) -> None:
    for name in options.keys() - known.__annotations__.keys():
        raise TypeError(f"unexpected argument '{name}'; {suggest(name, known.__annotations__)}")
