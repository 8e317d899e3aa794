"""CoNLL columns: a token and its tag on each line, and a blank line after each sentence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from spanwise.core.errors import UsageError
from spanwise.formats.text import read_lines

_DOCUMENT_START = "-DOCSTART-"
_PREFIXES = ("B-", "I-", "E-", "S-", "L-", "U-")


@dataclass
class Sentence:
    heading: str | None = None
    """What follows -DOCSTART- on the line before, if this sentence opens a document."""
    tokens: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)


def sentences(path: Path) -> Iterator[Sentence]:
    """The token is the first column and the tag the last."""
    sentence = Sentence()
    for number, line in enumerate(read_lines(path), start=1):
        columns = line.strip("\r\n\t ").split("\t" if "\t" in line.strip() else " ")
        if not line.strip() or line.startswith(_DOCUMENT_START):
            if sentence.tokens:
                yield sentence
                sentence = Sentence()
            if line.strip():
                sentence.heading = line.removeprefix(_DOCUMENT_START).strip()
        elif len(columns) < 2:
            raise UsageError(f"{path}:{number}: expected a token and its tag; check the file")
        else:
            sentence.tokens.append(columns[0])
            sentence.tags.append(columns[-1].strip())
    if sentence.tokens:
        yield sentence


def chunks(tags: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """The first token, the one after the last, and the type of each entity.

    Reads IOB1, IOB2, BIOES and BILOU, and tags without a prefix, where a run is one entity.
    """
    first, current = 0, None
    for index, tag in enumerate([*tags, "O"]):
        prefix, kind = (tag[0], tag[2:]) if f"{tag}-".startswith(_PREFIXES) else ("I", tag)
        if current is not None and (kind != current or prefix in "BSU"):
            yield first, index, current
            current = None
        if current is None and tag != "O":
            first, current = index, kind
        if current is not None and prefix in "ESLU":
            yield first, index + 1, current
            current = None
