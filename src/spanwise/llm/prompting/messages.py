"""The words that a model is sent: instruction, fields and labels, form, demonstrations, text."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from spanwise.core.document import Document, Record, map_mentions, mentions_in, wording
from spanwise.core.fields import Field, Fields, Label
from spanwise.core.recipe import Recipe
from spanwise.core.task import EXPLANATION, ITEM, Task
from spanwise.llm.recipe import offered, wants_bare_answers
from spanwise.llm.replies.rows import NOTHING, write_rows
from spanwise.models.protocol import Message

_MOST_FAULTS_TOLD = 8
_CONTEXT = 25


def opening(task: Task, recipe: Recipe, demonstrations: Iterable[Document]) -> tuple[Message, ...]:
    """All that comes before the text. It is the same for most texts, so engines can cache it."""
    messages: list[Message] = [{"role": "system", "content": _brief(task, recipe)}]
    for shown in demonstrations:
        messages += [question(shown), {"role": "assistant", "content": _reply(task, recipe, shown)}]
    return tuple(messages)


def question(document: Document) -> Message:
    parts = [f"Text:\n{document.text}"]
    if document.context:
        parts.insert(0, f"Context, for background only:\n{document.context}")
    if document.given:
        parts.append("\n".join(["Items:", *_items(document)]))
    return {"role": "user", "content": "\n\n".join(parts)}


def answer(task: Task, document: Document) -> Record:
    """The reply that would give this document's records, as the grammar would spell it."""
    written = []
    for record in document.records:
        item = {ITEM: document.given.index(task.item_of(record)) + 1} if task.given else {}
        written.append(item | _spelled_out(record, task.fields))
    if task.marks_everywhere or task.scores[0].repeats == "once":
        written = list({_json(record).casefold(): record for record in written}.values())
    if task.given:
        written.sort(key=lambda record: record[ITEM])
    return {task.key: written}


def plea_to_explain(task: Task, shown: Document) -> tuple[Message, ...]:
    """Asks for the chain of thought that leads to a demonstration's known answer."""
    parts = [
        f"A task was set:\n{_description(task, task.instruction)}",
        question(shown)["content"],
        f"The right answer is:\n{_json(answer(task, shown))}",
        "In two or three plain sentences, reason from the words of the text to that answer. "
        "Write as someone who is working it out, and use no JSON.",
    ]
    return ({"role": "user", "content": "\n\n".join(parts)},)


def correction(
    task: Task, recipe: Recipe, reply: str, faults: Sequence[str]
) -> tuple[Message, Message]:
    """A further turn that quotes the reply, names its faults and restates the form."""
    lines = [
        "That reply has faults:",
        *(f"- {fault}" for fault in faults[:_MOST_FAULTS_TOLD]),
        "Give the whole answer again. Keep what was right, and mend or leave out the rest.",
        _form(task, recipe),
    ]
    quoted: Message = {"role": "assistant", "content": reply if reply.strip() else "(nothing)"}
    return quoted, {"role": "user", "content": "\n".join(lines)}


def plea_for_more(task: Task, recipe: Recipe, so_far: Document) -> tuple[Message, Message]:
    """A further turn that shows the records that the model has found, and asks for the rest."""
    found = _reply(task, recipe.model_copy(update={"chain_of_thought": False}), so_far)
    plea = "Read the text again, and give only the records that your answer leaves out."
    return (
        {"role": "assistant", "content": found},
        {"role": "user", "content": f"{plea}\n{_form(task, recipe)}"},
    )


def _reply(task: Task, recipe: Recipe, shown: Document) -> str:
    right = answer(task, shown)
    if recipe.layout == "rows":
        return write_rows(record.values() for record in right[task.key])
    if wants_bare_answers(task, recipe):
        return "\n".join(str(record[name]) for record in right[task.key] for name in task.fields)
    why = {EXPLANATION: shown.meta[EXPLANATION]} if recipe.chain_of_thought else {}
    return _json(why | right)


def _items(document: Document) -> Iterator[str]:
    """Items in the same words are told apart by the text around them."""
    alike = Counter(map(wording, document.given))
    for number, item in enumerate(document.given, start=1):
        spans = [mention.span for mention in mentions_in(item) if mention.span]
        if alike[wording(item)] > 1 and spans:
            item = item | {"where": [_in_context(document.text, *span) for span in spans]}
        yield _json({ITEM: number} | item)


