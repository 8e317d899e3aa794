"""Read and write PubTator: a title, an abstract, and a line for each mention and relation."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path

from spanwise.core.errors import UsageError
from spanwise.core.mention import Mention, Span
from spanwise.core.text.sentences import sentence_starts
from spanwise.io.located import Located
from spanwise.io.standoff.annotations import (
    Annotation,
    Article,
    Link,
    Losses,
    concept_ids,
    join_ids,
    split_ids,
)
from spanwise.io.standoff.offsets import check_offsets
from spanwise.io.syntax.rows import rows

PASSAGE = re.compile(r"([^|\t]+)\|([ta])\|(.*)", re.S)
_LAYOUT = "a PubTator line: PMID|t|title, PMID|a|abstract, or a mention or relation after those"
_FIFTH_COLUMN = "novel"
_BREAKS = re.compile(r"[\t\r\n]")


def read_pubtator(path: Path, encoding: str | None = None) -> list[Article]:
    articles: list[Article] = []
    latest = dict[str, Article]()
    mentions = []
    for row in rows(path, "\t", encoding=encoding):
        passage = PASSAGE.fullmatch("\t".join(row.value))
        if passage and passage[2] == "t":
            latest[passage[1]] = Article(passage[1], passage[3], location=row.location)
            articles.append(latest[passage[1]])
        elif passage or not articles:
            if not passage or passage[1] not in latest:
                raise UsageError(
                    f"{row.location}: expected {_LAYOUT}; check that the file is whole"
                )
            latest[passage[1]].text += f" {passage[3]}" if passage[3] else ""
        else:
            with articles[-1].passing_over_odd(row.location, _LAYOUT):
                if row.value[1].isdigit():
                    mentions.append((latest[row.value[0]], row))
                else:
                    latest[row.value[0]].links.append(_read_link(row))
    for article, row in mentions:  # Read these last, as relations show how ids split.
        with article.passing_over_odd(row.location, _LAYOUT):
            article.annotations += annotations_in(article, row.value[1:], row.location)
    return articles


def _read_link(row: Located[list[str]]) -> Link:
    _, label, first, second, *more = row.value
    extra = {_FIFTH_COLUMN: more[0]} if more and more[0] else {}
    return Link(label, first.strip(), second.strip(), extra, row.location)


def annotations_in(article: Article, columns: list[str], location: str) -> list[Annotation]:
    """Read a mention line. A composite mention also gives an annotation for each name in it."""
    start, end, said, kind, stated, names = (*columns, "", "")[:6]
    ids = split_ids(stated, article.links)
    found = check_offsets(article.text, said, (int(start), int(end)), ids=concept_ids(ids))
    whole = article.accept(found, location)
    parts = [
        _find_composite_part(article.text, whole, name, concept_ids([concept]))
        for name, concept in zip(names.split("|"), ids, strict=False)
        if name
    ]
    return [Annotation(kind, mention, location=location) for mention in (whole, *parts)]


def _find_composite_part(text: str, whole: Mention, name: str, ids: tuple[str, ...]) -> Mention:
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


def write_pubtator(articles: Iterable[Article], path: Path, losses: Losses) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for article in articles:
            file.writelines(f"{line}\n" for line in [*_article_lines(article, losses), ""])


def _article_lines(article: Article, losses: Losses) -> Iterator[str]:
    name = re.sub(r"[|\t\r\n\ufeff]", "_", article.id) or "_"
    losses["characters in ids"] += name != article.id
    text = _BREAKS.sub(" ", article.text)
    losses["tabs and line breaks, which become spaces"] += text != article.text
    losses["other columns and statuses"] += any(
        each != ("pmid", name) for each in article.meta.items()
    )
    cut = next((at for at in sentence_starts(text) if text[at - 1] == " "), len(text) + 1)
    yield from (f"{name}|t|{text[: cut - 1]}", f"{name}|a|{text[cut:]}")

    # Relations join concepts, so a mention that has none becomes one of its own.
    pairs = [(*pair, frame) for frame in article.frames for pair in frame.pairs()]
    related = {each for first, _, second, _ in pairs for each in (first, second)}
    ids = {
        each: each.mention.ids or ((f"T{number}",) if each in related else ())
        for number, each in enumerate(article.annotations, start=1)
    }
    names = _composites(article.annotations)
    for each, its in ids.items():
        mention = each.mention
        losses["attributes"] += len(each.attributes)
        if not any(each in parts for parts in names.values()):
            losses["the gaps in discontinuous mentions"] += bool(mention.fragments)
            columns = [name, mention.start, mention.end, mention.text, each.type, join_ids(its)]
            if each in names:
                columns.append("|".join(part.mention.words if part else "" for part in names[each]))
            yield _line(columns)
    for frame in article.frames:
        frame.count_losses_as_pairs(losses)
        losses["attributes"] += len(frame.attributes.keys() - {_FIFTH_COLUMN})
    for first, label, second, frame in pairs:
        fifth = [value for key, value in frame.attributes.items() if key == _FIFTH_COLUMN]
        yield from (
            _line([name, label, *each, *fifth]) for each in product(ids[first], ids[second])
        )


def _composites(annotations: Sequence[Annotation]) -> dict[Annotation, list[Annotation | None]]:
    """Map each composite mention to its discontinuous parts: one, or None, for each of its ids."""
    found: dict[Annotation, list[Annotation | None]] = {}
    for part in (
        each for each in annotations if each.mention.fragments and len(each.mention.ids) == 1
    ):
        (concept,) = part.mention.ids
        (start, end) = part.mention.span or (0, 0)
        for whole in annotations:
            (left, right) = whole.mention.span or (0, 0)
            ids = whole.mention.ids
            if (
                whole.type == part.type
                and concept in ids
                and left <= start
                and end <= right
                and not whole.mention.fragments
            ):
                slots = found.setdefault(whole, [None] * len(ids))
                slots[ids.index(concept)] = slots[ids.index(concept)] or part
                break
    return found


def _line(columns: Iterable[object]) -> str:
    return "\t".join(_BREAKS.sub(" ", str(column)) for column in columns)
