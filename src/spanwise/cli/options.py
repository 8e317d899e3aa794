"""The options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

from typer import Option

if TYPE_CHECKING:
    from pydantic import BaseModel

_Settings = TypeVar("_Settings", bound="BaseModel")

Model = Annotated[
    str | None,
    Option(
        "--model",
        "-m",
        metavar="NAME",
        help="local:NAME_OR_PATH or openai:NAME. Default: the embedded SmolLM2-1.7B-Instruct.",
    ),
]
BaseUrl = Annotated[
    str | None, Option(metavar="URL", help="An OpenAI-compatible server, for openai: models.")
]
Concurrency = Annotated[
    int | None, Option(min=1, metavar="N", help="Requests to a server at once. Default: 8.")
]
NoCache = Annotated[bool, Option("--no-cache", help="Neither read nor store cached replies.")]

Recipe = Annotated[
    Literal["default", "paper"],
    Option(help="Our best settings, or those of a benchmark's source paper."),
]
ReplyMode = Annotated[
    Literal["grammar", "schema", "json", "text"] | None,
    Option(help="How the reply is constrained. Default: the strictest that the model has."),
]
Shots = Annotated[int | None, Option(min=0, metavar="N", help="Demonstrations in each prompt.")]
Demos = Annotated[
    Path | None, Option(metavar="FILE", help="Labelled documents to draw demonstrations from.")
]
Temperature = Annotated[float | None, Option(min=0, metavar="T", help="Default: 0.")]
ReasoningEffort = Annotated[
    str | None, Option(metavar="LEVEL", help="For models that reason, such as low or none.")
]
MaxTokens = Annotated[
    int | None, Option(min=1, metavar="N", help="The longest reply. Default: 2048.")
]
Corrections = Annotated[
    int | None,
    Option(
        min=0, metavar="N", help="Times to tell the model its faults and ask again. Default: 2."
    ),
]
ChunkSize = Annotated[
    int | None, Option(min=1, metavar="N", help="The most characters of text in one request.")
]
Seed = Annotated[
    int | None, Option(min=0, metavar="N", help="For samples, demonstrations and the model.")
]

Gold = Annotated[Path | None, Option(metavar="FILE", help="Your own labelled documents.")]
Data = Annotated[
    Path | None, Option(metavar="PATH", help="Your own copy of the benchmark's files.")
]
Split = Annotated[str | None, Option(metavar="NAME", help="train, dev or test. Default: test.")]
Limit = Annotated[int | None, Option(min=1, metavar="N", help="A seeded sample of N documents.")]
Match = Annotated[
    Literal["hard", "span", "entity"] | None,
    Option(help="Compare mentions by case-folded words, by offsets, or by concept ids."),
]
Output = Annotated[
    Path | None, Option("--output", "-o", metavar="OUT", help="A .jsonl file to write.")
]
Out = Annotated[Path | None, Option("--out", "-o", metavar="RUN", help="The run folder to write.")]
Analysis = Annotated[
    bool, Option("--analysis", help="Also show recall by density and the kinds of error.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object instead of tables.")]


def settings(kind: type[_Settings], **flags: Any) -> _Settings:
    """A settings object that states only the flags that were given."""
    return kind(**{name: value for name, value in flags.items() if value is not None})
