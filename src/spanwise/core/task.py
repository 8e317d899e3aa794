"""The task: the shape of a record, from which prompts, grammars, parsing and scores all derive."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import AfterValidator, BaseModel, model_validator

from spanwise.core.document import Document
from spanwise.core.errors import suggest_spelling
from spanwise.core.fields import (
    Field,
    Fields,
    MentionChange,
    leaf_fields,
    map_leaf_fields,
    map_mentions_by_field,
    validate_field_declarations,
)
from spanwise.core.pydantic_models import PydanticModelRef, find_pydantic_field_type
from spanwise.core.record import CONFIDENCE, Record
from spanwise.core.settings import (
    KeyPath,
    SpecError,
    StrictModel,
    find_config_file_folder,
    join_path,
)
from spanwise.core.version import FORMAT_VERSION, check_format_version

Match = Literal["hard", "span", "soft", "entity", "ids", "value"]

ITEM = "item"
"""The key under which a reply says which given item a record answers, counting from 1."""
EXPLANATION = "explanation"
"""The key of a chain of thought, in a reply and in a demonstration's `meta`."""
EVIDENCE = "evidence"
"""The key under which a reply quotes the sentence that states a record, if it is asked to."""
EVIDENCE_FIELD = Field(kind="mention", description="The whole sentence that states this record.")


class Score(StrictModel):
    """The definition of one evaluation score in a task file: its metric, matching and fields."""

    name: str = "records"
    """The name under which the results show this score."""
    metric: Literal["f1", "accuracy", "false_positive_rate", "pearson"] = "f1"
    """`f1` or, for a task with `many: false`, `accuracy` (the share of items that are answered
    correctly), `false_positive_rate` (the share of items with a gold label under `ignore` that got
    another label) or `pearson` (the correlation of one number field with the gold, times 100). An
    unanswered item is wrong for accuracy, is not a false positive, and counts as the mean of the
    other answers for the correlation.
    """
    average: Literal["micro", "macro"] = "micro"
    """`micro` counts all records together.

    `macro` takes the mean of F1 or accuracy over the labels of the first label field, leaving out
    those that were neither predicted nor in the gold.
    """
    unit: Literal["record", "word", "occurrence"] = "record"
    """What is counted: each `record`, or each `word` of the record's one mention, where words are
    separated by spaces. `occurrence` counts words without punctuation, and counts a predicted word
    wherever it occurs in the text.
    """
    match: Match = "hard"
    """When two mentions are equal: if they have the same words in any letter case (`hard`), the
    same offsets (`span`), the same words once the prediction has been moved onto the most similar
    gold mention (`soft`), the same value and unit, or without a value the same words (`value`), a
    concept id in common, which the prediction may borrow from the gold (`entity`), or a concept id
    that the prediction carries itself (`ids`). The last two need gold with `ids` or `entities` and
    count equal records once, and with `ids` each id is a claim of its own, and a record with an
    unlinked mention is a false positive.
    """
    threshold: float = pydantic.Field(default=0.5, ge=0, le=1)
    """For soft matching: the `difflib` ratio that a prediction and the most similar gold mention of
    its field must exceed. One of the two must also contain the other, and the second-best mention
    is never tried.
    """
    fields: tuple[str, ...] = ()
    """The fields that are scored, together with any given ones; without it, all are.

    A path into a list of groups, such as `arguments.role`, scores each member separately.
    """
    ignore: tuple[str, ...] = ()
    """The negative labels: a record that has one earns nothing and costs nothing."""
    repeats: Literal["each", "once"] = "each"
    """Whether equal records in a document count `each` time, or only `once`."""
    where: dict[str, str] = pydantic.Field(default_factory=dict)
    """Keys and values of `meta`. Only the documents that have them all are scored."""

    @property
    def counts_once(self) -> bool:
        """Tell whether a score counts a document's duplicate records only once."""
        return self.repeats == "once" or self.match in ("entity", "ids")

    def covers(self, document: Document) -> bool:
        """Tell whether a document's metadata passes this score's `where` filter."""
        return all(str(document.meta.get(key)) == value for key, value in self.where.items())


class Example(StrictModel):
    """A text with its right answer, which the prompt shows to the model as a demonstration."""

    text: str
    """The text of the example."""
    context: str | None = None
    """Background that the model reads with the text, but from which no mention can come."""
    given: tuple[Record, ...] = ()
    """The items to answer, if the task declares `given` fields.

    Without it, they are the items that the records repeat.
    """
    records: tuple[Record, ...]
    """The right records, in which a mention may be a bare string that is copied exactly from the
    text. If some of your texts hold nothing to find, include an example with `records: []`.
    """
    explanation: str = ""
    """The reasoning that leads to the records, which is shown with a chain of thought.

    Without it, the model writes one from the known answer.
    """


def _resolve_file(file: Any, info: pydantic.ValidationInfo) -> str | None:
    if not isinstance(file, str | os.PathLike | None):
        raise ValueError("name one file")
    return None if file is None else str(join_path(find_config_file_folder(info), file))


