"""Read a reply into grounded records: parse it once, validate the records, and place them."""

import json
import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from spanwise.core.document import Document, Rejection
from spanwise.core.grounding.grounder import Grounded, Grounder
from spanwise.core.grounding.validate import quote
from spanwise.core.mention import Span
from spanwise.core.record import Record
from spanwise.core.task import Task
from spanwise.extractors.llm.recipe import ResolvedRecipe
from spanwise.extractors.llm.replies.format import ReplyFormat
from spanwise.extractors.llm.replies.parse_json import (
    RawRecords,
    UnusableReply,
    has_json,
    parse_json,
    parse_strictly,
)
from spanwise.extractors.llm.replies.parse_plain import parse_plain
from spanwise.extractors.llm.replies.rows import fits_rows, parse_rows
from spanwise.extractors.passages import PassageResult
from spanwise.extractors.providers.protocol import Finish, Reply

_OPENING = re.compile(r"\{")


def estimate_confidences(reply: Reply, raw: RawRecords) -> list[float]:
    """Multiply the probabilities of each record's tokens. The result is empty if any is unknown.

    The tokens that begin and end a record count too, since the model could have done otherwise.
    """
    if not reply.logprobs:
        return []
    spans = raw.spans or list(_find_objects(reply.text, raw.items))
    if len(raw.items) == 1 and raw.format == "bare" and not raw.has_reasons:
        spans = [(0, len(reply.text))]
    if len(spans) != len(raw.items):  # The JSON was repaired, so only a lower bound is known.
        spans = [(0, len(reply.text))] * len(raw.items)
    ends = [end for end, _ in reply.logprobs]
    confidences = []
    for start, end in spans:
        tokens = reply.logprobs[bisect_right(ends, start - 1) : bisect_left(ends, end) + 1]
        confidences.append(round(min(math.exp(sum(logprob for _, logprob in tokens)), 1), 3))
    return confidences


def _find_objects(text: str, items: list[Any]) -> Iterator[Span]:
    """Yield where each item stands in the reply, for as long as they stand there as valid JSON."""
    decoder = json.JSONDecoder(strict=False)
    openings = _OPENING.finditer(text)
    for item in items:
        for opening in openings:
            with suppress(ValueError, RecursionError):
                value, end = decoder.raw_decode(text, opening.start())
                if value == item:
                    yield opening.start(), end
                    break


_REPEATED_RECORDS_OF_A_LOOP = 2
_REPEATED_MEMBERS_OF_A_LOOP = 4
_LIST_MEMBER = re.compile(r'\{[^{}]*\}?|"(?:[^"\\]|\\.)*"')


@dataclass(frozen=True)
class ParsedReply:
    """This holds the records of one reply, and everything that was wrong with the reply."""

    records: list[Record] = field(default_factory=list)
    rejected: list[Rejection] = field(default_factory=list)
    problem: str | None = None
    """This says why some or all of the answer is missing."""
    is_usable: bool = True
    """If false, all of the answer is missing."""
    has_malformed_records: bool = False
    """If true, some record lacks the task's shape or has an unknown label."""
    is_faithful: bool = False
    """If true, the reply had the requested format and only known labels, with no repair."""
    kept_faults: Sequence[str] = ()
    """A verbatim recipe keeps faulty records. These say what is wrong with them."""

    @classmethod
    def unusable(cls, problem: str) -> "ParsedReply":
        return cls(problem=problem, is_usable=False)

    @property
    def is_valid(self) -> bool:
        return not (self.problem or self.has_malformed_records)

    @property
    def faults(self) -> list[str]:
        """List what the model could put right if it were told."""
        faults = [self.problem] if self.problem else []
        faults += [each.reason for each in self.rejected if each.fault != "repeat"]
        return list(dict.fromkeys([*faults, *self.kept_faults]))

    def at(self, span: Span) -> PassageResult:
        """Return this reply as the result for one span of the document."""
        return PassageResult(span, self.records, self.rejected, self.problem, self.is_usable)


