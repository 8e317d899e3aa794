"""Choose the steps that follow an extractor: the confidence filter, values and concepts."""

from collections.abc import Sequence

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.recipe import Recipe
from spanwise.core.record import CONFIDENCE
from spanwise.core.task import Task
from spanwise.data.linking import Linking
from spanwise.extraction.confidence import ConfidenceFilter
from spanwise.extraction.steps import Step
from spanwise.linking.linker import Linker
from spanwise.values.parser import ValueParser


def choose_filters(task: Task, recipe: Recipe) -> list[Step]:
    """Return the steps that a recipe asks for, whichever extractor they follow."""
    if "min_confidence" not in recipe.model_fields_set or recipe.votes > 1:
        return []  # Votes apply the minimum themselves.
    if not task.owns_confidence:
        return [ConfidenceFilter(task, recipe.min_confidence)]
    if recipe.min_confidence != Recipe().min_confidence:
        raise UsageError(f"--min-confidence needs the key '{CONFIDENCE}'; rename the task's field")
    return []


def choose_meanings(
    task: Task, linking: Linking, scored: Sequence[Document] = (), *, keep_stated: bool = False
) -> list[Step]:
    """Return the steps that give mentions their values and their concepts, if the task has any."""
    parsers = choose_parsers(task, keep_stated=keep_stated)
    return [*parsers, *choose_linkers(task, linking, scored, keep_stated=keep_stated)]


def choose_parsers(task: Task, *, keep_stated: bool) -> list[Step]:
    return [ValueParser(task, keep_stated=keep_stated)] if task.has_values else []


def choose_linkers(
    task: Task, linking: Linking, scored: Sequence[Document], *, keep_stated: bool
) -> list[Step]:
    if not task.linked_fields:
        return []
    return [Linker(task, linking.read_synonyms(task, scored), keep_stated=keep_stated)]
