"""The settings that say how to prompt a language model and read its replies."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from spanwise.core.settings import NO_FLAG, Flag, Settings
from spanwise.extractors.config import MinConfidence
from spanwise.extractors.providers.protocol import ReplyMode

SET_BY_PAPERS = (
    *("temperature", "max_tokens", "corrections", "attempts"),
    *("repair", "strict", "verbatim", "withheld"),
)
"""Under a paper's recipe these default to None, which stands for the paper's value."""


class Recipe(Settings):
    """Settings for prompting a language model and parsing its replies, also usable as keywords.

    >>> Recipe(shots=3).temperature
    0.0
    >>> Recipe(base="paper").temperature is None  # The benchmark's paper decides.
    True
    """

    heading = "Prompting a language model"

    base: Literal["default", "paper"] = Field("default", validation_alias="recipe")
    """Start from our best settings, or from those of a benchmark's source paper."""
    reply_mode: ReplyMode | None = None
    """How the reply is constrained. Default: the strictest way that the model has."""
    layout: Literal["json", "rows"] | None = None
    """The reply's format. Default: rows, given a grammar and demonstrations."""
    shots: NonNegativeInt | None = None
    """Demonstrations that every text gets. Default: the task's examples, or five of the demos."""
    similar: NonNegativeInt = 0
    """Also show each text the N labelled texts that are most like it."""
    conventions: bool = True
    """Adjust mentions to begin and end as those of the labelled texts do."""
    draw: Annotated[PositiveInt | None, NO_FLAG] = None
    """Use the Nth seeded draw of demonstrations, as a study does. Default: examples first."""
    one_per_label: bool = False
    """In place of shots, show just enough demonstrations to have every label."""
    definitions: bool = True
    """Explain each label in the prompt."""
    withheld: Annotated[tuple[str, ...] | None, NO_FLAG] = ()
    """Labels that the model is not offered, though the gold keeps them."""
    wording: PositiveInt | None = None
    """1 is the task's instruction, and 2 and above are its wordings. Default: the first, or in
    a study the best."""
    chain_of_thought: bool = False
    """Have the model explain before it answers, and explain each demonstration too."""
    evidence: bool = False
    """Have the model quote each record's sentence, and place the mentions there."""
    temperature: Annotated[NonNegativeFloat | None, Flag("T")] = 0.0
    """The sampling temperature."""
    seed: Annotated[NonNegativeInt, Flag(is_ignorable=True)] = 0
    """Seeds the model and the choice of demonstrations."""
    reasoning_effort: Annotated[str | None, Flag("LEVEL")] = None
    """For models that reason, such as low or none."""
    max_tokens: PositiveInt | None = 2048
    """The longest reply."""
    passes: PositiveInt = 1
    """Show the model its records and ask what it left out, in up to N passes."""
    votes: PositiveInt = 1
    """Sample N answers, and give each record its share of the votes as its confidence."""
    logprobs: bool | None = None
    """Take each record's confidence from its tokens' probabilities. Default: on llama.cpp and
    vLLM, which are known to have them."""
    min_confidence: MinConfidence = None
    corrections: NonNegativeInt | None = 2
    """Tell the model what is wrong with its reply and ask again, up to N times."""
    attempts: Annotated[PositiveInt | None, NO_FLAG] = 1
    """Ask afresh with the next seed while the reply is unusable, up to N times in all."""
    repair: Annotated[bool | None, NO_FLAG] = True
    """Repair broken JSON, split long texts, and ask again for a reply that is cut off."""
    strict: Annotated[bool | None, NO_FLAG] = False
    """Use a reply only if all of it is valid JSON."""
    verbatim: Annotated[bool | None, NO_FLAG] = False
    """Keep unknown labels, repeats, and words that are not in the text. Corrections then also
    object to reasons that follow an answer."""
    chunk_size: PositiveInt | None = None
    """The most characters of text in one request. Default: what fits the model's context."""

    @model_validator(mode="before")
    @classmethod
    def _leave_to_paper(cls, values: Any) -> Any:
        is_paper = isinstance(values, dict) and "paper" in (
            values.get("base"),
            values.get("recipe"),
        )
        return dict.fromkeys(SET_BY_PAPERS) | values if is_paper else values


Recipe.model_rebuild()  # A public class needs its signature before its first use.


class ResolvedPromptingRecipe(Recipe):
    """Prompting settings with each unset value filled in from a paper's or spanwise's defaults."""

    withheld: tuple[str, ...]
    wording: PositiveInt
    temperature: NonNegativeFloat
    max_tokens: PositiveInt
    corrections: NonNegativeInt
    attempts: PositiveInt
    repair: bool
    strict: bool
    verbatim: bool

    @classmethod
    def of(cls, recipe: Recipe, paper: Mapping[str, Any]) -> Self:
        stated = {name: getattr(recipe, name) for name in Recipe.model_fields}
        chosen = {name: value for name, value in stated.items() if value is not None}
        return cls.model_validate({**dict(Recipe(wording=1)), **paper, **chosen})

    def replace(self, **settings: object) -> Self:
        return self.model_copy(update=settings)
