"""The document, a text with its records: the format of input, gold, demonstrations and output."""

from operator import not_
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
from spanwise.core.mention import Mention
from spanwise.core.pydantic_models import ModelT, record_to_pydantic_model
from spanwise.core.record import Record, as_list, parse_mentions_from_json, replace_mentions
from spanwise.core.version import FORMAT_VERSION, check_format_version

Status = Literal["ok", "partial", "failed"]
Fault = Literal[
    "not_in_text",
    "unknown_label",
    "malformed",
    "repeat",
    "outvoted",
    "unconventional",
    "low_confidence",
    "refuted",
]

EXTRACTOR, EXTRACTED_AT = PROVENANCE_KEYS = "extractor", "extracted_at"
"""The keys of a document, and the columns of a table, that say what made its records."""

REVIEW = "review"
"""The key of `meta` that lists the records which a review added or removed."""

LABELLED_BY = "labelled_by"
"""The key of `meta` that names whose labels a document has, with a bar between the names."""

PICKED_BY = "picked_by"
"""The key of `meta` that says how a review chose a document: by an order, `label` or `hold-out`."""

UNLABELLED_FIELDS = "unlabelled_fields"
"""The key of `meta` that names the required fields which records still lack, with bars between."""

PAGE_STARTS = "page_starts"
"""The key of `meta` that lists the offset at which each page of a PDF starts."""

SECTION_STARTS = "section_starts"
"""The key of `meta` that lists the offset and the name of each section of an article."""

SECTION = "section"
"""The key under which a record names the section of the article in which it was found."""

RUNNING_HEADS = "running_heads"
"""The key of `meta` that lists the lines which a PDF or a Word file repeats in its margins."""

OFFSET_KEYS = (PAGE_STARTS, SECTION_STARTS)
"""The keys of `meta` whose values are offsets into the text."""

PAGES_WITHOUT_TEXT = "pages_without_text"
"""The key of `meta` that lists the pages of a PDF which could not be read, such as scans."""

OCR_PAGES = "ocr_pages"
"""The key of `meta` that lists the pages whose text was read by OCR."""
INSTALL_OCR = "install OCR with pip install 'spanwise[ocr]'"
OCR_LIMITS = "if it is not clear print in Latin script, use another OCR program first"

UNDECODED = "undecoded_characters"
"""The key of `meta` that counts the characters of the text whose bytes could not be decoded."""


class Entity(BaseModel):
    """A gold entity with its type, concept ids and mentions, any of which matches in scoring."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    type: str
    """The type of the entity, such as `Chemical`.

    A mention field refers to it with `type` or `type_from`.
    """
    ids: tuple[str, ...] = ()
    """The ids of the entity's concepts, such as MeSH ids.

    A predicted mention with the same words and type borrows them in entity matching.
    """
    mentions: tuple[Mention, ...] = ()
    """The mentions that name the entity in the text.

    In a file that you write, each may be a bare string.
    """

    @field_validator("mentions", mode="before")
    @classmethod
    def _accept_strings(cls, mentions: Any) -> Any:
        if not isinstance(mentions, list | tuple):
            return mentions
        return [{"text": mention} if isinstance(mention, str) else mention for mention in mentions]


class Rejection(BaseModel):
    """An extractor's output that was not accepted as a record, with the reason."""

    model_config = ConfigDict(frozen=True)

    said: Any
    """The record, or the member of a list of groups, that was not accepted, as the model gave it.
    """
    fault: Fault = "malformed"
    """The kind of fault: words that the text lacks (`not_in_text`), a label that the task lacks
    (`unknown_label`), a missing or ill-formed value (`malformed`), or the same record again
    (`repeat`). A valid record may also have had too few votes (`outvoted`), been below
    `--min-confidence` (`low_confidence`), or broken a convention that was learned from labelled
    texts (`unconventional`). In labels for training, a person has rejected it (`refuted`).
    """
    reason: str
    """What was wrong, in words."""

    @classmethod
    def of(cls, record: Record, fault: Fault, reason: str) -> Self:
        """Build the rejection of an extracted record whose mentions already have offsets."""
        return cls(said=replace_mentions(record, Mention.model_dump), fault=fault, reason=reason)


class Usage(BaseModel):
    """The requests, tokens and cost of a model's replies to one document, even cached ones."""

    model_config = ConfigDict(frozen=True)

    requests: int = 0
    """The number of requests, including corrections and retries."""
    corrections: int = 0
    """The number of requests that told the model its faults and asked again."""
    input_tokens: int = 0
    """The number of tokens in all the prompts."""
    output_tokens: int = 0
    """The number of tokens in all the replies."""
    cost: float | None = None
    """The cost in US dollars, or null if the model's price is not known."""


