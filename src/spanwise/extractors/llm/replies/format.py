"""The formats in which a model is asked to write its records: JSON, rows, or a bare answer."""

from abc import ABC, abstractmethod
from typing import Any

from spanwise.core.document import Document
from spanwise.core.fields import Field, Fields
from spanwise.core.mention import Mention
from spanwise.core.record import Record, mentions_in
from spanwise.core.task import EVIDENCE, EVIDENCE_FIELD, EXPLANATION, ITEM, Task
from spanwise.core.text.sentences import split_sentences
from spanwise.extractors.llm.describe import describe_field_type, to_prompt_json
from spanwise.extractors.llm.recipe import ResolvedPromptingRecipe
from spanwise.extractors.llm.replies.grammar import (
    build_json_reply_grammar,
    build_row_reply_grammar,
)
from spanwise.extractors.llm.replies.parse_json import FormatName, RawRecords
from spanwise.extractors.llm.replies.rows import (
    NOTHING,
    parse_pipe_delimited_rows,
    write_pipe_delimited_rows,
)

Schema = dict[str, Any]

_MAX_EVIDENCE = 500
"""The most characters of a sentence that a demonstration quotes as evidence."""


class LlmReplyFormat(ABC):
    """An output format for a model's records, with its instructions, examples and constraints."""

    name: FormatName
    record_end = "}"
    """The text with which a partial reply ends when it has just finished a record."""

    def __init__(self, task: Task, recipe: ResolvedPromptingRecipe) -> None:
        self.task = _adapt_task_for_prompt(task, recipe)
        """The task as the model sees it, after what the recipe withholds and adds."""
        self.explains = recipe.chain_of_thought
        self._quotes_evidence = recipe.evidence

    @abstractmethod
    def write_instructions(self) -> str:
        """Return the prompt text that tells a model which output format to reply in."""

    @abstractmethod
    def write(self, document: Document, explanation: str | None = None) -> str:
        """Write a document's records as a model's reply, as for a few-shot demonstration."""

    def build_schema(self) -> Schema | None:
        """Return the JSON Schema that constrains a model's reply, or None for a non-JSON format."""
        return None

    def build_grammar(self, passage: Document, max_list_length: int | None = None) -> str | None:
        """Return the GBNF grammar for a model's reply about a passage, if the format has one."""
        return None

    def parse(self, reply: str, *, finished: bool) -> RawRecords | None:
        """Parse a model's reply in this non-JSON format into raw records, or else return None."""
        return None

    def _list_records(self, document: Document) -> list[Record]:
        if self._quotes_evidence:
            quoting = [
                record | {EVIDENCE: _find_evidence_sentence(record, document)}
                for record in document.records
            ]
            document = document.model_copy(update={"records": quoting})
        return to_demo_reply_records(self.task, document)


class JsonReplyFormat(LlmReplyFormat):
    """A model's output format that is one JSON object with a list of records, for any task."""

    name = "json"

    def write_instructions(self) -> str:
        task = self.task
        template = ({ITEM: 1} if task.given else {}) | _make_placeholder_record(task.fields)
        reasoning = {EXPLANATION: "..."} if self.explains else {}
        form = to_prompt_json(reasoning | {task.key: [template]})
        lines = [f"Reply with JSON alone, in this form: {form}"]
        if self.explains:
            lines.append(
                f'Think first: reason step by step in "{EXPLANATION}", in a few sentences.'
            )
        if task.needs_answers:
            count = "at least" if task.many else "exactly"
            lines.append(f"Give {count} one record{' for each item' if task.given else ''}.")
        else:
            nothing = to_prompt_json(reasoning | {task.key: []})
            lines.append(f"List every record. If there is none, reply {nothing}")
        return "\n".join(lines)

    def write(self, document: Document, explanation: str | None = None) -> str:
        reasoning = {} if explanation is None else {EXPLANATION: explanation}
        return to_prompt_json(reasoning | {self.task.key: self._list_records(document)})

    def build_schema(self) -> Schema:
        item = {ITEM: {"type": "integer"}} if self.task.given else {}
        record = _build_strict_object_schema(item | _build_schema_properties(self.task.fields))
        reasoning = {EXPLANATION: {"type": "string"}} if self.explains else {}
        return _build_strict_object_schema(
            reasoning | {self.task.key: {"type": "array", "items": record}}
        )

    def build_grammar(self, passage: Document, max_list_length: int | None = None) -> str:
        return build_json_reply_grammar(
            self.task, passage, explained=self.explains, max_list_length=max_list_length
        )


class LinePerRecordReplyFormat(LlmReplyFormat):
    """A model's output format with a line for each record, in about half the tokens of JSON."""

    name = "rows"
    record_end = "\n"

    def write_instructions(self) -> str:
        return (
            f"Reply with a line for each record, in this form:\n"
            f"{write_pipe_delimited_rows([self.task.fields])}\n"
            f"List every record. If there is none, reply: {NOTHING}"
        )

    def write(self, document: Document, explanation: str | None = None) -> str:
        return write_pipe_delimited_rows(record.values() for record in self._list_records(document))

    def build_grammar(self, passage: Document, max_list_length: int | None = None) -> str:
        return build_row_reply_grammar(self.task, passage)

    def parse(self, reply: str, *, finished: bool) -> RawRecords | None:
        return parse_pipe_delimited_rows(reply, finished=finished)


