"""Extraction of a stream of documents, as `extract` asks for it."""

from collections.abc import AsyncGenerator, AsyncIterable

from spanwise.core.document import Document
from spanwise.core.recipe import Recipe
from spanwise.data.dataset import Assignment
from spanwise.data.documents import Labelled
from spanwise.extraction.outcome import Outcome
from spanwise.llm.demos.selection import demonstrations_for
from spanwise.llm.recipe import check_fit
from spanwise.models.connect import ModelSettings
from spanwise.runs.job import Job


def extraction_job(
    assignment: Assignment, model: ModelSettings, recipe: Recipe, demos: Labelled | None
) -> Job:
    """A reply that was unusable is asked for again, where an evaluation would keep it."""
    recipe = recipe.over(assignment.base_recipe(recipe))
    check_fit(assignment.task, recipe)
    shown = demonstrations_for(assignment, recipe, demos)
    return Job(assignment.task, recipe, shown, model, retry_cached_failures=True)


async def run_extraction(
    job: Job, inputs: AsyncIterable[Document]
) -> AsyncGenerator[Outcome, None]:
    async with job.started(inputs) as (_, outcomes):
        async for outcome in outcomes:
            yield outcome
