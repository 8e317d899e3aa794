"""Call a user's `extract(documents)`, and check its records as any model's are checked."""

import asyncio
import inspect
import threading
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from spanwise.core.concurrency.loops import call_user_code
from spanwise.core.confidence import parse_confidence
from spanwise.core.document import Document
from spanwise.core.errors import (
    ProviderError,
    SpanwiseError,
    UsageError,
    UserCodeError,
    describe_exception,
)
from spanwise.core.grounding.grounder import RecordGrounder
from spanwise.core.grounding.items import AnswerToItemMatcher, find_answered_item_by_number
from spanwise.core.grounding.validate import (
    InvalidRecordError,
    MentionOffsetError,
    Validator,
    quote_briefly,
)
from spanwise.core.record import CONFIDENCE, Record
from spanwise.core.task import ITEM, Task
from spanwise.extractors.base import Extractor, ExtractorSession
from spanwise.extractors.outcome import ExtractionOutcome
from spanwise.extractors.passages import PassageExtractionResult, mark_failed, merge_passage_results
from spanwise.extractors.provenance import Provenance
from spanwise.extractors.resources import SharedJobResources

_DEFAULT_BATCH_SIZE = 32


@dataclass(frozen=True)
class CustomExtractor(Extractor):
    """An extractor whose model is any object with `extract(documents)`."""

    task: Task
    provenance: Provenance
    load: Callable[[], Any]
    """A function that returns the user's object. Each of Ray's workers calls it for itself."""
    concurrency: int | None

    @asynccontextmanager
    async def open(self, resources: SharedJobResources) -> AsyncIterator[ExtractorSession]:
        yield CustomExtractorSession(self)


class _InvalidExtractorOutputError(SpanwiseError):
    """An error for a user's `extract` that did not return a list of records for each document."""


class CustomExtractorSession(ExtractorSession):
    """A session that runs a user's own extractor. An error fails only the document at fault."""

    def __init__(self, extractor: CustomExtractor) -> None:
        model = extractor.load()
        self.batch_size = _get_positive_int_attribute(model, "batch_size", _DEFAULT_BATCH_SIZE)
        self.concurrency = extractor.concurrency or _get_positive_int_attribute(
            model, "concurrency", 1
        )
        revision = getattr(model, "revision", None)
        self._provenance = replace(
            extractor.provenance, revision=revision if isinstance(revision, str) else None
        )
        self._task = extractor.task
        self._extract = model.extract
        self._slots = asyncio.Semaphore(self.concurrency)
        self._threads = threading.Semaphore(self.concurrency)
        """A separate limit for threads, since a thread runs on when its call is cancelled."""

    def describe(self) -> Provenance:
        return self._provenance

    async def extract(self, documents: Sequence[Document]) -> list[ExtractionOutcome]:
        """Run a user's extractor on a batch. If it raises, retry each document on its own."""
        try:
            answers = await self._call(documents)
        except ProviderError:
            raise
        except _InvalidExtractorOutputError as error:
            reason = f"returned {error}"
        except UserCodeError as error:
            reason = f"raised {error}"
        except SpanwiseError as error:
            reason = f"raised {describe_exception(error)}"
        else:
            return list(map(self._ground, documents, answers))
        if len(documents) == 1:
            return [self._fail(documents[0], reason)]
        return [outcome for document in documents for outcome in await self.extract([document])]

    async def _call(self, documents: Sequence[Document]) -> list[list[Any]]:
        copies = [document.model_copy(deep=True) for document in documents]
        is_async = inspect.iscoroutinefunction(self._extract)
        async with self._slots:
            answers: list[list[Any]] = await call_user_code(
                self._call_async if is_async else self._call_in_thread, copies
            )
        return answers

    async def _call_async(self, documents: list[Document]) -> list[list[Any]]:
        given = list(documents)
        return _extractor_output_to_json(await self._extract(given), documents, given)

    def _call_in_thread(self, documents: list[Document]) -> list[list[Any]]:
        """Call a user's synchronous `extract` in a worker thread, and convert its result to JSON.

        The conversion is in the thread too, since a generator does its work only as it is read.
        """
        given = list(documents)
        with self._threads:
            return _extractor_output_to_json(self._extract(given), documents, given)

    def _ground(self, document: Document, raw_records: list[Any]) -> ExtractionOutcome:
        task = self._task
        matcher = AnswerToItemMatcher(task, document.given, Validator(keep_offsets=True))

        def find_item(raw: Any) -> Record:
            if isinstance(raw, dict) and ITEM not in raw:
                return matcher.find(raw)
            return find_answered_item_by_number(task, document.given, raw)

        grounder = RecordGrounder(task, document, keep_offsets=True, find_item=find_item)
        try:
            if not task.has_confidence_field:
                _check_confidence_range(raw_records)
            grounded = grounder.ground(
                [_move_offsets_into_mention(task, raw) for raw in raw_records]
            )
        except MentionOffsetError as error:
            return self._fail(document, f"returned wrong offsets: {error}")
        except InvalidRecordError as error:
            return self._fail(document, f"returned {error}")
        problem = grounder.describe_missing_answers(grounded)
        result = PassageExtractionResult(
            (0, len(document.text)),
            grounded.records,
            grounded.rejected,
            problem,
            is_usable=bool(grounded.records) or not problem,
        )
        return ExtractionOutcome(merge_passage_results(task, document, [result]))

    def _fail(self, document: Document, reason: str) -> ExtractionOutcome:
        failed = mark_failed(document, f"{self._provenance.model} {reason}")
        return ExtractionOutcome(failed, request_failed=True)


