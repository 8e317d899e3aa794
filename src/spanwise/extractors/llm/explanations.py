"""Have the model explain each demonstration's known answer, for a chain-of-thought prompt."""

import asyncio

from spanwise.core.document import Document
from spanwise.core.errors import ProviderUnavailableError, RequestError
from spanwise.core.task import EXPLANATION, Task
from spanwise.extractors.llm.describe import describe_task_for_prompt, to_prompt_json
from spanwise.extractors.llm.prompting import write_input_text_message
from spanwise.extractors.llm.recipe import ResolvedPromptingRecipe
from spanwise.extractors.llm.replies.format import to_demo_reply_records
from spanwise.extractors.llm.replies.parse_json import strip_reasoning_block
from spanwise.extractors.passages import split_into_passages
from spanwise.extractors.providers.protocol import Model, Reply, Request

_MAX_LENGTH = 600
"""The most characters of an explanation. The model copies their length in its own replies."""


def build_demo_explanation_request(
    task: Task, recipe: ResolvedPromptingRecipe, demo: Document
) -> Request:
    """Build a request for a chain of thought that leads to a demonstration's gold answer."""
    parts = [
        f"A task was set:\n{describe_task_for_prompt(task, task.instruction)}",
        write_input_text_message(task, demo)["content"],
        f"The right answer is:\n{to_prompt_json({task.key: to_demo_reply_records(task, demo)})}",
        "In two or three plain sentences, reason from the words of the text to that answer. "
        "Write as someone who is working it out, and use no JSON.",
    ]
    return Request(
        ({"role": "user", "content": "\n\n".join(parts)},),
        "text",
        reasoning_effort=recipe.reasoning_effort,
        max_tokens=recipe.max_tokens,
        looping=lambda partial_reply: len(strip_reasoning_block(partial_reply)) > _MAX_LENGTH,
    )


class DemoRationaleGenerator:
    """A generator of chain-of-thought explanations for few-shot demonstrations, on first use.

    Its request does not depend on the instruction's wording, the seed or the temperature, so the
    reply cache keeps one explanation for all runs.
    """

    def __init__(self, task: Task, recipe: ResolvedPromptingRecipe, model: Model) -> None:
        self._task = task
        self._recipe = recipe
        self._model = model
        self._explanations: dict[tuple[str | int, str], str] = {}
        self._new_replies: list[Reply] = []
        self._lock = asyncio.Lock()

    async def explain(self, demo: Document) -> Document:
        """Return a demonstration with a chain-of-thought explanation of its answer in `meta`."""
        if demo.meta.get(EXPLANATION):
            return demo
        async with self._lock:
            if (key := (demo.id, demo.text)) not in self._explanations:
                self._explanations[key] = await self._ask(demo)
        return demo.model_copy(update={"meta": {EXPLANATION: self._explanations[key]}})

    def take_replies(self) -> list[Reply]:
        """Return and clear the new replies that explain demonstrations, to count tokens once."""
        taken, self._new_replies = self._new_replies, []
        return taken

    async def _ask(self, demo: Document) -> str:
        request = build_demo_explanation_request(self._task, self._recipe, demo)
        try:
            reply = await self._model.ask(request)
        except RequestError as error:
            kind = (
                ProviderUnavailableError
                if isinstance(error, ProviderUnavailableError)
                else RequestError
            )
            raise kind(f"a demonstration was not explained: {error}") from None
        self._new_replies.append(reply)
        words = " ".join(strip_reasoning_block(reply.text).split())
        _, end = split_into_passages(words, _MAX_LENGTH)[0]
        return words[:end].rstrip()
