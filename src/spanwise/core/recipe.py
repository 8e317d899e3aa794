"""A recipe holds the settings that decide which records an extractor returns."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from spanwise.core.spec import Spec

ReplyMode = Literal["grammar", "schema", "json", "text"]


class Recipe(Spec):
    """A recipe says how to prompt a model and read its replies. Every setting has a default."""

    base: Literal["default", "paper"] = "default"
    """The defaults are either ours, or those of a built-in benchmark's source paper."""

    reply_mode: ReplyMode | None = None
    """This says how the reply is constrained. None takes the model's strictest mode."""
    layout: Literal["json", "rows"] | None = None
    """This is the reply's format. None takes rows, given a grammar and demonstrations."""
    shots: NonNegativeInt | None = None
    """Every text gets this many demonstrations. None shows the examples, or five `demos`."""
    similar: NonNegativeInt = 0
    """Each text also gets this many of the labelled texts that are most similar to it."""
    conventions: bool = True
    """If true, mentions are adjusted to begin and end as those of the labelled texts do."""
    draw: PositiveInt | None = None
    """This numbers one of several seeded draws of demonstrations. None shows examples first."""
    one_per_label: bool = False
    """If true, the prompt has the fewest demonstrations that show every label."""
    definitions: bool = True
    """If true, the prompt includes each label's description."""
    withheld: tuple[str, ...] = ()
    """These labels are not offered to the model, though the gold keeps them."""
    wording: PositiveInt = 1
    """1 uses the task's instruction, and 2 and above use one of its `wordings`."""
    chain_of_thought: bool = False
    """If true, the model explains before it answers, and so does each demonstration."""
    evidence: bool = False
    """If true, the model quotes each record's sentence, and the mentions are placed there."""
    temperature: NonNegativeFloat = 0.0
    seed: NonNegativeInt = 0
    """The seed goes to the model, and also chooses the demonstrations."""
    reasoning_effort: str | None = None
    max_tokens: PositiveInt = 2048

    passes: PositiveInt = 1
    """Each pass after the first shows the model its records and asks what is missing."""
    votes: PositiveInt = 1
    """The model answers this many times. A record's `confidence` is its share of the votes."""
    logprobs: bool | None = None
    """If true, tokens' probabilities give each record a `confidence`. None means on llama.cpp and
    vLLM, which are known to have them."""
    min_confidence: float | None = Field(default=None, ge=0, le=1)
    """A record with a lower confidence is rejected. None keeps all, but votes need a half."""

    corrections: NonNegativeInt = 2
    """The model is told what is wrong with its reply and asked again, up to this many times."""
    attempts: PositiveInt = 1
    """An unusable reply is asked for afresh with the next seed, up to this many times in all."""
    repair: bool = True
    """If true, broken JSON is repaired, long texts are split, and cut-off replies retried."""
    strict: bool = False
    """If true, a reply must be valid JSON as a whole. Otherwise whatever parses is kept."""
    verbatim: bool = False
    """If true, unknown labels, repeats and words that are not in the text are all kept."""
    chunk_size: PositiveInt | None = None
    """A request holds at most this many characters of text. None fits the model's context."""

    def __eq__(self, other: object) -> bool:
        """Over a paper's recipe, a setting that is stated counts even if it has our default."""
        if not isinstance(other, Recipe):
            return NotImplemented
        states_the_same = self.base == "default" or self.model_fields_set == other.model_fields_set
        return states_the_same and not self.changes_from(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def replace(self, **settings: object) -> "Recipe":
        """Return a copy with these settings changed. They are checked, as the constructor's are."""
        stated = {name: getattr(self, name) for name in self.model_fields_set}
        return Recipe.model_validate(stated | settings)

    def over(self, base: "Recipe") -> "Recipe":
        """Return `base`, overridden by the settings that this recipe states."""
        return base.replace(**{name: getattr(self, name) for name in self.model_fields_set})
