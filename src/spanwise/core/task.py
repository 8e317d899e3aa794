"""A task is the shape of a record. Prompts, grammars, parsing and scores all derive from it."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import AfterValidator, model_validator

from spanwise.core.document import Record
from spanwise.core.errors import suggest
from spanwise.core.fields import Fields, check_siblings, leaves
from spanwise.core.spec import Misfit, Place, Spec
from spanwise.core.version import FORMAT_VERSION, check_format

Match = Literal["hard", "span", "soft", "entity"]

ITEM = "item"
"""The key by which a reply says which given item a record answers, counting from 1."""
EXPLANATION = "explanation"
"""The key of a chain of thought: in a reply, and in a demonstration's `meta`."""


class Score(Spec):
    """One way to measure a task."""

    name: str = "records"
    metric: Literal["f1", "accuracy", "false_positive_rate", "pearson"] = "f1"
    average: Literal["micro", "macro"] = "micro"
    unit: Literal["record", "word", "occurrence"] = "record"
    """Or each word of its mention. With `occurrence`, a predicted word is said everywhere."""
    match: Match = "hard"
    threshold: float = pydantic.Field(default=0.5, ge=0, le=1)
    """The similarity that soft matching must exceed."""
    fields: tuple[str, ...] = ()
    """The scored tuple, as dotted paths. Empty means the whole record."""
    ignore: tuple[str, ...] = ()
    """Negative labels: a record that has one earns nothing and costs nothing."""
    repeats: Literal["each", "once"] = "each"
    where: dict[str, str] = pydantic.Field(default_factory=dict)
    """Score only the documents whose `meta` has these values."""

    @property
    def counts_once(self) -> bool:
        """A fact about concepts is the same fact however often it is mentioned."""
        return self.repeats == "once" or self.match == "entity"


class Example(Spec):
    """A text with its right answer, shown to the model as a demonstration."""

    text: str
    context: str | None = None
    given: tuple[Record, ...] = ()
    records: tuple[Record, ...]
    explanation: str = ""


class Task(Spec):
    """What to extract. Get one from `load_task`."""

    version: Annotated[int, AfterValidator(check_format)] = FORMAT_VERSION
    name: str = "task"
    instruction: str = pydantic.Field(min_length=1)
    wordings: tuple[str, ...] = ()
    key: str = "records"
    given: Fields = pydantic.Field(default_factory=dict)
    fields: Fields
    many: bool = True
    at_least_one: bool = False
    """With `many`: each given item, or else each text, needs a record."""
    unordered: tuple[str, ...] = ()
    scores: tuple[Score, ...] = pydantic.Field(default=(Score(),), min_length=1)
    examples: tuple[Example, ...] = ()

    @property
    def all_fields(self) -> Fields:
        """The fields of a stored record, which repeats the given item that it answers."""
        return self.given | self.fields

    @property
    def arguments(self) -> tuple[str, ...]:
        """The fields that a symmetric label lets swap."""
        kinds = ("mention", "group")
        return tuple(n for n, f in self.all_fields.items() if f.kind in kinds and not f.is_list)

    @property
    def instructions(self) -> tuple[str, ...]:
        return self.instruction, *self.wordings

    @property
    def needs_answers(self) -> bool:
        """Whether a reply has to answer each given item, or else the text."""
        return self.at_least_one or not self.many

    @property
    def lists_findings(self) -> bool:
        """Whether a reply just lists what it finds, which may be nothing, and answers no item."""
        return not (self.given or self.needs_answers)

    def scored_fields(self, score: Score) -> Fields:
        """Of the record's own fields, those that the score looks at."""
        named = {path.partition(".")[0] for path in score.fields}
        return {name: field for name, field in self.fields.items() if name in named or not named}

    def swappable(self, record: Record) -> tuple[str, ...]:
        """The fields whose order says nothing in this record."""
        for name, value in record.items():
            field = self.fields.get(name) or self.given.get(name)
            label = field.labels.get(value) if field and type(value) is str else None
            if label and label.symmetric:
                return self.arguments
        return self.unordered

    def item_of(self, record: Record) -> Record:
        """The given item that a stored record answers."""
        return {name: record[name] for name in self.given if name in record}

    @property
    def marks_everywhere(self) -> bool:
        """Whether a record stands for every occurrence of its mention."""
        return any(field.occurrences == "all" for field in self.fields.values())

    def to_dict(self) -> dict[str, Any]:
        """The task as a task file would hold it."""
        stated = self.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        return {"version": self.version} | stated

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_siblings(self.fields, "fields")
        if self.given:
            check_siblings(self.given, "given")
            for name in self.fields.keys() & {ITEM, *self.given}:
                raise Misfit(f"'{name}' is taken by the given items; rename it", "fields", name)
        _check_among(self.unordered, self.all_fields, "field", ("unordered",))
        self._check_labels()
        self._check_occurrences()
        for index, score in enumerate(self.scores):
            self._check_score(score, ("scores", index))
        return self

    def _check_labels(self) -> None:
        nested = [label for group in self.fields.values() for label in _labels(group.fields)]
        for side, fields in (("given", self.given), ("fields", self.fields)):
            for name, field in fields.items():
                for word, label in field.labels.items():
                    place = (side, name, "labels", word)
                    _check_among(label.allows or (), nested, "group label", (*place, "allows"))
                    if label.symmetric and len(self.arguments) != 2:
                        raise Misfit("a symmetric label needs exactly two arguments", *place)

    def _check_occurrences(self) -> None:
        mentions = [(path, f) for path, f in leaves(self.fields) if f.kind == "mention"]
        for path, field in mentions:
            alone = len(mentions) == 1 and path in self.fields and not field.is_list
            if field.occurrences == "all" and not (alone and self.many):
                message = "`occurrences: all` is for the only mention of a task with many records"
                raise Misfit(message, "fields", path.partition(".")[0])

    def _check_score(self, score: Score, place: Place) -> None:
        _check_among(score.fields, _paths(self.all_fields), "field", (*place, "fields"))
        _check_among(score.ignore, _labels(self.all_fields), "label", (*place, "ignore"))
        kinds = ["list" if f.is_list else f.kind for f in self.scored_fields(score).values()]
        if score.metric != "f1" and self.many:
            raise Misfit(f"{score.metric} needs `many: false`", *place, "metric")
        if score.metric == "pearson" and kinds != ["number"]:
            raise Misfit("pearson needs one number field; name it under `fields`", *place, "metric")
        if score.metric == "false_positive_rate" and not score.ignore:
            raise Misfit("name the negative label under `ignore`", *place, "metric")
        if score.average == "macro" and score.metric not in ("f1", "accuracy"):
            raise Misfit(f"{score.metric} has no macro average", *place, "average")
        if score.unit != "record" and (kinds.count("mention") != 1 or {"list", "group"} & {*kinds}):
            raise Misfit(
                "a score of words needs one mention field, and no list or group", *place, "unit"
            )
        if score.average == "macro" and not any(_labels(self.fields)):
            raise Misfit("a macro average needs a label field", *place, "average")


def _labels(fields: Fields) -> Iterator[str]:
    return (label for _, field in leaves(fields) for label in field.labels)


def _paths(fields: Fields) -> Iterator[str]:
    for name, field in fields.items():
        yield name
        yield from (f"{name}.{path}" for path in _paths(field.fields))


def _check_among(words: Iterable[str], known: Iterable[str], noun: str, place: Place) -> None:
    choices = list(known)
    for index, word in enumerate(words):
        if word not in choices:
            remedy = suggest(word, choices) if choices else "the task has none"
            raise Misfit(f"unknown {noun} '{word}'; {remedy}", *place, index)
