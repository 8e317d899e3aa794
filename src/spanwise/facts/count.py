"""Group records into facts by their concepts, values and labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain, permutations, product

from spanwise.core.concepts import ConceptIdNormaliser
from spanwise.core.document import SECTION, Document
from spanwise.core.errors import UsageError, suggest_spelling
from spanwise.core.fields import Fields
from spanwise.core.identity import find_paper_ids, normalise_document_metadata
from spanwise.core.mention import Mention
from spanwise.core.record import (
    CONFIDENCE,
    Record,
    as_list,
    list_alternative_mention_spans,
    replace_mentions,
)
from spanwise.core.record_key import RecordKeyBuilder, mention_key_by_concept, mention_key_by_value
from spanwise.core.task import Task
from spanwise.facts.fact import Fact, FactEvidence
from spanwise.io.evidence import EvidenceFinder

_YEAR_KEYS = ("year", "publication_year", "date")
_YEAR = re.compile(r"\b(?:1[5-9]|20)\d\d(?=\b|\d{4}\b)")


def choose_fact_grouping_fields(task: Task, by: Sequence[str]) -> Fields:
    """Choose the task fields by which extracted records are grouped into facts.

    A free-text field counts only if `by` names it, or if the task has no other kind.
    """
    fields = task.all_fields
    if unknown := [name for name in by if name not in fields]:
        raise UsageError(
            f"--by: the task has no field '{unknown[0]}'; {suggest_spelling(unknown[0], fields)}"
        )
    if by:
        return {name: fields[name] for name in by}
    return {name: field for name, field in fields.items() if field.kind != "text"} or fields


class FactCounter:
    """A counter that groups equivalent extracted records into facts, and counts their papers.

    Records are equivalent if they agree in `fields`.
    """

    def __init__(self, task: Task, fields: Fields) -> None:
        self._task = task
        self._fields = fields
        self._spellings = ConceptIdNormaliser()

    def count(self, papers: Sequence[Sequence[Document]]) -> list[Fact]:
        """Group papers' extracted records into facts, sorted by how many papers state each."""
        keys = RecordKeyBuilder(self._fields, self._identify_mention, ignore_case=True)
        groups: dict[Hashable, list[tuple[int, FactEvidence]]] = defaultdict(list)
        for paper, documents in enumerate(papers):
            for statement in chain.from_iterable(map(self._find_statements, documents)):
                if any(name in statement.record for name in self._fields):
                    key = keys.keys(statement.record, self._find_swappable(statement.record))[0]
                    groups[key].append((paper, statement))
        facts = list(map(self._collapse, groups.values()))
        facts.sort(
            key=lambda fact: (
                -fact.documents,
                -fact.records,
                _record_values_to_string(fact.record).lower(),
            )
        )
        self._mark_conflicts(facts)
        return facts

    def _identify_mention(self, mention: Mention, _: str | None) -> Sequence[Hashable]:
        """Return a mention's grouping key: its concept ids, or else its value, or else its text."""
        if mention.ids:
            return [frozenset(map(self._spellings.unify, mention.ids))]
        return (
            mention_key_by_concept(mention)
            if mention.ends is None
            else mention_key_by_value(mention)
        )

    def _find_swappable(self, record: Record) -> tuple[str, ...]:
        names = self._task.swappable(record)
        return names if self._fields.keys() >= {*names} else ()

    def _find_statements(self, document: Document) -> Iterator[FactEvidence]:
        evidence, ids, year = (
            EvidenceFinder(document),
            find_paper_ids(document),
            _find_publication_year(document),
        )
        for whole in document.records:
            sentence, spans = evidence.excerpt(whole)
            for record in _split_composite_mentions(whole, self._fields):
                yield FactEvidence(
                    document.id,
                    record,
                    sentence,
                    spans,
                    confidence=None if self._task.has_confidence_field else whole.get(CONFIDENCE),
                    year=year,
                    page=evidence.page(whole),
                    section=None if SECTION in self._task.all_fields else whole.get(SECTION),
                    pmid=ids.get("pmid"),
                    doi=ids.get("doi"),
                )

    def _collapse(self, statements: list[tuple[int, FactEvidence]]) -> Fact:
        """Merge equivalent records into one fact, keeping each paper's best evidence for it."""
        best: dict[int, FactEvidence] = {}
        for paper, statement in sorted(
            statements, key=lambda numbered: _evidence_quality_sort_key(numbered[1])
        ):
            best.setdefault(paper, statement)
        records = [
            {name: statement.record[name] for name in self._fields if name in statement.record}
            for _, statement in statements
        ]
        wordings = Counter(map(_record_values_to_string, records))
        commonest = max(records, key=lambda record: wordings[_record_values_to_string(record)])
        return Fact(commonest, list(best.values()), len(records))

    def _mark_conflicts(self, facts: list[Fact]) -> None:
        unlabelled = _drop_label_fields(self._fields)
        if not unlabelled or unlabelled == self._fields:
            return
        keys = RecordKeyBuilder(unlabelled, self._identify_mention, ignore_case=True)
        alike: dict[Hashable, list[Fact]] = defaultdict(list)
        for fact in facts:
            names = self._find_swappable(fact.record)
            orders = permutations(map(fact.record.get, names))
            readings = (fact.record | dict(zip(names, order, strict=True)) for order in orders)
            for key in dict.fromkeys(keys.keys(reading)[0] for reading in readings):
                alike[key].append(fact)
        for group in (group for group in alike.values() if len(group) > 1):
            self._mark_disagreements(group)

    def _mark_disagreements(self, facts: list[Fact]) -> None:
        """Record the conflicts among facts that differ only in their class labels.

        It avoids comparing every pair. A label that one fact leaves out is no disagreement.
        """
        labels = {fact: collect_record_labels(fact.record, self._fields) for fact in facts}
        by_paths = defaultdict(list)
        for fact in facts:
            by_paths[frozenset(labels[fact])].append(fact)

        def pick(fact: Fact, paths: list[str]) -> tuple[frozenset[str], ...]:
            return tuple(frozenset(labels[fact][path]) for path in paths)

        for (paths, group), (other_paths, others) in product(by_paths.items(), repeat=2):
            shared = sorted(paths & other_paths)
            agreeing = Counter(pick(other, shared) for other in others)
            for fact in group:
                picked = pick(fact, shared)
                if count := len(others) - agreeing[picked]:
                    conflicting = (other for other in others if pick(other, shared) != picked)
                    fact.add_conflicts(conflicting, count)


