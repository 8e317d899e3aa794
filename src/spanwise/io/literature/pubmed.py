"""Read XML that holds PubMed's citations, or full texts in JATS."""

from collections.abc import Iterator
from typing import Any

from spanwise.core.errors import UsageError
from spanwise.core.identity import DELETED, PMID_VERSION, REVISED
from spanwise.io.input_file import InputFile
from spanwise.io.literature import jats, tagged
from spanwise.io.located import Located
from spanwise.io.prose.markup import markup_to_text_line
from spanwise.io.syntax.xml import Element, iter_xml_elements

_DELETED = "DeleteCitation"
_TAGS = ("PubmedArticle", "PubmedBookArticle", "article", _DELETED)
_NO_LABEL = ("UNLABELLED", "UNLABELED")


def read_pubmed_xml(file: InputFile) -> Iterator[Located[dict[str, Any]]]:
    """Yield a document's fields for each citation, article or deletion in PubMed or JATS XML."""
    path, number = file.path, 0
    for number, element in enumerate(iter_xml_elements(path, _TAGS, file.decoder), start=1):
        if element.tag == _DELETED:
            for pmid in element.iterfind("PMID"):
                name, version = markup_to_text_line(pmid), _read_pmid_version(pmid)
                keys = {"id": name, "text": "", "pmid": name, PMID_VERSION: version, DELETED: True}
                yield Located(f"{path}, {_DELETED}", keys)
        else:
            read = jats.read_jats_article if element.tag == "article" else _read_pubmed_citation
            yield Located(f"{path}, article {number}", read(element))
    if not number:
        raise UsageError(f"{path} is not PubMed, JATS or BioC XML; save its text in another form")


def _read_pubmed_citation(article: Element) -> dict[str, Any]:
    def find_text(*paths: str) -> str:
        return next(filter(None, (markup_to_text_line(article.find(path)) for path in paths)), "")

    jats.convert_jats_to_html_tags(article)
    title = find_text(".//ArticleTitle", ".//BookTitle")
    vernacular = find_text(".//VernacularTitle")
    if vernacular and title.rstrip(".") in ("", "[Not Available]"):
        title, vernacular = vernacular, ""
    parts = article.findall(".//Abstract/AbstractText")
    parts = parts or article.findall(".//OtherAbstract[1]/AbstractText")
    return tagged.citation_to_document_fields(
        title,
        ((_read_abstract_section_label(part), markup_to_text_line(part)) for part in parts),
        date=find_text(".//PubDate/Year", ".//PubDate/MedlineDate"),
        pmid=find_text(".//PMID"),
        journal=find_text(".//Journal/Title"),
        doi=find_text(
            "./*/ArticleIdList/ArticleId[@IdType='doi']", ".//ELocationID[@EIdType='doi']"
        ),
        pmcid=find_text("./*/ArticleIdList/ArticleId[@IdType='pmc']"),
        vernacular_title=vernacular,
        mesh=[
            markup_to_text_line(heading)
            for heading in article.iterfind(".//MeshHeading/DescriptorName")
        ],
    ) | {
        PMID_VERSION: _read_pmid_version(article.find(".//PMID")),
        REVISED: "-".join(
            markup_to_text_line(part).zfill(2) for part in article.iterfind("./*/DateRevised/*")
        ),
    }


def _read_pmid_version(pmid: Element | None) -> int:
    version = "" if pmid is None else pmid.get("Version", "")
    return int(version) if version.isdecimal() else 1


def _read_abstract_section_label(part: Element) -> str:
    label = part.get("Label", "")
    return "" if label.upper() in _NO_LABEL else label
