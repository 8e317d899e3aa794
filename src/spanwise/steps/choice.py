"""Choose the steps that a task and its settings call for, in the order in which they run."""

from collections.abc import Sequence

from spanwise.core.document import SECTION, Document
from spanwise.core.task import Task
from spanwise.steps.base import Keep, Step
from spanwise.steps.filters import ConfidenceFilter, ConstraintCheck
from spanwise.steps.linking.curation import read_synonyms
from spanwise.steps.linking.linker import Linker
from spanwise.steps.linking.settings import LinkingSettings
from spanwise.steps.source import DeletedCitationReset, SectionNamer, UnreadCheck
from spanwise.steps.values.parser import ValueParser


def choose_steps(
    task: Task, min_confidence: float | None, linking: LinkingSettings, scored: Sequence[Document]
) -> list[Step]:
    """Return the steps that follow an extractor. No synonym is learned from a `scored` text."""
    return [
        *choose_filters(task, min_confidence),
        *choose_normalisers(task, linking, scored, keep="nothing"),
        *([ConstraintCheck(task.pydantic_model)] if task.pydantic_model else []),
        *([] if SECTION in task.all_fields else [SectionNamer()]),
        UnreadCheck(),
        DeletedCitationReset(),
    ]


def choose_filters(task: Task, min_confidence: float | None) -> list[Step]:
    return [] if min_confidence is None else [ConfidenceFilter(task, min_confidence)]


def choose_normalisers(
    task: Task, linking: LinkingSettings, scored: Sequence[Document] = (), *, keep: Keep
) -> list[Step]:
    """Return the steps that give mentions their values and their concepts, if the task has any."""
    return [*choose_parsers(task, keep=keep), *choose_linkers(task, linking, scored, keep=keep)]


def choose_parsers(task: Task, *, keep: Keep) -> list[Step]:
    return [ValueParser(task, keep=keep)] if task.has_values else []


def choose_linkers(
    task: Task, linking: LinkingSettings, scored: Sequence[Document], *, keep: Keep
) -> list[Step]:
    if not task.linked_fields:
        return []
    return [Linker(task, read_synonyms(task, linking.synonyms, scored), keep=keep)]
