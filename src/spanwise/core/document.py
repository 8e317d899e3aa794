"""A document is a text with its records. Input, gold, demonstrations and output all use it."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StrictInt,
    field_validator,
    model_validator,
)

from spanwise.core import hooks
from spanwise.core.hints import Shape, record_as
from spanwise.core.mention import Mention
from spanwise.core.record import Record, as_list, map_mentions, parse_mentions
from spanwise.core.version import FORMAT_VERSION, check_format

Status = Literal["ok", "partial", "failed"]
Fault = Literal[
    "not_in_text",
    "unknown_label",
    "malformed",
    "repeat",
    "outvoted",
    "unconventional",
    "low_confidence",
]

REVIEW = "review"
"""Under this key, a reviewed document's `meta` lists the records that were added or removed."""

PAGE_STARTS = "page_starts"
"""Under this key, a PDF's `meta` lists the offset at which each page starts."""

SECTION_STARTS = "section_starts"
"""Under this key, an article's `meta` lists the offset and the name of each section."""

SECTION = "section"
"""A record that was extracted from such an article names its section under this key."""

RUNNING_HEADS = "running_heads"
"""Under this key, `meta` lists the lines that a PDF or a Word file repeats in its margins."""

LAYOUT = (PAGE_STARTS, SECTION_STARTS)

PAGES_WITHOUT_TEXT = "pages_without_text"
"""Under this key, a PDF's `meta` lists the pages that could not be read, such as scans."""

UNDECODED = "undecoded_characters"
"""Under this key, `meta` counts the characters of the text whose bytes could not be decoded."""


class Entity(BaseModel):
    """An entity groups the gold mentions of one thing, so that scoring can accept any of them."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    type: str
    ids: tuple[str, ...] = ()
    mentions: tuple[Mention, ...] = ()

    @field_validator("mentions", mode="before")
    @classmethod
    def _accept_strings(cls, mentions: Any) -> Any:
        if not isinstance(mentions, list | tuple):
            return mentions
        return [{"text": each} if isinstance(each, str) else each for each in mentions]


class Rejection(BaseModel):
    """A rejection holds something that the extractor returned, and why it was not accepted."""

    model_config = ConfigDict(frozen=True)

    said: Any
    fault: Fault = "malformed"
    reason: str

    @classmethod
    def of(cls, record: Record, fault: Fault, reason: str) -> Self:
        """Reject a record whose mentions already have their offsets."""
        return cls(said=map_mentions(record, Mention.model_dump), fault=fault, reason=reason)


class Usage(BaseModel):
    """Usage counts the requests, tokens and cost of a document's replies, even cached ones."""

    model_config = ConfigDict(frozen=True)

    requests: int = 0
    corrections: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """The cost is in US dollars, and is None if the price is not known."""


class Document(BaseModel):
    """A text, and the records that a model or a person found in it.

    >>> oslo = {"text": "Oslo", "start": 3, "end": 7}
    >>> document = Document(id="a", text="To Oslo.", records=[{"place": oslo}], year=2020)
    >>> document.records[0]["place"].span, document.status, document.meta
    ((3, 7), 'ok', {'year': 2020})
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    version: Annotated[int, AfterValidator(check_format)] = FORMAT_VERSION
    id: StrictInt | str = "0"
    text: str
    context: str | None = None
    """The model reads the context as background, but no mention can come from it."""
    given: list[Record] = Field(default_factory=list)
    """These are the items to answer, if the task declares `given` fields."""
    meta: dict[str, Any] = Field(default_factory=dict)
    status: Status = "ok"
    reason: str | None = None
    """The reason says what went wrong, if the status is not `ok`."""
    records: list[Record] = Field(default_factory=list)
    rejected: list[Rejection] = Field(default_factory=list)
    entities: list[Entity] = Field(default_factory=list)
    usage: Usage | None = None

    @model_validator(mode="before")
    @classmethod
    def _move_extra_keys_to_meta(cls, data: Any) -> Any:
        """Move the user's own keys into `meta`, even one that is called `status`."""
        if not isinstance(data, dict):
            return data
        annotated = isinstance(data.get("records"), list)
        ours = set(cls.model_fields) if annotated else {"id", "text", "context", "given", "meta"}
        if isinstance(data.get("version"), int):
            ours.add("version")
        if not isinstance(data.get("meta", {}), dict):
            ours.remove("meta")
        kept = {key: value for key, value in data.items() if key in ours}
        theirs = {key: value for key, value in data.items() if key not in ours}
        return kept | {"meta": theirs | kept.get("meta", {})} if theirs else kept

    @field_validator("given", mode="before")
    @classmethod
    def _wrap_single_item(cls, given: Any) -> Any:
        return [given] if isinstance(given, dict) else given

    @field_validator("records", "given")
    @classmethod
    def _parse_record_mentions(cls, records: list[Record]) -> list[Record]:
        return [
            {name: parse_mentions(value) for name, value in record.items()} for record in records
        ]

    def records_as(self, shape: type[Shape]) -> list[Shape]:
        """Return the records as instances of the Pydantic model that served as the task."""
        return [record_as(shape, record) for record in self.records]

    def _repr_html_(self) -> str:
        return hooks.load_display().to_notebook(self)

    def to_dict(self) -> dict[str, Any]:
        """Return the document as it is stored: as JSON values, without the keys that are empty."""
        always = {"text", "id", "records", "rejected"} | self.model_fields_set & {"given"}
        stored = self.model_dump(mode="json")
        return {key: value for key, value in stored.items() if value or key in always}


def sections_of(document: Document) -> list[tuple[int, str]]:
    """Return the offset and the name of each section that the document's `meta` lists."""
    listed = as_list(document.meta.get(SECTION_STARTS))
    return [
        (each[0], each[1])
        for each in listed
        if isinstance(each, list) and list(map(type, each)) == [int, str]
    ]


def describe_unread(document: Document) -> str | None:
    """Say which part of a document's file is missing from its text, if any."""
    if pages := ", ".join(map(str, as_list(document.meta.get(PAGES_WITHOUT_TEXT)))):
        return f"no text could be read on page {pages}; if it is a scan, run it through OCR first"
    if count := document.meta.get(UNDECODED):
        return f"bytes that could not be decoded are shown as \ufffd ({count}); save it as UTF-8"
    return None


def mark_partial(document: Document, reason: str) -> Document:
    """Add a reason why a document's records may be incomplete. A failed one stays failed."""
    status = "failed" if document.status == "failed" else "partial"
    reasons = "; ".join(filter(None, [document.reason, reason]))
    return document.model_copy(update={"status": status, "reason": reasons})
