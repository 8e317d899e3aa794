"""A task is the shape of a record. Prompts, grammars, parsing and scores all derive from it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import AfterValidator, BaseModel, model_validator

from spanwise.core.document import Document
from spanwise.core.errors import suggest
from spanwise.core.fields import (
    ChangeMention,
    Field,
    Fields,
    change_leaf_fields,
    check_siblings,
    leaf_fields,
    map_mentions_by_field,
)
from spanwise.core.hints import HeldModel, type_at
from spanwise.core.record import CONFIDENCE, Record
from spanwise.core.settings import KeyPath, Spec, SpecError
from spanwise.core.version import FORMAT_VERSION, check_format

Match = Literal["hard", "span", "soft", "entity", "ids", "value"]

ITEM = "item"
"""A reply says under this key which given item a record answers, counting from 1."""
EXPLANATION = "explanation"
"""A chain of thought goes under this key, in a reply and in a demonstration's `meta`."""
EVIDENCE = "evidence"
"""If the recipe asks for it, a reply quotes under this key the sentence that states a record."""
EVIDENCE_FIELD = Field(kind="mention", description="The whole sentence that states this record.")


class Score(Spec):
    """A score declares one way to measure a task."""

    name: str = "records"
    metric: Literal["f1", "accuracy", "false_positive_rate", "pearson"] = "f1"
    average: Literal["micro", "macro"] = "micro"
    unit: Literal["record", "word", "occurrence"] = "record"
    """This is what is counted: a record, each word of its mention, or each occurrence of one."""
    match: Match = "hard"
    threshold: float = pydantic.Field(default=0.5, ge=0, le=1)
    """Soft matching accepts two mentions only if their similarity is above this."""
    fields: tuple[str, ...] = ()
    """These dotted paths make up the tuple that is scored. Empty means the whole record."""
    ignore: tuple[str, ...] = ()
    """These are negative labels: a record that has one earns nothing and costs nothing."""
    repeats: Literal["each", "once"] = "each"
    where: dict[str, str] = pydantic.Field(default_factory=dict)
    """Only the documents whose `meta` has these values are scored."""

    @property
    def counts_once(self) -> bool:
        """Tell whether equal records count once in a document, as facts about concepts do."""
        return self.repeats == "once" or self.match in ("entity", "ids")

    def covers(self, document: Document) -> bool:
        """Tell whether a document counts in this score, by the conditions under `where`."""
        return all(str(document.meta.get(key)) == value for key, value in self.where.items())


class Example(Spec):
    """An example is a text with its right answer, which the model sees as a demonstration."""

    text: str
    context: str | None = None
    given: tuple[Record, ...] = ()
    records: tuple[Record, ...]
    explanation: str = ""


