"""Read and write PubTator: a title, an abstract, and a line for each mention and relation."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path

from spanwise.core.errors import UsageError
from spanwise.core.mention import Mention, Span
from spanwise.core.text.sentences import sentence_starts
from spanwise.io.input_file import InputFile
from spanwise.io.located import Located
from spanwise.io.standoff.annotations import (
    AnnotatedText,
    Annotation,
    ConceptRelation,
    Losses,
    clean_concept_ids,
    join_concept_ids,
    split_concept_ids,
)
from spanwise.io.standoff.offsets import check_offsets
from spanwise.io.syntax.rows import read_delimited_lines
from spanwise.io.text import TextDecoder

_PASSAGE = re.compile(r"([^|\t]+)\|([ta])\|(.*)", re.S)
_LAYOUT = "a PubTator line: PMID|t|title, PMID|a|abstract, or a mention or relation after those"
_FIFTH_COLUMN = "novel"
_BREAKS = re.compile(r"[\t\r\n]")


def looks_like_pubtator(lines: Sequence[str]) -> bool:
    return bool(re.match(r"[^|\t]+\|t\|", lines[0]))


def read_pubtator_input(file: InputFile) -> list[AnnotatedText]:
    """Read a user's PubTator file, and treat each numeric document id as a PubMed id."""
    articles = read_pubtator(file.path, file.decoder)
    for article in articles:
        if article.id.isdigit():
            article.meta["pmid"] = article.id
    return articles


def read_pubtator(path: Path, decoder: TextDecoder | None = None) -> list[AnnotatedText]:
    articles: list[AnnotatedText] = []
    latest = dict[str, AnnotatedText]()
    mentions = []
    for row in read_delimited_lines(path, "\t", decoder=decoder):
        passage = _PASSAGE.fullmatch("\t".join(row.value))
        if passage and passage[2] == "t":
            latest[passage[1]] = AnnotatedText(passage[1], passage[3], location=row.location)
            articles.append(latest[passage[1]])
        elif passage or not articles:
            if not passage or passage[1] not in latest:
                raise UsageError(
                    f"{row.location}: expected {_LAYOUT}; check that the file is whole"
                )
            latest[passage[1]].text += f" {passage[3]}" if passage[3] else ""
        else:
            with articles[-1].skipping_malformed(row.location, _LAYOUT):
                if row.value[1].isdigit():
                    mentions.append((latest[row.value[0]], row))
                else:
                    latest[row.value[0]].links.append(_read_pubtator_relation(row))
    for article, row in mentions:  # Read these last, as relations show how ids split.
        with article.skipping_malformed(row.location, _LAYOUT):
            article.annotations += read_pubtator_mention_line(article, row.value[1:], row.location)
    return articles


def _read_pubtator_relation(row: Located[list[str]]) -> ConceptRelation:
    _, label, first, second, *more = row.value
    extra = {_FIFTH_COLUMN: more[0]} if more and more[0] else {}
    return ConceptRelation(label, first.strip(), second.strip(), extra, row.location)


def read_pubtator_mention_line(
    article: AnnotatedText, columns: list[str], location: str
) -> list[Annotation]:
    """Read a PubTator mention line as an annotation, plus one for each part of a composite."""
    start, end, said, kind, joined_ids, names = (*columns, "", "")[:6]
    ids = split_concept_ids(joined_ids, article.links)
    checked = check_offsets(article.text, said, (int(start), int(end)), ids=clean_concept_ids(ids))
    whole = article.accept(checked, location)
    parts = [
        _locate_part_of_composite_mention(article.text, whole, name, clean_concept_ids([concept]))
        for name, concept in zip(names.split("|"), ids, strict=False)
        if name
    ]
    return [Annotation(kind, mention, location=location) for mention in (whole, *parts)]


