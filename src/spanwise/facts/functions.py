"""Count the facts that the records of many documents state."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spanwise.core import hooks
from spanwise.core.errors import UsageError
from spanwise.core.fields import Fields
from spanwise.core.identity import group_documents_by_paper
from spanwise.core.settings import PathLike
from spanwise.core.task import Task
from spanwise.facts.count import FactCounter, choose_fact_grouping_fields
from spanwise.facts.export import (
    build_fact_evidence_table,
    build_facts_table,
    check_facts_can_form_graph,
    write_facts_as_graphml,
)
from spanwise.facts.fact import Fact
from spanwise.io.files import find_files
from spanwise.io.formats import TABLE_FORMATS
from spanwise.io.labelled import LabelledSource, read_predicted_documents
from spanwise.io.located import raise_error
from spanwise.io.saving.files import refuse_to_overwrite, writing_atomically
from spanwise.io.tables.frames import table_to_dataframe
from spanwise.io.tasks import TaskSource
from spanwise.io.writing import save_tables_atomically
from spanwise.pipeline.config import Config
from spanwise.steps.base import apply_postprocessing_steps
from spanwise.steps.choice import build_mention_normalisers
from spanwise.steps.linking.settings import LinkingSettings

log = logging.getLogger(__name__)

_ENDINGS = tuple(f".{format}" for format in (*TABLE_FORMATS, "graphml", "html"))


@dataclass(frozen=True)
class Facts:
    """A sequence of facts aggregated from documents, sorted by how many documents state each."""

    _facts: list[Fact]
    _title: str = field(repr=False)
    _fields: Fields = field(repr=False)

    def __iter__(self) -> Iterator[Fact]:
        return iter(self._facts)

    def __len__(self) -> int:
        return len(self._facts)

    def __getitem__(self, index: Any) -> Any:
        return self._facts[index]

    def __repr__(self) -> str:
        return f"<{len(self):,} facts of {self._title}>"

    def to_dataframe(self) -> Any:
        """Return a pandas DataFrame with a fact on each row, as a spreadsheet would have them."""
        return table_to_dataframe(build_facts_table(self._facts, self._fields))

    def write(self, path: PathLike) -> None:
        """Save the facts as a table, a GraphML graph or an HTML page, by the path's extension."""
        path, facts, fields = Path(path), self._facts, self._fields
        if (ending := _check_facts_file_extension(path, fields)) == ".html":
            page = hooks.load_display().to_facts_page(self._title, facts, fields)
            with writing_atomically(path) as temporary:
                temporary.write_text(page, "utf-8")
        elif ending == ".graphml":
            with writing_atomically(path) as temporary:
                if left_out := write_facts_as_graphml(facts, fields, temporary):
                    log.warning("%s leaves out %d facts that have only one name", path, left_out)
        else:
            sheets = {"facts": build_facts_table(facts, fields)}
            if ending == ".xlsx":
                sheets["evidence"] = build_fact_evidence_table(facts, fields)
            save_tables_atomically(sheets, path)


def count_facts(
    task: TaskSource, documents: LabelledSource, *, by: str | Sequence[str] = (), **settings: Any
) -> Facts:
    """Group equivalent extracted records into facts, and count the documents that state each.

    Records are equivalent if they have the same concepts, values and labels.

    Args:
        documents: Documents with records, or a file, a folder or a DataFrame of them.
        by: The fields that make a fact. The default is all but those of free text.
        settings: `vocabulary` and `synonyms`, for mentions that have not been linked yet.

    >>> facts = count_facts("examples/adverse-events.yaml", "examples/gold.jsonl", by="drug")
    >>> facts
    <4 facts of adverse-events>
    >>> facts.write("facts.xlsx")
    """
    config = Config().with_arguments(settings, LinkingSettings).with_settings(task=task)
    loaded = config.load_dataset().task
    return _normalise_and_count_facts(
        config,
        loaded,
        [documents],
        choose_fact_grouping_fields(loaded, _split_comma_separated_names(by)),
    )


def count_and_write_facts(config: Config, paths: Sequence[Path], output: Path, by: str) -> Facts:
    """Aggregate the extracted records in files into facts with document counts, and save those.

    The output path is checked before any file is read.
    """
    dataset = config.load_dataset()
    fields = choose_fact_grouping_fields(dataset.task, _split_comma_separated_names(by))
    _check_facts_file_extension(output, fields)
    files = list(find_files(paths, raise_error))
    refuse_to_overwrite(output, [*files, *config.list_files(dataset)])
    facts = _normalise_and_count_facts(config, dataset.task, files, fields)
    facts.write(output)
    return facts


def _normalise_and_count_facts(
    config: Config, task: Task, sources: Iterable[LabelledSource], fields: Fields
) -> Facts:
    steps = build_mention_normalisers(task, config[LinkingSettings], keep="all")
    documents = (
        document for source in sources for document in read_predicted_documents(task, source)
    )
    papers = group_documents_by_paper(
        [apply_postprocessing_steps(document, steps) for document in documents]
    )
    if incomplete := [copy.id for paper in papers for copy in paper if copy.status != "ok"]:
        message = "%d documents, such as %s, are not ok, so some of their facts may be missing"
        log.warning(message, len(incomplete), incomplete[0])
    return Facts(FactCounter(task, fields).count(papers), task.name, fields)


def _split_comma_separated_names(by: str | Sequence[str]) -> list[str]:
    return list(filter(None, map(str.strip, by.split(",") if isinstance(by, str) else by)))


def _check_facts_file_extension(path: Path, fields: Fields) -> str:
    if (ending := path.suffix.lower()) not in _ENDINGS:
        raise UsageError(f"cannot write facts to {path}: end its name in {', '.join(_ENDINGS)}")
    if ending == ".graphml":
        check_facts_can_form_graph(fields)
    return ending