def _in_context(text: str, start: int, end: int) -> str:
    before = text[max(start - _CONTEXT, 0) : start]
    after = text[end : end + _CONTEXT]
    return f"{before}[{text[start:end]}]{after}"


def _brief(task: Task, recipe: Recipe) -> str:
    described = _description(offered(task, recipe), task.instructions[recipe.wording - 1])
    return f"{described}\n\n{_form(task, recipe)}"


def _description(task: Task, instruction: str) -> str:
    parts = [instruction.strip()]
    if task.given:
        parts.append("\n".join(["Numbered items follow the text. Each has:", *_lines(task.given)]))
    parts.append("\n".join(["Each record has:", *_lines(task.fields)]))
    return "\n\n".join(parts)


def _form(task: Task, recipe: Recipe) -> str:
    if wants_bare_answers(task, recipe):
        ((name, field),) = offered(task, recipe).fields.items()
        nature = f"one of {', '.join(field.labels)}" if field.labels else _nature(field)
        each = " Give each item's on a line of its own." if task.given else ""
        return f"Reply with the {name} alone, and no reasons: {nature}.{each}"
    if recipe.layout == "rows":
        return (
            f"Reply with a line for each record, in this form:\n{write_rows([task.fields])}\n"
            f"List every record. If there is none, reply: {NOTHING}"
        )
    sample = ({ITEM: 1} if task.given else {}) | _sample(task.fields)
    why = {EXPLANATION: "..."} if recipe.chain_of_thought else {}
    lines = [f"Reply with JSON alone, in this form: {_json(why | {task.key: [sample]})}"]
    if why:
        lines.append(f'Think first: reason step by step in "{EXPLANATION}", in a few sentences.')
    if task.needs_answers:
        count = "at least" if task.many else "exactly"
        lines.append(f"Give {count} one record{' for each item' if task.given else ''}.")
    else:
        lines.append(f"List every record. If there is none, reply {_json(why | {task.key: []})}")
    return "\n".join(lines)


def _lines(fields: Fields, indent: str = "") -> Iterator[str]:
    for name, field in fields.items():
        yield f"{indent}- {name} ({_nature(field)}){_after_colon(field.description)}"
        yield from _lines(field.fields, indent + "  ")
        if _is_explained(field):
            for word, label in field.labels.items():
                yield f"{indent}  - {_json(word)}{_after_colon(_meaning(label))}"


def _nature(field: Field) -> str:
    listed = "these labels" if _is_explained(field) else ", ".join(map(_json, field.labels))
    nature = {
        "mention": "words copied exactly from the text",
        "label": f"one of {listed}",
        "number": f"a {'whole ' * field.integer}number {field.bounds}".rstrip(),
        "text": "free text",
        "group": "an object",
    }[field.kind]
    if field.is_list:
        size = f" of at least {field.min_items}" if field.min_items else ""
        nature = f"a list{size}, each {nature}"
    return f"{nature}; null if the text does not say" if field.optional else nature


def _is_explained(field: Field) -> bool:
    return any(_meaning(label) for label in field.labels.values())


def _meaning(label: Label) -> str:
    allows = f"Allows: {', '.join(label.allows) or 'nothing'}." if label.allows is not None else ""
    return f"{label.description.strip()} {allows}".strip()


def _after_colon(words: str) -> str:
    return f": {words.strip()}" if words else ""


def _sample(fields: Fields) -> Record:
    def one(field: Field) -> Any:
        return {"group": _sample(field.fields), "number": 0}.get(field.kind, "...")

    return {name: [one(field)] if field.is_list else one(field) for name, field in fields.items()}


def _spelled_out(record: Record, fields: Fields) -> Record:
    """With every field present, in order, and null for those that are absent."""

    def spell(value: Any, field: Field) -> Any:
        if isinstance(value, list):
            return [spell(member, field) for member in value]
        return _spelled_out(value, field.fields) if isinstance(value, dict) else value

    return {name: spell(record.get(name), field) for name, field in fields.items()}


def _json(value: Any) -> str:
    return json.dumps(map_mentions(value, str), ensure_ascii=False)
