"""The counted facts, and what is known of their errors."""

import logging
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spanwise.core import hooks
from spanwise.core.errors import UsageError
from spanwise.core.fields import Fields
from spanwise.core.settings import PathLike
from spanwise.facts.accuracy import ShareRight, measure_share_right
from spanwise.facts.estimates import Estimate
from spanwise.facts.export import (
    build_evidence_table,
    build_facts_table,
    check_facts_can_form_graph,
    write_facts_as_graphml,
)
from spanwise.facts.fact import Fact
from spanwise.facts.labels import list_judged_documents
from spanwise.facts.store import FactStore
from spanwise.facts.verdict_files import refuse_to_lose_verdicts
from spanwise.io.formats import TABLE_FORMATS
from spanwise.io.saving.files import writing_atomically
from spanwise.io.syntax.jsonl import to_json_line
from spanwise.io.tables.frames import table_to_dataframe
from spanwise.io.tables.sheet import InMemoryTable, WritableTable
from spanwise.io.writing import save_tables_atomically

if TYPE_CHECKING:
    import pandas

log = logging.getLogger(__name__)

_ENDINGS = tuple(f".{format}" for format in (*TABLE_FORMATS, "graphml", "html", "jsonl"))


class Facts:
    """A sequence of facts aggregated from documents, sorted by how many documents state each."""

    def __init__(self, store: FactStore, *, accepted_only: bool = False) -> None:
        self.store = store
        wanted = "verdict IS 'accepted'" if accepted_only else "verdict IS NOT 'rejected'"
        ranks = store.database.execute(f"SELECT rank FROM facts WHERE {wanted} ORDER BY rank")
        self._ranks = array("q", (rank for (rank,) in ranks))

    def __iter__(self) -> Iterator[Fact]:
        return (Fact.load(self.store, rank) for rank in self._ranks)

    def __len__(self) -> int:
        return len(self._ranks)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [Fact.load(self.store, rank) for rank in self._ranks[index]]
        return Fact.load(self.store, self._ranks[index])

    def __repr__(self) -> str:
        return f"<{len(self):,} facts of {self.store.grouping.task.name}>"

    @property
    def total(self) -> Estimate | None:
        """Estimate the true sum of `documents` over all facts that are not rejected."""
        return self.store.sample.total if self.store.sample else None

    @property
    def share_right(self) -> list[ShareRight]:
        """Return the share of facts that are right, for each number of documents with verdicts."""
        is_known = self.store.verdicts and not self.store.verdicts.is_finer
        return list(measure_share_right(self.store)) if is_known else []

    def to_dataframe(self) -> "pandas.DataFrame":
        """Return a pandas DataFrame with a fact on each row, as a spreadsheet would have them."""
        return table_to_dataframe(build_facts_table(self, self.store))

    def write(self, path: PathLike) -> None:
        """Save the facts as a table, a graph or a page, or their verdicts as labels."""
        path, store = Path(path), self.store
        ending = check_ending(path, store.grouping.fields, has_verdicts=bool(store.verdicts))
        if ending[1:] in TABLE_FORMATS:
            refuse_to_lose_verdicts(path, store.grouping.task, has_table=bool(store.verdicts))
            sheets: dict[str, WritableTable] = {"facts": build_facts_table(self, store)}
            if ending == ".xlsx":
                sheets["evidence"] = build_evidence_table(self, store)
                if lines := hooks.load_display().describe_errors_of_facts(self):
                    sheets["errors"] = InMemoryTable(["what is known"], [[line] for line in lines])
            save_tables_atomically(sheets, path)
            return
        with writing_atomically(path) as temporary:
            if ending == ".html":
                temporary.write_text(hooks.load_display().to_facts_page(self), "utf-8")
            elif ending == ".jsonl":
                with temporary.open("w", encoding="utf-8", newline="") as file:
                    file.writelines(
                        to_json_line(each.to_dict()) for each in list_judged_documents(store)
                    )
            elif left_out := write_facts_as_graphml(self, store, temporary):
                log.warning("%s leaves out %d facts that have only one name", path, left_out)


def check_ending(path: Path, fields: Fields, *, has_verdicts: bool) -> str:
    if (ending := path.suffix.lower()) not in _ENDINGS:
        raise UsageError(f"cannot write facts to {path}: end its name in {', '.join(_ENDINGS)}")
    if ending == ".jsonl" and not has_verdicts:
        raise UsageError(f"{path} would hold the judged evidence, for training; add --verdicts")
    if ending == ".graphml":
        check_facts_can_form_graph(fields)
    return ending