class Task(Spec):
    """What to extract: an instruction, and the fields of a record. `load_task` returns one.

    >>> task = Task(instruction="Find the places.", fields={"place": "mention"})
    >>> task.to_dict()["fields"]
    {'place': {'kind': 'mention'}}
    """

    version: Annotated[int, AfterValidator(check_format)] = FORMAT_VERSION
    name: str = "task"
    instruction: str = pydantic.Field(min_length=1)
    wordings: tuple[str, ...] = ()
    key: str = "records"
    given: Fields = pydantic.Field(default_factory=dict)
    fields: Fields
    many: bool = True
    at_least_one: bool = False
    """If true, each given item, or each text if there are no items, needs a record."""
    unordered: tuple[str, ...] = ()
    scores: tuple[Score, ...] = pydantic.Field(default=(Score(),), min_length=1)
    examples: tuple[Example, ...] = ()
    _shape: HeldModel = HeldModel()

    @property
    def shape(self) -> type[BaseModel] | None:
        """Return the Pydantic model that the task was made from. It is never stored."""
        return self._shape.model

    def with_shape(self, shape: type[BaseModel] | None) -> Self:
        copy = self.model_copy()
        copy._shape = HeldModel(shape)
        return copy

    @property
    def all_fields(self) -> Fields:
        """Return the fields of a stored record, which repeats the given item that it answers."""
        return self.given | self.fields

    @property
    def arguments(self) -> tuple[str, ...]:
        """Return the names of the single mentions and groups, which a symmetric label lets swap."""
        kinds = ("mention", "group")
        return tuple(n for n, f in self.all_fields.items() if f.kind in kinds and not f.is_list)

    @property
    def instructions(self) -> tuple[str, ...]:
        return self.instruction, *self.wordings

    @property
    def needs_answers(self) -> bool:
        """Tell whether each given item, or each text if there are no items, must get a record."""
        return self.at_least_one or not self.many

    @property
    def lists_findings(self) -> bool:
        """Tell whether the answer is a free list of whatever the text holds, perhaps nothing."""
        return not (self.given or self.needs_answers)

    @property
    def owns_confidence(self) -> bool:
        """Tell whether the task has a field called `confidence`, which is then just a field."""
        return CONFIDENCE in self.fields or CONFIDENCE in self.given

    @property
    def makes_claims(self) -> bool:
        """Tell whether a record says more than that a name has a type, which holds anywhere."""
        types = {field.type_from for field in self.fields.values()}
        said = [field for name, field in self.all_fields.items() if name not in types]
        return len(said) > 1 or any(field.is_list or field.fields for field in said)

    def applies_to(self, document: Document) -> bool:
        """Tell whether there is anything to ask: a task with given fields needs given items."""
        return bool(document.given) or not self.given

    def scored_fields(self, score: Score) -> Fields:
        """Return the fields that `score` looks at, leaving out the given ones."""
        named = {path.partition(".")[0] for path in score.fields}
        return {name: field for name, field in self.fields.items() if name in named or not named}

    def swappable(self, record: Record) -> tuple[str, ...]:
        """Return the fields of this record that may swap values without changing its meaning."""
        for name, value in record.items():
            field = self.fields.get(name) or self.given.get(name)
            label = field.labels.get(value) if field and type(value) is str else None
            if label and label.symmetric:
                return self.arguments
        return self.unordered

    def item_of(self, record: Record) -> Record:
        """Return the given item that a stored record answers."""
        return {name: record[name] for name in self.given if name in record}

    @property
    def marks_everywhere(self) -> bool:
        """Tell whether a mention is marked at every place where its words occur."""
        return any(field.occurrences == "all" for field in self.fields.values())

    @property
    def has_values(self) -> bool:
        return any(field.value for _, field in leaf_fields(self.all_fields))

    @property
    def linked_fields(self) -> Fields:
        """Return the fields that have a vocabulary, by their dotted paths."""
        return {path: field for path, field in leaf_fields(self.all_fields) if field.vocabulary}

    @property
    def boolean_fields(self) -> list[str]:
        """Return the paths of the labels that are true and false, or a `bool` in Pydantic."""
        return [
            path
            for path, field in leaf_fields(self.all_fields)
            if sorted(map(str.lower, field.labels)) == ["false", "true"]
            or (self.shape and field.labels and type_at(self.shape, path) is bool)
        ]

    def with_vocabularies(self, files: Mapping[str, Sequence[str]]) -> Self:
        """Return the task with other vocabularies for these fields. No files unlink a field."""
        if not files:
            return self

        def change(path: str, field: Field) -> Field:
            return field.model_copy(update={"vocabulary": tuple(files.get(path, field.vocabulary))})

        sides = {"given": self.given, "fields": self.fields}
        return self.model_copy(update={k: change_leaf_fields(v, change) for k, v in sides.items()})

    def map_mentions(self, document: Document, change: ChangeMention) -> Document:
        """Change each mention of the document's records, and of the items that they repeat."""
        sides = {"records": document.records} | (
            {"given": document.given} if document.given else {}
        )
        fields = self.all_fields
        changed = {
            k: [map_mentions_by_field(each, fields, change) for each in v] for k, v in sides.items()
        }
        return document.model_copy(update=changed)

    def to_dict(self) -> dict[str, Any]:
        """Return the task as a task file would hold it."""
        stated = self.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        return {"version": self.version} | stated

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_siblings(self.fields, "fields")
        if self.given:
            check_siblings(self.given, "given")
            if taken := [name for name in self.fields if name in (ITEM, *self.given)]:
                message = f"'{taken[0]}' is taken by the given items; rename it"
                raise SpecError(message, "fields", taken[0])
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
                    key_path = (side, name, "labels", word)
                    _check_among(label.allows or (), nested, "group label", (*key_path, "allows"))
                    if label.symmetric and len(self.arguments) != 2:
                        raise SpecError("a symmetric label needs exactly two arguments", *key_path)

    def _check_occurrences(self) -> None:
        mentions = [(path, f) for path, f in leaf_fields(self.fields) if f.kind == "mention"]
        for path, field in mentions:
            alone = len(mentions) == 1 and path in self.fields and not field.is_list
            if field.occurrences == "all" and not (alone and self.many):
                message = "`occurrences: all` is for the only mention of a task with many records"
                raise SpecError(message, "fields", path.partition(".")[0])

    def _check_score(self, score: Score, key_path: KeyPath) -> None:
        _check_among(score.fields, _paths(self.all_fields), "field", (*key_path, "fields"))
        _check_among(score.ignore, _labels(self.all_fields), "label", (*key_path, "ignore"))
        kinds = ["list" if f.is_list else f.kind for f in self.scored_fields(score).values()]
        if score.metric != "f1" and self.many:
            raise SpecError(f"{score.metric} needs `many: false`", *key_path, "metric")
        if score.metric == "pearson" and kinds != ["number"]:
            raise SpecError(
                "pearson needs one number field; name it under `fields`", *key_path, "metric"
            )
        if score.metric == "false_positive_rate" and not score.ignore:
            raise SpecError("name the negative label under `ignore`", *key_path, "metric")
        if score.average == "macro" and score.metric not in ("f1", "accuracy"):
            raise SpecError(f"{score.metric} has no macro average", *key_path, "average")
        if score.unit != "record" and (kinds.count("mention") != 1 or {"list", "group"} & {*kinds}):
            raise SpecError(
                "a score of words needs one mention field, and no list or group", *key_path, "unit"
            )
        if score.average == "macro" and not any(_labels(self.fields)):
            raise SpecError("a macro average needs a label field", *key_path, "average")


def _labels(fields: Fields) -> Iterator[str]:
    return (label for _, field in leaf_fields(fields) for label in field.labels)


def _paths(fields: Fields) -> Iterator[str]:
    for name, field in fields.items():
        yield name
        yield from (f"{name}.{path}" for path in _paths(field.fields))


def _check_among(words: Iterable[str], known: Iterable[str], noun: str, key_path: KeyPath) -> None:
    choices = list(known)
    for index, word in enumerate(words):
        if word not in choices:
            remedy = suggest(word, choices) if choices else "the task has none"
            raise SpecError(f"unknown {noun} '{word}'; {remedy}", *key_path, index)
