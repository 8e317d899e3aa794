"""Build a page on which facts can be searched, and their evidence opened."""

from collections.abc import Sequence
from typing import Any

from spanwise.core.fields import Fields
from spanwise.core.mention import Mention
from spanwise.core.record import as_list, mentions_in
from spanwise.display.formatting import describe_normalised_mention
from spanwise.display.pages.page import render_html_page
from spanwise.display.pages.views import View
from spanwise.facts.export import describe_conflicting_facts
from spanwise.facts.fact import Fact, FactEvidence


def render_facts_page(title: str, facts: Sequence[Fact], fields: Fields) -> str:
    numbers = {fact: number for number, fact in enumerate(facts)}
    views = [
        {
            "cells": [_fact_cell_to_json(fact.record.get(name)) for name in fields],
            "years": fact.years,
            "confidence": fact.confidence,
            "near": sum(statement.has_near_link for statement in fact.evidence),
            "conflict": describe_conflicting_facts(fact, fields),
            "conflicts": [numbers[other] for other in fact.conflicts],
            "evidence": list(map(_fact_evidence_to_json, fact.evidence)),
        }
        for fact in facts
    ]
    return render_html_page(
        title, ["facts"], {"title": title, "fields": list(fields), "facts": views}
    )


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


def _fact_evidence_to_json(statement: FactEvidence) -> View:
    mentions = mentions_in(statement.record)
    near = [
        f"{mention.words} ≈ {mention.name} ({mention.link.score})"
        for mention in mentions
        if mention.link and mention.link.method == "nearest"
    ]
    page_number = statement.page and f"page {statement.page}"
    confidence = statement.confidence is not None and f"confidence {statement.confidence:g}"
    notes = statement.year, statement.section, page_number, confidence, *near
    return {
        "document": str(statement.document),
        "pmid": statement.pmid,
        "sentence": statement.sentence,
        "spans": statement.spans,
        "words": [mention.words for mention in mentions],
        "notes": list(filter(None, notes)),
    }
