"""Read CoNLL columns: a token with its tag on each line, and a blank line after each sentence."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from spanwise.core.errors import UsageError
from spanwise.formats.located import Located
from spanwise.formats.standoff.annotations import Annotation, Article
from spanwise.formats.standoff.tokens import Tokens
from spanwise.formats.text import read_rows

log = logging.getLogger(__name__)

TAG = re.compile(r"O|[BIESLU](?:-\S.*)?")

DOCUMENT_START = "-DOCSTART-"
_PREFIXES = ("B-", "I-", "E-", "S-", "L-", "U-")
_NO_TAG = ("", "_", "-")
_PHRASES = re.compile(r"O|.-(?:NP|VP|PP|ADJP|ADVP|SBAR|PRT|CONJP|INTJ|LST|UCP)")
_POSITION = re.compile(r"\d+(?:[-.]\d+)?")
_HEADERS = ("tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags")
_NEARLY_ALL = 0.8

_Row = Located[list[str]]


@dataclass
class Sentence:
    heading: str | None = None
    """If the sentence opens a document, this is the rest of the -DOCSTART- line."""
    rows: list[_Row] = field(default_factory=list)

    @property
    def tokens(self) -> list[str]:
        return [row.value[0] for row in self.rows]

    @property
    def tags(self) -> list[str]:
        return [row.value[-1].strip() for row in self.rows]


def sentences(path: Path, encoding: str | None = None) -> Iterator[Sentence]:
    """Yield a file's sentences. Their `tokens` and `tags` are the first and the last column."""
    sentence = Sentence()
    for number, line in enumerate(read_rows(path, encoding), start=1):
        if line.strip() and not line.startswith(DOCUMENT_START):
            sentence.rows.append(Located(f"{path}:{number}", split_columns(line)))
            continue
        if sentence.rows:
            yield sentence
            sentence = Sentence()
        if line.strip():
            sentence.heading = line.removeprefix(DOCUMENT_START).strip()
    if sentence.rows:
        yield sentence


def split_columns(line: str) -> list[str]:
    """Split a line at its tabs or, if it has none, at its spaces. A label may have spaces too."""
    line = line.strip("\r\n\t \ufeff")
    if "\t" in line:
        return line.split("\t")
    columns = list(filter(None, line.split(" "))) or [""]
    last = max((i for i, each in enumerate(columns) if i and TAG.fullmatch(each)), default=0)
    rest = columns[last + 1 :]
    if last and columns[last].startswith(_PREFIXES) and all(any(map(str.isalpha, e)) for e in rest):
        return [*columns[:last], " ".join(columns[last:])]
    return columns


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


def annotate_by_tags(
    article: Article, tokens: Tokens, tags: Sequence[str], locations: Sequence[str]
) -> None:
    """Add an annotation for each entity that the tags mark."""
    for first, stop, kind in chunks(["O" if tag in _NO_TAG else tag for tag in tags]):
        article.annotations.append(
            Annotation(kind, tokens.mention(first, stop), location=locations[first])
        )


def read_conll(path: Path, encoding: str | None) -> Iterator[Article]:
    """Read each sentence as an article of its own."""
    blocks = [each.rows for each in sentences(path, encoding)]
    if not blocks:
        return
    if len(blocks[0]) > 1 and blocks[0][0].value[-1].casefold() in _HEADERS:
        del blocks[0][0]
    uncommented = [[row for row in rows if not row.value[0].startswith("#")] for rows in blocks]
    layout = _Layout.of(uncommented if any(uncommented) else blocks)
    kept = ([row for row in rows if not layout.is_comment(row.value)] for rows in blocks)
    for number, rows in enumerate(filter(None, kept), start=1):
        yield layout.read(rows, f"{path.name}#{number}")
    starts = {tag[2:] for tag in layout.tags_seen if tag.startswith("B-")}
    if any(tag.startswith("I-") and tag[2:] not in starts for tag in layout.tags_seen):
        log.info("%s: entities start with I-, which conlleval's rules allow and we follow", path)


