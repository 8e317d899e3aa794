"""The pipeline: a task, an extractor, and the steps that follow it."""

import weakref
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, aclosing
from dataclasses import replace
from functools import cached_property
from operator import length_hint
from pathlib import Path
from typing import Any, Self, overload

from spanwise.core import hooks
from spanwise.core.concurrency.loops import iterate_async_generator, run_sync
from spanwise.core.concurrency.streams import to_async_iterator
from spanwise.core.document import Document
from spanwise.core.errors import ProviderError, UsageError
from spanwise.core.settings import PathLike
from spanwise.extractors.base import Extractor, ExtractorSession
from spanwise.extractors.estimate import CostEstimate, estimate_cost_from_sample
from spanwise.extractors.providers.protocol import Message
from spanwise.extractors.providers.settings import LlmServerSettings
from spanwise.io.files import to_path_list
from spanwise.io.labelled import LabelledSource
from spanwise.io.objects import Text, Texts, python_objects_to_documents
from spanwise.io.settings import InputSettings
from spanwise.io.tables.sheet import InputColumns
from spanwise.io.tasks import TaskSource
from spanwise.io.texts import to_extractor_inputs
from spanwise.pipeline.config import Config
from spanwise.pipeline.document_list import DocumentList
from spanwise.pipeline.files import FileExtractionJob, OutputOptions
from spanwise.pipeline.pool import ExtractorSessionPool
from spanwise.pipeline.session import open_extraction_session
from spanwise.pipeline.settings import PIPELINE_SETTINGS, ModelChoice
from spanwise.pipeline.summary import JobSummary
from spanwise.steps.base import PipelineStep
from spanwise.steps.choice import build_postprocessing_steps
from spanwise.steps.linking.settings import LinkingSettings


