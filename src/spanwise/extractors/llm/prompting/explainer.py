"""Have the model write a chain of thought for each demonstration that lacks one."""

import asyncio

from spanwise.core.document import Document
from spanwise.core.errors import RequestError, UnavailableError
from spanwise.core.task import EXPLANATION, Task
from spanwise.extractors.llm.prompting.messages import explanation_turn
from spanwise.extractors.llm.recipe import ResolvedRecipe
from spanwise.extractors.llm.replies.parse_json import without_reasoning
from spanwise.extractors.passages import split_into_passages
from spanwise.extractors.providers.protocol import Model, Reply, Request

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
