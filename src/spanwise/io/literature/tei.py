"""Read articles in TEI, as GROBID writes them from PDFs."""

from collections.abc import Iterator
from typing import Any

from lxml import etree

from spanwise.io.input_file import InputFile
from spanwise.io.located import Located
from spanwise.io.prose.markup import markup_to_paragraphs, markup_to_text_line
from spanwise.io.sections import join_paragraphs
from spanwise.io.syntax.xml import Element, iter_xml_elements

_PARTS = {
    "teiHeader//titleStmt/title": "Title",
    "teiHeader//abstract": "Abstract",
    "text/body/figure": "Figures and tables",
    "text/body/note": "Notes",
    "text/back/div[@type='annex']": "Appendix",
    "text/back/div[@type='acknowledgement']": "Acknowledgements",
    "text/back/div": "",
}
"""The path of each part of an article besides its body, with the name that its section gets."""
_BEFORE_BODY = 2
_TAGS = dict.fromkeys(("figDesc", "formula", "item", "l", "note"), "p") | {
    "row": "tr",
    "cell": "td",
}
_RENDERINGS = {"superscript": "sup", "subscript": "sub"}


def read_tei(file: InputFile) -> Iterator[Located[dict[str, Any]]]:
    for number, article in enumerate(iter_xml_elements(file.path, ["TEI"], file.decoder), start=1):
        keys = _read_article(article)
        name = keys["doi"] or str(file.path) + f"#{number}" * (number > 1)
        yield Located(f"{file.path}, article {number}", {"id": name} | keys)


def _read_article(article: Element) -> dict[str, Any]:
    def find_text(path: str) -> str:
        return markup_to_text_line(article.find(f"teiHeader//sourceDesc//{path}"))

    dates = article.xpath("teiHeader//sourceDesc//imprint/date/@when")
    keys = {
        "doi": find_text("idno[@type='DOI']"),
        "pmid": find_text("idno[@type='PMID']"),
        "journal": find_text("monogr/title[@level='j']"),
        "year": str(dates[0])[:4] if dates else "",
    }
    etree.strip_elements(article, "listBibl", with_tail=False)
    whole = etree.Element("article")
    for path, name in _PARTS.items():
        etree.SubElement(whole, "section", name=name).extend(article.findall(path))
    whole.insert(_BEFORE_BODY, body := etree.Element("section"))
    body.extend(article.findall("text/body"))
    for element in whole.iter():
        _convert(element)
    return join_paragraphs(markup_to_paragraphs(whole)) | keys


def _convert(element: Element) -> None:
    """Give an element its tag in `markup`. GROBID nests no section, but numbers its heading."""
    parent = element.getparent()
    if element.tag == "head" and parent is not None and parent.tag == "div":
        element.tag = "heading"
        element.set("level", str(element.get("n", "").strip(".").count(".") + 1))
    elif element.tag == "head":
        element.tag = "p"
    elif element.tag == "label" and parent is not None and parent.find("p") is not None:
        element.clear(keep_tail=True)  # The figure's heading has it too.
    elif element.tag in ("s", "lb", "label"):
        element.tag, element.text = "span", f" {element.text or ''}"
    elif element.tag == "ref" and element.get("type") in ("bibr", "foot"):
        element.tag = "cite"
    elif element.tag == "hi":
        element.tag = _RENDERINGS.get(element.get("rend", ""), "span")
    else:
        element.set("colspan", element.get("cols", ""))
        element.tag = _TAGS.get(str(element.tag), element.tag)
