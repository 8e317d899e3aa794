"""Read the random part of some gold, and compare it with what a model found in the same texts."""

import logging
import math
import os
import sqlite3
from collections import Counter, defaultdict
from pathlib import Path

from spanwise.core.document import PICKED_BY, Document
from spanwise.core.errors import UsageError
from spanwise.core.fields import Fields
from spanwise.core.grounding.stored import validate_gold
from spanwise.core.task import Task
from spanwise.core.unlabelled import list_unlabelled_fields
from spanwise.facts.estimates import Estimate, FactTally, SampleDesign
from spanwise.io.labelled import LabelledSource, keep_fully_labelled_documents, read_labelled

log = logging.getLogger(__name__)

_MIN_SIZE = 2
_NOT_BY_CHANCE = 1.95
"""The Kolmogorov statistic that a random sample's places in the input pass once in a thousand."""
_REMEDY = "review some with --order random"


def read_random_sample(task: Task, source: LabelledSource, fields: Fields) -> list[Document]:
    """Read gold. Of one that was picked by confidence or label, take only what was held out."""

    def read(labelled: LabelledSource) -> list[Document]:
        return keep_fully_labelled_documents(task, read_labelled(task, labelled, validate_gold))

    documents = read(source)
    is_file = isinstance(source, str | os.PathLike) and Path(source).suffix == ".jsonl"
    beside = Path(str(source)).with_suffix(".test.jsonl") if is_file else None
    held_out = read(beside) if beside and beside.is_file() and beside.stat().st_size else []
    picks = {document.meta.get(PICKED_BY) for document in documents}
    # A review of 0.2 does not say how it picked, but holds texts out only if it was biased.
    if picks & {"confidence", "label"} or (held_out and picks != {"random"}):
        held_out += [each for each in documents if each.meta.get(PICKED_BY) == "hold-out"]
        if not held_out:
            raise UsageError(
                f"--gold was picked by confidence or label, so it is biased; {_REMEDY}"
            )
        log.warning("Only %d texts of the gold were drawn at random, and are used", len(held_out))
        documents = []
    documents += held_out
    for document in documents:
        paths = (path.partition(".")[0] for path in list_unlabelled_fields(document))
        if name := next(filter(fields.get, paths), None):
            raise UsageError(f"--gold: '{document.id}' lacks the field {name}; finish its review")
    return documents


