"""Define the mention, from which records are made."""

from operator import not_
from typing import Annotated, Any, Literal, Self

from pydantic import (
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
)

from spanwise.core.concepts import ConceptLink

Span = tuple[int, int]


class Mention(BaseModel):
    """A stretch of a document's text: `document.text[start:end] == text`.

    Offsets count code points. They are None if the words were not found in the text. That happens
    only in gold, and under a recipe that keeps a model's invented words (`verbatim`).

    >>> mention = Mention.at("To Oslo.", (3, 7))
    >>> mention.text, mention.span
    ('Oslo', (3, 7))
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
    """This is the value's unit: the field's if it has one, or else the mention's own."""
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
