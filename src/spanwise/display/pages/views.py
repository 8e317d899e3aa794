"""Convert documents to the data that a page shows, with the tags by which it filters them."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath
from typing import Any

from spanwise.core.confidence import without_confidence
from spanwise.core.document import SECTION, Document
from spanwise.core.mention import Mention
from spanwise.core.record import CONFIDENCE, Record, other_readings
from spanwise.display.formatting import describe_concept_or_value
from spanwise.io.evidence import Evidence
from spanwise.scoring.align import Aligner, Alignment
from spanwise.scoring.analysis.errors import Mistake
from spanwise.scoring.analysis.summary import is_false_alarm
from spanwise.scoring.analysis.verdicts import judge_records

NONE = "(none)"
FALSE_ALARM = "error:false_alarm"

View = dict[str, Any]


def record_view(record: Record, evidence: Evidence, /, **more: Any) -> View:
    """Describe a record. What it does not have is left out, which keeps a large page small."""
    confidence = record.get(CONFIDENCE)
    has_confidence = isinstance(confidence, int | float)
    view = {
        "parts": list(_parts(without_confidence(record) if has_confidence else record)),
        "confidence": confidence if has_confidence else None,
        "page": evidence.page(record),
        "sentences": evidence.sentence_spans(record),
        "otherPlaces": len(other_readings(record)) or None,
    }
    return {name: value for name, value in (view | more).items() if value not in (None, [])}


def _parts(value: Any, path: tuple[str | int, ...] = ()) -> Iterator[View]:
    """Yield each value of a record, with the names and positions that lead to it."""
    if isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _parts(inner, (*path, step))
    elif isinstance(value, Mention):
        spans = [piece.span for piece in value.fragments or [value] if piece.span]
        view = {"path": path, "text": value.words, "spans": spans}
        yield view | ({"meaning": meaning} if (meaning := describe_concept_or_value(value)) else {})
    elif value is not None:
        yield {"path": path, "text": str(value)}


def labels_of(records: Iterable[Record], known: Iterable[str] | None) -> set[str]:
    """Return the values of the `known` label fields or, if those are unknown, every short value."""
    fields = None if known is None else set(known)

    def is_label(part: View) -> bool:
        name = next(step for step in reversed(part["path"]) if isinstance(step, str))
        if fields is None:
            return len(part["text"]) < 40 and name not in (CONFIDENCE, SECTION)
        return name in fields

    parts = (part for record in records for part in _parts(record) if "spans" not in part)
    return {part["text"] for part in parts if is_label(part)}


def text_view(document: Document) -> View:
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
        "rejected": [each.reason for each in document.rejected],
    }


def document_view(document: Document, label_fields: Iterable[str] | None) -> View:
    evidence = Evidence(document)
    labels = sorted(labels_of(document.records, label_fields))
    return text_view(document) | {
        "records": [record_view(record, evidence) for record in document.records],
        "tags": [f"status:{document.status}", *(f"label:{label}" for label in labels)],
    }


def scored_view(
    aligner: Aligner,
    alignment: Alignment,
    gold: Document,
    said: Document,
    mistakes: Sequence[Mistake],
    label_fields: Sequence[str],
) -> View:
    """Show the model's records, and those of the gold that none of them matches."""
    evidence = Evidence(gold)
    records = [
        record_view(
            e.record, evidence, side=e.side, verdict=e.verdict, errors=e.errors, dispute=e.dispute
        )
        for e in judge_records(aligner, gold, said)
        if (e.side, e.verdict) != ("gold", "right")
    ]
    labels = sorted(labels_of([*gold.records, *said.records], label_fields))
    tags = [f"status:{said.status}", *(f"label:{label}" for label in labels)]
    tags += [f"error:{each.type}" for each in mistakes] + ["error:any"] * bool(mistakes)
    tags += [FALSE_ALARM] * is_false_alarm(alignment)
    shown = text_view(said.model_copy(update={"id": gold.id}))
    return shown | {"records": records, "tags": list(dict.fromkeys(tags))}