class SingleValueReplyFormat(LlmReplyFormat):
    """A model's output format that is just a label or a number, on a line for each question."""

    name = "bare"

    def write_instructions(self) -> str:
        ((name, field),) = self.task.fields.items()
        kind = f"one of {', '.join(field.labels)}" if field.labels else describe_field_type(field)
        per_item = " Give each item's on a line of its own." if self.task.given else ""
        return f"Reply with the {name} alone, and no reasons: {kind}.{per_item}"

    def write(self, document: Document, explanation: str | None = None) -> str:
        (name,) = self.task.fields
        return "\n".join(str(record[name]) for record in self._list_records(document))


def choose_reply_format(task: Task, recipe: ResolvedPromptingRecipe) -> LlmReplyFormat:
    if recipe.layout == "rows":
        return LinePerRecordReplyFormat(task, recipe)
    if (
        recipe.reply_mode == "text"
        and not recipe.chain_of_thought
        and _has_single_value_answer(task)
    ):
        return SingleValueReplyFormat(task, recipe)
    return JsonReplyFormat(task, recipe)


def to_demo_reply_records(task: Task, document: Document) -> list[Record]:
    """Return a document's records in the form in which a model's reply would list them.

    If the task asks about numbered input items, each record refers to its item by number.
    """
    records = []
    for record in document.records:
        item = {ITEM: document.given.index(task.item_of(record)) + 1} if task.given else {}
        records.append(item | _fill_missing_fields(record, task.fields))
    if task.marks_all_occurrences or task.scores[0].repeats == "once":
        # A reply has no offsets, so it need not spell out the same line twice.
        records = list({to_prompt_json(record).casefold(): record for record in records}.values())
    if task.given:
        records.sort(key=lambda record: record[ITEM])
    return records


def _find_evidence_sentence(record: Record, document: Document) -> Mention:
    """Return the sentence that holds a record's last mention, to be quoted as its evidence."""
    text = document.text
    last = max((mention.start or 0 for mention in mentions_in(record)), default=0)
    spans = split_sentences(text, (0, len(text)), _MAX_EVIDENCE)
    return Mention(text=next((text[start:end] for start, end in spans if last < end), "").strip())


def _has_single_value_answer(task: Task) -> bool:
    """Tell whether a task's answer is a single label or number, per text or per question."""
    first, *others = task.fields.values()
    return (
        not (task.many or others or first.is_list or first.optional)
        and first.kind in ("label", "number")
        and all(field.kind == "text" for field in task.given.values())
    )


def _adapt_task_for_prompt(task: Task, recipe: ResolvedPromptingRecipe) -> Task:
    """Return a task as a prompt presents it, after the prompting settings are applied.

    They may add an evidence field, and withhold labels or their definitions.
    """
    if recipe.evidence:
        task = task.model_copy(update={"fields": {EVIDENCE: EVIDENCE_FIELD} | task.fields})
    if recipe.definitions and not recipe.withheld:
        return task

    def adapt_field(field: Field) -> Field:
        labels = {
            word: label if recipe.definitions else label.model_copy(update={"description": ""})
            for word, label in field.labels.items()
            if word not in recipe.withheld
        }
        return field.model_copy(update={"labels": labels, "fields": adapt_fields(field.fields)})

    def adapt_fields(fields: Fields) -> Fields:
        return {name: adapt_field(field) for name, field in fields.items()}

    return task.model_copy(
        update={"given": adapt_fields(task.given), "fields": adapt_fields(task.fields)}
    )


def _make_placeholder_record(fields: Fields) -> Record:
    """Return a record with a placeholder for each value, to show the output format in a prompt."""

    def make_placeholder(field: Field) -> Any:
        if field.kind == "group":
            return _make_placeholder_record(field.fields)
        return 0 if field.kind == "number" else "..."

    return {
        name: [make_placeholder(field)] if field.is_list else make_placeholder(field)
        for name, field in fields.items()
    }


def _fill_missing_fields(record: Record, fields: Fields) -> Record:
    """Return a record with all of its task's fields in order, and None for any that is absent."""

    def complete(value: Any, field: Field) -> Any:
        if isinstance(value, list):
            return [complete(member, field) for member in value]
        return _fill_missing_fields(value, field.fields) if isinstance(value, dict) else value

    return {name: complete(record.get(name), field) for name, field in fields.items()}


def _build_strict_object_schema(properties: dict[str, Schema]) -> Schema:
    """Build a JSON Schema object that requires every property, as strict structured output does.

    An optional property allows null instead.
    """
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _build_schema_properties(fields: Fields) -> dict[str, Schema]:
    return {name: _build_field_json_schema(field) for name, field in fields.items()}


def _build_field_json_schema(field: Field) -> Schema:
    """Build a record field's JSON Schema, without bounds or list sizes, which LLM APIs refuse.

    The model's reply is checked against those when it is parsed.
    """
    schema: Schema
    match field.kind:
        case "group":
            schema = _build_strict_object_schema(_build_schema_properties(field.fields))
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
