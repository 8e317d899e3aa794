"""Chains of thought for the demonstrations that come without one."""

import asyncio

from spanwise.core.document import Document
from spanwise.core.recipe import Recipe
from spanwise.core.task import EXPLANATION, Task
from spanwise.extraction.passages import passages
from spanwise.llm.prompting.messages import plea_to_explain
from spanwise.llm.replies.parse_json import without_reasoning
from spanwise.models.protocol import Model, Reply, Request

_LONGEST = 600
"""Characters. A demonstration's length sets that of every reply."""


class Explainer:
    """Has the model explain each demonstration once, from its gold.

    The request is the same under every wording, seed and temperature, so the cache keeps one.
    """

    def __init__(self, task: Task, recipe: Recipe, model: Model) -> None:
        self._task = task
        self._recipe = recipe
        self._model = model
        self._written: dict[tuple[str | int, str], str] = {}
        self._replies: list[Reply] = []
        self._turn = asyncio.Lock()

    async def explained(self, shown: Document) -> Document:
        if shown.meta.get(EXPLANATION):
            return shown
        async with self._turn:
            if (key := (shown.id, shown.text)) not in self._written:
                self._written[key] = await self._write(shown)
        return shown.model_copy(update={"meta": {EXPLANATION: self._written[key]}})

    def take_replies(self) -> list[Reply]:
        """Those since the last call, for their tokens to be counted once."""
        taken = self._replies
        self._replies = []
        return taken

    async def _write(self, shown: Document) -> str:
        reply = await self._model.ask(
            Request(
                plea_to_explain(self._task, shown),
                "text",
                reasoning_effort=self._recipe.reasoning_effort,
                max_tokens=self._recipe.max_tokens,
                looping=lambda unfinished: len(without_reasoning(unfinished)) > _LONGEST,
            )
        )
        self._replies.append(reply)
        words = " ".join(without_reasoning(reply.text).split())
        return words[: passages(words, _LONGEST)[0][1]].rstrip()