@dataclass(frozen=True)
class _Layout:
    """A layout says which of a file's columns hold the token and the tag."""

    width: int
    token: int
    tag: int
    other_tags: Sequence[int]
    tags_seen: frozenset[str]

    @classmethod
    def of(cls, blocks: list[list[_Row]]) -> "_Layout":
        rows = [row for rows in blocks for row in rows]
        width = Counter(len(row.value) for row in rows).most_common(1)[0][0]
        columns = list(zip(*(row.value for row in rows if len(row.value) == width), strict=True))
        if not (tagged := _tag_columns(columns)):
            raise UsageError(
                f"{rows[0].location}: expected a token and its tag, such as B-PER or O, on each "
                "line; if this is CoNLL-U or another format, export it as CoNLL 2002"
            )
        # A later column usually holds the entities, but one of nested entities is nearly empty.
        counts = {index: sum(tag != "O" for tag in columns[index]) for index in tagged}
        tag = [index for index in tagged if 2 * counts[index] >= max(counts.values())][-1]
        others = [index for index in range(width) if index not in tagged]
        words = (i for i in others if not _is_position(columns[i]) and not _is_name(blocks, i))
        tagged.remove(tag)
        return cls(width, next(words, others[0]), tag, tagged, frozenset(columns[tag]) - {""})

    def is_comment(self, columns: list[str]) -> bool:
        """Tell a comment from a token that starts with #, which has a tag like any other."""
        tag = columns[self.tag].strip() if len(columns) == self.width else ""
        has_tag = TAG.fullmatch(tag) or tag in self.tags_seen
        return columns[0].startswith("#") and ("=" in columns[2:3] or not has_tag)

    def read(self, rows: list[_Row], name: str) -> Article:
        article = Article(name, "", location=rows[0].location)
        words, tags = [], []
        for row in rows:
            columns = [each.strip() or each for each in row.value]
            if (extra := len(columns) - self.width) > 0 and TAG.fullmatch(columns[-1]):
                token = slice(self.token, self.token + extra + 1)  # The token has spaces.
                columns[token] = [" ".join(columns[token])]
            if len(columns) <= max(self.token, self.tag):
                article.pass_over("lines without a token or a tag", row.location)
                words.append(
                    "" if TAG.fullmatch(columns[0]) else columns[min(self.token, len(columns) - 1)]
                )
                tags.append("O")
                continue
            words.append(columns[self.token])
            tags.append(columns[self.tag])
            if any(
                each not in ("O", *_NO_TAG)
                for i, each in enumerate(columns)
                if i in self.other_tags
            ):
                article.pass_over("tags in a second column", row.location)
        tokens = Tokens(words)
        article.text = tokens.text
        annotate_by_tags(article, tokens, tags, [row.location for row in rows])
        return article


def _tag_columns(columns: Sequence[Sequence[str]]) -> list[int]:
    """Return the columns that tag entities. One that tags phrases counts only if it is alone."""

    def share(column: Sequence[str], pattern: re.Pattern[str]) -> float:
        return sum(bool(pattern.fullmatch(each.strip())) for each in column) / len(column)

    indexes = range(len(columns))
    tagged = [i for i in indexes if share(columns[i], TAG) >= _NEARLY_ALL]
    tagged = tagged[1:] if len(tagged) == len(columns) else tagged
    unprefixed = [i for i in indexes[1:] if "O" in columns[i] or len(columns) == 2]
    return [i for i in tagged if share(columns[i], _PHRASES) < 1] or tagged[-1:] or unprefixed[-1:]


def _is_position(column: Sequence[str]) -> bool:
    return all(map(_POSITION.fullmatch, column))


def _is_name(blocks: list[list[_Row]], index: int) -> bool:
    """Tell whether a column names the sentence or its document, and so repeats on every line."""
    longer = [rows for rows in blocks if len(rows) > 2]
    return bool(longer) and all(
        len({tuple(r.value[index : index + 1]) for r in rows}) == 1 for rows in longer
    )
