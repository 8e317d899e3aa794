"""Choose the steps that follow an extractor: the confidence filter, values and concepts."""

from collections.abc import Sequence

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.recipe import Recipe
from spanwise.core.record import CONFIDENCE
from spanwise.core.task import Task
from spanwise.steps.base import Keep, Step
from spanwise.steps.confidence import ConfidenceFilter
from spanwise.steps.linking.linker import Linker
from spanwise.steps.linking.settings import Linking
from spanwise.steps.values.parser import ValueParser


def choose_filters(task: Task, recipe: Recipe) -> list[Step]:
    """Return the steps that a recipe asks for, whichever extractor they follow."""
    if recipe.min_confidence is None:
        return []
    if task.owns_confidence:
        raise UsageError(f"--min-confidence needs the key '{CONFIDENCE}'; rename the task's field")
    return [ConfidenceFilter(task, recipe.min_confidence)]


def choose_meanings(
    task: Task, linking: Linking, scored: Sequence[Document] = (), *, keep: Keep = "nothing"
) -> list[Step]:
    """Return the steps that give mentions their values and their concepts, if the task has any."""
    parsers = choose_parsers(task, keep=keep)
    return [*parsers, *choose_linkers(task, linking, scored, keep=keep)]


def choose_parsers(task: Task, *, keep: Keep) -> list[Step]:
    return [ValueParser(task, keep=keep)] if task.has_values else []


def choose_linkers(
    task: Task, linking: Linking, scored: Sequence[Document], *, keep: Keep
) -> list[Step]:
    if not task.linked_fields:
        return []
    return [Linker(task, linking.read_synonyms(task, scored), keep=keep)]
