"""The first request about a text: its prompt, its constraint and its sampling settings."""

from collections.abc import Sequence

from spanwise.core.document import Document
from spanwise.core.recipe import Recipe
from spanwise.core.task import Task
from spanwise.llm.prompting.messages import opening, question
from spanwise.llm.recipe import offered
from spanwise.llm.replies.grammar import json_grammar, rows_grammar
from spanwise.llm.replies.schema import reply_schema
from spanwise.models.protocol import Request


def request_for(
    task: Task, recipe: Recipe, shown: Sequence[Document], passage: Document
) -> Request:
    mode = recipe.reply_mode or "schema"
    before = opening(task, recipe, shown)
    schema = None
    # With a grammar too, for a server that turns that down.
    if mode in ("schema", "grammar") and recipe.layout != "rows":
        schema = reply_schema(offered(task, recipe), explained=recipe.chain_of_thought)
    return Request(
        (*before, question(passage)),
        mode,
        schema=schema,
        grammar=grammar_for(task, recipe, passage) if mode == "grammar" else None,
        temperature=recipe.temperature,
        seed=recipe.seed,
        reasoning_effort=recipe.reasoning_effort,
        max_tokens=recipe.max_tokens,
        shared=max(len(before) - 2 * recipe.similar, 1),
    )


def grammar_for(
    task: Task, recipe: Recipe, passage: Document, longest_list: int | None = None
) -> str:
    task = offered(task, recipe)
    explained = recipe.chain_of_thought
    if recipe.layout == "rows":
        return rows_grammar(task, passage)
    return json_grammar(task, passage, explained=explained, longest_list=longest_list)
