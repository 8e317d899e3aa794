"""A document's labels are its records, each in a row that is kept or not, and its status."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, Self

from pydantic_core import to_jsonable_python

from spanwise.core.document import Document
from spanwise.core.identity import content_of
from spanwise.core.record import Record

Status = Literal["open", "skipped", "confirmed"]


@dataclass(frozen=True)
class Row:
    """A row is never removed, so that a record that was dropped can be taken back."""

    record: Record
    side: Literal["model", "gold", "both", "person"]
    """This says where the record first came from."""
    is_kept: bool = True
    is_edited: bool = False
    dispute: int | None = None
    """In an evaluation, the rows of one disagreement share this number."""
    is_settled: bool = False
    """If true, a person has decided about this row of a disagreement."""
    errors: tuple[str, ...] = ()
    """These are the types of its errors, or the reason why it cannot be gold as it is."""

    def to_dict(self) -> dict[str, Any]:
        values = ((each, getattr(self, each.name)) for each in fields(self))
        return dict(to_jsonable_python({f.name: v for f, v in values if v is not f.default}))

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        (record,) = Document(text="", records=[stored["record"]]).records
        parsed: dict[str, Any] = {"record": record, "errors": tuple(stored.get("errors", ()))}
        return cls(**stored | parsed)


@dataclass(frozen=True)
class Labels:
    """This is all that a person has decided about one document."""

    status: Status = "open"
    note: str | None = None
    """A document is flagged if it has a note, even an empty one."""
    is_held_out: bool = False
    document: Document | None = None
    """The document and its rows are taken in with the first decision about its records."""
    rows: tuple[Row, ...] = ()
    proposal: str = ""
    """This is the hash of the rows that were proposed, by which a new extraction is noticed."""

    @property
    def records(self) -> list[Record]:
        return [row.record for row in self.rows if row.is_kept]

    def describe_change(self, before: "Labels") -> dict[str, Any]:
        """Return what differs from `before`, as the log stores it."""
        plain = ("status", "note", "is_held_out", "proposal")
        change = {n: getattr(self, n) for n in plain if getattr(self, n) != getattr(before, n)}
        if self.document and not before.document:
            change["document"] = self.document.to_dict()
        numbered = enumerate(self.rows)
        rows = {str(n): row.to_dict() for n, row in numbered if before.rows[n : n + 1] != (row,)}
        return change | ({"rows": rows} if rows else {})

    def with_change(self, change: dict[str, Any]) -> Self:
        stated = dict(change)
        if "document" in stated:
            stated["document"] = Document.model_validate(stated["document"])
        changed = {
            int(number): Row.from_dict(row) for number, row in stated.pop("rows", {}).items()
        }
        rows = dict(enumerate(self.rows)) | changed
        return replace(self, rows=tuple(rows[number] for number in range(len(rows))), **stated)


def key_documents(documents: Sequence[Document]) -> list[str]:
    """Know each document by its content, since its id may be only its position in a file.

    Documents with the same content are numbered in the order of their ids.
    """
    seen = Counter[str]()
    keys = [""] * len(documents)
    for position, each in sorted(enumerate(documents), key=lambda pair: str(pair[1].id)):
        seen[digest := content_of(each)] += 1
        keys[position] = digest if seen[digest] == 1 else f"{digest}-{seen[digest]}"
    return keys