class GoldSample:
    """The sampled documents in a database of statements, beside the model's copies of them."""

    def __init__(self, database: sqlite3.Connection, *, is_in_file_order: bool) -> None:
        self._database = database
        copies = self._match_copies()
        self.unit, units = self._choose_units(copies)
        """What is counted: "paper", or "text" if the sample has only parts of papers."""
        if len(units) < _MIN_SIZE:
            raise UsageError(f"--gold has too few of the counted documents; {_REMEDY}")
        self._check_spread(
            [min(number for number, _ in pairs) for pairs in units], is_in_file_order
        )
        self._tallies: dict[bytes, Counter[tuple[bool, bool]]] = defaultdict(Counter)
        rejected = {
            row[0] for row in database.execute("SELECT fact FROM facts WHERE verdict IS 'rejected'")
        }
        counts = []
        for pairs in units:
            found, stated = (self._list_facts(set(side)) for side in zip(*pairs, strict=True))
            for fact in found | stated:
                self._tallies[fact][fact in found, fact in stated] += 1
            counts.append([sum(fact not in rejected for fact in side) for side in (stated, found)])
        outcomes = sum(self._tallies.values(), Counter[tuple[bool, bool]]())
        precision = (outcomes[True, True] + 1) / (outcomes[True, True] + outcomes[True, False] + 2)
        (population,) = database.execute(
            f"SELECT count(DISTINCT {self.unit}) FROM documents WHERE is_model"
        ).fetchone()
        self.design = SampleDesign(population, len(units), precision)
        database.executescript(f"""
            CREATE TABLE found AS SELECT DISTINCT fact, {self.unit} AS unit
            FROM statements JOIN documents ON number = document WHERE is_model AND NOT is_rejected;
            CREATE INDEX found_by_fact ON found (fact);
        """)
        self.found, squares = database.execute("""
            SELECT coalesce(sum(n), 0), coalesce(sum(n * n), 0) FROM (
                SELECT count(*) AS n FROM found LEFT JOIN facts USING (fact)
                WHERE verdict IS NOT 'rejected' GROUP BY unit)
        """).fetchone()
        stated_counts, found_counts = zip(*counts, strict=True)
        self.total = self.design.estimate_total(stated_counts, found_counts, self.found, squares)

    def estimate(self, fact: bytes) -> Estimate:
        query = "SELECT count(*) FROM found WHERE fact = ?"
        (found,) = self._database.execute(query, (fact,)).fetchone()
        seen = self._tallies.get(fact) or Counter()
        checked = seen[True, True] + seen[True, False]
        return self.design.estimate(FactTally(found, checked, seen[True, True], seen[False, True]))

    def _match_copies(self) -> list[sqlite3.Row]:
        """Pair each of the model's documents that is in the sample with its gold."""
        self._database.execute("CREATE INDEX documents_by_text ON documents (text)")
        rows = self._database.execute("""
            SELECT gold.id, gold.number AS gold, own.number, own.paper, own.text, own.is_model,
                own.is_reviewed
            FROM documents AS gold LEFT JOIN documents AS own ON own.text = gold.text
                AND NOT own.is_sample AND coalesce(own.pmid = gold.pmid, TRUE)
            WHERE gold.is_sample
        """).fetchall()
        if stranger := next((row for row in rows if row["number"] is None), None):
            raise UsageError(
                f"--gold: the text of {stranger['id']} is not among those that are counted; give a "
                "sample of the same documents"
            )
        copies = [row for row in rows if row["is_model"]]
        if reviewed := next((row for row in copies if row["is_reviewed"]), None):
            raise UsageError(
                f"--gold: the input has {reviewed['id']} only as it was corrected; count the "
                "model's own output, whose errors the sample measures"
            )
        return copies

    def _choose_units(self, copies: list[sqlite3.Row]) -> tuple[str, list[list[tuple[int, int]]]]:
        """Group the sample by papers if it has them whole, but for one that may be half done."""
        sizes = Counter[int]()
        papers = {row["paper"] for row in copies}
        for (paper,) in self._database.execute("SELECT paper FROM documents WHERE is_model"):
            if paper in papers:
                sizes[paper] += 1
        sampled = Counter(paper for paper, _ in {(row["paper"], row["number"]) for row in copies})
        partial = {paper for paper in papers if sampled[paper] < sizes[paper]}
        unit = "text" if len(partial) > 1 else "paper"
        if unit == "text":
            log.warning(
                "The gold has only parts of papers, so the estimates count texts, not papers"
            )
        units = defaultdict(list)
        for row in copies:
            if unit == "text" or row["paper"] not in partial:
                units[row[unit]].append((row["number"], row["gold"]))
        return unit, list(units.values())

    def _check_spread(self, numbers: list[int], is_in_file_order: bool) -> None:
        """Object to a sample that comes from one end of the input, as the first texts do."""
        query = f"SELECT min(number) FROM documents WHERE is_model GROUP BY {self.unit} ORDER BY 1"
        sampled, places, population = set(numbers), [], 0
        for population, (number,) in enumerate(self._database.execute(query), start=1):
            places += [population] * (number in sampled)
        size = len(places)
        gaps = (abs(place / population - rank / size) for rank, place in enumerate(places, start=1))
        if size and max(gaps) * math.sqrt(size) > _NOT_BY_CHANCE:
            fault = "--gold comes from one part of the input"
            if is_in_file_order:
                raise UsageError(f"{fault}, since it was reviewed in the file's order; {_REMEDY}")
            log.warning("%s. The estimates hold only if it is a random sample", fault)

    def _list_facts(self, documents: set[int]) -> set[bytes]:
        query = "SELECT fact FROM statements WHERE document = ? AND NOT is_rejected"
        return {row[0] for number in documents for row in self._database.execute(query, (number,))}
