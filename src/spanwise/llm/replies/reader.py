"""From a reply to grounded records: parse, validate, place. The gold answers play no part."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

from spanwise.core.document import Document, Record, Rejection, identity
from spanwise.core.recipe import Recipe
from spanwise.core.task import ITEM, Task
from spanwise.grounding.locate import Locator
from spanwise.grounding.place import Placer
from spanwise.grounding.validate import Invalid, Validator, quote
from spanwise.llm.recipe import offered, wants_bare_answers
from spanwise.llm.replies.parse_json import Parsed, UnusableReply, has_json, parse, parse_strictly
from spanwise.llm.replies.parse_plain import parse_plain
from spanwise.llm.replies.rows import fits_rows, parse_rows
from spanwise.models.protocol import Finish

_REPEATS_OF_A_LOOP = 2
_REPEATS_OF_A_MEMBER = 4
_MEMBER = re.compile(r'\{[^{}]*\}?|"(?:[^"\\]|\\.)*"')


@dataclass(frozen=True)
class Reading:
    """What one reply amounts to."""

    records: list[Record] = field(default_factory=list)
    rejected: list[Rejection] = field(default_factory=list)
    usable: bool = True
    lost: str | None = None
    """Why some or all of the answer is missing."""
    misfits: bool = False
    """Some record lacks the task's form, or has a label that the task does not."""
    flaws: Sequence[str] = ()
    """What is wrong with the records that a verbatim recipe kept, or with the reply around them."""

    @property
    def valid(self) -> bool:
        return not (self.lost or self.misfits)

    @property
    def faults(self) -> list[str]:
        """What the model could put right if it were told."""
        wrong = [each.reason for each in self.rejected if each.fault != "repeat"]
        wrong += self.flaws
        return list(dict.fromkeys([self.lost, *wrong] if self.lost else wrong))