def collect_record_labels(record: Record, fields: Fields, prefix: str = "") -> dict[str, set[str]]:
    """Return the class labels in an extracted record, keyed by each field's dotted path."""
    labels = defaultdict(set)
    for name, field in fields.items():
        for value in as_list(record.get(name)):
            if field.kind == "label":
                labels[prefix + name].add(value)
            elif field.kind == "group":
                for path, inner in collect_record_labels(
                    value, field.fields, f"{prefix}{name}."
                ).items():
                    labels[path] |= inner
    return labels


def _drop_label_fields(fields: Fields) -> Fields:
    inner = {name: _drop_label_fields(field.fields) for name, field in fields.items()}
    return {
        name: field.model_copy(update={"fields": inner[name]})
        for name, field in fields.items()
        if field.kind != "label" and (inner[name] or field.kind != "group")
    }


def _split_composite_mentions(record: Record, fields: Fields) -> Iterator[Record]:
    """Split a record into one per concept of a composite mention like "nausea and vomiting"."""
    composite = {
        name: [
            _narrow_mention_to_one_concept(value, position) for position in range(len(value.ids))
        ]
        for name in fields
        if isinstance(value := record.get(name), Mention) and value.ids[1:]
    }
    for chosen in product(*composite.values()):
        yield record | dict(zip(composite, chosen, strict=True))


def _narrow_mention_to_one_concept(mention: Mention, position: int) -> Mention:
    link = mention.link and mention.link.model_copy(
        update={"names": mention.link.names[position : position + 1]}
    )
    return mention.model_copy(update={"ids": (mention.ids[position],), "link": link})


def _evidence_quality_sort_key(statement: FactEvidence) -> tuple[float, bool, bool, float, int]:
    """Return a sort key that puts the best evidence for a fact first.

    The best is confident, in one sentence, unambiguously located, closely linked and short.
    """
    return (
        -(statement.confidence or 0),
        " … " in statement.sentence,
        bool(list_alternative_mention_spans(statement.record)),
        -(statement.link_score or 1),
        len(statement.sentence),
    )


def _find_publication_year(document: Document) -> int | None:
    meta = normalise_document_metadata(document)
    matches = (_YEAR.search(meta.get(name, "")) for name in _YEAR_KEYS)
    return next((int(match[0]) for match in matches if match), None)


def _record_values_to_string(record: Record) -> str:
    return repr(list(replace_mentions(record, str).values()))