def _locate_part_of_composite_mention(
    text: str, whole: Mention, name: str, ids: tuple[str, ...]
) -> Mention:
    """Find a name within a composite mention, as "renal failure" in "renal and liver failure"."""
    position, end = whole.span or (0, 0)
    words = name.split(" ")
    fragments = list[Span]()
    while words:
        runs = (" ".join(words[:count]) for count in range(len(words), 0, -1))
        run = next((run for run in runs if run and run in text[position:end]), None)
        if run is None:
            return Mention(text=name, ids=ids)
        start = text.index(run, position)
        position = start + len(run)
        words = words[run.count(" ") + 1 :]
        fragments.append((start, position))
    return Mention.at(text, *fragments, ids=ids)


def write_pubtator(articles: Iterable[AnnotatedText], path: Path, losses: Losses) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for article in articles:
            file.writelines(f"{line}\n" for line in [*_render_pubtator_lines(article, losses), ""])


def _render_pubtator_lines(article: AnnotatedText, losses: Losses) -> Iterator[str]:
    name = re.sub(r"[|\t\r\n\ufeff]", "_", article.id) or "_"
    losses["characters in ids"] += name != article.id
    text = _BREAKS.sub(" ", article.text)
    losses["tabs and line breaks, which become spaces"] += text != article.text
    losses["other columns and statuses"] += article.meta not in ({}, {"pmid": name})
    cut = next((at for at in sentence_starts(text) if text[at - 1] == " "), len(text) + 1)
    yield from (f"{name}|t|{text[: cut - 1]}", f"{name}|a|{text[cut:]}")

    # Relations join concepts, so a mention that has none becomes one of its own.
    pairs = [(*pair, frame) for frame in article.frames for pair in frame.pairs()]
    related = {end for first, _, second, _ in pairs for end in (first, second)}
    ids = {
        annotation: annotation.mention.ids or ((stand_in,) if annotation in related else ())
        for annotation, stand_in in article.name_annotations().items()
    }
    names = _find_composite_mentions(article.annotations)
    for annotation, concepts in ids.items():
        mention = annotation.mention
        losses["attributes"] += len(annotation.attributes)
        if not any(annotation in parts for parts in names.values()):
            losses["the gaps in discontinuous mentions"] += bool(mention.fragments)
            columns = [name, mention.start, mention.end, mention.text, annotation.type]
            columns.append(join_concept_ids(concepts))
            if annotation in names:
                words = (part.mention.words if part else "" for part in names[annotation])
                columns.append("|".join(words))
            yield _join_with_tabs(columns)
    for frame in article.frames:
        frame.count_losses_as_pairs(losses)
        losses["attributes"] += len(frame.attributes.keys() - {_FIFTH_COLUMN})
    for first, label, second, frame in pairs:
        fifth = [value for key, value in frame.attributes.items() if key == _FIFTH_COLUMN]
        for ends in product(ids[first], ids[second]):
            yield _join_with_tabs([name, label, *ends, *fifth])


def _find_composite_mentions(
    annotations: Sequence[Annotation],
) -> dict[Annotation, list[Annotation | None]]:
    """Map each composite mention, such as "renal and liver failure", to its discontinuous parts.

    There is one part, or None, for each of its concept ids.
    """
    composites: dict[Annotation, list[Annotation | None]] = {}
    continuous = [whole for whole in annotations if not whole.mention.fragments]
    for part in annotations:
        if not part.mention.fragments or len(part.mention.ids) != 1:
            continue
        (concept,) = part.mention.ids
        start, end = part.mention.span or (0, 0)
        for whole in continuous:
            left, right = whole.mention.span or (0, 0)
            ids = whole.mention.ids
            if whole.type == part.type and concept in ids and left <= start and end <= right:
                slots = composites.setdefault(whole, [None] * len(ids))
                slots[ids.index(concept)] = slots[ids.index(concept)] or part
                break
    return composites


def _join_with_tabs(columns: Iterable[object]) -> str:
    return "\t".join(_BREAKS.sub(" ", str(column)) for column in columns)
