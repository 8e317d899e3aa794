"""Build a page on which facts can be searched, and their evidence opened."""

from typing import Any

from spanwise.core.fields import Fields
from spanwise.core.mention import Mention
from spanwise.core.record import Record, as_list, mentions_in
from spanwise.display.facts import describe_errors
from spanwise.display.formatting import describe_normalised_mention
from spanwise.display.pages.cutouts import Cutouts
from spanwise.display.pages.page import render_html_page
from spanwise.display.pages.views import View
from spanwise.facts.export import describe_conflicting_facts
from spanwise.facts.fact import Fact, FactEvidence
from spanwise.facts.result import Facts

_MOST_FACTS, _MOST_EVIDENCE = 20_000, 200
"""How many facts a page holds, and how many documents of each. A browser slows down beyond."""


def render_facts_page(facts: Facts) -> str:
    grouping, listed = facts.store.grouping, facts[:_MOST_FACTS]
    numbers = {fact: number for number, fact in enumerate(listed)}
    cutouts = Cutouts()
    views = [
        view_fact(fact, grouping.fields, fact.record)
        | {
            "conflicts": [numbers[other] for other in fact.conflicts if other in numbers],
            "evidence": [
                view_evidence(each, cutouts) for each in fact.list_best_evidence(_MOST_EVIDENCE)
            ],
        }
        for fact in listed
    ]
    notes = describe_errors(facts)
    if len(facts) > len(listed):
        notes.append(
            f"These are the first {len(listed):,} of {len(facts):,} facts. A table has all."
        )
    data = {"title": grouping.task.name, "fields": list(grouping.fields), "notes": notes}
    return render_html_page(
        grouping.task.name, ["facts"], data | {"facts": views, "pictures": cutouts.pictures}
    )


def view_fact(fact: Fact, fields: Fields, record: Record) -> View:
    """Describe a fact in the words of a record, which may have corrected concepts."""
    return {
        "cells": [_fact_cell_to_json(record.get(name)) for name in fields],
        "documents": fact.documents,
        "years": fact.years,
        "confidence": fact.confidence,
        "near": fact.near,
        "conflict": describe_conflicting_facts(fact, fields),
        "verdict": fact.verdict,
        "note": fact.note,
        "estimate": fact.estimate,
        "sums": [f"{name} {value:,.15g} {unit}" for (name, unit), value in fact.sums.items()],
    }


def _fact_cell_to_json(value: Any) -> list[View]:
    return list(map(_fact_value_to_json, _flatten_nested_values(as_list(value))))


def _flatten_nested_values(value: Any) -> list[Any]:
    if not isinstance(value, dict | list):
        return [value]
    members = value.values() if isinstance(value, dict) else value
    return [leaf for member in members for leaf in _flatten_nested_values(member)]


def _fact_value_to_json(value: Any) -> View:
    if not isinstance(value, Mention):
        return {"text": str(value)}
    if value.ids:
        return {"text": value.name or value.words, "note": " ".join(value.ids)}
    return {
        "text": value.words,
        "note": describe_normalised_mention(value),
        "unlinked": bool(value.link),
    }


def view_evidence(statement: FactEvidence, cutouts: Cutouts | None) -> View:
    mentions = mentions_in(statement.record)
    near = [
        f"{mention.words} ≈ {mention.name} ({mention.link.score})"
        for mention in mentions
        if mention.link and mention.link.method == "nearest"
    ]
    page_number = statement.page and f"page {statement.page}" + ", by OCR" * statement.is_ocr
    confidence = statement.confidence is not None and f"confidence {statement.confidence:g}"
    notes = statement.year, statement.section, page_number, confidence, *near
    return {
        "document": str(statement.document),
        "pmid": statement.pmid,
        "sentence": statement.sentence,
        "spans": statement.spans,
        "words": [mention.words for mention in mentions],
        "notes": list(filter(None, notes)),
        "cutouts": cutouts.cut(statement.document, statement.record)
        if cutouts and statement.page
        else [],
    }
