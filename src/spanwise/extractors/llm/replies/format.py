"""A reply format is how the model is asked to write its records: as JSON, as rows, or bare."""

from abc import ABC, abstractmethod
from typing import Any

from spanwise.core.document import Document
from spanwise.core.fields import Field, Fields
from spanwise.core.mention import Mention
from spanwise.core.record import Record, mentions_in
from spanwise.core.task import EVIDENCE, EVIDENCE_FIELD, EXPLANATION, ITEM, Task
from spanwise.core.text.sentences import split_sentences
from spanwise.extractors.llm.describe import describe_kind, to_json
from spanwise.extractors.llm.recipe import ResolvedRecipe
from spanwise.extractors.llm.replies.grammar import json_grammar, rows_grammar
from spanwise.extractors.llm.replies.parse_json import FormatName, RawRecords
from spanwise.extractors.llm.replies.rows import NOTHING, parse_rows, write_rows

Schema = dict[str, Any]


def reply_schema(task: Task, *, explained: bool) -> Schema:
    item = {ITEM: {"type": "integer"}} if task.given else {}
    record = _object(item | _properties(task.fields))
    explanation = {EXPLANATION: {"type": "string"}} if explained else {}
    return _object(explanation | {task.key: {"type": "array", "items": record}})


def _object(properties: dict[str, Schema]) -> Schema:
    """Return an object's schema.

    Strict modes require every property, so optional ones allow null.
    """
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _properties(fields: Fields) -> dict[str, Schema]:
    return {name: _field(field) for name, field in fields.items()}


def _field(field: Field) -> Schema:
    """Return a field's schema. Providers refuse bounds and list sizes, so we check those later."""
    schema: Schema
    match field.kind:
        case "group":
            schema = _object(_properties(field.fields))
        case "label":
            schema = {"type": "string", "enum": list(field.labels)}
        case "number":
            schema = {"type": "integer" if field.integer else "number"}
        case "mention" | "text":
            schema = {"type": "string"}
    if field.is_list:
        schema = {"type": "array", "items": schema}
    if field.optional:
        schema = {"anyOf": [schema, {"type": "null"}]}
    return schema | {"description": field.description} if field.description else schema


_LONGEST_EVIDENCE = 500


class ReplyFormat(ABC):
    """A format describes itself in the prompt, writes demonstrations and constrains the reply."""

    name: FormatName
    record_end = "}"
    """A partial reply has just finished a record when it ends with this."""

    def __init__(self, task: Task, recipe: ResolvedRecipe) -> None:
        self.task = _offered_task(task, recipe)
        """This is the task as the model sees it, after what the recipe withholds and adds."""
        self.explains = recipe.chain_of_thought
        self._quotes_evidence = recipe.evidence

    @abstractmethod
    def instructions(self) -> str:
        """Tell the model how to write its reply."""

    @abstractmethod
    def write(self, document: Document, explanation: str | None = None) -> str:
        """Write the reply that would give this document's records."""

    def schema(self) -> Schema | None:
        """Return the JSON Schema of a reply, or None if a reply is not JSON."""
        return None

    def grammar(self, passage: Document, longest_list: int | None = None) -> str | None:
        """Return the grammar of a reply about this passage, or None if the format has none."""
        return None

    def parse(self, reply: str, *, finished: bool) -> RawRecords | None:
        """Parse a reply that must not be read as JSON first. Return None for any other reply."""
        return None

    def _records(self, document: Document) -> list[Record]:
        if self._quotes_evidence:
            quoting = [each | {EVIDENCE: _sentence_of(each, document)} for each in document.records]
            document = document.model_copy(update={"records": quoting})
        return reply_records(self.task, document)


class JsonFormat(ReplyFormat):
    """The reply is one JSON object that holds a list of records. This suits every task."""

    name = "json"

    def instructions(self) -> str:
        task = self.task
        template = ({ITEM: 1} if task.given else {}) | _template(task.fields)
        why = {EXPLANATION: "..."} if self.explains else {}
        lines = [f"Reply with JSON alone, in this form: {to_json(why | {task.key: [template]})}"]
        if self.explains:
            lines.append(
                f'Think first: reason step by step in "{EXPLANATION}", in a few sentences.'
            )
        if task.needs_answers:
            count = "at least" if task.many else "exactly"
            lines.append(f"Give {count} one record{' for each item' if task.given else ''}.")
        else:
            nothing = to_json(why | {task.key: []})
            lines.append(f"List every record. If there is none, reply {nothing}")
        return "\n".join(lines)

    def write(self, document: Document, explanation: str | None = None) -> str:
        why = {} if explanation is None else {EXPLANATION: explanation}
        return to_json(why | {self.task.key: self._records(document)})

    def schema(self) -> Schema:
        return reply_schema(self.task, explained=self.explains)

    def grammar(self, passage: Document, longest_list: int | None = None) -> str:
        return json_grammar(self.task, passage, explained=self.explains, longest_list=longest_list)


