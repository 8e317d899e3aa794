"""Offer concepts to a reviewer, and share her choices with the task's table of names."""

from collections.abc import Sequence
from pathlib import Path

from spanwise.core.concepts import Candidate
from spanwise.core.document import Document
from spanwise.core.record import Record
from spanwise.core.task import Task
from spanwise.steps.base import PipelineStep
from spanwise.steps.linking.curated import read_table_of_names
from spanwise.steps.linking.curation import save_chosen_concepts
from spanwise.steps.linking.linker import EntityLinker


class ConceptChoices:
    """The review's side of linking. It does nothing for a task without a vocabulary."""

    def __init__(self, task: Task, steps: Sequence[PipelineStep]) -> None:
        self._task = task
        self._linker = next((step for step in steps if isinstance(step, EntityLinker)), None)
        self._table = Path(task.synonyms) if task.synonyms else None
        self._names = read_table_of_names(self._table) if self._table else []

    def search(self, field: str, words: str, record: Record) -> list[Candidate]:
        return self._linker.search(field, words, record) if self._linker else []

    def save(self, document: Document, before: Sequence[Record], after: Sequence[Record]) -> bool:
        """Write the choices that a decision made or undid, and tell whether there were any."""
        if not (self._linker and self._table):
            return False
        if not save_chosen_concepts(self._task, self._table, document, before, after):
            return False
        old, self._names = self._names, read_table_of_names(self._table)
        self._linker.curated.exchange(old, self._names)
        return True
