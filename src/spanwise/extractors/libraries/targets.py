"""Fill a task's fields from a model that has labels of its own, for spans or for whole texts."""

import logging
import shlex
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from spanwise.core.errors import UsageError, suggest_spelling
from spanwise.core.record import CONFIDENCE, Record
from spanwise.core.task import Task

log = logging.getLogger(__name__)

_MOST_LISTED = 30


class LabelledSpan(NamedTuple):
    start: int
    end: int
    label: str
    confidence: float


@dataclass(frozen=True)
class Target:
    """The fields that such a model can fill: a mention, a label, or both."""

    task: Task
    mention: str | None
    label: str | None

    @property
    def spellings(self) -> dict[str, str]:
        """Map each spelling of a label to that label. A lone mention goes by its type or name."""
        if self.label:
            return self.task.fields[self.label].spellings
        name = self.mention or ""
        return {each.casefold(): name for each in (name, self.task.fields[name].type or name)}


def find_target(model: str, task: Task) -> Target:
    """Choose the fields that a model is to fill, or refuse a task that needs more."""

    def choose(kind: str) -> str | None:
        own = (name for name, field in task.fields.items() if field.kind == kind)
        return min(own, key=lambda name: task.fields[name].optional, default=None)

    mention, label = choose("mention"), choose("label")
    lacks = any(not task.fields[name].optional for name in task.fields.keys() - {mention, label})
    has_list = any(task.fields[name].is_list for name in (mention, label) if name)
    if task.given or lacks or not (mention or label) or (mention and has_list):
        raise UsageError(
            f"{model} cannot serve the task {task.name}: it finds one mention and its type, or "
            "one label of the text. Mark the other fields `optional`, or use gliner:, a "
            "language model or `spanwise train`"
        )
    return Target(task, mention, label)


def make_encodable(text: str) -> str:
    """Put "?" for each surrogate, which a tokenizer refuses. No offset changes."""
    return text.encode(errors="replace").decode()


class RecordMaker:
    """A translator of one model's labels into a task's records. Other labels are dropped."""

    def __init__(
        self, model: str, target: Target, theirs: Collection[str], renames: Mapping[str, str]
    ) -> None:
        self._target = target
        spellings = target.spellings
        ours = list(dict.fromkeys(spellings.values()))
        # A command's models share its renames, so one may be about a label that this model lacks.
        folded = {old.casefold(): new for old, new in renames.items()}
        renamed = {each: folded[each.casefold()] for each in theirs if each.casefold() in folded}
        for old, new in renamed.items():
            if new.casefold() not in spellings:
                remedy = suggest_spelling(new, ours)
                raise UsageError(f"--rename-label {old}: the task has no label '{new}'; {remedy}")
        names = {each: renamed.get(each, each).casefold() for each in theirs}
        self._labels = {each: spellings[name] for each, name in names.items() if name in spellings}
        if len(theirs) == 1 and not target.label:
            self._labels = dict.fromkeys(theirs, ours[0])
        lacking = [each for each in ours if each not in self._labels.values()]
        unused = [each for each in theirs if each not in self._labels]
        if lacking and unused and not renamed:
            raise UsageError(_explain_mismatch(model, lacking, unused))
        if lacking:
            log.warning("%s has no label for %s, so it finds none", model, ", ".join(lacking))

    def from_spans(self, text: str, spans: Iterable[LabelledSpan]) -> list[Record]:
        best = {
            (span.start, span.end, self._labels[span.label]): span.confidence
            for span in sorted(spans, key=lambda span: span.confidence)
            if span.label in self._labels
        }
        chosen = sorted(best) if self._target.task.many else sorted(best, key=best.__getitem__)[-1:]
        return [
            {str(self._target.mention): {"text": text[start:end], "start": start, "end": end}}
            | self._make_record(label, best[start, end, label])
            for start, end, label in chosen
        ]

    def from_scores(
        self, scores: Mapping[str, float], threshold: float, *, are_exclusive: bool
    ) -> list[Record]:
        """Make the records of a text from the probability of each of the model's labels."""
        merged: dict[str, float] = {}
        for theirs, ours in self._labels.items():
            both = merged.get(ours, 0), scores.get(theirs, 0)
            merged[ours] = min(sum(both), 1) if are_exclusive else max(both)
        task, best = self._target.task, max(merged, key=merged.__getitem__)
        field = task.fields[self._target.label or ""]
        if not (task.many or field.is_list):
            return [self._make_record(best, merged[best])]
        if are_exclusive:
            others = (score for label, score in scores.items() if label not in self._labels)
            held = [best] if merged[best] >= max(others, default=0) else []
        else:
            held = [label for label, score in merged.items() if score >= threshold]
        held = held or [best] * bool(task.at_least_one or field.min_items)
        if not field.is_list:
            return [self._make_record(label, merged[label]) for label in held]
        confidence = min((merged[label] for label in held), default=1 - merged[best])
        return [self._make_record(held, confidence)] if held or not task.many else []

    def _make_record(self, label: str | list[str], confidence: float) -> Record:
        record = {self._target.label: label} if self._target.label else {}
        return record | ({} if self._target.task.has_confidence_field else {CONFIDENCE: confidence})


def _explain_mismatch(model: str, lacking: list[str], unused: list[str]) -> str:
    alike = [
        f"{theirs}={ours}"
        for ours in lacking
        for theirs in unused
        if ours.casefold().startswith(theirs.casefold())
    ]
    flags = (f"--rename-label {shlex.quote(pair)}" for pair in alike or [f"THEIRS={lacking[0]}"])
    return (
        f"{model} has no label for {', '.join(lacking[:_MOST_LISTED])}. Its other labels are "
        f"{', '.join(unused[:_MOST_LISTED])}; say which is which, as in {' '.join(flags)}"
    )