class Document(BaseModel):
    """A text, and the records (entities, relations, labels) that a model or person found in it.

    >>> oslo = {"text": "Oslo", "start": 3, "end": 7}
    >>> document = Document(id="a", text="To Oslo.", records=[{"place": oslo}], year=2020)
    >>> document.records[0]["place"].span, document.status, document.meta
    ((3, 7), 'ok', {'year': 2020})
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    version: Annotated[int, AfterValidator(check_format_version)] = FORMAT_VERSION
    """The version of the document format."""
    id: StrictInt | str = "0"
    """The document's name or number, which comes back unchanged.

    A document in a file that gives it no id is named after that file and its line.
    """
    text: str
    """The text to extract from, which comes back unchanged.

    An input document needs no other key.
    """
    context: str | None = None
    """Background that the model reads, but from which no mention can come."""
    given: list[Record] = Field(default_factory=list)
    """The items to answer, if the task declares `given` fields; gold that lists none has the items
    that its records repeat. The fields of a single item may instead be keys of the document, as in
    `{"text": "...", "question": "..."}`.
    """
    meta: dict[str, Any] = Field(default_factory=dict)
    """Any other keys of your input, which are kept here."""
    status: Status = "ok"
    """`ok`, or `partial` if a part of the text could not be read or got no usable answer, or
    `failed` if none of it did.
    """
    reason: str | None = None
    """Why the status is not `ok`.

    For a passage of a long text, it gives the range of characters.
    """
    records: list[Record] = Field(default_factory=list)
    """What was found: each record has a value for each field of the task, except for optional
    fields that are absent, and may also have a `confidence` from 0 to 1 and a `section`. In a file
    that you write, a mention may be a bare string.
    """
    rejected: list[Rejection] = Field(default_factory=list)
    """What the model `said` that was not accepted, each with a `reason` and a `fault`.

    Rejections do not change the status.
    """
    entities: list[Entity] = Field(default_factory=list)
    """In gold, the `type`, `ids` and `mentions` of each entity.

    Scoring reads them to match mentions, but they are not scored themselves.
    """
    usage: Usage | None = None
    """For a language model, the requests, corrections, tokens and cost of this document, including
    retries.
    """
    extractor: str | None = Field(default=None, exclude_if=not_)
    """What made the records: the model's name and, after a `#`, a hash of its configuration."""
    extracted_at: str | None = Field(default=None, exclude_if=not_)
    """When `extract --append` made the records, as an ISO 8601 time in UTC."""

    @model_validator(mode="before")
    @classmethod
    def _move_extra_keys_to_meta(cls, data: Any) -> Any:
        """Move an input document's custom keys into `meta`, even one that is called `status`."""
        if not isinstance(data, dict):
            return data
        if isinstance(data.get("records"), list):
            foreign = {key for key in PROVENANCE_KEYS if not isinstance(data.get(key), str | None)}
            known = set(cls.model_fields) - foreign
        else:
            known = {"id", "text", "context", "given", "meta"}
        if isinstance(data.get("version"), int):
            known.add("version")
        if not isinstance(data.get("meta", {}), dict):
            known.remove("meta")
        kept = {key: value for key, value in data.items() if key in known}
        extra = {key: value for key, value in data.items() if key not in known}
        return kept | {"meta": extra | kept.get("meta", {})} if extra else kept

    @field_validator("given", mode="before")
    @classmethod
    def _wrap_single_item(cls, given: Any) -> Any:
        return [given] if isinstance(given, dict) else given

    @field_validator("records", "given")
    @classmethod
    def _parse_record_mentions(cls, records: list[Record]) -> list[Record]:
        return [
            {name: parse_mentions_from_json(value) for name, value in record.items()}
            for record in records
        ]

    def records_as(self, shape: type[ModelT]) -> list[ModelT]:
        """Convert the extracted records to instances of the Pydantic model that defined them."""
        return [record_to_pydantic_model(shape, record) for record in self.records]

    def _repr_html_(self) -> str:
        return hooks.load_display().to_notebook(self)

    def to_dict(self) -> dict[str, Any]:
        """Serialise the document to a dictionary of JSON values, leaving out empty keys."""
        always = {"text", "id", "records", "rejected"} | self.model_fields_set & {"given"}
        stored = self.model_dump(mode="json")
        return {key: value for key, value in stored.items() if value or key in always}


def list_document_sections(document: Document) -> list[tuple[int, str]]:
    """Return the start offset and the name of each section of an article, from its metadata."""
    return [
        (entry[0], entry[1])
        for entry in as_list(document.meta.get(SECTION_STARTS))
        if isinstance(entry, list) and list(map(type, entry)) == [int, str]
    ]


def describe_unreadable_content(document: Document) -> str | None:
    """Return a warning if a document's file had unreadable pages or undecodable bytes."""
    if pages := ", ".join(map(str, as_list(document.meta.get(PAGES_WITHOUT_TEXT)))):
        if OCR_PAGES in document.meta:
            return f"OCR cannot read much of page {pages}; {OCR_LIMITS}"
        return f"no text could be read on page {pages}; if it is a scan, {INSTALL_OCR}"
    if count := document.meta.get(UNDECODED):
        return f"bytes that could not be decoded are shown as \ufffd ({count}); save it as UTF-8"
    return None


def mark_partial(document: Document, reason: str) -> Document:
    """Set a document's status to `partial` and add the reason. A failed document stays failed."""
    status = "failed" if document.status == "failed" else "partial"
    reasons = "; ".join(filter(None, [document.reason, reason]))
    return document.model_copy(update={"status": status, "reason": reasons})
