"""The one format for input, gold, demonstrations and output."""

from collections.abc import Callable, Hashable, Iterator
from operator import not_
from typing import Annotated, Any, Literal, Self, TypeVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StrictInt,
    field_validator,
    model_validator,
)

from spanwise.core.display import in_notebook
from spanwise.core.version import FORMAT_VERSION, check_format

Record = dict[str, Any]
"""Field names to values: a `Mention`, a string, a number, a nested record, or a list of them."""

Span = tuple[int, int]
Status = Literal["ok", "partial", "failed"]
Fault = Literal["not_in_text", "unknown_label", "malformed", "repeat", "outvoted", "unconventional"]

CONFIDENCE = "confidence"
"""The key under which a record that was voted on has the share of the samples that gave it."""

PAGE_STARTS = "page_starts"
"""The key of `meta` that lists the offset at which each page of a PDF starts."""

_Shape = TypeVar("_Shape", bound=BaseModel)


class Mention(BaseModel):
    """Words of a document: `document.text[start:end] == text`.

    Offsets count code points. They are None for words that could not be placed, which only gold
    and verbatim recipes keep.
    """

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    text: str
    start: int | None = None
    end: int | None = None
    said: str | None = Field(default=None, exclude_if=not_)
    """The model's own wording, where it is not `text`."""
    match: Literal["tolerant", "fuzzy", "conventional"] | None = Field(
        default=None, exclude_if=not_
    )
    """How `said` was placed. None means exactly."""
    fragments: tuple["Mention", ...] = Field(default=(), exclude_if=not_)
    """The pieces of a discontinuous mention, whose `text` runs from the first to the last."""
    ids: tuple[str, ...] = Field(default=(), exclude_if=not_)
    """The concepts that it names."""

    @classmethod
    def at(cls, text: str, *spans: Span, ids: tuple[str, ...] = ()) -> Self:
        """The mention that one span of `text`, or several fragments of it, make up."""
        start, end = min(spans)[0], max(end for _, end in spans)
        pieces = tuple(cls.at(text, span) for span in spans) if len(spans) > 1 else ()
        return cls(text=text[start:end], start=start, end=end, fragments=pieces, ids=ids)

    @property
    def span(self) -> Span | None:
        return None if self.start is None or self.end is None else (self.start, self.end)

    @property
    def words(self) -> str:
        """`text`, less whatever lies between the fragments."""
        return " ".join(piece.text for piece in self.fragments) if self.fragments else self.text

    def shifted(self, by: int) -> Self:
        """The same words, once `by` characters have been put before them."""
        if not by or self.span is None:
            return self
        start, end = self.span
        pieces = tuple(piece.shifted(by) for piece in self.fragments)
        return self.model_copy(update={"start": start + by, "end": end + by, "fragments": pieces})

    def __str__(self) -> str:
        return self.words

    def __repr__(self) -> str:
        return f"Mention({', '.join(f'{k}={v!r}' for k, v in self.model_dump().items())})"


class Entity(BaseModel):
    """An annotated thing with every mention of it. Only matching reads these."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    type: str
    ids: tuple[str, ...] = ()
    mentions: tuple[Mention, ...] = ()

    @field_validator("mentions", mode="before")
    @classmethod
    def _from_strings(cls, mentions: Any) -> Any:
        if not isinstance(mentions, list | tuple):
            return mentions
        return [{"text": each} if isinstance(each, str) else each for each in mentions]


class Rejection(BaseModel):
    """Something that the model said and that did not become a record."""

    model_config = ConfigDict(frozen=True)

    said: Any
    fault: Fault = "malformed"
    reason: str

    @classmethod
    def of(cls, record: Record, fault: Fault, reason: str) -> Self:
        """Of a record that was already placed."""
        return cls(said=map_mentions(record, Mention.model_dump), fault=fault, reason=reason)


class Usage(BaseModel):
    """What a document's replies took when they were first made, every attempt counted."""

    model_config = ConfigDict(frozen=True)

    requests: int = 0
    corrections: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """In US dollars. None if the price is not known."""


