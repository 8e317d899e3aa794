"""Choose the steps that a task and its settings call for, in the order in which they run."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from spanwise.core.document import SECTION, Document
from spanwise.core.errors import UsageError
from spanwise.core.task import Task
from spanwise.steps.base import Keep, PipelineStep
from spanwise.steps.filters import ConfidenceFilter, PydanticValidationStep
from spanwise.steps.linking.settings import LinkingSettings
from spanwise.steps.source import (
    AcceptPubmedDeletionsStep,
    IncompleteTextCheck,
    RecordSectionTagger,
)
from spanwise.steps.values.parser import MentionValueParser


def build_postprocessing_steps(
    task: Task, min_confidence: float | None, linking: LinkingSettings, scored: Sequence[Document]
) -> list[PipelineStep]:
    """Return the post-processing steps to run after extraction: filters, parsing, linking, checks.

    To prevent leakage, the entity linker learns no synonym from the `scored` (test) documents.
    """
    return [
        *build_confidence_filters(task, min_confidence),
        *build_mention_normalisers(task, linking, scored, keep="nothing"),
        *([PydanticValidationStep(task.pydantic_model)] if task.pydantic_model else []),
        *([] if SECTION in task.all_fields else [RecordSectionTagger()]),
        IncompleteTextCheck(),
        AcceptPubmedDeletionsStep(),
    ]


def build_confidence_filters(task: Task, min_confidence: float | None) -> list[PipelineStep]:
    return [] if min_confidence is None else [ConfidenceFilter(task, min_confidence)]


def build_mention_normalisers(
    task: Task, linking: LinkingSettings, scored: Sequence[Document] = (), *, keep: Keep
) -> list[PipelineStep]:
    """Return the value parsing and entity linking steps that a task's fields call for, if any."""
    return [
        *build_value_parsers(task, keep=keep),
        *build_linking_steps(task, linking, scored, keep=keep),
    ]


def build_value_parsers(task: Task, *, keep: Keep) -> list[PipelineStep]:
    return [MentionValueParser(task, keep=keep)] if task.has_values else []


def build_linking_steps(
    task: Task, linking: LinkingSettings, scored: Sequence[Document], *, keep: Keep
) -> list[PipelineStep]:
    if not task.linked_fields:
        return []
    from spanwise.steps.linking.linker import EntityLinker
    from spanwise.steps.linking.sources import read_linked_names

    return [EntityLinker(task, *read_linked_names(task, linking.synonyms, scored), keep=keep)]


def collect_unsure_names(task: Task) -> AbstractContextManager[Callable[[Document], None]]:
    """Yield a function that notes a document's unlinked names for the task's table, if any."""
    if not (task.synonyms and task.linked_fields):
        return nullcontext(lambda _: None)
    from spanwise.steps.linking.curation import adding_unsure_names

    return adding_unsure_names(task, Path(task.synonyms))


def refuse_to_replace_names(task: Task, output: Path | None) -> None:
    if output and task.synonyms and output.resolve() == Path(task.synonyms).resolve():
        raise UsageError(f"{output} is the table of names; write somewhere else")