class Pipeline:
    """A task and a model that stay ready for many calls. Threads and coroutines may share it.

    It connects to the model on the first call, and stays connected until it is closed.

    Args:
        task: Anything that `load_task` takes.
        model: What `--model` takes, a `ModelSettings`, or an object of your own.
        demos: Labelled documents to show a language model, as a file, a list or a DataFrame.
        settings: Any other top-level keys of a configuration, such as `shots` and `vocabulary`.
            `recipe` may also be a `Recipe`.

    >>> finder = "python:examples.wordlist:finder"
    >>> with Pipeline("examples/adverse-events.yaml", model=finder) as pipeline:
    ...     document = pipeline.extract("Nausea on metformin.")
    >>> document.records[0]["drug"]
    Mention(text='metformin', start=10, end=19)
    """

    def __init__(
        self,
        task: TaskSource,
        *,
        model: Any = None,
        demos: LabelledSource | None = None,
        **settings: Any,
    ) -> None:
        self._configure(Config(), task=task, model=model, demos=demos, **settings)
        self.check()

    @classmethod
    def from_config(cls, config: PathLike | Config, **settings: Any) -> Self:
        """Open the pipeline that a configuration file describes. `settings` override the file.

        Demonstrations and vocabularies are read on the first call, or by `check`.

        >>> Pipeline.from_config("examples/config.yaml", min_confidence=0.5).task.name
        'adverse-events'
        """
        pipeline = cls.__new__(cls)
        pipeline._configure(
            config if isinstance(config, Config) else Config.read(config), **settings
        )
        return pipeline

    def _configure(self, config: Config, /, **settings: Any) -> None:
        config = config.with_arguments(settings, *PIPELINE_SETTINGS)
        self.dataset = config.load_dataset()
        self.task = self.dataset.task
        self.config = config.drop_unused()
        self._input = self.config[InputSettings]
        self.sessions = ExtractorSessionPool()
        weakref.finalize(self, self.sessions.close)
        if self.config[LlmServerSettings].batch and self.config[ModelChoice].ray:
            raise UsageError(
                "give either --batch or --ray; a batch runs on the provider's machines"
            )

    @cached_property
    def extractor(self) -> Extractor:
        # Ray's workers get the extractor, and may be unable to import the user's Pydantic model.
        dataset = replace(self.dataset, task=self.task.with_pydantic_model(None))
        return self.config.extractor.build(self.config.model.name, dataset)

    @cached_property
    def steps(self) -> list[PipelineStep]:
        scored = self.dataset.gold.chosen if self.dataset.gold else ()
        minimum = self.config.extractor.min_confidence
        return build_postprocessing_steps(self.task, minimum, self.config[LinkingSettings], scored)

    def check(self) -> None:
        """Load the few-shot examples and vocabularies now, and raise an error if any is wrong."""
        _ = self.extractor, self.steps

    def open(self) -> AbstractAsyncContextManager[ExtractorSession]:
        """Open an extraction session, locally or on Ray, that post-processes its results."""
        return open_extraction_session(self.config, self.extractor, self.steps)

    @overload
    def extract(self, texts: Text, **columns: str | None) -> Document: ...  # type: ignore[overload-overlap]
    @overload
    def extract(self, texts: Texts, **columns: str | None) -> list[Document]: ...
    def extract(self, texts: Any, **columns: str | None) -> Document | list[Document]:
        """Extract records from one text or several, and return a document or a list of them.

        It takes `texts`, `text_column` and `id_column` as `spanwise.extract` does.
        """
        # The texts are read in the caller's thread, which a database cursor may insist on.
        input_columns: InputColumns = {}
        inputs = list(self._read_texts(texts, input_columns, **columns))
        with hooks.load_display().show_notebook_progress(self.task.name, len(inputs)) as advance:
            documents = self.sessions.background_loop.run(self._collect(inputs, advance))
        return (
            documents[0]
            if _is_single_text(texts)
            else DocumentList(documents, self.task, input_columns)
        )

    @overload
    async def aextract(self, texts: Text, **columns: str | None) -> Document: ...  # type: ignore[overload-overlap]
    @overload
    async def aextract(self, texts: Texts, **columns: str | None) -> list[Document]: ...
    async def aextract(self, texts: Any, **columns: str | None) -> Document | list[Document]:
        """Extract records from texts asynchronously, with the same arguments as `extract`."""
        input_columns: InputColumns = {}
        inputs = self._read_texts(texts, input_columns, **columns)
        total = 1 if _is_single_text(texts) else length_hint(texts)
        with hooks.load_display().show_notebook_progress(self.task.name, total) as advance:
            documents = await self._collect(inputs, advance)
        return (
            documents[0]
            if _is_single_text(texts)
            else DocumentList(documents, self.task, input_columns)
        )

    def stream(self, texts: Texts, **columns: str | None) -> Iterator[Document]:
        """Extract lazily from more texts than fit in memory, yielding documents in order."""
        return iterate_async_generator(self._stream(self._read_texts(texts, {}, **columns)))

    def run(
        self,
        inputs: PathLike | Iterable[PathLike],
        out: PathLike,
        append: bool = False,
        *,
        redo: bool = False,
        format: str | None = None,
        limit: int | None = None,
        **input_settings: Any,
    ) -> JobSummary:
        """Extract from files into `out`, as `spanwise extract -o OUT` does, and count the work.

        With `append`, only the documents that `out` lacks are worked on, and with `redo` also those
        that another configuration made. `input_settings` are the keys of a configuration's `input`,
        such as `text_column`.

        >>> pipeline = Pipeline.from_config("examples/config.yaml")
        >>> pipeline.run("examples/notes.jsonl", "found.jsonl", append=True).documents
        3
        >>> pipeline.run("examples/notes.jsonl", "found.jsonl", append=True).documents
        0
        """
        output = OutputOptions(Path(out), format, append, redo=redo)
        job = self.plan_job(to_path_list(inputs), output, limit, **input_settings)
        job.run(
            job.open_output(), hooks.load_display().show_notebook_progress(self.task.name, None)
        )
        return job.summary

    def estimate_run(
        self,
        inputs: PathLike | Iterable[PathLike],
        out: PathLike,
        append: bool = False,
        *,
        redo: bool = False,
        format: str | None = None,
        limit: int | None = None,
        **input_settings: Any,
    ) -> CostEstimate:
        """Estimate what `run` would take with the same arguments, as `--dry-run` does."""
        output = OutputOptions(Path(out), format, append, redo=redo)
        job = self.plan_job(to_path_list(inputs), output, limit, **input_settings)
        return self.estimate_job(job)

    def estimate_job(self, job: FileExtractionJob) -> CostEstimate:
        return estimate_cost_from_sample(self.extractor.estimate, job.read_documents())

    def plan_job(
        self, paths: Sequence[Path], output: OutputOptions, limit: int | None, **input_settings: Any
    ) -> FileExtractionJob:
        """Check the files and the output of a job, and then the pipeline, which may be slower."""
        config = self.config.with_arguments(input_settings, InputSettings)
        job = FileExtractionJob(config, self.dataset, self.open, paths, output, limit)
        self.check()
        return job

    def estimate(self, texts: Text | Texts, **columns: str | None) -> CostEstimate:
        """Estimate the requests, tokens, cost and time of `extract`, without asking the model."""
        return estimate_cost_from_sample(
            self.extractor.estimate, self._read_texts(texts, {}, **columns)
        )

    def build_first_prompt(self, documents: Iterable[Document]) -> Sequence[Message]:
        """Return the chat messages of the first LLM request for some documents, as a preview."""
        with self.config.open_resources() as resources:
            return run_sync(self.extractor.build_first_prompt(documents, resources))

    def close(self) -> None:
        """Disconnect from the model, cancelling other threads' calls. A later call reconnects."""
        self.sessions.close()

    async def aclose(self) -> None:
        """Disconnect from the model, and wait for this event loop's connections to close."""
        await self.sessions.aclose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def _read_texts(
        self,
        texts: Any,
        input_columns: InputColumns,
        /,
        text_column: str | None = None,
        id_column: str | None = None,
    ) -> Iterator[Document]:
        self.check()
        several = [texts] if _is_single_text(texts) else texts
        columns = text_column or self._input.text_column, id_column or self._input.id_column
        return to_extractor_inputs(
            self.task, python_objects_to_documents(several, *columns, input_columns)
        )

    async def _stream(self, inputs: Iterable[Document]) -> AsyncGenerator[Document, None]:
        async with (
            self.sessions.use(self.open) as session,
            aclosing(session.stream(to_async_iterator(inputs))) as outcomes,
        ):
            async for outcome in outcomes:
                yield outcome.document

    async def _collect(
        self, inputs: Iterable[Document], advance: Callable[[], None]
    ) -> list[Document]:
        documents = []
        try:
            async for document in self._stream(inputs):
                documents.append(document)
                advance()
        except ProviderError as error:
            error.documents = DocumentList(documents, self.task)
            raise
        return documents


def _is_single_text(texts: object) -> bool:
    return isinstance(texts, str | Mapping | Document)