class Document(BaseModel):
    """A text and the records found in it, by a model or by people."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    version: Annotated[int, AfterValidator(check_format)] = FORMAT_VERSION
    id: StrictInt | str = "0"
    text: str
    context: str | None = None
    """Shown to the model, and never grounded."""
    given: list[Record] = Field(default_factory=list)
    """The items to answer, for a task that declares `given`."""
    meta: dict[str, Any] = Field(default_factory=dict)
    status: Status = "ok"
    reason: str | None = None
    """What was lost, when the status is not `ok`."""
    records: list[Record] = Field(default_factory=list)
    rejected: list[Rejection] = Field(default_factory=list)
    entities: list[Entity] = Field(default_factory=list)
    usage: Usage | None = None

    @model_validator(mode="before")
    @classmethod
    def _gather_meta(cls, data: Any) -> Any:
        """Move a user's own columns, even one called `status`, under `meta`."""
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
    def _one_item(cls, given: Any) -> Any:
        return [given] if isinstance(given, dict) else given

    @field_validator("records", "given")
    @classmethod
    def _with_mentions(cls, records: list[Record]) -> list[Record]:
        return [{name: _revive(value) for name, value in record.items()} for record in records]

    def records_as(self, shape: type[_Shape]) -> list[_Shape]:
        """The records as instances of the Pydantic model that served as the task."""
        return [shape.model_validate(_complete(shape, one), by_name=True) for one in self.records]

    def _repr_html_(self) -> str:
        return in_notebook(self)

    def to_dict(self) -> dict[str, Any]:
        """The document as it is stored: plain JSON values, less the keys that are empty."""
        always = {"text", "id", "records", "rejected"} | self.model_fields_set & {"given"}
        stored = self.model_dump(mode="json")
        return {key: value for key, value in stored.items() if value or key in always}


def _complete(hint: Any, value: Any) -> Any:
    """Records leave out what is absent, but pydantic wants `x: T | None` to be spelled out."""
    if isinstance(value, list):
        return [_complete(hint, member) for member in value]
    if not isinstance(value, dict):
        return value
    while arguments := [inner for inner in get_args(hint) if inner is not type(None)]:
        hint = arguments[0]
    return {
        name: _complete(info.annotation, value.get(name))
        for name, info in hint.model_fields.items()
        if name in value or info.is_required()
    }


def _revive(value: Any) -> Any:
    """Objects with offsets are mentions whatever the task. Barer ones need a task to tell."""
    if isinstance(value, list):
        return [_revive(member) for member in value]
    if not isinstance(value, dict):
        return value
    if isinstance(value.get("text"), str) and all(
        isinstance(value.get(edge, ""), int | None) for edge in ("start", "end")
    ):
        return Mention.model_validate(value)
    return {name: _revive(inner) for name, inner in value.items()}


def members_of(value: Any) -> list[Any]:
    """A field's values, whether it holds a list, one value or none."""
    return value if isinstance(value, list) else [] if value is None else [value]


def mentions_in(value: Any) -> list[Mention]:
    """Every mention in a record, a list or a value, in order."""
    found = []
    for inner in value.values() if isinstance(value, dict) else members_of(value):
        if type(inner) is Mention:  # Pydantic makes `isinstance` slow, and this runs very often.
            found.append(inner)
        elif isinstance(inner, (dict, list)):
            found += mentions_in(inner)
    return found


def slots_of(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Mention]]:
    """Every mention in a record, with the names of the fields that lead to it."""
    if isinstance(value, Mention):
        yield path, value
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield from slots_of(inner, (*path, name))
    elif isinstance(value, list):
        for member in value:
            yield from slots_of(member, path)


def identity(record: Record) -> Hashable:
    """Equal for records that say the same about the same places, however the model spelled it."""
    return repr(map_mentions(record, lambda mention: mention.span or mention.text))


def wording(record: Record) -> Hashable:
    """Equal for records that say the same in the same words, wherever those are."""
    return repr(map_mentions(record, lambda mention: mention.words.casefold()))


def map_slots(
    value: Any, change: Callable[[tuple[str, ...], Mention], Any], path: tuple[str, ...] = ()
) -> Any:
    """As `map_mentions`, for a change that also takes the names of the fields that lead there."""
    if isinstance(value, Mention):
        return change(path, value)
    if isinstance(value, dict):
        return {name: map_slots(inner, change, (*path, name)) for name, inner in value.items()}
    if isinstance(value, list):
        return [map_slots(member, change, path) for member in value]
    return value


def map_mentions(value: Any, change: Callable[[Mention], Any]) -> Any:
    """A copy of `value` with each mention replaced, in the order of `mentions_in`."""
    if isinstance(value, Mention):
        return change(value)
    if isinstance(value, dict):
        return {name: map_mentions(inner, change) for name, inner in value.items()}
    if isinstance(value, list):
        return [map_mentions(member, change) for member in value]
    return value
