"""How to get records out of a model."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from spanwise.core.spec import Spec

ReplyMode = Literal["grammar", "schema", "json", "text"]


class Recipe(Spec):
    """The settings that shape the records. Those that you leave out keep their defaults."""

    base: Literal["default", "paper"] = "default"
    """Whose defaults: ours, or those of a built-in benchmark's source paper."""

    reply_mode: ReplyMode | None = None
    """How the reply is constrained. None takes the strictest that the model supports."""
    layout: Literal["json", "rows"] | None = None
    """Of the reply. None takes rows for simple records, given a grammar and demonstrations."""
    shots: NonNegativeInt | None = None
    """Demonstrations that every text gets. None shows the task's examples, or five of `demos`."""
    similar: NonNegativeInt = 0
    """Further demonstrations for each text: the labelled texts that are most like it."""
    conventions: bool = True
    """Mentions are made to begin and end as those of the labelled texts do."""
    draw: PositiveInt | None = None
    """One of several seeded draws of demonstrations. None shows the examples first."""
    one_per_label: bool = False
    """In place of `shots`, the fewest demonstrations that show every label."""
    definitions: bool = True
    """The prompt has each label's description."""
    withheld: tuple[str, ...] = ()
    """Labels that the model is not offered. The gold keeps them."""
    wording: PositiveInt = 1
    """The task's instruction, or from 2 on, one of its `wordings`."""
    chain_of_thought: bool = False
    """The model explains before it answers, and so does each demonstration."""
    temperature: NonNegativeFloat = 0.0
    seed: NonNegativeInt = 0
    """For the model, the choice of demonstrations and the sample of documents."""
    reasoning_effort: str | None = None
    max_tokens: PositiveInt = 2048

    passes: PositiveInt = 1
    """From the second on, the model is shown its records and asked what they leave out."""
    votes: PositiveInt = 1
    """Samples of the answer. With several, each record has the `confidence` of its share."""
    min_confidence: float = Field(default=0.5, ge=0, le=1)
    """With `votes`: a record that fewer samples gave is rejected."""

    corrections: NonNegativeInt = 2
    """Further turns that tell the model what is wrong with its reply."""
    attempts: PositiveInt = 1
    """Fresh starts, each with the next seed, while the reply stays unusable."""
    repair: bool = True
    """Mend broken JSON, cut a long text into passages, and ask again for a cut-off reply."""
    strict: bool = False
    """A reply is valid JSON as a whole, or unusable. Otherwise whatever parses is kept."""
    verbatim: bool = False
    """Keep the model's own strings: unknown labels, repeats, and words not in the text."""
    chunk_size: PositiveInt | None = None
    """The most characters of text in one request. None fits the model's context."""

    def changes_from(self, base: "Recipe") -> dict[str, object]:
        return {key: value for key, value in self if value != getattr(base, key)}

    def over(self, base: "Recipe") -> "Recipe":
        """`base`, with the settings that this recipe states."""
        return base.model_copy(update={key: getattr(self, key) for key in self.model_fields_set})
