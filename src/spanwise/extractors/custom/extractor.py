"""Call a user's `extract(documents)`, and check its records as any model's are checked."""

import asyncio
import inspect
import threading
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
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
from spanwise.core.grounding.grounder import Grounder
from spanwise.core.grounding.items import ItemMatcher, find_item_by_number
from spanwise.core.grounding.validate import InvalidRecord, OffsetError, Validator, quote
from spanwise.core.record import CONFIDENCE, Record
from spanwise.core.task import ITEM, Task
from spanwise.extractors.base import Extractor, Session
from spanwise.extractors.outcome import Outcome
from spanwise.extractors.passages import PassageResult, mark_failed, merge_passages
from spanwise.extractors.provenance import Provenance
from spanwise.extractors.resources import Resources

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
    async def open(self, resources: Resources) -> AsyncIterator[Session]:
        yield CustomSession(self)


class _ResultError(SpanwiseError):
    """A result of the user's `extract` that is not a list of records for each document."""


class CustomSession(Session):
    """A session with a user's object. Whatever goes wrong in it fails only the one document."""

    def __init__(self, extractor: CustomExtractor) -> None:
        model = extractor.load()
        self.batch_size = _get_positive_int(model, "batch_size", _DEFAULT_BATCH_SIZE)
        self.concurrency = extractor.concurrency or _get_positive_int(model, "concurrency", 1)
        self._provenance = extractor.provenance
        self._task = extractor.task
        self._extract = model.extract
        self._slots = asyncio.Semaphore(self.concurrency)
        self._threads = threading.Semaphore(self.concurrency)
        """A separate limit for threads, since a thread runs on when its call is cancelled."""

    def describe(self) -> Provenance:
        return self._provenance

    async def extract(self, documents: Sequence[Document]) -> list[Outcome]:
        """Extract from a batch. If that raises, try each document alone to find those at fault."""
        try:
            answers = await self._call(documents)
        except ProviderError:
            raise
        except _ResultError as error:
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
        return _as_json_lists(await self._extract(given), documents, given)

    def _call_in_thread(self, documents: list[Document]) -> list[list[Any]]:
        """Call `extract` and convert its result, since a generator works only as it is read."""
        given = list(documents)
        with self._threads:
            return _as_json_lists(self._extract(given), documents, given)

    def _ground(self, document: Document, raw_records: list[Any]) -> Outcome:
        task = self._task
        matcher = ItemMatcher(task, document.given, Validator(keep_offsets=True))

        def find_item(raw: Any) -> Record:
            if isinstance(raw, dict) and ITEM not in raw:
                return matcher.find(raw)
            return find_item_by_number(task, document.given, raw)

        grounder = Grounder(task, document, keep_offsets=True, find_item=find_item)
        try:
            if not task.has_confidence_field:
                _check_confidences(raw_records)
            grounded = grounder.ground([_nest_flat_offsets(task, raw) for raw in raw_records])
        except OffsetError as error:
            return self._fail(document, f"returned wrong offsets: {error}")
        except InvalidRecord as error:
            return self._fail(document, f"returned {error}")
        problem = grounder.describe_missing_answers(grounded)
        result = PassageResult(
            (0, len(document.text)),
            grounded.records,
            grounded.rejected,
            problem,
            is_usable=bool(grounded.records) or not problem,
        )
        return Outcome(merge_passages(task, document, [result]))

    def _fail(self, document: Document, reason: str) -> Outcome:
        failed = mark_failed(document, f"{self._provenance.model} {reason}")
        return Outcome(failed, request_failed=True)


def _nest_flat_offsets(task: Task, raw: Any) -> Any:
    """Move `start` and `end` into a record's only mention. Taggers often put them beside it."""
    mentions = [name for name, field in task.fields.items() if field.kind == "mention"]
    offsets = {"start", "end"}
    if not isinstance(raw, dict) or len(mentions) != 1 or offsets & task.all_fields.keys():
        return raw
    (name,) = mentions
    if not (isinstance(raw.get(name), str) and offsets <= raw.keys()):
        return raw
    return raw | {name: {"text": raw[name], "start": raw["start"], "end": raw["end"]}}


def _as_json_lists(answers: Any, sent: list[Document], given: list[Document]) -> list[list[Any]]:
    """Convert what the user returned to a list of JSON records for each document that was `sent`.

    `given` is the list that their function got. If they reordered it, no result can be trusted.
    """
    remedy = "return a list of records for each document"
    if not _is_list_like(answers):
        raise _ResultError(f"{_describe_type(answers)}; {remedy}")
    lists = [answer.records if _has_records(answer) else answer for answer in answers]
    if len(lists) != len(sent):
        raise _ResultError(f"{len(lists)} results for {len(sent)} document; {remedy}")
    if len(sent) > 1 and given != sent:
        raise _ResultError("results for a list that it had changed")
    if malformed := [records for records in lists if not _is_list_like(records)]:
        raise _ResultError(f"{_describe_type(malformed[0])} for the document; {remedy}")
    return [
        to_jsonable_python(list(records), by_alias=False, fallback=_from_numpy) for records in lists
    ]


def _from_numpy(value: Any) -> Any:
    """Convert the numbers of NumPy and PyTorch, in which models often give offsets and scores."""
    if not hasattr(value, "tolist"):
        raise _ResultError(f"{_describe_type(value)} in a record; use strings, numbers and dicts")
    return value.tolist()


def _check_confidences(raw_records: list[Any]) -> None:
    for raw in raw_records:
        if isinstance(raw, dict) and (given := raw.get(CONFIDENCE)) is not None:
            confidence = parse_confidence(given)
            if confidence is None or not 0 <= confidence <= 1:
                raise InvalidRecord(f"the confidence {quote(given)}; give a number from 0 to 1")


def _has_records(value: Any) -> bool:
    return isinstance(value, Document) and "records" in value.model_fields_set


def _is_list_like(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | dict | BaseModel)


def _describe_type(value: Any) -> str:
    return "None" if value is None else f"a value of type {type(value).__name__}"


def _get_positive_int(model: Any, name: str, default: int) -> int:
    value = getattr(model, name, default)
    if not isinstance(value, int) or value < 1:
        raise UsageError(f"the extractor's {name} is {value!r}; make it a whole number above 0")
    return value
