"""Count the facts that the records of many documents state."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spanwise.core import hooks
from spanwise.core.errors import UsageError
from spanwise.core.fields import Fields
from spanwise.core.identity import group_papers
from spanwise.core.settings import PathLike
from spanwise.core.task import Task
from spanwise.facts.count import FactCounter, choose_fields
from spanwise.facts.export import check_graph, tabulate_evidence, tabulate_facts, write_graph
from spanwise.facts.fact import Fact
from spanwise.io.files import find_files
from spanwise.io.formats import TABLE_FORMATS
from spanwise.io.labelled import LabelledSource, read_records
from spanwise.io.located import raise_error
from spanwise.io.saving.files import refuse_to_overwrite, writing_atomically
from spanwise.io.tables.frames import make_dataframe
from spanwise.io.tasks import TaskSource
from spanwise.io.writing import save_sheets
from spanwise.pipeline.config import Config
from spanwise.steps.base import apply_steps
from spanwise.steps.choice import choose_normalisers
from spanwise.steps.linking.settings import LinkingSettings

log = logging.getLogger(__name__)

_ENDINGS = tuple(f".{format}" for format in (*TABLE_FORMATS, "graphml", "html"))


@dataclass(frozen=True)
class Facts:
    """A sequence of facts, with the one that most documents state first."""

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
        return make_dataframe(tabulate_facts(self._facts, self._fields))

    def write(self, path: PathLike) -> None:
        """Write a table, a graph or a page, as the path's ending says."""
        path, facts, fields = Path(path), self._facts, self._fields
        if (ending := _check_ending(path, fields)) == ".html":
            page = hooks.load_display().to_facts_page(self._title, facts, fields)
            with writing_atomically(path) as temporary:
                temporary.write_text(page, "utf-8")
        elif ending == ".graphml":
            with writing_atomically(path) as temporary:
                if left_out := write_graph(facts, fields, temporary):
                    log.warning("%s leaves out %d facts that have only one name", path, left_out)
        else:
            sheets = {"facts": tabulate_facts(facts, fields)}
            if ending == ".xlsx":
                sheets["evidence"] = tabulate_evidence(facts, fields)
            save_sheets(sheets, path)


def count_facts(
    task: TaskSource, documents: LabelledSource, *, by: str | Sequence[str] = (), **settings: Any
) -> Facts:
    """Collapse records into facts by concept, value and label, and count each one's documents.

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
    return _count(config, loaded, [documents], choose_fields(loaded, _split_names(by)))


def write_facts(config: Config, paths: Sequence[Path], output: Path, by: str) -> Facts:
    """Count the facts of some files, and write them. The output is checked before any is read."""
    dataset = config.load_dataset()
    fields = choose_fields(dataset.task, _split_names(by))
    _check_ending(output, fields)
    files = list(find_files(paths, raise_error))
    refuse_to_overwrite(output, [*files, *config.list_files(dataset)])
    facts = _count(config, dataset.task, files, fields)
    facts.write(output)
    return facts


def _count(config: Config, task: Task, sources: Iterable[LabelledSource], fields: Fields) -> Facts:
    steps = choose_normalisers(task, config[LinkingSettings], keep="all")
    documents = (document for source in sources for document in read_records(task, source))
    papers = group_papers([apply_steps(document, steps) for document in documents])
    if incomplete := [copy.id for paper in papers for copy in paper if copy.status != "ok"]:
        message = "%d documents, such as %s, are not ok, so some of their facts may be missing"
        log.warning(message, len(incomplete), incomplete[0])
    return Facts(FactCounter(task, fields).count(papers), task.name, fields)


def _split_names(by: str | Sequence[str]) -> list[str]:
    return list(filter(None, map(str.strip, by.split(",") if isinstance(by, str) else by)))


def _check_ending(path: Path, fields: Fields) -> str:
    if (ending := path.suffix.lower()) not in _ENDINGS:
        raise UsageError(f"cannot write facts to {path}: end its name in {', '.join(_ENDINGS)}")
    if ending == ".graphml":
        check_graph(fields)
    return ending
