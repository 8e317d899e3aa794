"""PubTator: a title line and an abstract line, then a line for each mention and each relation."""

import re
from pathlib import Path

from spanwise.core.document import Mention, Span
from spanwise.formats.annotations import Annotation, Article, Link, anchored, concept_ids
from spanwise.formats.rows import expecting, rows

_PASSAGE = re.compile(r"([^|\t]+)\|([ta])\|(.*)", re.S)
_LAYOUT = "a PubTator line: PMID|t|title, PMID|a|abstract, or a mention or relation after those"


def read_pubtator(path: Path, joiner: str) -> list[Article]:
    articles: dict[str, Article] = {}
    for row in rows(path, "\t"):
        with expecting(row.place, _LAYOUT):
            if passage := _PASSAGE.fullmatch("\t".join(row.value)):
                name, part, text = passage.groups()
                if part == "t":
                    articles[name] = Article(name, text)
                elif text:
                    articles[name].text += f" {text}"
            elif row.value[1].isdigit():
                article = articles[row.value[0]]
                article.annotations += annotations_in(article.text, row.value[1:], joiner)
            else:
                name, label, first, second, *_ = row.value
                articles[name].links.append(Link(label, first.strip(), second.strip()))
    return list(articles.values())


def annotations_in(text: str, columns: list[str], joiner: str) -> list[Annotation]:
    """A mention line's annotation and, for a composite mention, one for each name within it."""
    start, end, said, kind, ids, names = (*columns, "", "")[:6]
    whole = anchored(text, said, (int(start), int(end)), ids=concept_ids(ids, joiner))
    parts = [
        _part(text, whole, name, concept_ids(concept, joiner))
        for name, concept in zip(names.split("|"), ids.split(joiner), strict=False)
        if name
    ]
    return [Annotation(kind, mention) for mention in (whole, *parts)]


def _part(text: str, whole: Mention, name: str, ids: tuple[str, ...]) -> Mention:
    """Such as "renal failure" within "renal and liver failure", in as few fragments as it takes."""
    position, end = whole.span or (0, 0)
    words, fragments = name.split(" "), list[Span]()
    while words:
        runs = (" ".join(words[:count]) for count in range(len(words), 0, -1))
        run = next((run for run in runs if run and run in text[position:end]), None)
        if run is None:
            return Mention(text=name, ids=ids)
        start = text.index(run, position)
        position, words = start + len(run), words[run.count(" ") + 1 :]
        fragments.append((start, position))
    return Mention.at(text, *fragments, ids=ids)
