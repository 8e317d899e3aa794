"""The first request about a text: its prompt, its constraint and its sampling settings."""

from collections.abc import Sequence

from spanwise.core.document import Document
from spanwise.core.recipe import Recipe
from spanwise.core.task import Task
from spanwise.extraction.grammar import reply_grammar
from spanwise.extraction.offer import offered
from spanwise.extraction.prompt import question
from spanwise.extraction.schema import reply_schema
from spanwise.models.protocol import Message, Request


def request_for(
    task: Task,
    recipe: Recipe,
    opening: Sequence[Message],
    passage: Document,
    longest_list: int | None = None,
) -> Request:
    task = offered(task, recipe)
    mode, explained = recipe.reply_mode or "schema", recipe.chain_of_thought
    return Request(
        (*opening, question(passage)),
        mode,
        # With a grammar too, for a server that turns that down.
        schema=reply_schema(task, explained=explained) if mode in ("schema", "grammar") else None,
        grammar=reply_grammar(task, passage, explained=explained, longest_list=longest_list)
        if mode == "grammar"
        else None,
        temperature=recipe.temperature,
        seed=recipe.seed,
        reasoning_effort=recipe.reasoning_effort,
        max_tokens=recipe.max_tokens,
        shared=len(opening),
    )