class ReplyReader:
    """A reader reads the replies about one passage."""

    def __init__(
        self, task: Task, recipe: ResolvedRecipe, reply_format: ReplyFormat, passage: Document
    ) -> None:
        self._task = task
        self._recipe = recipe
        self._format = reply_format
        self._item_count = len(passage.given)
        self._grounder = Grounder(
            task, passage, as_written=recipe.verbatim, with_evidence=recipe.evidence
        )

    def read(self, whole: Reply, avoid: Sequence[Record] = ()) -> ParsedReply:
        """Read a reply. Its mentions prefer other places than those of the records in `avoid`."""
        reply, finish = whole.text, whole.finish
        try:
            raw = self._parse(reply, finish)
            confidences = [] if self._recipe.logprobs is False else estimate_confidences(whole, raw)
            grounded = self._ground(raw, avoid, confidences)
        except UnusableReply as error:
            return ParsedReply.unusable(_explain_early_end(finish, reply) or str(error))

        problem = self._grounder.describe_missing_answers(grounded)
        if raw.is_cut_off and (finish != "loop" or count_looping_members(reply)):
            problem = _explain_early_end(finish, reply) or "the reply was cut off"
        shape_faults = self._find_faults(raw.items, in_text=False)
        is_malformed = any(r.fault in ("malformed", "unknown_label") for r in grounded.rejected)
        kept_faults = []
        if self._recipe.verbatim:
            is_malformed |= bool(shape_faults)
            if self._recipe.corrections:
                kept_faults = self._find_faults(raw.items, in_text=True)
                if raw.has_reasons:
                    kept_faults.append("the reply says more than the answer")
        return ParsedReply(
            grounded.records,
            grounded.rejected,
            problem,
            is_usable=bool(grounded.records) or not problem,
            has_malformed_records=is_malformed,
            is_faithful=raw.format == self._format.name and not (raw.has_reasons or shape_faults),
            kept_faults=kept_faults,
        )

    def is_looping(self, partial_reply: str) -> bool:
        """Tell whether the model keeps repeating a list's members, or whole records."""
        if "," in partial_reply[-3:] and count_looping_members(partial_reply):
            return True
        if self._format.record_end not in partial_reply[-3:]:
            return False
        try:
            rejected = self._ground(self._parse(partial_reply, "loop")).rejected
        except UnusableReply:
            return False
        return sum(each.fault == "repeat" for each in rejected) >= _REPEATED_RECORDS_OF_A_LOOP

    def _parse(self, reply: str, finish: Finish) -> RawRecords:
        """Try the requested format, then JSON, and then whatever else is unambiguous."""
        if self._recipe.strict:
            return parse_strictly(reply, self._task)
        if raw := self._format.parse(reply, finished=finish == "stop"):
            return raw
        try:
            return parse_json(reply, self._task, repair=self._recipe.repair)
        except UnusableReply:
            if finish != "stop" or has_json(reply):
                raise
            if raw := self._parse_plain(reply) or self._parse_unrequested_rows(reply):
                return raw
            raise

    def _parse_plain(self, reply: str) -> RawRecords | None:
        def is_valid(value: str) -> bool:
            return not self._find_faults([value], in_text=True)

        return parse_plain(reply, self._task, self._item_count, is_valid)

    def _parse_unrequested_rows(self, reply: str) -> RawRecords | None:
        """Read rows that we did not ask for, as in recorded replies, if each has every field."""
        width = len(self._format.task.fields)
        if self._recipe.verbatim or width < 2 or not fits_rows(self._task):
            return None
        raw = parse_rows(reply, finished=True)
        return raw if raw and all(len(row) == width for row in raw.items) else None

    def _ground(
        self, raw: RawRecords, avoid: Sequence[Record] = (), confidences: Sequence[float] = ()
    ) -> Grounded:
        grounded = self._grounder.ground(raw.items, avoid, confidences)
        if self._recipe.strict:
            for each in grounded.rejected:
                if each.fault == "malformed" and each.said in raw.items:
                    raise UnusableReply(each.reason)
        return grounded

    def _find_faults(self, items: Sequence[object], *, in_text: bool) -> list[str]:
        """Check records against the task as the model saw it, without any withheld labels."""
        return self._grounder.find_faults(items, self._format.task.all_fields, in_text=in_text)


def count_looping_members(partial_reply: str) -> int:
    """If a reply ends in a list within a record that keeps repeating, count its distinct members.

    The count is 0 if the reply does not end in such a loop.
    """
    outer, _, inner = partial_reply.rpartition("[")
    if "[" not in outer or "]" in inner:
        return 0
    members = Counter(_LIST_MEMBER.findall(inner))
    return len(members) if max(members.values(), default=0) >= _REPEATED_MEMBERS_OF_A_LOOP else 0


def _explain_early_end(finish: Finish, reply: str) -> str | None:
    if finish == "loop" and count_looping_members(reply):
        return "the reply repeats the members of a list without end"
    if finish == "refusal":
        return f"the model refused, or a filter stopped it: {quote(reply)}"
    return "the reply was cut off at its token limit" if finish == "length" else None
