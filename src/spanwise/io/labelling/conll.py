"""Read and write CoNLL columns: a token and its tag on each line."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from spanwise.core.errors import UsageError
from spanwise.core.text.words import WORD
from spanwise.io.input_file import InputFile
from spanwise.io.labelling.tags import (
    TAG,
    add_entities_from_iob_tags,
    decode_iob_tags,
    normalise_iob_tag,
)
from spanwise.io.located import Located
from spanwise.io.standoff.annotations import AnnotatedText, Losses
from spanwise.io.standoff.tokens import Tokens, undo_treebank_escapes
from spanwise.io.text import TextDecoder, read_lines_with_any_newline

log = logging.getLogger(__name__)


DOCUMENT_START = "-DOCSTART-"
_PHRASES = re.compile(r".-(?:NP|VP|PP|ADJP|ADVP|SBAR|PRT|CONJP|INTJ|LST|UCP|NAC|NX|QP)")
"""The tags of phrases, of which CoNLL-2003 has a column before that of its entities."""
_POSITION = re.compile(r"\d+(?:[-.]\d+)?")
_TAG_HEADER = re.compile(r"tags?|labels?|ner|ner_tags?|ne|entity|iob|bio")
_NEARLY_ALL = 0.8

_Row = Located[list[str]]


@dataclass
class ConllSentence:
    """One sentence of a CoNLL file, with a row of columns for each token."""

    heading: str | None = None
    """The rest of the -DOCSTART- line, if the sentence opens a document."""
    rows: list[_Row] = field(default_factory=list)

    @property
    def tokens(self) -> list[str]:
        return [row.value[0] for row in self.rows]

    @property
    def tags(self) -> list[str]:
        return [row.value[-1].strip() for row in self.rows]


def read_conll_sentences(path: Path, decoder: TextDecoder | None = None) -> Iterator[ConllSentence]:
    """Yield a CoNLL file's sentences, with tokens from the first column and tags from the last."""
    sentence = ConllSentence()
    for number, line in enumerate(read_lines_with_any_newline(path, decoder), start=1):
        if line.strip() and not line.startswith(DOCUMENT_START):
            sentence.rows.append(Located(f"{path}:{number}", _split_conll_line(line)))
            continue
        if sentence.rows:
            yield sentence
            sentence = ConllSentence()
        if line.strip():
            sentence.heading = line.removeprefix(DOCUMENT_START).strip()
    if sentence.rows:
        yield sentence


def _split_conll_line(line: str) -> list[str]:
    """Split a CoNLL line into columns at its tabs or, if it has none, at its spaces."""
    line = line.strip("\r\n\t \ufeff")
    return line.split("\t") if "\t" in line else list(filter(None, line.split(" "))) or [""]


def looks_like_conll(lines: Sequence[str]) -> bool:
    """Tell whether a file's first lines look like CoNLL, with an IOB tag in the same column.

    Prose has that only by chance.
    """
    rows = [_split_conll_line(line) for line in lines if not line.startswith(("#", DOCUMENT_START))]
    last = [row[-1] if len(row) > 1 else "" for row in rows]
    is_tabbed = any("\t" in line for line in lines)
    for column in [last, *list(zip(*rows, strict=False))[1:]]:
        has_prefix = any("-" in tag for tag in column)
        is_telling = column.count("O") > (0 if has_prefix else 3) or (is_tabbed and has_prefix)
        if is_telling and all(TAG.fullmatch(tag.strip()) for tag in column):
            return True
    return False


def read_conll(file: InputFile) -> Iterator[AnnotatedText]:
    """Read a CoNLL file, and yield each sentence as a separate text with its entities."""
    path = file.path
    blocks = [sentence.rows for sentence in read_conll_sentences(path, file.decoder)]
    if not blocks:
        return
    if len(blocks[0]) > 1 and _TAG_HEADER.fullmatch(blocks[0][0].value[-1].casefold()):
        del blocks[0][0]
    uncommented = [[row for row in rows if not row.value[0].startswith("#")] for rows in blocks]
    layout = _ConllColumnLayout.infer(uncommented if any(uncommented) else blocks)
    kept = ([row for row in rows if not layout.is_comment(row.value)] for rows in blocks)
    for number, rows in enumerate(filter(None, kept), start=1):
        yield layout.read(rows, f"{path.name}#{number}")
    starts = {tag[2:] for tag in layout.tags_seen if tag.startswith("B-")}
    if any(tag.startswith("I-") and tag[2:] not in starts for tag in layout.tags_seen):
        log.info("%s: entities start with I-, which conlleval's rules allow and we follow", path)