def _move_offsets_into_mention(task: Task, raw: Any) -> Any:
    """Move a record's top-level `start` and `end` offsets into its only mention field.

    Taggers often return the offsets beside the mention's text.
    """
    mentions = [name for name, field in task.fields.items() if field.kind == "mention"]
    offsets = {"start", "end"}
    if not isinstance(raw, dict) or len(mentions) != 1 or offsets & task.all_fields.keys():
        return raw
    (name,) = mentions
    if not (isinstance(raw.get(name), str) and offsets <= raw.keys()):
        return raw
    return raw | {name: {"text": raw[name], "start": raw["start"], "end": raw["end"]}}


def _extractor_output_to_json(
    answers: Any, sent: list[Document], given: list[Document]
) -> list[list[Any]]:
    """Convert a user-written extractor's output to a list of JSON records for each document.

    `sent` is the original list of documents, and `given` is the copy that the extractor received.
    If the extractor reordered that copy, no result can be trusted.
    """
    remedy = "return a list of records for each document"
    if not _is_list_like(answers):
        raise _InvalidExtractorOutputError(f"{_describe_value_type(answers)}; {remedy}")
    lists = [answer.records if _is_document_with_records(answer) else answer for answer in answers]
    if len(lists) != len(sent):
        raise _InvalidExtractorOutputError(
            f"{len(lists)} results for {len(sent)} document; {remedy}"
        )
    if len(sent) > 1 and given != sent:
        raise _InvalidExtractorOutputError("results for a list that it had changed")
    if malformed := [records for records in lists if not _is_list_like(records)]:
        raise _InvalidExtractorOutputError(
            f"{_describe_value_type(malformed[0])} for the document; {remedy}"
        )
    return [
        to_jsonable_python(list(records), by_alias=False, fallback=_numpy_to_python)
        for records in lists
    ]


def _numpy_to_python(value: Any) -> Any:
    """Convert a NumPy or PyTorch value, such as an offset or a score, to plain Python numbers."""
    if not hasattr(value, "tolist"):
        raise _InvalidExtractorOutputError(
            f"{_describe_value_type(value)} in a record; use strings, numbers and dicts"
        )
    return value.tolist()


def _check_confidence_range(raw_records: list[Any]) -> None:
    for raw in raw_records:
        if isinstance(raw, dict) and (given := raw.get(CONFIDENCE)) is not None:
            confidence = parse_confidence(given)
            if confidence is None or not 0 <= confidence <= 1:
                raise InvalidRecordError(
                    f"the confidence {quote_briefly(given)}; give a number from 0 to 1"
                )


def _is_document_with_records(value: Any) -> bool:
    return isinstance(value, Document) and "records" in value.model_fields_set


def _is_list_like(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | dict | BaseModel)


def _describe_value_type(value: Any) -> str:
    return "None" if value is None else f"a value of type {type(value).__name__}"


def _get_positive_int_attribute(model: Any, name: str, default: int) -> int:
    value = getattr(model, name, default)
    if not isinstance(value, int) or value < 1:
        raise UsageError(f"the extractor's {name} is {value!r}; make it a whole number above 0")
    return value