class Task(StrictModel):
    """An extraction task: an instruction, and the schema of a record. `load_task` returns one.

    >>> task = Task(instruction="Find the places.", fields={"place": "mention"})
    >>> task.to_dict()["fields"]
    {'place': {'kind': 'mention'}}
    """

    version: Annotated[int, AfterValidator(check_format_version)] = FORMAT_VERSION
    """The version of the task file's format."""
    name: str = "task"
    """The name that results carry. By default, that of the task's file."""
    instruction: str = pydantic.Field(min_length=1)
    """What the model is told to find."""
    wordings: tuple[str, ...] = ()
    """Other phrasings of the instruction, for `--wording N` and for studies."""
    key: str = "records"
    """The key under which the model's reply lists its records."""
    given: Fields = pydantic.Field(default_factory=dict)
    """The fields that come with the text, such as a question or a pair of entities, declared as
    `fields` are. Each document lists its items, all of which are asked in one request without
    splitting the text, and a stored record repeats the fields of the item that it answers.
    """
    fields: Fields
    """The parts of a record, by name. `name: mention` is short for `name: {kind: mention}`."""
    many: bool = True
    """`false` asks for exactly one record for each text, or for each given item.

    A long text is then never split into passages.
    """
    at_least_one: bool = False
    """`true` asks for one record or more for each text, or for each given item."""
    unordered: tuple[str, ...] = ()
    """The fields that may swap their values without changing the record's meaning."""
    synonyms: Annotated[str | None, pydantic.BeforeValidator(_resolve_file)] = None
    """A table of `name` and `id` whose entries overrule the vocabularies, in every command.

    `extract` and `link` create it, and add the names that they could not link. Its path starts from
    the task file's folder.
    """
    scores: tuple[Score, ...] = pydantic.Field(default=(Score(),), min_length=1)
    """The ways to measure the task, of which the first is the headline score.

    Without it, the score is micro F1 over whole records, with hard matching.
    """
    examples: tuple[Example, ...] = ()
    """Texts with their right records, which the prompt shows; a few help a small model a great
    deal. Each has `text` and `records`, and may have `context`, `given`, and an `explanation` for a
    chain of thought.
    """
    _shape: PydanticModelRef = PydanticModelRef()

    @property
    def pydantic_model(self) -> type[BaseModel] | None:
        """Return the Pydantic model that the task was made from. It is never stored."""
        return self._shape.model

    def with_pydantic_model(self, shape: type[BaseModel] | None) -> Self:
        """Return a copy of the task that remembers the Pydantic model which defined it."""
        copy = self.model_copy()
        copy._shape = PydanticModelRef(shape)
        return copy

    @property
    def all_fields(self) -> Fields:
        """Return the task's input fields (such as a question) and output fields together."""
        return self.given | self.fields

    @property
    def arguments(self) -> tuple[str, ...]:
        """Return the names of a relation's arguments: its non-list mention and group fields.

        A symmetric label lets these fields swap their values.
        """
        return tuple(
            name
            for name, field in self.all_fields.items()
            if field.kind in ("mention", "group") and not field.is_list
        )

    @property
    def instructions(self) -> tuple[str, ...]:
        return self.instruction, *self.wordings

    @property
    def needs_answers(self) -> bool:
        """Tell whether the task requires an answer for each text or given item (e.g. question)."""
        return self.at_least_one or not self.many

    @property
    def lists_findings(self) -> bool:
        """Tell whether the task is open-ended extraction, with any number of records per text.

        Such a task has no given items (such as questions), and may find nothing.
        """
        return not (self.given or self.needs_answers)

    @property
    def has_confidence_field(self) -> bool:
        """Tell whether the task declares its own `confidence` field, which is then plain data."""
        return CONFIDENCE in self.fields or CONFIDENCE in self.given

    @property
    def makes_claims(self) -> bool:
        """Tell whether the task's records state more than an entity and type, as relations do.

        A name and its type hold in any sentence, while a relation needs the right one.
        """
        types = {field.type_from for field in self.fields.values()}
        claimed = [field for name, field in self.all_fields.items() if name not in types]
        return len(claimed) > 1 or any(field.is_list or field.fields for field in claimed)

    def applies_to(self, document: Document) -> bool:
        """Tell whether a document has any inputs, such as questions, that the task needs."""
        return bool(document.given) or not self.given

    def scored_fields(self, score: Score) -> Fields:
        """Return the task's output fields that one evaluation score compares with the gold."""
        named = {path.partition(".")[0] for path in score.fields}
        return {name: field for name, field in self.fields.items() if name in named or not named}

    def swappable(self, record: Record) -> tuple[str, ...]:
        """Return the fields of a record that may swap values, as in a symmetric relation."""
        for name, value in record.items():
            field = self.fields.get(name) or self.given.get(name)
            label = field.labels.get(value) if field and type(value) is str else None
            if label and label.symmetric:
                return self.arguments
        return self.unordered

    def list_items(self, document: Document) -> list[Record]:
        """Return the items, such as questions, that a model must answer about a document.

        For a task that asks only about the text, the list holds one empty dict.
        """
        return document.given if self.given else [{}]

    def item_of(self, record: Record) -> Record:
        """Return the input fields, such as a question, that a stored answer record repeats."""
        return {name: record[name] for name in self.given if name in record}

    @property
    def marks_all_occurrences(self) -> bool:
        """Tell whether the task tags every occurrence in the text of each extracted name."""
        return any(field.occurrences == "all" for field in self.fields.values())

    @property
    def has_values(self) -> bool:
        """Tell whether the task parses any mention as a number, a quantity or a date."""
        return any(field.value for _, field in leaf_fields(self.all_fields))

    @property
    def linked_fields(self) -> Fields:
        """Return the task's fields that have a vocabulary for entity linking, by dotted path."""
        return {path: field for path, field in leaf_fields(self.all_fields) if field.vocabulary}

    @property
    def boolean_fields(self) -> list[str]:
        """Return the dotted paths of the task's true/false label fields, or Pydantic `bool`s."""
        return [
            path
            for path, field in leaf_fields(self.all_fields)
            if sorted(map(str.lower, field.labels)) == ["false", "true"]
            or (
                self.pydantic_model
                and field.labels
                and find_pydantic_field_type(self.pydantic_model, path) is bool
            )
        ]

    def with_vocabularies(self, files: Mapping[str, Sequence[str]]) -> Self:
        """Copy the task with other entity-linking vocabulary files for some of its fields.

        An empty list of files turns linking off for that field.
        """
        if not files:
            return self

        def change(path: str, field: Field) -> Field:
            return field.model_copy(update={"vocabulary": tuple(files.get(path, field.vocabulary))})

        given, fields = map_leaf_fields(self.given, change), map_leaf_fields(self.fields, change)
        return self.model_copy(update={"given": given, "fields": fields})

    def replace_mentions(self, document: Document, change: MentionChange) -> Document:
        """Copy a document, applying a function to each mention of its records and input items."""
        convert = partial(map_mentions_by_field, fields=self.all_fields, change=change)
        changed = {"records": list(map(convert, document.records))}
        if document.given:
            changed["given"] = list(map(convert, document.given))
        return document.model_copy(update=changed)

    def to_dict(self) -> dict[str, Any]:
        """Serialise the task to a dictionary in the format of a task file, without defaults."""
        keys = self.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        return {"version": self.version} | keys

    @model_validator(mode="after")
    def _check(self) -> Self:
        validate_field_declarations(self.fields, "fields")
        if self.given:
            validate_field_declarations(self.given, "given")
            if taken := [name for name in self.fields if name in (ITEM, *self.given)]:
                message = f"'{taken[0]}' is taken by the given items; rename it"
                raise SpecError(message, "fields", taken[0])
        _reject_unknown_names(self.unordered, self.all_fields, "field", ("unordered",))
        self._check_labels()
        self._check_occurrences()
        for index, score in enumerate(self.scores):
            self._check_score(score, ("scores", index))
        return self

    def _check_labels(self) -> None:
        nested = [
            label for group in self.fields.values() for label in _list_declared_labels(group.fields)
        ]
        for side, fields in (("given", self.given), ("fields", self.fields)):
            for name, field in fields.items():
                for word, label in field.labels.items():
                    key_path = (side, name, "labels", word)
                    _reject_unknown_names(
                        label.allows or (), nested, "group label", (*key_path, "allows")
                    )
                    if label.symmetric and len(self.arguments) != 2:
                        raise SpecError("a symmetric label needs exactly two arguments", *key_path)

    def _check_occurrences(self) -> None:
        leaves = leaf_fields(self.fields)
        mentions = {path: field for path, field in leaves if field.kind == "mention"}
        for path, field in mentions.items():
            alone = len(mentions) == 1 and path in self.fields and not field.is_list
            if field.occurrences == "all" and not (alone and self.many):
                message = "`occurrences: all` is for the only mention of a task with many records"
                raise SpecError(message, "fields", path.partition(".")[0])

    def _check_score(self, score: Score, key_path: KeyPath) -> None:
        _reject_unknown_names(
            score.fields, _list_dotted_field_paths(self.all_fields), "field", (*key_path, "fields")
        )
        _reject_unknown_names(
            score.ignore, _list_declared_labels(self.all_fields), "label", (*key_path, "ignore")
        )
        scored = self.scored_fields(score).values()
        kinds = ["list" if field.is_list else field.kind for field in scored]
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
        if score.average == "macro" and not any(_list_declared_labels(self.fields)):
            raise SpecError("a macro average needs a label field", *key_path, "average")


def _list_declared_labels(fields: Fields) -> Iterator[str]:
    return (label for _, field in leaf_fields(fields) for label in field.labels)


def _list_dotted_field_paths(fields: Fields) -> Iterator[str]:
    for name, field in fields.items():
        yield name
        yield from (f"{name}.{path}" for path in _list_dotted_field_paths(field.fields))


def _reject_unknown_names(
    words: Iterable[str], known: Iterable[str], noun: str, key_path: KeyPath
) -> None:
    choices = list(known)
    for index, word in enumerate(words):
        if word not in choices:
            remedy = suggest_spelling(word, choices) if choices else "the task has none"
            raise SpecError(f"unknown {noun} '{word}'; {remedy}", *key_path, index)
