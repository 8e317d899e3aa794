"""Read a reply into grounded records: parse it once, validate the records, and place them."""

import json
import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from spanwise.core.document import Document
from spanwise.core.grounding.grounder import GroundingResult, RecordGrounder
from spanwise.core.grounding.validate import quote_briefly
from spanwise.core.mention import Span
from spanwise.core.record import Record
from spanwise.core.task import Task
from spanwise.extractors.llm.recipe import ResolvedPromptingRecipe
from spanwise.extractors.llm.replies.format import LlmReplyFormat
from spanwise.extractors.llm.replies.parse_json import (
    RawRecords,
    UnusableReplyError,
    parse_lenient_json_reply,
    parse_strict_json_reply,
    reply_looks_like_json,
)
from spanwise.extractors.llm.replies.parse_plain import parse_plain_text_reply
from spanwise.extractors.llm.replies.rows import parse_pipe_delimited_rows, task_fits_row_format
from spanwise.extractors.passages import PassageExtractionResult
from spanwise.extractors.providers.protocol import Finish, Reply

_REPEATED_RECORDS_OF_A_LOOP = 2
_REPEATED_MEMBERS_OF_A_LOOP = 4
_LIST_MEMBER = re.compile(r'\{[^{}]*\}?|"(?:[^"\\]|\\.)*"')


@dataclass(frozen=True)
class ParsedReply(PassageExtractionResult):
    """A model's reply about a passage, parsed into records with offsets, and all its errors."""

    has_malformed_records: bool = False
    """Whether some record lacks the task's shape or has an unknown label."""
    is_faithful: bool = False
    """Whether the reply had the requested format and only known labels, with no repair."""
    kept_faults: Sequence[str] = ()
    """What is wrong with the faulty records that a verbatim recipe keeps."""

    @property
    def is_valid(self) -> bool:
        return not (self.problem or self.has_malformed_records)

    @property
    def faults(self) -> list[str]:
        """The errors in a model's reply that a correction prompt could ask it to fix."""
        faults = [self.problem] if self.problem else []
        faults += [rejection.reason for rejection in self.rejected if rejection.fault != "repeat"]
        return list(dict.fromkeys([*faults, *self.kept_faults]))


class ModelReplyParser:
    """A parser that turns a model's replies about one passage into valid records with offsets."""

    def __init__(
        self,
        task: Task,
        recipe: ResolvedPromptingRecipe,
        reply_format: LlmReplyFormat,
        passage: Document,
        start: int = 0,
    ) -> None:
        """Set up a parser of model replies about `passage`, at offset `start` in its document."""
        self._span = start, start + len(passage.text)
        self._task = task
        self._recipe = recipe
        self._format = reply_format
        self._item_count = len(passage.given)
        self._grounder = RecordGrounder(
            task, passage, as_written=recipe.verbatim, with_evidence=recipe.evidence
        )

    def read(self, reply: Reply, avoid: Sequence[Record] = ()) -> ParsedReply:
        """Parse a model's reply into validated records, and locate their mentions in the text.

        Where words occur more than once, it prefers occurrences that the records in `avoid` do not
        use.
        """
        text, finish = reply.text, reply.finish
        try:
            raw = self._parse(text, finish)
            is_scored = self._recipe.logprobs is not False
            confidences = _estimate_confidences(reply, raw) if is_scored else []
            grounded = self._ground(raw, avoid, confidences)
        except UnusableReplyError as error:
            reason = _explain_truncated_reply(finish, text) or str(error)
            return ParsedReply(self._span, problem=reason, is_usable=False)

        problem = self._grounder.describe_missing_answers(grounded)
        if raw.is_cut_off and (finish != "loop" or count_looping_list_members(text)):
            problem = _explain_truncated_reply(finish, text) or "the reply was cut off"
        shape_faults = self._find_faults(raw.records, in_text=False)
        is_malformed = any(
            rejection.fault in ("malformed", "unknown_label") for rejection in grounded.rejected
        )
        kept_faults = []
        if self._recipe.verbatim:
            is_malformed |= bool(shape_faults)
            if self._recipe.corrections:
                kept_faults = self._find_faults(raw.records, in_text=True)
                if raw.has_reasons:
                    kept_faults.append("the reply says more than the answer")
        return ParsedReply(
            self._span,
            grounded.records,
            grounded.rejected,
            problem,
            is_usable=bool(grounded.records) or not problem,
            has_malformed_records=is_malformed,
            is_faithful=raw.format == self._format.name and not (raw.has_reasons or shape_faults),
            kept_faults=kept_faults,
        )

    def is_looping(self, partial_reply: str) -> bool:
        """Tell whether a model's partial reply is stuck repeating records or list members."""
        if "," in partial_reply[-3:] and count_looping_list_members(partial_reply):
            return True
        if self._format.record_end not in partial_reply[-3:]:
            return False
        try:
            rejected = self._ground(self._parse(partial_reply, "loop")).rejected
        except UnusableReplyError:
            return False
        repeats = sum(rejection.fault == "repeat" for rejection in rejected)
        return repeats >= _REPEATED_RECORDS_OF_A_LOOP

    def _parse(self, reply: str, finish: Finish) -> RawRecords:
        """Parse a model's reply in the requested format, else as JSON, plain text or rows."""
        if self._recipe.strict:
            return parse_strict_json_reply(reply, self._task)
        if raw := self._format.parse(reply, finished=finish == "stop"):
            return raw
        try:
            return parse_lenient_json_reply(reply, self._task, repair=self._recipe.repair)
        except UnusableReplyError:
            if finish != "stop" or reply_looks_like_json(reply):
                raise
            if raw := self._parse_plain(reply) or self._parse_unrequested_rows(reply):
                return raw
            raise

    def _parse_plain(self, reply: str) -> RawRecords | None:
        def is_valid(value: str) -> bool:
            return not self._find_faults([value], in_text=True)

        return parse_plain_text_reply(reply, self._task, self._item_count, is_valid)

    def _parse_unrequested_rows(self, reply: str) -> RawRecords | None:
        """Parse a reply as `a | b` rows, though not asked for, if each row has every field.

        Replies that were recorded elsewhere may be in that format.
        """
        width = len(self._format.task.fields)
        if self._recipe.verbatim or width < 2 or not task_fits_row_format(self._task):
            return None
        raw = parse_pipe_delimited_rows(reply, finished=True)
        return raw if raw and all(len(row) == width for row in raw.records) else None

    def _ground(
        self, raw: RawRecords, avoid: Sequence[Record] = (), confidences: Sequence[float] = ()
    ) -> GroundingResult:
        grounded = self._grounder.ground(raw.records, avoid, confidences)
        if self._recipe.strict:
            for rejection in grounded.rejected:
                if rejection.fault == "malformed" and rejection.said in raw.records:
                    raise UnusableReplyError(rejection.reason)
        return grounded

    def _find_faults(self, records: Sequence[object], *, in_text: bool) -> list[str]:
        """List the validation errors of a reply's records, counting withheld labels as unknown."""
        return self._grounder.find_faults(records, self._format.task.all_fields, in_text=in_text)


