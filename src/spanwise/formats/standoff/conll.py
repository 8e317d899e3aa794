"""Read and write CoNLL columns: a token and its tag on each line, and a blank line after each
sentence.
"""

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
    """If the sentence opens a document, this is the rest of the -DOCSTART- line."""
    line: int = 0
    tokens: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)


def sentences(path: Path) -> Iterator[Sentence]:
    """Yield a file's sentences. The token is the first column, and the tag is the last."""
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
    """Yield each entity as its first token, the token after its last, and its type.

    The tags may be IOB1, IOB2, BIOES or BILOU. Without prefixes, a run of one tag is one entity.
    """
    first = 0
    current = None
    for index, tag in enumerate([*tags, "O"]):
        prefix, kind = (tag[0], tag[2:]) if f"{tag}-".startswith(_PREFIXES) else ("I", tag)
        if current is not None and (kind != current or prefix in "BSU"):
            yield first, index, current
            current = None
        if current is None and tag != "O":
            first = index
            current = kind
        if current is not None and prefix in "ESLU":
            yield first, index + 1, current
            current = None


def read_conll(path: Path) -> list[Article]:
    """Read each sentence as an article of its own."""
    articles = []
    stray = 0
    for number, sentence in enumerate(sentences(path), start=1):
        tokens = Tokens(sentence.tokens)
        found = list(chunks(sentence.tags))
        stray += sum(sentence.tags[first].startswith("I-") for first, _, _ in found)
        marked = [
            Annotation(
                kind, tokens.mention(first, stop), location=f"{path}:{sentence.line + first}"
            )
            for first, stop, kind in found
        ]
        articles.append(
            Article(
                f"{path.name}#{number}", tokens.text, marked, location=f"{path}:{sentence.line}"
            )
        )
    if stray:
        log.info(
            "%s: %d entities start with I-, which conlleval's rules allow and we follow",
            path,
            stray,
        )
    return articles


def write_conll(articles: Iterable[Article], path: Path, losses: Losses) -> None:
    """Write IOB2 tags. Tokens end at spaces and at the edges of mentions."""
    with path.open("w", encoding="utf-8", newline="") as file:
        for article in articles:
            tagged = list(_tag_tokens(article, losses))
            file.writelines([*(f"{token}\t{tag}\n" for token, tag in tagged), "\n"])
            losses["ids of documents"] += 1
            losses["relations, events and labels"] += len(article.frames)
            losses["the spacing of texts"] += " ".join(token for token, _ in tagged) != article.text


def _tag_tokens(article: Article, losses: Losses) -> Iterator[tuple[str, str]]:
    """Yield each token with its tag. Of overlapping mentions, the earlier or longer is kept."""
    position = 0
    text = article.text
    spans = [(each.mention.span or (0, 0), each) for each in article.annotations]
    for (start, end), each in sorted(spans, key=lambda entry: (entry[0][0], -entry[0][1])):
        if start < position:
            losses["mentions that overlap another"] += 1
            continue
        losses["concept ids, attributes and confidence"] += bool(
            each.mention.ids or each.attributes
        )
        losses["the gaps in discontinuous mentions"] += bool(each.mention.fragments)
        yield from ((token, "O") for token in WORD.findall(text[position:start]))
        for index, token in enumerate(WORD.findall(text[start:end])):
            yield token, f"{'I' if index else 'B'}-{' '.join(each.type.split())}"
        position = end
    yield from ((token, "O") for token in WORD.findall(text[position:]))
