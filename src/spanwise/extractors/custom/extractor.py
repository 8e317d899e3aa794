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
    task: Task
    provenance: Provenance
    load: Callable[[], Any]
    """Returns the object. Each of Ray's workers calls this for one of its own."""
    concurrency: int | None

    @asynccontextmanager
    async def open(self, resources: Resources) -> AsyncIterator[Session]:
        yield CustomSession(self.task, self.provenance, self.load(), self.concurrency)


class _BadOutput(SpanwiseError):
    """The user's `extract` did not return a list of records for each document."""


class CustomSession(Session):
    """This runs a user's object. Whatever goes wrong in it fails only the document concerned."""

    def __init__(
        self, task: Task, provenance: Provenance, theirs: Any, concurrency: int | None
    ) -> None:
        self._provenance = provenance
        self.batch_size = _positive_attribute(theirs, "batch_size", _DEFAULT_BATCH_SIZE)
        self.concurrency = concurrency or _positive_attribute(theirs, "concurrency", 1)
        self._task = task
        self._extract = theirs.extract
        self._slots = asyncio.Semaphore(self.concurrency)
        self._threads = threading.Semaphore(self.concurrency)
        """A thread runs on when its call is cancelled, so threads have a limit of their own."""

    def describe(self) -> Provenance:
        return self._provenance

    async def extract(self, documents: Sequence[Document]) -> list[Outcome]:
        """Extract from a batch. If that raises, try each document alone to find those at fault."""
        try:
            answers = await self._call(documents)
        except ProviderError:
            raise
        except _BadOutput as error:
            reason = f"returned {error}"
        except UserCodeError as error:
            reason = f"raised {error}"
        except SpanwiseError as error:
            reason = f"raised {describe_exception(error)}"
        else:
            return list(map(self._ground, documents, answers))
        if len(documents) == 1:
            return [self._fail(documents[0], reason)]
        return [outcome for each in documents for outcome in await self.extract([each])]

    async def _call(self, documents: Sequence[Document]) -> list[list[Any]]:
        copies = [document.model_copy(deep=True) for document in documents]
        is_async = inspect.iscoroutinefunction(self._extract)
        async with self._slots:
            answers: list[list[Any]] = await call_user_code(
                self._await_theirs if is_async else self._call_theirs, copies
            )
        return answers

    async def _await_theirs(self, documents: list[Document]) -> list[list[Any]]:
        given = list(documents)
        return _as_json_lists(await self._extract(given), documents, given)

    def _call_theirs(self, documents: list[Document]) -> list[list[Any]]:
        """A generator does its work while it is converted, so that happens in this thread too."""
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
            if not task.owns_confidence:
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
        raise _BadOutput(f"{_describe_type(answers)}; {remedy}")
    lists = [each.records if _has_records(each) else each for each in answers]
    if len(lists) != len(sent):
        raise _BadOutput(f"{len(lists)} results for {len(sent)} document; {remedy}")
    if len(sent) > 1 and given != sent:
        raise _BadOutput("results for a list that it had changed")
    if odd := [each for each in lists if not _is_list_like(each)]:
        raise _BadOutput(f"{_describe_type(odd[0])} for the document; {remedy}")
    return [to_jsonable_python(list(each), by_alias=False, fallback=_from_numpy) for each in lists]


def _from_numpy(value: Any) -> Any:
    """Convert the numbers of NumPy and PyTorch, in which models often give offsets and scores."""
    if not hasattr(value, "tolist"):
        raise _BadOutput(f"{_describe_type(value)} in a record; use strings, numbers and dicts")
    return value.tolist()


def _check_confidences(raw_records: list[Any]) -> None:
    for raw in raw_records:
        if isinstance(raw, dict) and (stated := raw.get(CONFIDENCE)) is not None:
            confidence = parse_confidence(stated)
            if confidence is None or not 0 <= confidence <= 1:
                raise InvalidRecord(f"the confidence {quote(stated)}; give a number from 0 to 1")


def _has_records(value: Any) -> bool:
    return isinstance(value, Document) and "records" in value.model_fields_set


def _is_list_like(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | dict | BaseModel)


def _describe_type(value: Any) -> str:
    return "None" if value is None else f"a value of type {type(value).__name__}"


def _positive_attribute(theirs: Any, name: str, default: int) -> int:
    value = getattr(theirs, name, default)
    if not isinstance(value, int) or value < 1:
        raise UsageError(f"the extractor's {name} is {value!r}; make it a whole number above 0")
    return value
