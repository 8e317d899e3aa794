"""Write the user's turns of a conversation: the text, a correction, and a request for more."""

from collections import Counter
from collections.abc import Iterator, Sequence

from spanwise.core.document import Document
from spanwise.core.record import mentions_in
from spanwise.core.record_key import by_words, item_key
from spanwise.core.task import ITEM, Task
from spanwise.extractors.llm.describe import describe_task, to_json
from spanwise.extractors.llm.replies.format import ReplyFormat, reply_records
from spanwise.extractors.providers.protocol import Message

_MAX_FAULTS_LISTED = 8
_CONTEXT_CHARACTERS = 25


def question_turn(task: Task, document: Document, reminder: str = "") -> Message:
    """Present a text, with its context and its given items, and then any reminder."""
    parts = [f"Text:\n{document.text}"]
    if document.context:
        parts.insert(0, f"Context, for background only:\n{document.context}")
    if document.given:
        parts.append("\n".join(["Items:", *_describe_items(task, document)]))
    if reminder:
        parts.append(reminder)
    return {"role": "user", "content": "\n\n".join(parts)}


def correction_turns(reply_format: ReplyFormat, reply: str, faults: Sequence[str]) -> list[Message]:
    """Quote the model's reply, name its faults, and ask for the whole answer again."""
    lines = [
        "That reply has faults:",
        *(f"- {fault}" for fault in faults[:_MAX_FAULTS_LISTED]),
        "Give the whole answer again. Keep what was right, and mend or leave out the rest.",
        reply_format.instructions(),
    ]
    return [
        {"role": "assistant", "content": reply if reply.strip() else "(nothing)"},
        {"role": "user", "content": "\n".join(lines)},
    ]


def followup_turns(reply_format: ReplyFormat, found_so_far: Document) -> list[Message]:
    """Show the records that the model has found, and ask for those that it missed."""
    request = "Read the text again, and give only the records that your answer leaves out."
    return [
        {"role": "assistant", "content": reply_format.write(found_so_far)},
        {"role": "user", "content": f"{request}\n{reply_format.instructions()}"},
    ]


def explanation_turn(task: Task, demo: Document) -> Message:
    """Ask for the chain of thought that leads to a demonstration's known answer."""
    parts = [
        f"A task was set:\n{describe_task(task, task.instruction)}",
        question_turn(task, demo)["content"],
        f"The right answer is:\n{to_json({task.key: reply_records(task, demo)})}",
        "In two or three plain sentences, reason from the words of the text to that answer. "
        "Write as someone who is working it out, and use no JSON.",
    ]
    return {"role": "user", "content": "\n\n".join(parts)}


def _describe_items(task: Task, document: Document) -> Iterator[str]:
    """Number the items. Those with the same words are told apart by the text around them."""
    keys = [item_key(task, item, by_words) for item in document.given]
    counts = Counter(keys)
    for number, (item, key) in enumerate(zip(document.given, keys, strict=True), start=1):
        spans = [mention.span for mention in mentions_in(item) if mention.span]
        if counts[key] > 1 and spans:
            item = item | {"where": [_in_context(document.text, *span) for span in spans]}
        yield to_json({ITEM: number} | item)


def _in_context(text: str, start: int, end: int) -> str:
    before = text[max(start - _CONTEXT_CHARACTERS, 0) : start]
    return f"{before}[{text[start:end]}]{text[end : end + _CONTEXT_CHARACTERS]}"
