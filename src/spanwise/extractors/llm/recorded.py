"""Read a reply that a model gave elsewhere, just as a live reply is read."""

from spanwise.core.document import Document
from spanwise.core.task import Task
from spanwise.extractors.llm.recipe import ResolvedRecipe
from spanwise.extractors.llm.replies.format import choose_format
from spanwise.extractors.llm.replies.reader import ReplyReader
from spanwise.extractors.llm.session import usage_of
from spanwise.extractors.merge import merge_passages
from spanwise.extractors.outcome import Exchange, Outcome, Trace
from spanwise.extractors.providers.protocol import Reply


class RecordedReplyReader:
    """This turns one recorded reply about a whole document into that document's outcome."""

    def __init__(self, task: Task, recipe: ResolvedRecipe) -> None:
        self._task = task
        self._recipe = recipe
        self._format = choose_format(task, recipe)

    def read(self, document: Document, reply: Reply) -> Outcome:
        reader = ReplyReader(self._task, self._recipe, self._format, document)
        parsed = reader.read(reply)
        span = (0, len(document.text))
        exchanges = [
            Exchange(span, (), reply, is_usable=parsed.is_usable, is_faithful=parsed.is_faithful)
        ]
        merged = merge_passages(self._task, document, [parsed.at(span)])
        trace = Trace(exchanges, is_valid=parsed.is_valid, was_valid_at_first=parsed.is_valid)
        return Outcome(merged.model_copy(update={"usage": usage_of(exchanges)}), trace)
