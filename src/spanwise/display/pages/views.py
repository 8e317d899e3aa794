"""Convert documents to the data that a page shows, with the tags by which it filters them."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath
from typing import Any

from spanwise.core.confidence import without_confidence
from spanwise.core.document import SECTION, Document
from spanwise.core.fields import leaf_fields
from spanwise.core.mention import Mention
from spanwise.core.record import CONFIDENCE, Record, list_other_spans
from spanwise.core.task import Task
from spanwise.display.formatting import describe_concept_or_value
from spanwise.io.evidence import Evidence
from spanwise.scoring.align import Aligner, Alignment
from spanwise.scoring.analysis.errors import Mistake
from spanwise.scoring.analysis.summary import is_false_alarm
from spanwise.scoring.analysis.verdicts import judge_records

NO_LABEL = "(none)"
"""The label that the confusion matrix shows for a record that one side lacks."""
FALSE_ALARM = "error:false_alarm"
"""The tag of a document that has predicted records but no gold ones."""

View = dict[str, Any]
"""Data for a page's script, which reads it by its keys."""


def view_record(record: Record, evidence: Evidence, /, **extra: Any) -> View:
    """Describe a record. What it does not have is left out, which keeps a large page small."""
    confidence = record.get(CONFIDENCE)
    has_confidence = isinstance(confidence, int | float)
    view = {
        "parts": list(_list_parts(without_confidence(record) if has_confidence else record)),
        "confidence": confidence if has_confidence else None,
        "page": evidence.page(record),
        "sentences": evidence.sentence_spans(record),
        "otherPlaces": len(list_other_spans(record)) or None,
    }
    return {name: value for name, value in (view | extra).items() if value not in (None, [])}


def _list_parts(value: Any, path: tuple[str | int, ...] = ()) -> Iterator[View]:
    """Yield each value of a record, with the names and positions that lead to it."""
    if isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _list_parts(inner, (*path, step))
    elif isinstance(value, Mention):
        spans = [piece.span for piece in value.fragments or [value] if piece.span]
        view = {"path": path, "text": value.words, "spans": spans}
        concept_or_value = describe_concept_or_value(value)
        yield view | ({"meaning": concept_or_value} if concept_or_value else {})
    elif value is not None:
        yield {"path": path, "text": str(value)}


def list_label_fields(task: Task) -> list[str]:
    """Return the names of a task's label fields, including those within groups."""
    return [path.rpartition(".")[2] for path, field in leaf_fields(task.all_fields) if field.labels]


def collect_labels(records: Iterable[Record], label_fields: Iterable[str] | None) -> set[str]:
    """Return the values of `label_fields` in some records or, given None, every short value."""
    fields = None if label_fields is None else set(label_fields)

    def is_label(part: View) -> bool:
        name = next(step for step in reversed(part["path"]) if isinstance(step, str))
        if fields is None:
            return len(part["text"]) < 40 and name not in (CONFIDENCE, SECTION)
        return name in fields

    parts = (part for record in records for part in _list_parts(record) if "spans" not in part)
    return {part["text"] for part in parts if is_label(part)}


def view_text(document: Document) -> View:
    """Describe all of a document but its records. If its id is a path, the title is the file."""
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


def view_document(document: Document, label_fields: Iterable[str] | None) -> View:
    evidence = Evidence(document)
    labels = sorted(collect_labels(document.records, label_fields))
    return view_text(document) | {
        "records": [view_record(record, evidence) for record in document.records],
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
    """Describe a document with its predicted records, and the gold records that they miss."""
    evidence = Evidence(gold)
    records = [
        view_record(
            judged.record,
            evidence,
            side=judged.side,
            verdict=judged.verdict,
            errors=judged.errors,
            dispute=judged.dispute,
        )
        for judged in judge_records(aligner, gold, predicted)
        if (judged.side, judged.verdict) != ("gold", "right")
    ]
    labels = sorted(collect_labels([*gold.records, *predicted.records], label_fields))
    tags = [f"status:{predicted.status}", *(f"label:{label}" for label in labels)]
    tags += [f"error:{mistake.type}" for mistake in mistakes] + ["error:any"] * bool(mistakes)
    tags += [FALSE_ALARM] * is_false_alarm(alignment)
    shown = view_text(predicted.model_copy(update={"id": gold.id}))
    return shown | {"records": records, "tags": list(dict.fromkeys(tags))}