@dataclass(frozen=True)
class _ConllColumnLayout:
    """The positions of the columns that hold the token and the tags, in one CoNLL file."""

    width: int
    token: int
    tag: int
    other_tags: Sequence[int]
    tags_seen: frozenset[str]

    @classmethod
    def infer(cls, blocks: list[list[_Row]]) -> "_ConllColumnLayout":
        rows = [row for rows in blocks for row in rows]
        # A space in a label or a token adds a column, so go by the lines that are tagged O.
        plain = [row for row in rows if "O" in row.value[1:]] or rows
        width = Counter(len(row.value) for row in plain).most_common(1)[0][0]
        full_rows = (row.value[:width] for row in rows if len(row.value) >= width)
        columns = list(zip(*full_rows, strict=True))
        if not (tagged := _find_entity_tag_columns(columns)):
            raise UsageError(
                f"{rows[0].location}: expected a token and its tag, such as B-PER or O, on each "
                "line; if this is CoNLL-U or another format, export it as CoNLL 2002"
            )
        # Of several columns the last is read, unless it is a sparser one of nested entities.
        counts = {index: sum(tag != "O" for tag in columns[index]) for index in tagged}
        tag = [i for i in tagged if counts[i] >= _NEARLY_ALL * max(counts.values())][-1]
        others = [index for index in range(width) if index not in tagged]
        words = (
            i
            for i in others
            if not _is_token_number_column(columns[i]) and not _is_sentence_id_column(blocks, i)
        )
        tagged.remove(tag)
        return cls(width, next(words, others[0]), tag, tagged, frozenset(columns[tag]) - {""})

    def is_comment(self, columns: list[str]) -> bool:
        """Tell whether a CoNLL line is a comment like "# id = 4", not a tagged "#" token."""
        tag = columns[self.tag].strip() if len(columns) > self.tag else ""
        has_tag = TAG.fullmatch(tag) or tag in self.tags_seen
        has_words = columns[0] == "#" and len(columns) > self.width and "-" not in tag
        return columns[0].startswith("#") and ("=" in columns[2:3] or has_words or not has_tag)

    def read(self, rows: list[_Row], name: str) -> AnnotatedText:
        article = AnnotatedText(name, "", location=rows[0].location)
        fitted = [self._fit(row, article) for row in rows]
        tokens = Tokens.unescape([columns[self.token] for columns in fitted])
        article.text = tokens.text
        locations = [row.location for row in rows]
        add_entities_from_iob_tags(
            article, tokens, [columns[self.tag] for columns in fitted], locations
        )
        for index in self.other_tags:
            for first, _, _ in decode_iob_tags(
                [normalise_iob_tag(columns[index]) for columns in fitted]
            ):
                detail = f"only column {self.tag + 1} is read"
                article.pass_over(f"entities in column {index + 1}", locations[first], detail)
        return article

    def _fit(self, row: _Row, article: AnnotatedText) -> list[str]:
        """Pad or merge a CoNLL line's columns, so that it has as many as the other lines."""
        columns = [cell.strip() or cell for cell in row.value]
        if (extra := len(columns) - self.width) > 0:
            is_in_token = TAG.fullmatch(columns[-1]) and not TAG.fullmatch(columns[self.tag])
            at = self.token if is_in_token else self.width - 1
            columns[at : at + extra + 1] = [" ".join(columns[at : at + extra + 1])]
        if len(columns) > max(self.token, self.tag):
            return columns + [""] * (self.width - len(columns))
        fitted = [""] * self.width
        fitted[self.tag] = columns.pop() if TAG.fullmatch(columns[-1]) else ""
        fitted[self.token] = columns[min(self.token, len(columns) - 1)] if columns else ""
        if not (fitted[self.tag] and fitted[self.token]):
            article.pass_over("lines without a token or a tag", row.location)
            fitted[self.tag] = ""
        return fitted


