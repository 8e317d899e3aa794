"""Read an article in JATS, the XML of PubMed Central and most publishers."""

from typing import Any

from lxml import etree

from spanwise.formats.prose.formulas import mathml_to_text, tex_to_text
from spanwise.formats.prose.markup import line_of, paragraphs_of
from spanwise.formats.sections import join_paragraphs
from spanwise.formats.syntax.xml import Element

_PARTS = {
    "front//title-group/article-title": "Title",
    "front//abstract": "Abstract",
    "body": "",
    "floats-group": "Figures and tables",
    "back/app-group": "Appendix",
}
"""These parts of an article are read. Each is a section with this name."""
_BLOCKS = (
    *("article-title", "attrib", "caption", "code", "def", "disp-formula", "disp-quote", "fig"),
    *("fn", "list-item", "preformat", "speaker", "table-wrap", "term", "title", "verse-line"),
)
_TAGS = dict.fromkeys(_BLOCKS, "p") | {"th": "td", "strike": "s"}
_SKIPPED = ("ref-list", "object-id", "alt-text")
_CITED = ("bibr", "fn", "table-fn", "aff", "author-notes", "corresp")
_BEST_FORMS = ("math", "table", "textual-form", "tex-math")


def read_article(article: Element) -> dict[str, Any]:
    """Return an article's text without its references, and its ids, journal and year."""

    def known_as(kind: str) -> str:
        return line_of(article.find(f"./front//article-id[@pub-id-type='{kind}']"))

    whole = etree.Element("article")
    for path, name in _PARTS.items():
        for part in article.findall(path):
            part.tail = None
            etree.SubElement(whole, "section", name=name).append(part)
    to_markup(whole)
    pmc = (known_as("pmc") or known_as("pmcid")).removeprefix("PMC")
    return join_paragraphs(paragraphs_of(whole)) | {
        "id": f"PMC{pmc}" if pmc else known_as("pmid") or known_as("doi"),
        "pmid": known_as("pmid"),
        "journal": line_of(article.find("./front//journal-title")),
        "year": line_of(article.find("./front//pub-date/year")),
        "doi": known_as("doi"),
    }


def to_markup(root: Element) -> None:
    """Give the elements of JATS, which PubMed also uses, the tags that `markup` knows."""
    etree.strip_elements(root, *_SKIPPED, with_tail=False)
    for holder in list(root.iter("alternatives", "inline-formula", "disp-formula")):
        _keep_best_form(holder)
    for formula in list(root.iter("math", "tex-math")):
        is_tex = formula.tag == "tex-math"
        text = tex_to_text("".join(formula.itertext())) if is_tex else mathml_to_text(formula)
        formula.clear(keep_tail=True)
        formula.text = text
    for element in root.iter("break", "label"):
        element.text, element.tail = f" {element.text or ''}", f" {element.tail or ''}"
    for citation in root.iter("xref"):
        if citation.get("ref-type") in _CITED:
            citation.tag = "cite"
    for section in root.iter("sec", "app"):
        section.set("name", line_of(section.find("title")))
        section.tag = "section"
    for element in root.iter(*_TAGS):
        element.tag = _TAGS[str(element.tag)]


def _keep_best_form(holder: Element) -> None:
    """Keep only one of the forms in which a formula or a table is given."""
    forms = [[each for each in holder.iterfind(tag) if line_of(each)] for tag in _BEST_FORMS]
    for others in list(filter(None, forms))[1:]:
        for each in others:
            each.clear(keep_tail=True)
