"""Read an article in JATS, the XML of PubMed Central and most publishers."""

from typing import Any

from lxml import etree

from spanwise.io.prose.formulas import mathml_to_text, strip_tex_formula_wrapper
from spanwise.io.prose.markup import markup_to_paragraphs, markup_to_text_line
from spanwise.io.prose.scripts import GAP, NUMBER_GAP
from spanwise.io.prose.symbols import UNREADABLE, alt_text_to_character
from spanwise.io.sections import join_paragraphs
from spanwise.io.syntax.xml import Element

_PARTS = {
    "front//title-group/article-title": "Title",
    "front//title-group/subtitle": "Title",
    "front//abstract": "Abstract",
    "body": "",
    "floats-group": "Figures and tables",
    "back/app-group": "Appendix",
    "back/sec": "",
    "back/ack": "Acknowledgements",
    "back/glossary": "Glossary",
    "back/notes": "Notes",
    "back/fn-group": "Notes",
}
"""The path of each part of an article that is read, with the name that its section gets."""
_BLOCKS = (
    *("article-title", "attrib", "caption", "code", "def", "disp-formula", "disp-quote", "fig"),
    *("fn", "list-item", "preformat", "speaker", "table-wrap", "term", "title", "verse-line"),
)
_TAGS = dict.fromkeys(_BLOCKS, "p") | {
    "th": "td",
    "entry": "td",
    "row": "tr",
    "array": "table",
    "strike": "s",
}
_SKIPPED = ("ref-list", "object-id", "index-term")
_CITED = ("bibr", "fn", "table-fn", "aff", "author-notes", "corresp")
_SECTION_TYPES = ("intro", "methods", "results", "discussion", "conclusions", "cases")
_WITHIN_WORDS = ("sup", "sub", "italic", "bold")
_BEST_FORMS = ("math", "table", "textual-form", "tex-math")


def read_jats_article(article: Element) -> dict[str, Any]:
    """Read a JATS XML article's text, without its references, and its ids, journal and year."""

    def find_id(kind: str) -> str:
        return markup_to_text_line(article.find(f"./front//article-id[@pub-id-type='{kind}']"))

    whole = etree.Element("article")
    for path, name in _PARTS.items():
        for part in article.findall(path):
            part.tail = None
            etree.SubElement(whole, "section", name=name).append(part)
    convert_jats_to_html_tags(whole)
    pmc = (find_id("pmc") or find_id("pmcid")).removeprefix("PMC")
    return join_paragraphs(markup_to_paragraphs(whole)) | {
        "id": f"PMC{pmc}" if pmc else find_id("pmid") or find_id("doi"),
        "pmid": find_id("pmid"),
        "journal": markup_to_text_line(article.find("./front//journal-title")),
        "year": markup_to_text_line(article.find("./front//pub-date/year")),
        "doi": find_id("doi"),
    }


def convert_jats_to_html_tags(root: Element) -> None:
    """Rewrite JATS or PubMed XML in place with HTML-like tags, ready for text extraction."""
    etree.strip_elements(root, *_SKIPPED, with_tail=False)
    for holder in list(root.iter("alternatives", "inline-formula", "disp-formula")):
        _keep_best_jats_alternative(holder)
    for picture in list(root.iter("graphic", "inline-graphic")):
        _replace_image_with_placeholder(picture)
    etree.strip_elements(root, "alt-text", with_tail=False)
    for formula in list(root.iter("math", "tex-math")):
        is_tex = formula.tag == "tex-math"
        text = (
            strip_tex_formula_wrapper("".join(formula.itertext()))
            if is_tex
            else mathml_to_text(formula)
        )
        formula.clear(keep_tail=True)
        formula.text = text
    for element in root.iter("break", "label"):
        element.text, element.tail = f" {element.text or ''}", f" {element.tail or ''}"
    for citation in root.iter("xref"):
        if citation.get("ref-type") in _CITED:
            citation.tag = "cite"
        else:
            citation.text = NUMBER_GAP + (citation.text or "")
    for part in root.xpath(".//element-citation//* | .//mixed-citation//*"):
        part.tail = part.tail or ("" if part.tag in _WITHIN_WORDS else GAP)
    for entry in root.iter("entry"):
        _set_colspan_and_rowspan(entry)
    for section in root.iter("sec", "app"):
        section.set("name", _name_jats_section(section))
        section.tag = "section"
    for element in root.iter(*_TAGS):
        element.tag = _TAGS[str(element.tag)]


def _name_jats_section(section: Element) -> str:
    """Return a JATS section's title, adding a type such as "methods" if the title lacks it."""
    title = markup_to_text_line(section.find("title"))
    kinds = [kind for kind in section.get("sec-type", "").split("|") if kind in _SECTION_TYPES]
    missing = [kind for kind in kinds if kind.removesuffix("s") not in title.casefold()]
    return f"{title} ({', '.join(missing)})".strip() if missing else title


def _replace_image_with_placeholder(picture: Element) -> None:
    """Put placeholder text in a JATS image that is the only form of a symbol, formula or table.

    If the image's alt text identifies a character, that character is used instead.
    """
    holder = next(picture.iterancestors("inline-formula", "disp-formula", "table-wrap"), None)
    if holder is None:
        is_text = picture.tag == "inline-graphic"
    else:
        is_in_table = next(picture.iterancestors("table"), None) is not None
        is_text = is_in_table or next(holder.iter(*_BEST_FORMS), None) is None
    if is_text:
        picture.text = (
            alt_text_to_character(markup_to_text_line(picture.find("alt-text"))) or UNREADABLE
        )


def _set_colspan_and_rowspan(entry: Element) -> None:
    """Give a merged cell of an OASIS XML table the `colspan` and `rowspan` attributes of HTML."""
    names = [column.get("colname") for column in entry.xpath("ancestor::tgroup[1]/colspec")]
    first, last, below = entry.get("namest"), entry.get("nameend"), entry.get("morerows", "")
    if first and last and first in names and last in names:
        entry.set("colspan", str(names.index(last) - names.index(first) + 1))
    if below.isdecimal():
        entry.set("rowspan", str(int(below[:9]) + 1))


def _keep_best_jats_alternative(holder: Element) -> None:
    """Keep only the best of a JATS formula's or table's alternative forms, as MathML over TeX."""
    if any(text.strip() for text in holder.xpath("text()")):  # They are parts, and not forms.
        return
    forms = [
        [form for form in holder.iterfind(tag) if markup_to_text_line(form)] for tag in _BEST_FORMS
    ]
    for others in list(filter(None, forms))[1:]:
        for form in others:
            form.clear(keep_tail=True)
