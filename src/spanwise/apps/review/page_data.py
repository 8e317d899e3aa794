"""Describe a task and a document for the review's page. `review/types.js` has the same shapes."""

from collections.abc import Iterator

from pydantic_core import to_jsonable_python

from spanwise.apps.review.annotation import RecordRow, Rows
from spanwise.core.document import Document
from spanwise.core.fields import (
    Fields,
    find_field_limiting_nested_labels,
    mentions_by_field,
    restrict_fields_for_label,
)
from spanwise.core.hashing import fingerprint_json
from spanwise.core.record_key import item_key
from spanwise.core.task import Task
from spanwise.core.unlabelled import find_missing_fields
from spanwise.display.pages.cutouts import Cutouts
from spanwise.display.pages.views import View, record_to_page_json, sort_record_views
from spanwise.io.evidence import EvidenceFinder


def describe_task(task: Task) -> View:
    limiting = find_field_limiting_nested_labels(task.fields)
    labels = task.fields[limiting].labels if limiting else {}
    return {
        "instruction": task.instruction,
        "fields": _describe_fields(task.fields),
        "given": list(task.given),
        "many": task.many,
        "needsAnswers": task.needs_answers,
        "limitingField": limiting,
        "fieldsByLabel": [
            [name, _describe_fields(restrict_fields_for_label(label, task.fields))]
            for name, label in labels.items()
        ],
    }


def _describe_fields(fields: Fields) -> list[View]:
    """List fields and labels in their order, which an object with numbers as keys would lose."""
    return [
        {
            "name": name,
            "kind": field.kind,
            "isList": field.is_list,
            "isOptional": field.optional,
            "minItems": field.min_items,
            "vocabulary": fingerprint_json(field.vocabulary) if field.vocabulary else None,
            "valueKind": field.value,
            "labels": [[word, label.description] for word, label in field.labels.items()],
            "fields": _describe_fields(field.fields),
        }
        for name, field in fields.items()
    ]


def describe_entries(task: Task, document: Document, rows: Rows, evidence: EvidenceFinder) -> View:
    """Describe a document's rows, and a blank entry for each given item that has no answer."""
    items = {item_key(task, item): number for number, item in enumerate(document.given)}
    cutouts = Cutouts()
    entries = [
        record_to_page_json(
            row.record,
            evidence,
            **row.to_dict() | {"errors": [*row.errors, *_list_gaps(task, row)]},
            id=f"row {number}",
            row=number,
            item=items.get(item_key(task, row.record)),
            holders=row.holders,
            cutouts=cutouts.cut(document.id, row.record),
            lacks=list(find_missing_fields(task.fields, row.record)),
        )
        for number, row in enumerate(rows)
    ]
    # An item whose answers are in dispute needs a decision, and not a further answer.
    answered = {
        item_key(task, row.record)
        for row in rows
        if row.is_kept or (row.dispute is not None and not row.is_settled)
    }
    given = to_jsonable_python(document.given)
    blanks = [
        record_to_page_json(
            item,
            evidence,
            id=f"item {number}",
            item=number,
            record=given[number],
            errors=["no answer"],
        )
        for number, item in enumerate(document.given)
        if item_key(task, item) not in answered
    ]
    return {
        "records": sort_record_views([*entries, *blanks]),
        "items": given,
        "pictures": cutouts.pictures,
    }


def _list_gaps(task: Task, row: RecordRow) -> Iterator[str]:
    for path in dict.fromkeys(find_missing_fields(task.fields, row.record)):
        yield f"needs its {path}"
    for path, field, mention, _ in mentions_by_field([row.record], task.fields):
        if field.value and not mention.ends and mention.typed is None:
            yield f"no value for {path}"
