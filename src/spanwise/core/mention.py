"""The mention: words of a text with their offsets, from which records are made."""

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
_Number = StrictInt | Annotated[StrictFloat, AllowInfNan(False)]


def _is_none(value: object) -> bool:
    return value is None


class Box(BaseModel):
    """A rectangle on a page. Its edges are shares of the page, from the top left as it is shown."""

    model_config = ConfigDict(frozen=True)

    page: int
    left: float
    top: float
    right: float
    bottom: float


class Mention(BaseModel):
    """A span of a document's text, such as an entity's name: `document.text[start:end] == text`.

    Offsets count code points. They are None if the words were not found in the text. That happens
    only in gold, and under a recipe (a preset of prompting settings) that keeps a model's invented
    words (`verbatim`).

    >>> mention = Mention.at("To Oslo.", (3, 7))
    >>> mention.text, mention.span
    ('Oslo', (3, 7))
    """

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    text: str
    """The words as the document has them, so that `document.text[start:end] == text`."""
    start: int | None = None
    """The offset of the first character, counting code points.

    It is null if the words are not in the text, which only gold and the `paper` recipe (its setting
    `verbatim`) allow.
    """
    end: int | None = None
    """The offset just after the last character, counting code points. It is null if `start` is."""
    said: str | None = Field(default=None, exclude_if=not_)
    """The model's own wording, if it differs from `text`."""
    match: Literal["tolerant", "fuzzy", "conventional"] | None = Field(
        default=None, exclude_if=not_
    )
    """How `said` was matched to the text, if not exactly: `tolerant` ignores letter case, spacing,
    Unicode form and the kind of dash or quote, and `fuzzy` also hyphens and misspellings.
    `conventional` means that a convention which was learned from labelled texts moved the mention.
    """
    fragments: tuple["Mention", ...] = Field(default=(), exclude_if=not_)
    """The pieces of a discontinuous mention, whose `text` runs from the first to the last.

    Scoring compares the pieces, joined by spaces.
    """
    ids: tuple[str, ...] = Field(default=(), exclude_if=not_)
    """The ids of the concepts that the mention names, such as MeSH ids, spelled as the vocabulary
    spells them. A table has them in `NAME_id`, with a bar between them.
    """
    link: ConceptLink | None = Field(default=None, exclude_if=not_)
    """How the mention was linked, if its field has a vocabulary: the `method`, the preferred
    `names`, a `score` and any `candidates`. A table has the first three in `NAME_link`, `NAME_name`
    and `NAME_score`.
    """
    value: _Number | StrictStr | None = Field(default=None, exclude_if=_is_none)
    """The number, or the ISO 8601 date or interval, that the words state, if the field has
    `value:`; a table has it in `NAME_value`. It is absent for a range of numbers, a bound, further
    words, or a unit or a date that would have to be guessed.
    """
    low: _Number | None = Field(default=None, exclude_if=_is_none)
    """The lower end of a range of numbers, which has no `value`. A table has it in `NAME_low`."""
    high: _Number | None = Field(default=None, exclude_if=_is_none)
    """The upper end of a range of numbers. A table has it in `NAME_high`."""
    unit: str | None = Field(default=None, exclude_if=not_)
    """The unit of the numbers: for a quantity the field's unit or else the mention's own, for money
    the ISO 4217 code, and for a number any currency or percent sign. A table has it in `NAME_unit`.
    """
    typed: str | None = Field(default=None, exclude_if=_is_none)
    """The value as a person typed it in a review, such as `0.5 g` for "half a gram". It is parsed
    in place of the words, so no later run replaces it. If it is empty, they state no value.
    """
    other_places: tuple[Span, ...] = Field(default=(), exclude_if=not_)
    """The mention's `[start, end]` in up to ten other sentences in which the record's words also
    stand together, since the model may have meant one of those; a table quotes them in
    `other_evidence`. A record that is only a name, or a name with its `type_from` label, is right
    in any place and has none.
    """
    boxes: tuple[Box, ...] = Field(default=(), exclude_if=not_)
    """If `extract` read a PDF or a picture, a box for each line of the mention: its `page`, from 1,
    and its `left`, `top`, `right` and `bottom`, from 0 to 1 of the page as it is shown.
    """

    @field_validator("boxes", mode="wrap")
    @classmethod
    def _ignore_foreign_boxes(cls, raw: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        return cls._ignore_foreign(raw, validate) or ()

    @field_validator("link", "value", "low", "high", "unit", "typed", mode="wrap")
    @classmethod
    def _ignore_foreign(cls, raw: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        """Ignore an invalid link, value or unit, which another tool may have stored."""
        try:
            return validate(raw)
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
        """Return `(start, end)`, or None if the mention has no offsets."""
        return None if self.start is None or self.end is None else (self.start, self.end)

    @property
    def name(self) -> str | None:
        """Return the preferred names of the mention's linked concepts, joined by `|`."""
        return "|".join(self.link.names) if self.link and self.link.names else None

    @property
    def ends(self) -> tuple[int | float | str, int | float | str] | None:
        """Return both ends of a range of numbers or dates, or a single value twice."""
        if isinstance(self.value, str):
            first, _, last = self.value.partition("/")
            return first, last or first
        if self.value is not None:
            return self.value, self.value
        return None if self.low is None or self.high is None else (self.low, self.high)

    @property
    def words(self) -> str:
        """Return a mention's text, joining the fragments of a discontinuous one with spaces."""
        return " ".join(piece.text for piece in self.fragments) if self.fragments else self.text

    def shifted(self, by: int) -> Self:
        """Return a copy of the mention with its offsets shifted by a number of characters."""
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
        arguments = (f"{name}={value!r}" for name, value in self.model_dump().items())
        return f"Mention({', '.join(arguments)})"
