"""Extraction of a stream of documents: the job that both `extract` and `eval` carry out."""

from collections.abc import AsyncGenerator, AsyncIterable
from contextlib import aclosing

from spanwise.core.document import Document
from spanwise.core.recipe import Recipe
from spanwise.core.task import Task
from spanwise.extraction.demonstrations import Demonstrations
from spanwise.extraction.extractor import Extractor, Outcome
from spanwise.extraction.prompt import opening, question
from spanwise.models.connect import ModelSettings, connect
from spanwise.models.protocol import Message
from spanwise.runs.flow import in_order
from spanwise.runs.showing import demonstrations_for
from spanwise.runs.sources import Labelled
from spanwise.runs.tasks import Assignment

_HEAD_START = 16
"""For each further request at once, how many documents may finish ahead of a slow one."""


def outcomes(
    extractor: Extractor, inputs: AsyncIterable[Document]
) -> AsyncGenerator[Outcome, None]:
    window = 1 + _HEAD_START * (extractor.model.concurrency - 1)
    return in_order(extractor.extract, inputs, window)


async def prompt_for(
    task: Task, recipe: Recipe, model: ModelSettings, shown: Demonstrations, document: Document
) -> tuple[Message, ...]:
    """The first request's messages, for the whole text. Only explanations need the model."""
    if not (recipe.chain_of_thought and shown.shots):
        return *opening(task, recipe, shown.for_text(document)), question(document)
    async with connect(model) as connected:
        return *await Extractor(task, recipe, connected, shown).opening(document), question(
            document
        )


async def first_prompt(
    assignment: Assignment,
    document: Document,
    model: ModelSettings,
    recipe: Recipe,
    demos: Labelled | None,
) -> tuple[Message, ...]:
    recipe = recipe.over(assignment.base_recipe(recipe))
    shown = demonstrations_for(assignment, recipe, demos)
    return await prompt_for(assignment.task, recipe, model, shown, document)


async def run_extraction(
    assignment: Assignment,
    inputs: AsyncIterable[Document],
    model: ModelSettings,
    recipe: Recipe,
    demos: Labelled | None,
) -> AsyncGenerator[Outcome, None]:
    """A reply that was unusable is asked for again, where an evaluation would keep it."""
    recipe = recipe.over(assignment.base_recipe(recipe))
    demonstrations = demonstrations_for(assignment, recipe, demos)
    async with connect(model) as connected:
        extractor = Extractor(
            assignment.task, recipe, connected, demonstrations, retry_cached_failures=True
        )
        async with aclosing(outcomes(extractor, inputs)) as results:
            async for outcome in results:
                yield outcome
