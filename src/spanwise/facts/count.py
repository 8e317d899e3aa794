"""Group records into facts by their concepts, values and labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain, permutations, product

from spanwise.core.concepts import IdSpellings
from spanwise.core.document import SECTION, Document
from spanwise.core.errors import UsageError, suggest
from spanwise.core.fields import Fields
from spanwise.core.identity import find_paper_ids, read_meta
from spanwise.core.mention import Mention
from spanwise.core.record import CONFIDENCE, Record, as_list, map_mentions, other_readings
from spanwise.core.record_key import KeyMaker, by_concept, by_value
from spanwise.core.task import Task
from spanwise.facts.fact import Fact, Statement
from spanwise.io.evidence import Evidence

_YEAR_KEYS = ("year", "publication_year", "date")
_YEAR = re.compile(r"\b(?:1[5-9]|20)\d\d(?=\b|\d{4}\b)")


def choose_fields(task: Task, by: Sequence[str]) -> Fields:
    """Return the fields that make a fact. Free text counts only if named, or if alone."""
    fields = task.all_fields
    if unknown := [name for name in by if name not in fields]:
        raise UsageError(
            f"--by: the task has no field '{unknown[0]}'; {suggest(unknown[0], fields)}"
        )
    if by:
        return {name: fields[name] for name in by}
    return {name: field for name, field in fields.items() if field.kind != "text"} or fields


class FactCounter:
    def __init__(self, task: Task, fields: Fields) -> None:
        self._task = task
        self._fields = fields
        self._spellings = IdSpellings()

    def count(self, papers: Sequence[Sequence[Document]]) -> list[Fact]:
        """Return the facts, with the one that most papers state first."""
        keys = KeyMaker(self._fields, self._by_meaning, ignore_case=True)
        found: dict[Hashable, list[tuple[int, Statement]]] = defaultdict(list)
        for paper, documents in enumerate(papers):
            for statement in chain.from_iterable(map(self._find_statements, documents)):
                if any(name in statement.record for name in self._fields):
                    key = keys.keys(statement.record, self._swappable(statement.record))[0]
                    found[key].append((paper, statement))
        facts = list(map(self._collapse, found.values()))
        facts.sort(key=lambda each: (-each.documents, -each.records, _wording(each.record).lower()))
        self._mark_conflicts(facts)
        return facts

    def _by_meaning(self, mention: Mention, _: str | None) -> Sequence[Hashable]:
        if mention.ids:
            return [frozenset(map(self._spellings.unify, mention.ids))]
        return by_concept(mention) if mention.value is None else by_value(mention)

    def _swappable(self, record: Record) -> tuple[str, ...]:
        names = self._task.swappable(record)
        return names if self._fields.keys() >= {*names} else ()

    def _find_statements(self, document: Document) -> Iterator[Statement]:
        evidence, ids, year = Evidence(document), find_paper_ids(document), _find_year(document)
        for whole in document.records:
            sentence, spans = evidence.excerpt(whole)
            for record in _split_composites(whole, self._fields):
                yield Statement(
                    document.id,
                    record,
                    sentence,
                    spans,
                    confidence=None if self._task.owns_confidence else whole.get(CONFIDENCE),
                    year=year,
                    page=evidence.page(whole),
                    section=None if SECTION in self._task.all_fields else whole.get(SECTION),
                    pmid=ids.get("pmid"),
                    doi=ids.get("doi"),
                )

    def _collapse(self, found: list[tuple[int, Statement]]) -> Fact:
        best: dict[int, Statement] = {}
        for paper, statement in sorted(found, key=lambda each: _rank(each[1])):
            best.setdefault(paper, statement)
        records = [
            {n: each.record[n] for n in self._fields if n in each.record} for _, each in found
        ]
        wordings = Counter(map(_wording, records))
        commonest = max(records, key=lambda record: wordings[_wording(record)])
        return Fact(commonest, list(best.values()), len(records))

    def _mark_conflicts(self, facts: list[Fact]) -> None:
        unlabelled = _without_labels(self._fields)
        if not unlabelled or unlabelled == self._fields:
            return
        keys = KeyMaker(unlabelled, self._by_meaning, ignore_case=True)
        alike: dict[Hashable, list[Fact]] = defaultdict(list)
        for fact in facts:
            names = self._swappable(fact.record)
            orders = permutations(map(fact.record.get, names))
            readings = (fact.record | dict(zip(names, each, strict=True)) for each in orders)
            for key in dict.fromkeys(keys.keys(each)[0] for each in readings):
                alike[key].append(fact)
        for group in (group for group in alike.values() if len(group) > 1):
            self._mark_disagreements(group)

    def _mark_disagreements(self, facts: list[Fact]) -> None:
        """Mark the conflicts among facts that differ only in labels, without visiting each pair.

        A label that one of them leaves out is no disagreement.
        """
        labels = {fact: find_labels(fact.record, self._fields) for fact in facts}
        by_paths = defaultdict(list)
        for fact in facts:
            by_paths[frozenset(labels[fact])].append(fact)

        def pick(fact: Fact, paths: list[str]) -> tuple[frozenset[str], ...]:
            return tuple(frozenset(labels[fact][path]) for path in paths)

        for (our_paths, ours), (their_paths, theirs) in product(by_paths.items(), repeat=2):
            shared = sorted(our_paths & their_paths)
            agreeing = Counter(pick(other, shared) for other in theirs)
            for fact in ours:
                own = pick(fact, shared)
                if count := len(theirs) - agreeing[own]:
                    others = (other for other in theirs if pick(other, shared) != own)
                    fact.add_conflicts(others, count)


def find_labels(record: Record, fields: Fields, prefix: str = "") -> dict[str, set[str]]:
    """Return the labels that a record states, by the path of their field."""
    labels = defaultdict(set)
    for name, field in fields.items():
        for value in as_list(record.get(name)):
            if field.kind == "label":
                labels[prefix + name].add(value)
            elif field.kind == "group":
                for path, inner in find_labels(value, field.fields, f"{prefix}{name}.").items():
                    labels[path] |= inner
    return labels


def _without_labels(fields: Fields) -> Fields:
    inner = {name: _without_labels(field.fields) for name, field in fields.items()}
    return {
        name: field.model_copy(update={"fields": inner[name]})
        for name, field in fields.items()
        if field.kind != "label" and (inner[name] or field.kind != "group")
    }


def _split_composites(record: Record, fields: Fields) -> Iterator[Record]:
    """Yield a record for each concept of a mention such as "nausea and vomiting"."""
    composite = {
        name: [_with_one_concept(value, position) for position in range(len(value.ids))]
        for name in fields
        if isinstance(value := record.get(name), Mention) and value.ids[1:]
    }
    for chosen in product(*composite.values()):
        yield record | dict(zip(composite, chosen, strict=True))


def _with_one_concept(mention: Mention, position: int) -> Mention:
    link = mention.link and mention.link.model_copy(
        update={"names": mention.link.names[position : position + 1]}
    )
    return mention.model_copy(update={"ids": (mention.ids[position],), "link": link})


def _rank(statement: Statement) -> tuple[float, bool, bool, float, int]:
    """The best evidence is confident, in one sure sentence, closely linked, and short."""
    return (
        -(statement.confidence or 0),
        " … " in statement.sentence,
        bool(other_readings(statement.record)),
        -(statement.link_score or 1),
        len(statement.sentence),
    )


def _find_year(document: Document) -> int | None:
    meta = read_meta(document)
    found = (_YEAR.search(meta.get(name, "")) for name in _YEAR_KEYS)
    return next((int(year[0]) for year in found if year), None)


def _wording(record: Record) -> str:
    return repr(list(map_mentions(record, str).values()))
