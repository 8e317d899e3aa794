"""CoNLL columns: a token and its tag on each line, and a blank line after each sentence."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from spanwise.core.errors import UsageError
from spanwise.core.text.segment import WORD
from spanwise.formats.standoff.annotations import Annotation, Article, Losses
from spanwise.formats.standoff.tokens import Tokens
from spanwise.formats.text import read_rows

log = logging.getLogger(__name__)

_DOCUMENT_START = "-DOCSTART-"
_PREFIXES = ("B-", "I-", "E-", "S-", "L-", "U-")


@dataclass
class Sentence:
    heading: str | None = None
    """What follows -DOCSTART- on the line before, if this sentence opens a document."""
    line: int = 0
    tokens: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)


def sentences(path: Path) -> Iterator[Sentence]:
    """The token is the first column and the tag the last."""
    sentence = Sentence()
    for number, line in enumerate(read_rows(path), start=1):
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
            sentence.line = sentence.line or number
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


def read_conll(path: Path) -> list[Article]:
    """An article for each sentence."""
    articles, stray = [], 0
    for number, sentence in enumerate(sentences(path), start=1):
        tokens, found = Tokens(sentence.tokens), list(chunks(sentence.tags))
        stray += sum(sentence.tags[first].startswith("I-") for first, _, _ in found)
        marked = [
            Annotation(kind, tokens.mention(first, stop), place=f"{path}:{sentence.line + first}")
            for first, stop, kind in found
        ]
        articles.append(
            Article(f"{path.name}#{number}", tokens.text, marked, place=f"{path}:{sentence.line}")
        )
    if stray:
        log.info(
            "%s: %d entities start with I-, which conlleval's rules allow and we follow",
            path,
            stray,
        )
    return articles


def write_conll(articles: Iterable[Article], path: Path, losses: Losses) -> None:
    """IOB2, with a blank line after each document. Tokens end at spaces and at mentions' edges."""
    with path.open("w", encoding="utf-8", newline="") as file:
        for article in articles:
            tagged = list(_tagged(article, losses))
            file.writelines([*(f"{token}\t{tag}\n" for token, tag in tagged), "\n"])
            losses["ids of documents"] += 1
            losses["relations, events and labels"] += len(article.frames)
            losses["the spacing of texts"] += " ".join(token for token, _ in tagged) != article.text


def _tagged(article: Article, losses: Losses) -> Iterator[tuple[str, str]]:
    """Of mentions that overlap, the earlier and then the longer is kept."""
    position, text = 0, article.text
    spans = [(each.mention.span or (0, 0), each) for each in article.annotations]
    for (start, end), each in sorted(spans, key=lambda entry: (entry[0][0], -entry[0][1])):
        if start < position:
            losses["mentions that overlap another"] += 1
            continue
        losses["concept ids and attributes"] += bool(each.mention.ids or each.attributes)
        losses["the gaps in discontinuous mentions"] += bool(each.mention.fragments)
        yield from ((token, "O") for token in WORD.findall(text[position:start]))
        for index, token in enumerate(WORD.findall(text[start:end])):
            yield token, f"{'I' if index else 'B'}-{' '.join(each.type.split())}"
        position = end
    yield from ((token, "O") for token in WORD.findall(text[position:]))
