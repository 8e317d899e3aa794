"""Write the prompts: for a text, for a correction, and for a further pass."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from spanwise.core.document import Document
from spanwise.core.mention import Span
from spanwise.core.record import mentions_in
from spanwise.core.record_key import item_key, key_by_words
from spanwise.core.task import EXPLANATION, ITEM, Task
from spanwise.extractors.llm.demos import FewShotDemoPool
from spanwise.extractors.llm.describe import describe_task_for_prompt, to_prompt_json
from spanwise.extractors.llm.recipe import ResolvedPromptingRecipe
from spanwise.extractors.llm.replies.format import LlmReplyFormat, choose_reply_format
from spanwise.extractors.passages import split_into_passages
from spanwise.extractors.providers.protocol import Message, Request
from spanwise.extractors.providers.provider import PLAIN_STYLE, PromptStyle

_MAX_PASSAGE = 12_000
"""The most characters in a passage. Models miss more in a longer text, even if it fits."""
_MIN_PASSAGE = 500
_MAX_REMINDER = 400
"""The most characters of the instruction that are repeated after each text."""
_CHARACTERS_PER_TOKEN = 3
"""A guess at a token's length. If it is too high, the context overflows and the text is split."""
_MAX_FAULTS_LISTED = 8
_CONTEXT_CHARACTERS = 25
"""How much text is quoted on each side of a mention, to tell equal items apart."""


class PromptBuilder:
    """A builder of chat requests from a task and its prompting settings. It needs no model."""

    def __init__(
        self,
        task: Task,
        recipe: ResolvedPromptingRecipe,
        demos: FewShotDemoPool,
        style: PromptStyle = PLAIN_STYLE,
    ) -> None:
        """Set up a prompt builder. The `style` applies if a grammar lets the model find nothing."""
        self._style = (
            style if recipe.reply_mode == "grammar" and not task.needs_answers else PLAIN_STYLE
        )
        self.task = task
        self.recipe = recipe
        self.demos = demos
        self.format = choose_reply_format(task, recipe)
        self.may_split = recipe.repair and task.lists_findings
        """Whether a text may be cut into passages, as it may if each record stands on its own."""
        instruction = task.instructions[recipe.wording - 1]
        start, end = split_into_passages(instruction, _MAX_REMINDER)[0]
        self._reminder = instruction[start:end].strip() if self._style.repeats_instruction else ""
        described = describe_task_for_prompt(self.format.task, instruction)
        self._system_prompt = f"{described}\n\n{self.format.write_instructions()}"
        self._mode = recipe.reply_mode or "schema"
        # A schema goes with a grammar too, as a fallback for a server that refuses the grammar.
        self._schema = self.format.build_schema() if self._mode in ("schema", "grammar") else None

    def split(self, document: Document, context_size: int | None) -> list[Span]:
        """Split a document into passage spans that fit a model's context, one for each prompt.

        There are none if the text is blank, or lacks the input items that the task asks about.
        """
        text = document.text
        size = self.recipe.chunk_size
        if not (text.strip() and self.task.applies_to(document)):
            return []
        if not self.may_split or len(text) <= (size or _MIN_PASSAGE):
            return [(0, len(text))]
        size = size or self._measure_room_for_text(document, context_size)
        return split_into_passages(text, size)

    def build_first_request(self, passage: Document, demos: Sequence[Document]) -> Request:
        """Build the initial chat request to extract from a passage, with few-shot `demos`."""
        recipe = self.recipe
        prefix = self._build_prefix(demos, explained=recipe.chain_of_thought)
        return Request(
            (*prefix, write_input_text_message(self.task, passage, self._reminder)),
            self._mode,
            schema=self._schema,
            grammar=self.format.build_grammar(passage) if self._mode == "grammar" else None,
            temperature=recipe.temperature,
            seed=recipe.seed,
            reasoning_effort=recipe.reasoning_effort,
            max_tokens=recipe.max_tokens,
            empty_share=self.demos.empty_share if self._style.takes_empty_share else None,
            shared=max(len(prefix) - 2 * recipe.similar, 1),
            logprobs=recipe.logprobs,
        )

    def _build_prefix(self, demos: Iterable[Document], *, explained: bool) -> list[Message]:
        """Build the system prompt and few-shot turns: the shared prefix that engines can cache."""
        messages: list[Message] = [{"role": "system", "content": self._system_prompt}]
        for demo in demos:
            reply = self.format.write(demo, demo.meta[EXPLANATION] if explained else None)
            question = write_input_text_message(self.task, demo, self._reminder)
            messages += [question, {"role": "assistant", "content": reply}]
        return messages

    def _measure_room_for_text(self, document: Document, context_size: int | None) -> int:
        """Return how many characters of input text fit in a model's context window.

        Room is left for the instruction, the demonstrations and a reply.
        """
        if not context_size:
            return _MAX_PASSAGE
        # The demonstrations may not be explained yet, so the prompt is measured without that.
        plain = self
        if self.recipe.chain_of_thought:
            recipe = self.recipe.replace(chain_of_thought=False)
            plain = PromptBuilder(self.task, recipe, self.demos, self._style)
        demos = self.demos.choose_for(document, document.text[:_MAX_PASSAGE])
        prefix = plain._build_prefix(demos, explained=False)
        used = sum(len(message["content"]) for message in prefix) + len(self._reminder)
        room = (context_size - self.recipe.max_tokens) * _CHARACTERS_PER_TOKEN - used
        return max(_MIN_PASSAGE, min(room, _MAX_PASSAGE))


