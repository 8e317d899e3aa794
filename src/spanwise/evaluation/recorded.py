"""Outcomes from replies or predictions that were made elsewhere."""

import logging
from collections.abc import Collection
from pathlib import Path

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.recipe import Recipe
from spanwise.core.task import Task
from spanwise.data.documents import Labelled, by_id, read_annotated
from spanwise.data.gold import Gold
from spanwise.extraction.merge import Part
from spanwise.extraction.outcome import Exchange, Outcome
from spanwise.formats.replies import RecordedReply, read_replies
from spanwise.grounding.stored import bind_input
from spanwise.llm.replies.reader import Reading, ReplyReader
from spanwise.models.protocol import Reply, parse_finish_reason

log = logging.getLogger(__name__)


def from_replies(task: Task, recipe: Recipe, gold: Gold, path: Path) -> dict[str, Outcome]:
    """Each reply goes through the same parsing and grounding as a live one."""
    replies = by_id((each.value.id, each) for each in read_replies(path))
    _check_ids(replies, gold, str(path))
    return {
        str(document.id): _read(task, recipe, bind_input(task, document), reply.value)
        for document in gold.chosen
        if (reply := replies.get(str(document.id)))
    }


def from_predictions(task: Task, gold: Gold, source: Labelled) -> dict[str, Outcome]:
    """A prediction joins the gold by its id or, if the gold has no such id, by its text."""
    texts = {str(document.id): document.text for document in gold.whole}
    ids = {text: name for name, text in texts.items()}
    read = read_annotated(task, source, verbatim=True)
    predictions = by_id(
        (name if (name := str(each.value.id)) in texts else ids.get(each.value.text, name), each)
        for each in read
    )
    _check_ids(predictions, gold, str(source) if isinstance(source, str | Path) else "the list")
    for name, each in predictions.items():
        if name in texts and texts[name].strip() != each.value.text.strip():
            raise UsageError(
                f"{each.location}: its text is not that of gold '{name}'; check the ids"
            )
    return {name: Outcome(each.value) for name, each in predictions.items()}


def unanswered(task: Task, document: Document) -> Outcome:
    part = Part((0, len(document.text)), Reading(usable=False, lost="no answer was recorded"))
    return Outcome.of(bind_input(task, document), [part])


def _read(task: Task, recipe: Recipe, document: Document, recorded: RecordedReply) -> Outcome:
    tokens = recorded.prompt_tokens or 0, recorded.completion_tokens or 0
    reply = Reply(recorded.reply, parse_finish_reason(recorded.finish_reason), *tokens)
    reader = ReplyReader(task, recipe, document)
    whole = (0, len(document.text))
    reading = reader.read(reply.text, reply.finish)
    faithful = reader.is_faithful(reply.text)
    exchanges = [Exchange(whole, (), reply, usable=reading.usable, faithful=faithful)]
    return Outcome.of(document, [Part(whole, reading)], exchanges)


def _check_ids(found: Collection[str], gold: Gold, name: str) -> None:
    known = {str(document.id) for document in gold.whole}
    strangers = [each for each in found if each not in known]
    if len(strangers) == len(found):
        raise UsageError(
            f"{name} has no id of the gold, such as '{gold.whole[0].id}'; "
            "check the file, the benchmark and --split"
        )
    if strangers:
        message = "%s: %d ids, such as '%s', are not in the gold and are left out"
        log.warning(message, name, len(strangers), strangers[0])