class ReplyReader:
    """Reads replies about one text."""

    def __init__(self, task: Task, recipe: Recipe, document: Document) -> None:
        """The document's records are those of earlier passes, whose places new ones avoid."""
        self._task = task
        self._recipe = recipe
        self._given = document.given
        self._earlier = document.records
        self._locator = Locator(document.text)
        self._offered = offered(task, recipe)

    def read(self, reply: str, finish: Finish = "stop") -> Reading:
        try:
            parsed = self._parse(reply, finish)
            records, rejected = self._ground(parsed.items)
        except UnusableReply as error:
            return Reading(usable=False, lost=_early_end(finish, reply) or str(error))
        lost = self._unanswered(records, rejected)
        if parsed.cut_off and (finish != "loop" or endless_list(reply)):
            lost = _early_end(finish, reply) or "the reply was cut off"
        misfits = any(each.fault in ("malformed", "unknown_label") for each in rejected)
        flaws = []
        if self._recipe.verbatim:
            misfits |= bool(self._faults_of(parsed.items, Validator()))
        if self._recipe.verbatim and self._recipe.corrections:
            flaws = self._faults_of(parsed.items, Validator(self._is_in_text))
            flaws += ["the reply says more than the answer"] * parsed.with_reasons
        return Reading(records, rejected, bool(records) or not lost, lost, misfits, flaws)

    def is_faithful(self, reply: str) -> bool:
        """Whether the reply, just as it is, has the form that was asked for, and its labels."""
        try:
            if self._recipe.layout == "rows":
                parsed = parse_rows(reply, finished=True)
            elif wants_bare_answers(self._task, self._recipe):
                parsed = self._plainly(reply)
            else:
                parsed = parse_strictly(reply, self._task)
        except UnusableReply:
            return False
        return bool(
            parsed and not (parsed.with_reasons or self._faults_of(parsed.items, Validator()))
        )

    def is_looping(self, unfinished: str) -> bool:
        """Whether the model goes round a list, or repeats records that have no place left."""
        if "," in unfinished[-3:] and endless_list(unfinished):
            return True
        record_end = "\n" if self._recipe.layout == "rows" else "}"
        if record_end not in unfinished[-3:]:
            return False
        rejected = self.read(unfinished, "loop").rejected
        return sum(each.fault == "repeat" for each in rejected) >= _REPEATS_OF_A_LOOP

    def _parse(self, reply: str, finish: Finish) -> Parsed:
        if self._recipe.strict:
            return parse_strictly(reply, self._task)
        if self._recipe.layout == "rows" and (
            parsed := parse_rows(reply, finished=finish == "stop")
        ):
            return parsed
        try:
            return parse(reply, self._task, repair=self._recipe.repair)
        except UnusableReply:
            if finish != "stop" or has_json(reply):
                raise
            if parsed := self._plainly(reply) or self._as_rows(reply):
                return parsed
            raise

    def _as_rows(self, reply: str) -> Parsed | None:
        """Where rows were not asked for, as in recorded replies, each must have every field."""
        width = len(self._task.fields)
        if self._recipe.verbatim or width < 2 or not fits_rows(self._task):
            return None
        parsed = parse_rows(reply, finished=True)
        return parsed if parsed and all(len(row) == width for row in parsed.items) else None

    def _plainly(self, reply: str) -> Parsed | None:
        def fits(value: str) -> bool:
            return not self._faults_of([value], Validator(self._is_in_text))

        return parse_plain(reply, self._task, len(self._given), fits)

    def _faults_of(self, items: list[Any], validator: Validator) -> list[str]:
        """Against the task as it was offered."""
        for raw in items:
            try:
                validator.record(raw, self._offered.all_fields, self._item_of(raw))
            except Invalid as invalid:
                validator.dropped.append(invalid.about(raw))
        return [each.reason for each in validator.dropped]

    def _ground(self, items: list[Any]) -> tuple[list[Record], list[Rejection]]:
        task = self._task
        verbatim = self._recipe.verbatim
        validator = Validator(None if verbatim else self._is_in_text, verbatim)
        rejected = validator.dropped
        valid = []
        for raw in items:
            try:
                valid.append((raw, validator.record(raw, task.all_fields, self._item_of(raw))))
            except Invalid as invalid:
                if invalid.fault == "malformed" and self._recipe.strict:
                    raise UnusableReply(str(invalid)) from None
                rejected.append(invalid.about(raw))

        by_offsets = task.scores[0].match == "span"
        placer = Placer(self._locator, same_words_only=verbatim, any_spacing=by_offsets)
        placer.avoid(self._earlier)
        placed = placer.place([record for _, record in valid], everywhere=task.marks_everywhere)
        records: list[Record] = []
        seen: set[Hashable] = set()
        for (raw, _), copies in zip(valid, placed, strict=True):
            keys = [identity(copy if task.many else task.item_of(copy)) for copy in copies]
            if seen.issuperset(keys) and not (verbatim and task.many and not task.marks_everywhere):
                reason = "it repeats a record" if task.many else "only one answer is allowed"
                reason = reason if copies else "its every occurrence is within another record"
                rejected.append(Rejection(said=raw, fault="repeat", reason=reason))
            else:
                seen.update(keys)
                records += copies
        return records, rejected

    def _is_in_text(self, words: str) -> bool:
        return bool(self._locator.find(words))

    def _item_of(self, raw: Any) -> Record | None:
        """The given item that a raw record answers."""
        if not self._task.given:
            return None
        stated = raw.items() if isinstance(raw, dict) else ()
        number = next((value for key, value in stated if key.casefold() == ITEM), None)
        count = len(self._given)
        if number is None and count == 1:
            number = 1
        if str(number) not in map(str, range(1, count + 1)):
            raise Invalid(f'"{ITEM}" must be a number from 1 to {count}, not {quote(number)}')
        return dict.fromkeys(self._task.given) | self._given[int(str(number)) - 1]

    def _unanswered(self, records: list[Record], rejected: list[Rejection]) -> str | None:
        """The answers that are needed and were not even attempted."""
        if not self._task.needs_answers:
            return None
        answered = {identity(self._task.item_of(record)) for record in records}
        items = enumerate(self._given or [{}], start=1)
        missing = [str(number) for number, item in items if identity(item) not in answered]
        if len(missing) <= sum(each.fault != "repeat" for each in rejected):
            return None
        if not self._given:
            return "the reply gives no answer"
        return f"the reply leaves out {ITEM} {', '.join(missing)}"


def endless_list(unfinished: str) -> int:
    """If a reply ends in a list within a record that keeps repeating: its distinct members."""
    outer, _, inner = unfinished.rpartition("[")
    members = Counter(_MEMBER.findall(inner) if "[" in outer and "]" not in inner else ())
    return len(members) if max(members.values(), default=0) >= _REPEATS_OF_A_MEMBER else 0


def _early_end(finish: Finish, reply: str) -> str | None:
    if finish == "loop" and endless_list(reply):
        return "the reply repeats the members of a list without end"
    if finish == "refusal":
        return f"the model refused, or a filter stopped it: {quote(reply)}"
    return "the reply was cut off at its token limit" if finish == "length" else None
