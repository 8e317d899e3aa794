"""A document is a text with its records. Input, gold, demonstrations and output all use it."""

import math
from collections.abc import Callable, Iterator
from datetime import date
from decimal import Decimal
from operator import not_
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    AllowInfNan,
    BaseModel,
    ConfigDict,
    Field,
    StrictFloat,
    StrictInt,
    StrictStr,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from spanwise.core.concepts import ConceptLink
from spanwise.core.display import notebook
from spanwise.core.hints import innermost_type
from spanwise.core.version import FORMAT_VERSION, check_format

Record = dict[str, Any]
"""A record maps field names to a `Mention`, a string, a number, a nested record, or a list of them.
"""

Span = tuple[int, int]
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

CONFIDENCE = "confidence"
"""A record may state under this key how sure its extractor was of it, from 0 to 1."""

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

_Shape = TypeVar("_Shape", bound=BaseModel)


class Mention(BaseModel):
    """A mention is a stretch of a document's text: `document.text[start:end] == text`.

    Offsets count code points. They are None if the words were not found in the text. That happens
    only in gold, and under a recipe that keeps a model's invented words (`verbatim`).
    """

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    text: str
    start: int | None = None
    end: int | None = None
    said: str | None = Field(default=None, exclude_if=not_)
    """This is the model's own wording, if it differs from `text`."""
    match: Literal["tolerant", "fuzzy", "conventional"] | None = Field(
        default=None, exclude_if=not_
    )
    """This says how `said` was matched to the text. None means that it matched exactly."""
    fragments: tuple["Mention", ...] = Field(default=(), exclude_if=not_)
    """A discontinuous mention lists its pieces, and its `text` runs from first to last."""
    ids: tuple[str, ...] = Field(default=(), exclude_if=not_)
    """These identify the concepts that the mention names, such as MeSH ids."""
    link: ConceptLink | None = Field(default=None, exclude_if=not_)
    """If the mention was looked up in a vocabulary, this says what came of that."""
    value: StrictInt | Annotated[StrictFloat, AllowInfNan(False)] | StrictStr | None = Field(
        default=None, exclude_if=lambda value: value is None
    )
    """If the field has `value:`, this is the number, or the ISO 8601 date, that the words state."""
    unit: str | None = Field(default=None, exclude_if=not_)
    """This is the value's own unit, unless the field has one to which it was converted."""
    other_places: tuple[Span, ...] = Field(default=(), exclude_if=not_)
    """If the record's words stand together in other sentences too, this is the mention in each.

    The model quoted only words, so it may have meant one of those sentences.
    """

    @field_validator("link", "value", "unit", mode="wrap")
    @classmethod
    def _ignore_foreign(cls, stated: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        """Pass over what another tool keeps under one of these names, as any unknown key is."""
        try:
            return validate(stated)
        except ValidationError:
            return None

    @classmethod
    def at(cls, text: str, *spans: Span, ids: tuple[str, ...] = ()) -> Self:
        """Return the mention at one span of `text`, or a discontinuous one at several spans."""
        start, end = min(spans)[0], max(end for _, end in spans)
        pieces = tuple(cls.at(text, span) for span in spans) if len(spans) > 1 else ()
        return cls(text=text[start:end], start=start, end=end, fragments=pieces, ids=ids)

    @property
    def span(self) -> Span | None:
        return None if self.start is None or self.end is None else (self.start, self.end)

    @property
    def name(self) -> str | None:
        """Return the preferred name of the concept, or of each concept with a bar between them."""
        return "|".join(self.link.names) if self.link and self.link.names else None

    @property
    def words(self) -> str:
        """Return the mention's text without the gaps between its fragments."""
        return " ".join(piece.text for piece in self.fragments) if self.fragments else self.text

    def shifted(self, by: int) -> Self:
        """Return a copy whose offsets are `by` characters further into the text."""
        if not by or self.span is None:
            return self
        start, end = self.span
        pieces = tuple(piece.shifted(by) for piece in self.fragments)
        others = tuple((left + by, right + by) for left, right in self.other_places)
        moved = {"start": start + by, "end": end + by, "fragments": pieces, "other_places": others}
        return self.model_copy(update=moved)

    def __str__(self) -> str:
        return self.words

    def __repr__(self) -> str:
        return f"Mention({', '.join(f'{k}={v!r}' for k, v in self.model_dump().items())})"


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
    """A document is a text and the records that a model or a person found in it."""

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
            {name: _parse_mentions(value) for name, value in record.items()} for record in records
        ]

    def records_as(self, shape: type[_Shape]) -> list[_Shape]:
        """Return the records as instances of the Pydantic model that served as the task."""
        return [record_as(shape, record) for record in self.records]

    def _repr_html_(self) -> str:
        return notebook.render(self)

    def to_dict(self) -> dict[str, Any]:
        """Return the document as it is stored: as JSON values, without the keys that are empty."""
        always = {"text", "id", "records", "rejected"} | self.model_fields_set & {"given"}
        stored = self.model_dump(mode="json")
        return {key: value for key, value in stored.items() if value or key in always}