def count_looping_list_members(partial_reply: str) -> int:
    """Count the distinct members of a nested JSON list that a model's reply is stuck repeating.

    The count is 0 if the reply does not end in such a loop.
    """
    outer, _, inner = partial_reply.rpartition("[")
    if "[" not in outer or "]" in inner:
        return 0
    members = Counter(_LIST_MEMBER.findall(inner))
    return len(members) if max(members.values(), default=0) >= _REPEATED_MEMBERS_OF_A_LOOP else 0


def _explain_truncated_reply(finish: Finish, reply: str) -> str | None:
    if finish == "loop" and count_looping_list_members(reply):
        return "the reply repeats the members of a list without end"
    if finish == "refusal":
        return f"the model refused, or a filter stopped it: {quote_briefly(reply)}"
    return "the reply was cut off at its token limit" if finish == "length" else None


def _estimate_confidences(reply: Reply, raw: RawRecords) -> list[float]:
    """Estimate each extracted record's confidence as the product of its token probabilities.

    The result is empty if the reply has no log probabilities. The tokens that begin and end a
    record count too, since the model could have done otherwise.
    """
    if not reply.logprobs:
        return []
    spans = raw.spans or list(_find_record_spans_in_reply(reply.text, raw.records))
    if len(raw.records) == 1 and raw.format == "bare" and not raw.has_reasons:
        spans = [(0, len(reply.text))]
    if len(spans) != len(raw.records):  # The JSON was repaired, so only a lower bound is known.
        spans = [(0, len(reply.text))] * len(raw.records)
    ends = [end for end, _ in reply.logprobs]
    confidences = []
    for start, end in spans:
        tokens = reply.logprobs[bisect_right(ends, start - 1) : bisect_left(ends, end) + 1]
        confidences.append(round(min(math.exp(sum(logprob for _, logprob in tokens)), 1), 3))
    return confidences


def _find_record_spans_in_reply(text: str, records: list[Any]) -> Iterator[Span]:
    """Yield each record's character span in a model's reply, until one is not valid JSON there."""
    decoder = json.JSONDecoder(strict=False)
    openings = re.finditer(r"\{", text)
    for record in records:
        for opening in openings:
            with suppress(ValueError, RecursionError):
                value, end = decoder.raw_decode(text, opening.start())
                if value == record:
                    yield opening.start(), end
                    break
