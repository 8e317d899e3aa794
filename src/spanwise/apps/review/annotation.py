"""What a person has decided about a document: which records to keep, and whether it is done."""

from dataclasses import dataclass, fields, replace
from typing import Any, Literal, Self

from pydantic_core import to_jsonable_python

from spanwise.core.document import Document
from spanwise.core.record import Record, replace_mentions

Status = Literal["open", "skipped", "confirmed"]


@dataclass(frozen=True)
class RecordRow:
    """An extracted or gold record under human review, and whether the reviewer keeps it.

    A dropped record keeps its row, so that it can be restored.
    """

    record: Record
    side: Literal["model", "gold", "both", "person", "annotators"]
    """Where the record came from. `both` is a record on which all sides agree."""
    is_kept: bool = True
    is_edited: bool = False
    dispute: int | None = None
    """The number that the rows of one disagreement share."""
    is_settled: bool = False
    """Whether a person has decided about this row of a disagreement."""
    errors: tuple[str, ...] = ()
    """The record's types of error, or the reason why it cannot be gold as it is."""
    by: tuple[str, ...] = ()
    """In an adjudication, the people whose labels have the record."""

    @property
    def holders(self) -> tuple[str, ...]:
        """Name the sides of a disagreement that have this record."""
        return self.by or (self.side,)

    def to_dict(self) -> dict[str, Any]:
        """Serialise a review row as JSON values, leaving out fields that have their defaults."""
        defaults = {field.name: field.default for field in fields(self)}
        changed = {name: value for name, value in vars(self).items() if value is not defaults[name]}
        return dict(to_jsonable_python(changed))

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        (record,) = Document(text="", records=[stored["record"]]).records
        parsed: dict[str, Any] = {name: tuple(stored.get(name, ())) for name in ("errors", "by")}
        parsed["record"] = record
        return cls(**stored | parsed)


Rows = tuple[RecordRow, ...]


@dataclass(frozen=True)
class DocumentAnnotation:
    """A human reviewer's decisions about one document: its status, note and kept records."""

    status: Status = "open"
    note: str | None = None
    """The person's note. A document is flagged if it has one, even an empty one."""
    is_held_out: bool = False
    """Whether the document goes into the test set, and not into the gold for training."""
    picked_by: str = ""
    """How the document came to be offered when it was confirmed, which may bias a sample."""
    document: Document | None = None
    """The document without its records. None until the first decision about a record."""
    rows: Rows = ()
    proposal: str = ""
    """The hash of the rows that were proposed, by which a later extraction is noticed."""

    @property
    def records(self) -> list[Record]:
        return [row.record for row in self.rows if row.is_kept]

    def describe_change(self, before: Self) -> dict[str, Any]:
        """Return this annotation's diff from `before`, as the review's log stores it."""
        change = {
            name: getattr(self, name)
            for name in ("status", "note", "is_held_out", "picked_by", "proposal")
            if getattr(self, name) != getattr(before, name)
        }
        if self.document and not before.document:
            change["document"] = self.document.to_dict()
        if len(self.rows) < len(before.rows):
            change["row_count"] = len(self.rows)
        earlier = dict(enumerate(before.rows))
        rows = {str(i): row.to_dict() for i, row in enumerate(self.rows) if earlier.get(i) != row}
        return change | ({"rows": rows} if rows else {})

    def with_change(self, change: dict[str, Any]) -> Self:
        """Return a copy of this annotation, with a diff from `describe_change` applied."""
        change = dict(change)
        if "document" in change:
            change["document"] = Document.model_validate(change["document"])
        rows = dict(enumerate(self.rows[: change.pop("row_count", None)]))
        rows |= {int(i): RecordRow.from_dict(row) for i, row in change.pop("rows", {}).items()}
        return replace(self, rows=tuple(rows[i] for i in range(len(rows))), **change)


def drop_alternative_spans(record: Record) -> Record:
    """Remove the alternative offsets of a record's mentions, once a reviewer has seen them."""
    sure = {"other_places": ()}
    return dict(replace_mentions(record, lambda mention: mention.model_copy(update=sure)))
