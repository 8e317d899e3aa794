"""Read PubMed's citations, and PubMed Central's full texts in JATS."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from spanwise.formats.located import Located
from spanwise.formats.prose.markup import Markup
from spanwise.formats.syntax.xml import elements_in

ARTICLES = ("PubmedArticle", "PubmedBookArticle", "article")

_PLAIN = Markup(blocks=())
_JATS = Markup(
    blocks={
        "p",
        "title",
        "caption",
        "tr",
        "list-item",
        "disp-formula",
        "table-wrap",
        "fig",
        "term",
    },
    skipped={"ref-list", "tex-math", "object-id"},
    marks={"td": " | ", "th": " | ", "break": " "},
)


def read_articles(path: Path) -> Iterator[Located[dict[str, Any]]]:
    """Yield each article's id and text, with its journal, year and DOI where they are known."""
    for number, article in enumerate(elements_in(path, ARTICLES), start=1):
        found = _full_text(article) if article.tag == "article" else _citation(article)
        stated = {key: value for key, value in found.items() if value or key == "text"}
        yield Located(f"{path}, article {number}", stated)


def _citation(article: Element) -> dict[str, str]:
    title = _first(article, ".//ArticleTitle") or _first(article, ".//BookTitle")
    sections = (
        ": ".join(filter(None, [each.get("Label"), _PLAIN.text_of(each)]))
        for each in article.iterfind(".//Abstract/AbstractText")
    )
    return {
        "id": _first(article, ".//PMID"),
        "text": "\n\n".join(filter(None, [title, *sections])),
        "journal": _first(article, ".//Journal/Title"),
        "year": _first(article, ".//PubDate/Year"),
        "doi": _first(article, "./*/ArticleIdList/ArticleId[@IdType='doi']"),
    }


def _full_text(article: Element) -> dict[str, str]:
    def known_as(kind: str) -> str:
        return _first(article, f"./front//article-id[@pub-id-type='{kind}']")

    parts = (
        "front//title-group/article-title",
        "front//abstract",
        "body",
        "floats-group",
        "back/app-group",
    )
    pmc = (known_as("pmc") or known_as("pmcid")).removeprefix("PMC")
    return {
        "id": f"PMC{pmc}" if pmc else known_as("pmid") or known_as("doi"),
        "text": _JATS.text_of(*(each for part in parts for each in article.iterfind(part))),
        "pmid": known_as("pmid"),
        "journal": _first(article, "./front//journal-title"),
        "year": _first(article, "./front//pub-date/year"),
        "doi": known_as("doi"),
    }


def _first(article: Element, path: str) -> str:
    return _PLAIN.text_of(*article.findall(path)[:1])
