"""Write the prompts: for a text, for a correction, and for explaining a demonstration."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from spanwise.core.document import Document
from spanwise.core.errors import RequestError, UnavailableError
from spanwise.core.mention import Span
from spanwise.core.record import mentions_in
from spanwise.core.record_key import by_words, item_key
from spanwise.core.task import EXPLANATION, ITEM, Task
from spanwise.extractors.llm.demos import DemoPool
from spanwise.extractors.llm.describe import describe_task, to_json
from spanwise.extractors.llm.recipe import ResolvedRecipe
from spanwise.extractors.llm.replies.format import ReplyFormat, choose_format, reply_records
from spanwise.extractors.llm.replies.parse_json import without_reasoning
from spanwise.extractors.passages import split_into_passages
from spanwise.extractors.providers.protocol import Message, Model, Reply, Request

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


_MAX_LENGTH = 600
"""An explanation is cut to this many characters, since the model copies its length in replies."""


def request_explanation(task: Task, recipe: ResolvedRecipe, demo: Document) -> Request:
    return Request(
        (explanation_turn(task, demo),),
        "text",
        reasoning_effort=recipe.reasoning_effort,
        max_tokens=recipe.max_tokens,
        looping=lambda partial_reply: len(without_reasoning(partial_reply)) > _MAX_LENGTH,
    )


class Explainer:
    """This asks the model to explain each demonstration's known answer, once.

    The request does not depend on the wording, the seed or the temperature, so the cache keeps one
    explanation for all runs.
    """

    def __init__(self, task: Task, recipe: ResolvedRecipe, model: Model) -> None:
        self._task = task
        self._recipe = recipe
        self._model = model
        self._explanations: dict[tuple[str | int, str], str] = {}
        self._new_replies: list[Reply] = []
        self._lock = asyncio.Lock()

    async def explain(self, demo: Document) -> Document:
        """Return the demonstration with an explanation in its `meta`."""
        if demo.meta.get(EXPLANATION):
            return demo
        async with self._lock:
            if (key := (demo.id, demo.text)) not in self._explanations:
                self._explanations[key] = await self._ask(demo)
        return demo.model_copy(update={"meta": {EXPLANATION: self._explanations[key]}})

    def take_replies(self) -> list[Reply]:
        """Return the replies since the last call, so that their tokens are counted only once."""
        taken, self._new_replies = self._new_replies, []
        return taken

    async def _ask(self, demo: Document) -> str:
        request = request_explanation(self._task, self._recipe, demo)
        try:
            reply = await self._model.ask(request)
        except RequestError as error:
            kind = UnavailableError if isinstance(error, UnavailableError) else RequestError
            raise kind(f"a demonstration was not explained: {error}") from None
        self._new_replies.append(reply)
        words = " ".join(without_reasoning(reply.text).split())
        _, end = split_into_passages(words, _MAX_LENGTH)[0]
        return words[:end].rstrip()
