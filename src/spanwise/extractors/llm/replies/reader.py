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

_REPEATED_RECORDS_OF_A_LOOP = 2
_REPEATED_MEMBERS_OF_A_LOOP = 4
_LIST_MEMBER = re.compile(r'\{[^{}]*\}?|"(?:[^"\\]|\\.)*"')


@dataclass(frozen=True)
class ParsedReply(PassageResult):
    """The grounded records of one reply about a passage, and all that was wrong with the reply."""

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
        """The faults that the model could put right if it were told of them."""
        faults = [self.problem] if self.problem else []
        faults += [rejection.reason for rejection in self.rejected if rejection.fault != "repeat"]
        return list(dict.fromkeys([*faults, *self.kept_faults]))


class ReplyReader:
    """A reader that turns the model's replies about one passage into grounded records."""

    def __init__(
        self,
        task: Task,
        recipe: ResolvedRecipe,
        reply_format: ReplyFormat,
        passage: Document,
        start: int = 0,
    ) -> None:
        """Read replies about `passage`, which begins at the offset `start` of its document."""
        self._span = start, start + len(passage.text)
        self._task = task
        self._recipe = recipe
        self._format = reply_format
        self._item_count = len(passage.given)
        self._grounder = Grounder(
            task, passage, as_written=recipe.verbatim, with_evidence=recipe.evidence
        )

    def read(self, reply: Reply, avoid: Sequence[Record] = ()) -> ParsedReply:
        """Read a reply. Its mentions prefer other places than those of the records in `avoid`."""
        text, finish = reply.text, reply.finish
        try:
            raw = self._parse(text, finish)
            is_scored = self._recipe.logprobs is not False
            confidences = _estimate_confidences(reply, raw) if is_scored else []
            grounded = self._ground(raw, avoid, confidences)
        except UnusableReply as error:
            reason = _explain_early_end(finish, text) or str(error)
            return ParsedReply(self._span, problem=reason, is_usable=False)

        problem = self._grounder.describe_missing_answers(grounded)
        if raw.is_cut_off and (finish != "loop" or count_looping_members(text)):
            problem = _explain_early_end(finish, text) or "the reply was cut off"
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
        """Tell whether the model keeps repeating a list's members, or whole records."""
        if "," in partial_reply[-3:] and count_looping_members(partial_reply):
            return True
        if self._format.record_end not in partial_reply[-3:]:
            return False
        try:
            rejected = self._ground(self._parse(partial_reply, "loop")).rejected
        except UnusableReply:
            return False
        repeats = sum(rejection.fault == "repeat" for rejection in rejected)
        return repeats >= _REPEATED_RECORDS_OF_A_LOOP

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
        """Read rows that were not asked for, as in recorded replies, if each has every field."""
        width = len(self._format.task.fields)
        if self._recipe.verbatim or width < 2 or not fits_rows(self._task):
            return None
        raw = parse_rows(reply, finished=True)
        return raw if raw and all(len(row) == width for row in raw.records) else None

    def _ground(
        self, raw: RawRecords, avoid: Sequence[Record] = (), confidences: Sequence[float] = ()
    ) -> Grounded:
        grounded = self._grounder.ground(raw.records, avoid, confidences)
        if self._recipe.strict:
            for rejection in grounded.rejected:
                if rejection.fault == "malformed" and rejection.said in raw.records:
                    raise UnusableReply(rejection.reason)
        return grounded

    def _find_faults(self, records: Sequence[object], *, in_text: bool) -> list[str]:
        """Check records against the task as the model saw it, without any withheld labels."""
        return self._grounder.find_faults(records, self._format.task.all_fields, in_text=in_text)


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


def _estimate_confidences(reply: Reply, raw: RawRecords) -> list[float]:
    """Multiply the probabilities of each record's tokens. The result is empty if any is unknown.

    The tokens that begin and end a record count too, since the model could have done otherwise.
    """
    if not reply.logprobs:
        return []
    spans = raw.spans or list(_find_objects(reply.text, raw.records))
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


def _find_objects(text: str, records: list[Any]) -> Iterator[Span]:
    """Yield each record's span in the reply, for as long as they stand there as valid JSON."""
    decoder = json.JSONDecoder(strict=False)
    openings = re.finditer(r"\{", text)
    for record in records:
        for opening in openings:
            with suppress(ValueError, RecursionError):
                value, end = decoder.raw_decode(text, opening.start())
                if value == record:
                    yield opening.start(), end
                    break
