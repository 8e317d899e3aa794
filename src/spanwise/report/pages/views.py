"""Convert documents to the data that a page shows, with the tags by which it filters them."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

from spanwise.core.document import (
    Document,
    Mention,
    Record,
    as_list,
    other_readings,
    without_confidence,
)
from spanwise.core.record_key import record_key
from spanwise.report.formatting import describe_meaning
from spanwise.scoring.align import Aligner, Alignment
from spanwise.scoring.analysis.alarms import is_false_alarm
from spanwise.scoring.analysis.errors import Mistake

NONE = "(none)"
FALSE_ALARM = "error:false_alarm"

View = dict[str, Any]


def record_view(record: Record, verdict: str | None = None) -> View:
    others = len(other_readings(record))
    return {"parts": list(_parts(record)), "verdict": verdict, "otherPlaces": others}


def _parts(record: Record, outer: str = "") -> Iterator[View]:
    for name, value in record.items():
        for member in as_list(value):
            if isinstance(member, dict):
                yield from _parts(member, name)
            elif isinstance(member, Mention):
                spans = [piece.span for piece in member.fragments or [member] if piece.span]
                view = {"field": outer or name, "text": member.words, "spans": spans}
                yield view | ({"meaning": meaning} if (meaning := describe_meaning(member)) else {})
            else:
                yield {"field": name, "text": str(member)}


def labels_of(records: Iterable[Record], known: Iterable[str] | None) -> set[str]:
    """Return the values of the `known` label fields or, if those are unknown, every short value."""
    parts = (part for record in records for part in _parts(record) if "spans" not in part)
    fields = None if known is None else set(known)
    return {
        p["text"]
        for p in parts
        if (len(p["text"]) < 40 if fields is None else p["field"] in fields)
    }


def document_view(document: Document, label_fields: Iterable[str] | None) -> View:
    labels = labels_of(map(without_confidence, document.records), label_fields)
    return {
        "id": str(document.id),
        "text": document.text,
        "context": document.context,
        "status": document.status,
        "reason": document.reason,
        "predicted": [record_view(record) for record in document.records],
        "rejected": [each.reason for each in document.rejected],
        "tags": [f"status:{document.status}", *(f"label:{label}" for label in sorted(labels))],
    }


def scored_view(
    aligner: Aligner,
    alignment: Alignment,
    gold: Document,
    said: Document,
    mistakes: Sequence[Mistake],
    label_fields: Sequence[str],
) -> View:
    view = document_view(said, label_fields)
    tags = [*view["tags"], *(f"label:{label}" for label in labels_of(gold.records, label_fields))]
    tags += [f"error:{each.type}" for each in mistakes]
    if mistakes:
        tags.append("error:any")
    if is_false_alarm(alignment):
        tags.append(FALSE_ALARM)
    return view | {
        "id": str(gold.id),
        "gold": _views_with_verdicts(aligner, alignment, gold, "missed"),
        "predicted": _views_with_verdicts(aligner, alignment, said, "false"),
        "errors": [each.type for each in mistakes],
        "tags": list(dict.fromkeys(tags)),
    }


def _views_with_verdicts(
    aligner: Aligner, alignment: Alignment, document: Document, fault: str
) -> list[View]:
    """Return a view of each record. One is marked with `fault` if any of its units is wrong."""
    bad: set[Hashable] = set()
    for unit in getattr(alignment, fault):
        bad |= {
            record_key(aligner.task, unit.record),
            *(unit.keys if aligner.score.counts_once else ()),
        }

    def verdict(record: Record) -> str | None:
        if aligner.score.unit != "record" or aligner.score.metric == "pearson":
            return None
        alone = document.model_copy(update={"records": [record]})
        if not (units := aligner.scored.units(alone, alignment.matcher)):
            return None
        for unit in units:
            if record_key(aligner.task, unit.record) in bad or bad.issuperset(unit.keys):
                return fault
        return "right"

    return [record_view(record, verdict(record)) for record in document.records]