def slice_document_text(document: Document, span: Span) -> Document:
    """Return a copy of a document whose text is cut down to one character span."""
    return document.model_copy(update={"text": document.text[span[0] : span[1]]})


def write_input_text_message(task: Task, document: Document, reminder: str = "") -> Message:
    """Write a prompt's user message: a document's context, text and any items to annotate.

    Any `reminder` of the instruction comes last.
    """
    parts = [f"Text:\n{document.text}"]
    if document.context:
        parts.insert(0, f"Context, for background only:\n{document.context}")
    if document.given:
        parts.append("\n".join(["Items:", *_number_input_items_for_prompt(task, document)]))
    if reminder:
        parts.append(reminder)
    return {"role": "user", "content": "\n\n".join(parts)}


def write_correction_prompt(
    reply_format: LlmReplyFormat, reply: str, faults: Sequence[str]
) -> list[Message]:
    """Write chat turns that quote a model's reply, list its errors and ask for a new answer."""
    lines = [
        "That reply has faults:",
        *(f"- {fault}" for fault in faults[:_MAX_FAULTS_LISTED]),
        "Give the whole answer again. Keep what was right, and mend or leave out the rest.",
        reply_format.write_instructions(),
    ]
    return [
        {"role": "assistant", "content": reply if reply.strip() else "(nothing)"},
        {"role": "user", "content": "\n".join(lines)},
    ]


def write_missed_records_prompt(
    reply_format: LlmReplyFormat, found_so_far: Document
) -> list[Message]:
    """Write chat turns that show a model its extracted records and ask for any that it missed."""
    request = "Read the text again, and give only the records that your answer leaves out."
    return [
        {"role": "assistant", "content": reply_format.write(found_so_far)},
        {"role": "user", "content": f"{request}\n{reply_format.write_instructions()}"},
    ]


def _number_input_items_for_prompt(task: Task, document: Document) -> Iterator[str]:
    """Yield a numbered JSON line for each input item, such as an entity, that a prompt asks about.

    Items with the same words are told apart by the text around them.
    """
    keys = [item_key(task, item, key_by_words) for item in document.given]
    counts = Counter(keys)
    for number, (item, key) in enumerate(zip(document.given, keys, strict=True), start=1):
        spans = [mention.span for mention in mentions_in(item) if mention.span]
        if counts[key] > 1 and spans:
            item = item | {
                "where": [_quote_span_in_context(document.text, *span) for span in spans]
            }
        yield to_prompt_json({ITEM: number} | item)


def _quote_span_in_context(text: str, start: int, end: int) -> str:
    before = text[max(start - _CONTEXT_CHARACTERS, 0) : start]
    return f"{before}[{text[start:end]}]{text[end : end + _CONTEXT_CHARACTERS]}"
