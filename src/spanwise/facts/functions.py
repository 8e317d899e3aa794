"""Count the facts that the records of many documents state."""

import logging
import sqlite3
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from spanwise.core.concepts import ConceptIdNormaliser
from spanwise.core.document import PICKED_BY
from spanwise.core.errors import UsageError
from spanwise.core.identity import hash_folded_text
from spanwise.facts.grouping import Grouping
from spanwise.facts.result import Facts, check_ending
from spanwise.facts.sample import GoldSample, read_random_sample
from spanwise.facts.settings import FactSettings
from spanwise.facts.store import FactStore
from spanwise.facts.verdicts import VerdictTable
from spanwise.io.files import find_files
from spanwise.io.labelled import LabelledSource, read_predicted_documents
from spanwise.io.located import raise_error
from spanwise.io.saving.files import refuse_to_overwrite
from spanwise.io.tasks import TaskSource
from spanwise.pipeline.config import Config
from spanwise.steps.base import apply_postprocessing_steps
from spanwise.steps.choice import build_mention_normalisers
from spanwise.steps.linking.settings import LinkingSettings

log = logging.getLogger(__name__)


def count_facts(
    task: TaskSource, documents: LabelledSource, *, by: str | Sequence[str] = (), **settings: Any
) -> Facts:
    """Group equivalent extracted records into facts, and count the documents that state each.

    Records are equivalent if they have the same concepts, values and labels.

    Args:
        documents: Documents with records, or a file, a folder or a DataFrame of them.
        by: The fields that make a fact. The default is all but those of free text.
        settings: `verdicts`, `accepted_only` and `gold`, as for the command. `vocabulary` and
            `synonyms` are for mentions that have not been linked yet.

    >>> facts = count_facts("examples/adverse-events.yaml", "examples/gold.jsonl", by="drug")
    >>> facts
    <4 facts of adverse-events>
    >>> facts.write("facts.xlsx")
    """
    config = Config().with_arguments(settings | {"by": by}, LinkingSettings, FactSettings)
    return FactCounter(config.with_settings(task=task)).count([documents])


class FactCounter:
    """A job of counting, whose settings are checked before any document is read."""

    def __init__(self, config: Config, *, may_lack_verdicts: bool = False) -> None:
        self._config = config
        self._dataset = config.load_dataset()
        self.settings = settings = config[FactSettings]
        self._grouping = Grouping(self._dataset.task, settings.by, ConceptIdNormaliser())
        if settings.accepted_only and not settings.verdicts:
            raise UsageError("--accepted-only needs --verdicts")
        if settings.verdicts and not (may_lack_verdicts or settings.verdicts.is_file()):
            raise UsageError(
                f"there is no {settings.verdicts}; check the path, or begin it with --review"
            )
        self.steps = build_mention_normalisers(
            self._dataset.task, config[LinkingSettings], keep="all"
        )

    def find_inputs(self, paths: Sequence[Path], output: Path | None) -> list[Path]:
        """List the files to count, and check that an output can be written beside them."""
        files, settings = list(find_files(paths, raise_error)), self.settings
        if output:
            check_ending(output, self._grouping.fields, has_verdicts=bool(settings.verdicts))
            if settings.verdicts and output.resolve() == settings.verdicts.resolve():
                raise UsageError(f"{output} holds the verdicts, which would be lost; write another")
            refuse_to_overwrite(
                output, [*files, settings.gold, *self._config.list_files(self._dataset)]
            )
        return files

    def count(self, sources: Iterable[LabelledSource]) -> Facts:
        try:
            return Facts(self._fill_store(sources), accepted_only=self.settings.accepted_only)
        except sqlite3.OperationalError as error:
            raise UsageError(
                f"cannot keep the records in a temporary file: {error}; make room, or name another "
                "folder in TMPDIR"
            ) from None

    def _fill_store(self, sources: Iterable[LabelledSource]) -> FactStore:
        task, settings, grouping = self._dataset.task, self.settings, self._grouping
        normalise = partial(apply_postprocessing_steps, steps=self.steps)
        verdicts = (
            VerdictTable(settings.verdicts, grouping, normalise) if settings.verdicts else None
        )
        has_gold = settings.gold is not None
        gold = read_random_sample(task, settings.gold, grouping.fields) if has_gold else []
        store = FactStore(grouping, verdicts)
        metadata: dict[str, dict[str, Any]] = {hash_folded_text(each): {} for each in gold}
        for source in sources:
            for document in read_predicted_documents(task, source):
                store.add(normalise(document))
                if gold and (text := hash_folded_text(document)) in metadata:
                    metadata[text] = document.meta
        for document in gold:  # Gold may lack its texts' dates.
            meta = metadata[hash_folded_text(document)] | document.meta
            store.add(normalise(document.model_copy(update={"meta": meta})), is_sample=True)
        store.count()
        if verdicts:
            verdicts.report_unmatched()
        query = "SELECT count(*), min(id) FROM documents WHERE is_counted AND NOT is_ok"
        if (incomplete := tuple(store.database.execute(query).fetchone()))[0]:
            message = "%d documents, such as %s, are not ok, so some of their facts may be missing"
            log.warning(message, *incomplete)
        if gold:
            is_in_order = any(document.meta.get(PICKED_BY) == "file" for document in gold)
            store.sample = GoldSample(store.database, is_in_file_order=is_in_order)
        return store
