"""Declare the options that several commands share, one by one and in groups."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

if TYPE_CHECKING:
    from spanwise.benchmarks.members import Members
    from spanwise.core.recipe import Recipe
    from spanwise.evaluation.selection import Selection
    from spanwise.extractors.llm.providers.settings import ModelSettings
    from spanwise.pipeline.arguments import LinkArguments
    from spanwise.pipeline.plans import Options
    from spanwise.steps.linking.settings import Linking

Names = Annotated[
    list[str],
    Argument(
        metavar="BENCHMARK...",
        help="Benchmarks, suites, or task files with --gold or as TASK=GOLD.",
    ),
]
TaskName = Annotated[
    str, Argument(help="A task file, a built-in name, or FILE.py:CLASS for Pydantic.")
]
Records = Annotated[
    list[Path],
    Argument(metavar="FILE...", help="Documents with records, in any format.", readable=False),
]
Output = Annotated[
    Path | None,
    Option("--output", "-o", metavar="OUT", help="Its ending names the format, such as .xlsx."),
]
To = Annotated[
    str | None,
    Option(metavar="FORMAT", help="The format, whatever OUT's ending: brat, bioc, label-studio…"),
]
TextColumn = Annotated[
    str | None, Option(metavar="NAME", help="The column or key that holds the text.")
]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The text files' encoding, such as windows-1251.")
]
Sections = Annotated[
    str | None,
    Option(metavar="NAMES", help="Read only these sections of articles, as in abstract,results."),
]
Out = Annotated[Path | None, Option("--out", "-o", metavar="RUN", help="The run folder to write.")]
Analysis = Annotated[
    bool, Option("--analysis", help="Also show the types of error, and recall by density.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object instead of tables.")]
MinConfidence = Annotated[
    float | None,
    Option(
        min=0,
        max=1,
        metavar="C",
        help="Reject records with a lower confidence. Default: 0.5 with --votes, else keep all.",
    ),
]
DryRun = Annotated[
    bool, Option("--dry-run", help="Estimate the requests, tokens, cost and time, and send none.")
]
ShowPrompt = Annotated[
    bool, Option("--show-prompt", help="Print the first document's exact prompt, and stop.")
]


@dataclass(frozen=True)
class ModelFlags:
    """These flags become a `ModelSettings`."""

    model: Annotated[
        list[str] | None,
        Option(
            "--model",
            "-m",
            metavar="MODEL",
            help="local:NAME_OR_PATH, openai:NAME, anthropic:NAME, python:MODULE:NAME, or the "
            "folder of a trained model. Default: the embedded model. eval and study take several, "
            "each as [TITLE=]MODEL[@URL].",
        ),
    ] = None
    base_url: Annotated[
        str | None, Option(metavar="URL", help="An OpenAI-compatible server, for openai: models.")
    ] = None
    concurrency: Annotated[
        int | None, Option(min=1, metavar="N", help="Requests to a server at once. Default: 8.")
    ] = None
    no_cache: Annotated[
        bool, Option("--no-cache", help="Neither read nor store cached replies.")
    ] = False

    timeout: Annotated[
        float | None,
        Option(min=0.001, metavar="SECONDS", help="Time to wait for one reply. Default: 600."),
    ] = None
    retries: Annotated[
        int | None,
        Option(min=0, metavar="N", help="Times to retry a request that failed. Default: 8."),
    ] = None
    requests_per_minute: Annotated[
        float | None,
        Option(
            "--requests-per-minute",
            "--rpm",
            min=0.001,
            metavar="N",
            help="A limit on the rate of requests.",
        ),
    ] = None
    tokens_per_minute: Annotated[
        float | None,
        Option(
            "--tokens-per-minute",
            "--tpm",
            min=1,
            metavar="N",
            help="A limit on the rate of tokens.",
        ),
    ] = None
    price: Annotated[
        tuple[float, float] | None,
        Option(
            metavar="IN OUT", help="Dollars for a million tokens, where the price is not known."
        ),
    ] = None
    max_cost: Annotated[
        float | None, Option(min=0, metavar="DOLLARS", help="Stop before spending more than this.")
    ] = None
    batch: Annotated[
        bool, Option("--batch", help="Use the provider's batch API: half the price, within a day.")
    ] = False
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Ray cluster.")] = None

    def settings(self) -> "ModelSettings":
        """Return the settings of the one model that a command runs."""
        from spanwise.core.errors import UsageError

        if len(set(self.model or ())) > 1:
            raise UsageError("this command runs one model; give -m once, or compare them with eval")
        return self.list_models()[0][1]

    def list_models(self) -> list[tuple[str | None, "ModelSettings"]]:
        """Return each model with its title. They share one budget and its rate limits."""
        from spanwise.extractors.llm.providers.settings import ModelSettings
        from spanwise.pipeline.arguments import parse_models

        flags = {name: flag for name, flag in _stated(self).items() if name != "model"}
        shared = ModelSettings(cache=not flags.pop("no_cache"), **flags)
        return parse_models(self.model or (), shared)


@dataclass(frozen=True)
class LinkingFlags:
    """These flags say what mentions are linked to."""

    vocabulary: Annotated[
        list[str] | None,
        Option(metavar="FIELD=FILE", help="Link this field to these concepts. May be repeated."),
    ] = None
    synonyms: Annotated[
        list[Path] | None,
        Option(metavar="GOLD", help="Learn names from labelled texts, or a table of name and id."),
    ] = None

    def arguments(self) -> "LinkArguments":
        from spanwise.core.errors import UsageError

        files: dict[str, list[str]] = {}
        for stated in self.vocabulary or ():
            field, _, file = stated.partition("=")
            if not file:
                raise UsageError(f"--vocabulary {stated}: write FIELD=FILE, as in drug=drugs.tsv")
            files.setdefault(field, []).append(file)
        return {"vocabulary": files, "synonyms": self.synonyms}

    def linking(self) -> "Linking":
        from spanwise.pipeline.arguments import to_linking

        return to_linking(self.arguments())


@dataclass(frozen=True)
class DocumentFlags:
    """These flags choose the labelled documents."""

    gold: Annotated[Path | None, Option(metavar="FILE", help="Your own labelled documents.")] = None
    data: Annotated[
        Path | None, Option(metavar="PATH", help="Your own copy of the benchmark's files.")
    ] = None
    split: Annotated[
        str | None, Option(metavar="NAME", help="train, dev or test. Default: test.")
    ] = None
    limit: Annotated[int | None, Option(min=1, metavar="N", help="A sample of N documents.")] = None
    sample_seed: Annotated[
        int, Option(min=0, metavar="N", help="Draw another sample. --seed does not.")
    ] = 0

    def list_members(self, names: list[str]) -> "Members":
        from spanwise.benchmarks.members import list_members

        return list_members(names, self.gold, self.data)

    def selection(self) -> "Selection":
        from spanwise.evaluation.selection import Selection

        return Selection(**asdict(self))


@dataclass(frozen=True)
class ScoringFlags(DocumentFlags):
    """These flags choose the labelled documents, and how mentions are matched."""

    match: Annotated[
        Literal["hard", "span", "soft", "entity", "ids", "value"] | None,
        Option(
            help="Compare mentions by words, by offsets, by similar words, by the gold's concepts, "
            "by their own ids, or by their values."
        ),
    ] = None
    threshold: Annotated[
        float | None,
        Option(min=0, max=1, metavar="T", help="A soft match's least similarity. Default: 0.5."),
    ] = None


@dataclass(frozen=True)
class RecipeFlags:
    """These flags become a `Recipe`. Each subclass adds those that a further command needs."""

    base: Annotated[
        Literal["default", "paper"],
        Option("--recipe", help="Our best settings, or those of a benchmark's source paper."),
    ] = "default"
    seed: Annotated[
        int | None,
        Option(min=0, metavar="N", help="Seeds the demonstrations and the model."),
    ] = None

    def recipe(self) -> "Recipe":
        from spanwise.core.recipe import Recipe

        return Recipe(**{name: flag for name, flag in _stated(self).items() if name != "demos"})


@dataclass(frozen=True)
class ReplyFlags(RecipeFlags):
    """These apply to replies or predictions that were made elsewhere."""

    min_confidence: MinConfidence = None


@dataclass(frozen=True)
class PromptFlags(RecipeFlags):
    """These flags shape the first request about a text."""

    wording: Annotated[
        int | None, Option(min=1, metavar="N", help="Which of the task's wordings. Default: 1.")
    ] = None
    definitions: Annotated[
        bool | None, Option(help="Explain each label in the prompt. Default: yes.")
    ] = None
    shots: Annotated[
        int | None, Option(min=0, metavar="N", help="Demonstrations that every text gets.")
    ] = None
    similar: Annotated[
        int | None,
        Option(min=0, metavar="N", help="Also show each text the N demonstrations most like it."),
    ] = None
    one_per_label: Annotated[
        bool | None, Option("--one-per-label", help="Show a demonstration of each label.")
    ] = None
    demos: Annotated[
        Path | None, Option(metavar="FILE", help="Labelled documents to draw demonstrations from.")
    ] = None
    reply_mode: Annotated[
        Literal["grammar", "schema", "json", "text"] | None,
        Option(help="How the reply is constrained. Default: the strictest that the model has."),
    ] = None
    temperature: Annotated[
        float | None, Option(min=0, metavar="T", help="The sampling temperature. Default: 0.")
    ] = None
    reasoning_effort: Annotated[
        str | None, Option(metavar="LEVEL", help="For models that reason, such as low or none.")
    ] = None
    max_tokens: Annotated[
        int | None, Option(min=1, metavar="N", help="The longest reply. Default: 2048.")
    ] = None

    def for_models(self, flags: ModelFlags) -> dict[str, "Options"]:
        """Return the options of each model, by its name."""
        from spanwise.pipeline.arguments import name_models, to_options

        recipe = self.recipe()
        return name_models(
            [(n, to_options(each, recipe, self.demos)) for n, each in flags.list_models()]
        )


@dataclass(frozen=True)
class ConversationFlags(PromptFlags):
    """These flags also cover what happens after the first reply."""

    corrections: Annotated[
        int | None,
        Option(
            min=0, metavar="N", help="Times to name a reply's faults and ask again. Default: 2."
        ),
    ] = None
    conventions: Annotated[
        bool | None, Option(help="Mark mentions as the labelled texts do. Default: yes.")
    ] = None
    layout: Annotated[
        Literal["json", "rows"] | None,
        Option(help="The reply's format. Default: rows, given a grammar and demonstrations."),
    ] = None
    evidence: Annotated[
        bool | None, Option("--evidence", help="The model quotes the sentence of each record.")
    ] = None
    passes: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Ask the model what it left out, in up to N passes."),
    ] = None
    votes: Annotated[
        int | None, Option(min=1, metavar="N", help="Samples of each answer, for a confidence.")
    ] = None
    logprobs: Annotated[
        bool | None,
        Option(help="A confidence from tokens' probabilities. Default: on llama.cpp and vLLM."),
    ] = None
    min_confidence: MinConfidence = None
    chunk_size: Annotated[
        int | None, Option(min=1, metavar="N", help="The most characters of text in one request.")
    ] = None


@dataclass(frozen=True)
class ExtractFlags(ConversationFlags):
    """These are all the recipe's flags. `study` lacks the last one, which it varies itself."""

    chain_of_thought: Annotated[
        bool | None, Option("--chain-of-thought", help="The model explains before it answers.")
    ] = None


def _stated(group: Any) -> dict[str, Any]:
    return {name: flag for name, flag in asdict(group).items() if flag is not None}