class RowsFormat(ReplyFormat):
    """The reply has a line for each record, which takes about half the tokens of JSON."""

    name = "rows"
    record_end = "\n"

    def instructions(self) -> str:
        return (
            f"Reply with a line for each record, in this form:\n{write_rows([self.task.fields])}\n"
            f"List every record. If there is none, reply: {NOTHING}"
        )

    def write(self, document: Document, explanation: str | None = None) -> str:
        return write_rows(record.values() for record in self._records(document))

    def grammar(self, passage: Document, longest_list: int | None = None) -> str:
        return rows_grammar(self.task, passage)

    def parse(self, reply: str, *, finished: bool) -> RawRecords | None:
        return parse_rows(reply, finished=finished)


class BareFormat(ReplyFormat):
    """The reply is a label or a number alone, or one on a line for each given item."""

    name = "bare"

    def instructions(self) -> str:
        ((name, field),) = self.task.fields.items()
        kind = f"one of {', '.join(field.labels)}" if field.labels else describe_kind(field)
        each = " Give each item's on a line of its own." if self.task.given else ""
        return f"Reply with the {name} alone, and no reasons: {kind}.{each}"

    def write(self, document: Document, explanation: str | None = None) -> str:
        (name,) = self.task.fields
        return "\n".join(str(record[name]) for record in self._records(document))


def choose_format(task: Task, recipe: ResolvedRecipe) -> ReplyFormat:
    if recipe.layout == "rows":
        return RowsFormat(task, recipe)
    if recipe.reply_mode == "text" and not recipe.chain_of_thought and _has_bare_answers(task):
        return BareFormat(task, recipe)
    return JsonFormat(task, recipe)


def reply_records(task: Task, document: Document) -> list[Record]:
    """Return a document's records as a reply lists them, with an item's number for the item."""
    records = []
    for record in document.records:
        item = {ITEM: document.given.index(task.item_of(record)) + 1} if task.given else {}
        records.append(item | _with_every_field(record, task.fields))
    if task.marks_all_occurrences or task.scores[0].repeats == "once":
        # A reply has no offsets, so it need not spell out the same line twice.
        records = list({to_json(record).casefold(): record for record in records}.values())
    if task.given:
        records.sort(key=lambda record: record[ITEM])
    return records


def _sentence_of(record: Record, document: Document) -> Mention:
    """Return the sentence that holds a record's last mention."""
    text = document.text
    last = max((each.start or 0 for each in mentions_in(record)), default=0)
    spans = split_sentences(text, (0, len(text)), _LONGEST_EVIDENCE)
    return Mention(text=next((text[start:end] for start, end in spans if last < end), "").strip())


def _has_bare_answers(task: Task) -> bool:
    """Tell whether the task's answer is one label or number, about the text or about questions."""
    first, *others = task.fields.values()
    return (
        not (task.many or others or first.is_list or first.optional)
        and first.kind in ("label", "number")
        and all(field.kind == "text" for field in task.given.values())
    )


def _offered_task(task: Task, recipe: ResolvedRecipe) -> Task:
    """Return the task with the evidence that a recipe asks for, and without what it withholds."""
    if recipe.evidence:
        task = task.model_copy(update={"fields": {EVIDENCE: EVIDENCE_FIELD} | task.fields})
    if recipe.definitions and not recipe.withheld:
        return task

    def offer(field: Field) -> Field:
        labels = {
            word: label if recipe.definitions else label.model_copy(update={"description": ""})
            for word, label in field.labels.items()
            if word not in recipe.withheld
        }
        return field.model_copy(update={"labels": labels, "fields": offer_all(field.fields)})

    def offer_all(fields: Fields) -> Fields:
        return {name: offer(field) for name, field in fields.items()}

    return task.model_copy(
        update={"given": offer_all(task.given), "fields": offer_all(task.fields)}
    )


def _template(fields: Fields) -> Record:
    """Return a record with a placeholder for each value."""

    def placeholder(field: Field) -> Any:
        if field.kind == "group":
            return _template(field.fields)
        return 0 if field.kind == "number" else "..."

    return {name: [placeholder(f)] if f.is_list else placeholder(f) for name, f in fields.items()}


def _with_every_field(record: Record, fields: Fields) -> Record:
    """Return the record with all the fields in their order, and None for those that are absent."""

    def complete(value: Any, field: Field) -> Any:
        if isinstance(value, list):
            return [complete(member, field) for member in value]
        return _with_every_field(value, field.fields) if isinstance(value, dict) else value

    return {name: complete(record.get(name), field) for name, field in fields.items()}