def record_as(shape: type[_Shape], record: Record) -> _Shape:
    """Convert a record. Labels and dates are held as text, so even a strict model takes that."""
    return shape.model_validate(_fit_to_hint(shape, record), strict=False, by_name=True)


def _fit_to_hint(hint: Any, value: Any) -> Any:
    """Give a date or a decimal its mention's value, and each absent field None.

    Pydantic requires a value even for `x: T | None`.
    """
    if isinstance(value, list):
        return [_fit_to_hint(hint, member) for member in value]
    hint = innermost_type(hint)
    if isinstance(value, Mention) and hint is date:
        return value.value if len(str(value.value)) == len("2019-06-05") else None
    if isinstance(value, Mention) and hint is Decimal:
        return value.value
    if not isinstance(value, dict):
        return value
    return {
        name: _fit_to_hint(info.annotation, value.get(name))
        for name, info in hint.model_fields.items()
        if name in value or info.is_required()
    }


def _parse_mentions(value: Any) -> Any:
    """Turn each object that has `text`, `start` and `end` into a `Mention`.

    A bare string stays a string, since only a task can tell whether it is a mention.
    """
    if isinstance(value, list):
        return [_parse_mentions(member) for member in value]
    if not isinstance(value, dict):
        return value
    if isinstance(value.get("text"), str) and all(
        isinstance(value.get(edge, ""), int | None) for edge in ("start", "end")
    ):
        return Mention.model_validate(value)
    return {name: _parse_mentions(inner) for name, inner in value.items()}


def as_list(value: Any) -> list[Any]:
    """Return a field's values as a list, whether it holds a list, one value or None."""
    return value if isinstance(value, list) else [] if value is None else [value]


def mentions_in(value: Any) -> list[Mention]:
    """Return every mention in a record, a list of records or a field's value, in order."""
    found = []
    for inner in value.values() if isinstance(value, dict) else as_list(value):
        if type(inner) is Mention:  # Pydantic makes `isinstance` slow, and this runs very often.
            found.append(inner)
        elif isinstance(inner, (dict, list)):
            found += mentions_in(inner)
    return found


def mentions_with_paths(
    value: Any, path: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], Mention]]:
    """Yield every mention in a record, with the names of the fields that lead to it."""
    if isinstance(value, Mention):
        yield path, value
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield from mentions_with_paths(inner, (*path, name))
    elif isinstance(value, list):
        for member in value:
            yield from mentions_with_paths(member, path)


def other_readings(record: Record) -> list[list[Span]]:
    """Return, for each other sentence that may state the record, the spans of its mentions."""
    places = (each.other_places for each in mentions_in(record) if each.other_places)
    return [list(spans) for spans in zip(*places, strict=False)]


def sections_of(document: Document) -> list[tuple[int, str]]:
    """Return the offset and the name of each section that the document's `meta` lists."""
    listed = as_list(document.meta.get(SECTION_STARTS))
    return [
        (each[0], each[1])
        for each in listed
        if isinstance(each, list) and list(map(type, each)) == [int, str]
    ]


def parse_confidence(value: Any) -> float | None:
    """Return a confidence as a number, even if a file holds it as text. Return None otherwise."""
    try:
        number = float(value) if isinstance(value, str) else value
    except ValueError:
        return None
    return number if type(number) in (int, float) and math.isfinite(number) else None


def without_confidence(record: Record) -> Record:
    return {name: value for name, value in record.items() if name != CONFIDENCE}


def map_mentions_with_paths(
    value: Any, change: Callable[[tuple[str, ...], Mention], Any], path: tuple[str, ...] = ()
) -> Any:
    """Return a copy of `value` in which each mention is replaced by `change(path, mention)`."""
    if isinstance(value, Mention):
        return change(path, value)
    if isinstance(value, dict):
        return {
            name: map_mentions_with_paths(inner, change, (*path, name))
            for name, inner in value.items()
        }
    if isinstance(value, list):
        return [map_mentions_with_paths(member, change, path) for member in value]
    return value


def map_mentions(value: Any, change: Callable[[Mention], Any]) -> Any:
    """Return a copy of `value` in which each mention is replaced by `change(mention)`."""
    if isinstance(value, Mention):
        return change(value)
    if isinstance(value, dict):
        return {name: map_mentions(inner, change) for name, inner in value.items()}
    if isinstance(value, list):
        return [map_mentions(member, change) for member in value]
    return value
