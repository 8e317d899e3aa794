"""Build the pool of demonstrations that a recipe asks for, from the labelled texts at hand."""

import logging
from collections.abc import Iterable, Sequence

from spanwise.benchmarks.dataset import Dataset
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.grounding.stored import examples_of, unplaced_mentions, without_open_items
from spanwise.core.sampling import shuffled
from spanwise.core.task import Task
from spanwise.extractors.llm.conventions.learner import Conventions
from spanwise.extractors.llm.demos.pool import DemoPool
from spanwise.extractors.llm.demos.variety import labels_in, one_for_each_label, varied_first
from spanwise.extractors.llm.recipe import ResolvedRecipe
from spanwise.io.labelled import Labelled, read_gold

log = logging.getLogger(__name__)

DEFAULT_SHOTS = 5


def build_pool(dataset: Dataset, recipe: ResolvedRecipe, source: Labelled | None) -> DemoPool:
    """Build a pool from `source` or, without that, from the task's examples.

    If the recipe needs more than those, it adds the user's own gold or a benchmark's split.
    """
    task, guard = dataset.task, dataset.guard
    demos = None if source is None else read_gold(task, source)
    if recipe.one_per_label and recipe.shots:
        raise UsageError("give either --shots or --one-per-label")
    examples = examples_of(task) if demos is None else []
    default_shots = len(examples) if demos is None else DEFAULT_SHOTS
    shots = default_shots if recipe.shots is None else recipe.shots

    origins = ["examples"] if examples else []
    others: Sequence[Document] = ()
    if demos is not None:
        origins, others = ["demos"], demos
    elif (dataset.own_gold or dataset.benchmark) and _needs_more_than(examples, shots, recipe):
        origin, others = dataset.demonstration_split()
        origins.append(origin)

    others = [without_open_items(task, document) for document in others]
    ordered, shots = _put_shots_first(task, recipe, examples, others, shots)
    if (shots or recipe.similar) and not ordered:
        raise UsageError("there is nothing to show as a demonstration; give --demos FILE")
    if recipe.shots and recipe.shots > len(ordered):
        log.warning("There are only %d demonstrations, not %d", len(ordered), shots)
    learns_conventions = recipe.conventions and not recipe.verbatim and others
    return DemoPool(
        ordered,
        shots=min(shots, len(ordered)),
        similar=recipe.similar,
        origin="+".join(origins),
        guard=guard,
        conventions=Conventions(task, ordered, guard) if learns_conventions else None,
    )


def _needs_more_than(examples: Sequence[Document], shots: int, recipe: ResolvedRecipe) -> bool:
    is_drawn = shots and recipe.draw
    return bool(shots > len(examples) or is_drawn or recipe.one_per_label or recipe.similar)


def _put_shots_first(
    task: Task,
    recipe: ResolvedRecipe,
    examples: list[Document],
    others: Sequence[Document],
    shots: int,
) -> tuple[list[Document], int]:
    """Order the pool so that it starts with the shots. Return it, and how many shots there are."""
    if recipe.one_per_label:
        drawn = examples + _shuffle_usable(task, others, recipe)
        first = one_for_each_label(drawn, task.fields)
        if not first:
            raise UsageError(
                "no demonstration has a label; use --shots in place of --one-per-label"
            )
        return first + [each for each in drawn if each not in first], len(first)
    if recipe.draw:
        drawn = _shuffle_usable(task, [*examples, *others], recipe)
        return varied_first(drawn, task.fields, shots), shots
    drawn = _shuffle_usable(task, others, recipe)
    return examples + varied_first(drawn, task.fields, shots - len(examples)), shots


def _shuffle_usable(
    task: Task, documents: Iterable[Document], recipe: ResolvedRecipe
) -> list[Document]:
    """Shuffle the documents, without those that ask nothing or show an answer that is forbidden."""
    usable = (
        each
        for each in documents
        if task.applies_to(each)
        and not unplaced_mentions(each)
        and not any(label in recipe.withheld for _, label in labels_in(each.records, task.fields))
    )
    return shuffled(usable, recipe.seed, f"demonstrations{recipe.draw or ''}")
