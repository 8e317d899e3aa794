"""Read XML that holds PubMed's citations, or full texts in JATS."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from spanwise.core.errors import UsageError
from spanwise.core.identity import DELETED, PMID_VERSION, REVISED
from spanwise.io.literature import jats, tagged
from spanwise.io.located import Located
from spanwise.io.prose.markup import line_of
from spanwise.io.syntax.xml import Element, elements_in

_DELETED = "DeleteCitation"
_TAGS = ("PubmedArticle", "PubmedBookArticle", "article", _DELETED)
_NO_LABEL = ("UNLABELLED", "UNLABELED")


def read_articles(path: Path, encoding: str | None) -> Iterator[Located[dict[str, Any]]]:
    """Yield the keys of a document for each citation or article, and for each deletion."""
    number = 0
    for number, element in enumerate(elements_in(path, _TAGS, encoding), start=1):
        if element.tag == _DELETED:
            for pmid in element.iterfind("PMID"):
                deleted = {"pmid": line_of(pmid), PMID_VERSION: _version(pmid), DELETED: True}
                yield Located(f"{path}, {_DELETED}", {"id": line_of(pmid), "text": ""} | deleted)
        else:
            read = jats.read_article if element.tag == "article" else _read_citation
            yield Located(f"{path}, article {number}", read(element))
    if not number:
        raise UsageError(f"{path} is not PubMed, JATS or BioC XML; save its text in another form")


def _read_citation(article: Element) -> dict[str, Any]:
    def first(*paths: str) -> str:
        return next(filter(None, (line_of(article.find(path)) for path in paths)), "")

    jats.to_markup(article)
    title = first(".//ArticleTitle", ".//BookTitle")
    vernacular = first(".//VernacularTitle")
    if vernacular and title.rstrip(".") in ("", "[Not Available]"):
        title, vernacular = vernacular, ""
    parts = article.findall(".//Abstract/AbstractText") or article.findall(
        ".//OtherAbstract[1]/AbstractText"
    )
    return tagged.to_document(
        title,
        ((_label(part), line_of(part)) for part in parts),
        date=first(".//PubDate/Year", ".//PubDate/MedlineDate"),
        pmid=first(".//PMID"),
        journal=first(".//Journal/Title"),
        doi=first("./*/ArticleIdList/ArticleId[@IdType='doi']", ".//ELocationID[@EIdType='doi']"),
        pmcid=first("./*/ArticleIdList/ArticleId[@IdType='pmc']"),
        vernacular_title=vernacular,
        mesh=[line_of(each) for each in article.iterfind(".//MeshHeading/DescriptorName")],
    ) | {
        PMID_VERSION: _version(article.find(".//PMID")),
        REVISED: "-".join(line_of(part).zfill(2) for part in article.iterfind("./*/DateRevised/*")),
    }


def _version(pmid: Element | None) -> int:
    stated = "" if pmid is None else pmid.get("Version", "")
    return int(stated) if stated.isdecimal() else 1


def _label(part: Element) -> str:
    label = part.get("Label", "")
    return "" if label.upper() in _NO_LABEL else label
