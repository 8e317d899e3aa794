"""Convert documents to the data that a page shows, with the tags by which it filters them."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath
from typing import Any

from spanwise.core.confidence import drop_record_confidence
from spanwise.core.document import SECTION, Document
from spanwise.core.fields import leaf_fields
from spanwise.core.mention import Mention
from spanwise.core.record import CONFIDENCE, Record, list_alternative_mention_spans
from spanwise.core.task import Task
from spanwise.display.formatting import describe_normalised_mention
from spanwise.display.pages.cutouts import Cutouts
from spanwise.io.evidence import EvidenceFinder
from spanwise.scoring.align import Aligner, Alignment
from spanwise.scoring.analysis.errors import Mistake
from spanwise.scoring.analysis.summary import is_false_positive_document
from spanwise.scoring.analysis.verdicts import judge_records_against_gold

NO_LABEL = "(none)"
"""The label that the confusion matrix shows for a record that one side lacks."""
FALSE_ALARM = "error:false_alarm"
"""The tag of a document that has predicted records but no gold ones."""

View = dict[str, Any]
"""Data for a page's script, which reads it by its keys."""


def record_to_page_json(record: Record, evidence: EvidenceFinder, /, **extra: Any) -> View:
    """Convert a record to JSON for an HTML page, omitting empty values to keep the page small."""
    confidence = record.get(CONFIDENCE)
    has_confidence = isinstance(confidence, int | float)
    parts = _flatten_record_for_display(
        drop_record_confidence(record) if has_confidence else record
    )
    view = {
        "confidence": confidence if has_confidence else None,
        "page": (page := evidence.page(record)),
        "isOcr": page in evidence.ocr_pages or None,
        "sentences": evidence.sentence_spans(record),
        "otherPlaces": len(list_alternative_mention_spans(record)) or None,
    }
    stated = {name: value for name, value in (view | extra).items() if value not in (None, [])}
    return {"parts": list(parts), **stated}


def sort_record_views(views: Sequence[View]) -> list[View]:
    """Put records in the order of the text, with those of one item or disagreement together."""

    def find_start(view: View) -> float:
        spans = (span for part in view["parts"] for span in part.get("spans", ()))
        return min((start for start, _ in spans), default=math.inf)

    starts: dict[int | None, float] = {}
    for view in sorted(views, key=find_start):
        starts.setdefault(view.get("dispute"), find_start(view))

    def rank(view: View) -> tuple[float, ...]:
        start = starts[view["dispute"]] if "dispute" in view else find_start(view)
        return view.get("item", 0), start, view.get("dispute", -1)

    return sorted(views, key=rank)


def _flatten_record_for_display(value: Any, path: tuple[str | int, ...] = ()) -> Iterator[View]:
    """Yield display data for each leaf value of a nested record, with its path of keys."""
    if isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flatten_record_for_display(inner, (*path, step))
    elif isinstance(value, Mention):
        spans = [piece.span for piece in value.fragments or [value] if piece.span]
        view = {"path": path, "text": value.words, "spans": spans}
        concept_or_value = describe_normalised_mention(value)
        yield view | ({"meaning": concept_or_value} if concept_or_value else {})
    elif value is not None:
        yield {"path": path, "text": str(value)}


def list_label_fields(task: Task) -> list[str]:
    """Return the names of a task's label fields, including those within groups."""
    return [path.rpartition(".")[2] for path, field in leaf_fields(task.all_fields) if field.labels]


def collect_labels(records: Iterable[Record], label_fields: Iterable[str] | None) -> set[str]:
    """Return the labels that records have in `label_fields` or, given None, any short values."""
    fields = None if label_fields is None else set(label_fields)

    def is_label(part: View) -> bool:
        name = next(step for step in reversed(part["path"]) if isinstance(step, str))
        if fields is None:
            return len(part["text"]) < 40 and name not in (CONFIDENCE, SECTION)
        return name in fields

    parts = (
        part
        for record in records
        for part in _flatten_record_for_display(record)
        if "spans" not in part
    )
    return {part["text"] for part in parts if is_label(part)}


def document_text_to_page_json(document: Document) -> View:
    """Convert a document, less its records, to JSON for an HTML page.

    If its id is a path, its title is the file's name.
    """
    name = str(document.id)
    is_doi = name.startswith("10.")
    is_path = PurePath(name).suffix[1:2].isalpha() and not is_doi
    return {
        "id": name,
        "title": PurePath(name).name if is_path else name,
        "text": document.text,
        "context": document.context,
        "status": document.status,
        "reason": document.reason,
        "rejected": [rejection.reason for rejection in document.rejected],
    }


def view_document(
    document: Document, label_fields: Iterable[str] | None, cutouts: Cutouts | None = None
) -> View:
    evidence = EvidenceFinder(document)
    labels = sorted(collect_labels(document.records, label_fields))
    records = [
        record_to_page_json(record, evidence, cutouts=cutouts and cutouts.cut(document.id, record))
        for record in document.records
    ]
    return document_text_to_page_json(document) | {
        "records": sort_record_views(records),
        "tags": [f"status:{document.status}", *(f"label:{label}" for label in labels)],
    }


def view_scored_document(
    aligner: Aligner,
    alignment: Alignment,
    gold: Document,
    predicted: Document,
    mistakes: Sequence[Mistake],
    label_fields: Sequence[str],
) -> View:
    """Convert a document to JSON for the HTML report, with its predictions and missed gold."""
    evidence = EvidenceFinder(gold)
    records = [
        record_to_page_json(
            judged.record,
            evidence,
            side=judged.side,
            verdict=judged.verdict,
            errors=judged.errors,
            dispute=judged.dispute,
        )
        for judged in judge_records_against_gold(aligner, gold, predicted)
        if (judged.side, judged.verdict) != ("gold", "right")
    ]
    labels = sorted(collect_labels([*gold.records, *predicted.records], label_fields))
    tags = [f"status:{predicted.status}", *(f"label:{label}" for label in labels)]
    tags += [f"error:{mistake.type}" for mistake in mistakes] + ["error:any"] * bool(mistakes)
    tags += [FALSE_ALARM] * is_false_positive_document(alignment)
    shown = document_text_to_page_json(predicted.model_copy(update={"id": gold.id}))
    return shown | {"records": sort_record_views(records), "tags": list(dict.fromkeys(tags))}