def _find_entity_tag_columns(columns: Sequence[Sequence[str]]) -> list[int]:
    """Return the indexes of the CoNLL columns that hold entity tags, such as B-PER.

    A column of phrase chunk tags, such as B-NP, counts only if there is no other.
    """

    def is_mostly(cells: Sequence[str], pattern: re.Pattern[str]) -> bool:
        fitting = sum(bool(pattern.fullmatch(cell.strip())) for cell in cells)
        return bool(cells) and fitting >= _NEARLY_ALL * len(cells)

    indexes = range(len(columns))
    tagged = [i for i in indexes if is_mostly(columns[i], TAG)]
    if len(tagged) == len(columns):  # The tokens look like tags too, as in "B-cell O".
        tagged = tagged[1:]
    entity_tags = {i: [tag for tag in columns[i] if tag != "O"] for i in tagged}
    named = [i for i in tagged if not is_mostly(entity_tags[i], _PHRASES)]
    unprefixed = [i for i in indexes[1:] if {"O", "o"} & {*columns[i]} or len(columns) == 2]
    return named or tagged[-1:] or unprefixed[-1:]


def _is_token_number_column(column: Sequence[str]) -> bool:
    return all(map(_POSITION.fullmatch, column))


def _is_sentence_id_column(blocks: list[list[_Row]], index: int) -> bool:
    """Tell whether a CoNLL column is a sentence or document id, repeated for every token."""
    values = [{tuple(row.value[index : index + 1]) for row in rows} for rows in blocks if rows[1:]]
    return bool(values) and all(len(distinct) == 1 for distinct in values)


def write_conll(articles: Iterable[AnnotatedText], path: Path, losses: Losses) -> None:
    """Write annotated texts as CoNLL with IOB2 tags, splitting at spaces and mention edges."""
    with path.open("w", encoding="utf-8", newline="") as file:
        for article in articles:
            tagged = list(_tokenise_with_iob_tags(article, losses))
            file.writelines([*(f"{token}\t{tag}\n" for token, tag in tagged), "\n"])
            losses["ids of documents"] += 1
            losses["empty texts"] += not article.text
            losses["relations, events and labels"] += len(article.frames)
            tokens = [token for token, _ in tagged]
            losses["the spacing of texts"] += " ".join(tokens) != article.text
            losses["words that mean something else in CoNLL"] += not all(
                map(_is_safe_conll_token, tokens)
            )


def _is_safe_conll_token(token: str) -> bool:
    is_marked = token.startswith(DOCUMENT_START) or token != token.strip().strip("\ufeff")
    return not is_marked and undo_treebank_escapes(token) == token


def _tokenise_with_iob_tags(article: AnnotatedText, losses: Losses) -> Iterator[tuple[str, str]]:
    """Yield a text's tokens with IOB2 tags. Of overlapping mentions, the earlier or longer wins."""
    position = 0
    text = article.text
    spans = [(annotation.mention.span or (0, 0), annotation) for annotation in article.annotations]
    for (start, end), annotation in sorted(spans, key=lambda entry: (entry[0][0], -entry[0][1])):
        if start < position:
            losses["mentions that overlap another"] += 1
            continue
        has_details = annotation.mention.ids or annotation.attributes
        losses["concept ids, attributes and confidence"] += bool(has_details)
        losses["the gaps in discontinuous mentions"] += bool(annotation.mention.fragments)
        yield from ((token, "O") for token in WORD.findall(text[position:start]))
        for index, token in enumerate(WORD.findall(text[start:end])):
            yield token, f"{'I' if index else 'B'}-{' '.join(annotation.type.split())}"
        position = end
    yield from ((token, "O") for token in WORD.findall(text[position:]))
