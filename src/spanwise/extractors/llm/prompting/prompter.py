"""Decide how much text fits in a request, and build the first request for each passage."""

from collections.abc import Iterable, Sequence

from spanwise.core.document import Document
from spanwise.core.mention import Span
from spanwise.core.task import EXPLANATION, Task
from spanwise.extractors.llm.demos.pool import DemoPool
from spanwise.extractors.llm.describe import describe_task
from spanwise.extractors.llm.prompting.messages import question_turn
from spanwise.extractors.llm.recipe import ResolvedRecipe
from spanwise.extractors.llm.replies.format import choose_format
from spanwise.extractors.passages import split_into_passages
from spanwise.extractors.providers.protocol import Message, Request

_MAX_PASSAGE = 12_000
"""A passage has at most this many characters. Models miss more in a longer text that fits."""
_MIN_PASSAGE = 500
_MAX_REMINDER = 400
"""Of a longer instruction, only the opening is repeated after each text."""
_CHARACTERS_PER_TOKEN = 3
"""This is a guess. If it is too hopeful, the context overflows and the passage is split again."""


class Prompter:
    """A prompter builds requests for one task and recipe. It needs no model."""

    def __init__(
        self, task: Task, recipe: ResolvedRecipe, demos: DemoPool, *, reminds: bool = False
    ) -> None:
        """If it `reminds`, the instruction is repeated after each text."""
        self.task = task
        self.recipe = recipe
        self.demos = demos
        self.format = choose_format(task, recipe)
        self.may_split = recipe.repair and task.lists_findings
        """If true, a text may be cut into passages, since each record stands on its own."""
        instruction = task.instructions[recipe.wording - 1]
        start, end = split_into_passages(instruction, _MAX_REMINDER)[0]
        self._reminder = instruction[start:end].strip() if reminds else ""
        described = describe_task(self.format.task, instruction)
        self._system_prompt = f"{described}\n\n{self.format.instructions()}"
        self._mode = recipe.reply_mode or "schema"
        # A schema goes with a grammar too, as a fallback for a server that refuses the grammar.
        self._schema = self.format.schema() if self._mode in ("schema", "grammar") else None

    def split(self, document: Document, context_size: int | None) -> list[Span]:
        """Return the spans to ask about. There are none if the text is blank or has no items."""
        text = document.text
        size = self.recipe.chunk_size
        if not (text.strip() and self.task.applies_to(document)):
            return []
        if not self.may_split or len(text) <= (size or _MIN_PASSAGE):
            return [(0, len(text))]
        return split_into_passages(text, size or self._room_for_text(document, context_size))

    def first_request(self, passage: Document, demos: Sequence[Document]) -> Request:
        """Build the first request for a passage, showing these demonstrations."""
        recipe = self.recipe
        prefix = self._prefix(demos, explained=recipe.chain_of_thought)
        return Request(
            (*prefix, question_turn(self.task, passage, self._reminder)),
            self._mode,
            schema=self._schema,
            grammar=self.format.grammar(passage) if self._mode == "grammar" else None,
            temperature=recipe.temperature,
            seed=recipe.seed,
            reasoning_effort=recipe.reasoning_effort,
            max_tokens=recipe.max_tokens,
            shared=max(len(prefix) - 2 * recipe.similar, 1),
            logprobs=recipe.logprobs,
        )

    def _prefix(self, demos: Iterable[Document], *, explained: bool) -> list[Message]:
        """Return all that comes before the text. Most texts share it, so engines can cache it."""
        messages: list[Message] = [{"role": "system", "content": self._system_prompt}]
        for demo in demos:
            reply = self.format.write(demo, demo.meta[EXPLANATION] if explained else None)
            question = question_turn(self.task, demo, self._reminder)
            messages += [question, {"role": "assistant", "content": reply}]
        return messages

    def _room_for_text(self, document: Document, context_size: int | None) -> int:
        """Return how many characters fit beside the instruction, the demonstrations and a reply."""
        if not context_size:
            return _MAX_PASSAGE
        # The demonstrations may not be explained yet, so the prompt is measured without that.
        plain = self
        if self.recipe.chain_of_thought:
            recipe = self.recipe.replace(chain_of_thought=False)
            plain = Prompter(self.task, recipe, self.demos, reminds=bool(self._reminder))
        demos = self.demos.choose_for(document, document.text[:_MAX_PASSAGE])
        used = sum(len(message["content"]) for message in plain._prefix(demos, explained=False))
        room = (context_size - self.recipe.max_tokens) * _CHARACTERS_PER_TOKEN - used
        room -= len(self._reminder)
        return max(_MIN_PASSAGE, min(room, _MAX_PASSAGE))


def passage_of(document: Document, span: Span) -> Document:
    """Return the document with only this span as its text."""
    return document.model_copy(update={"text": document.text[span[0] : span[1]]})
