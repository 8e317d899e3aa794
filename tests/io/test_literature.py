"""Citations and articles, with their ids and their sections."""

import re

import pytest

import spanwise
from files import jats_file, text_of, word_file, word_run, written
from support import NAMES, load, run, save, texts_in

EXPORTS = {
    "set.nbib": """
PMID- {pmid}
DP  - 2021 Mar
TI  - Zinc and
      colds.
AB  - AIM: To see.  RESULTS: Zinc
      helped.
AID - S1 [pii]
AID - 10.1/z [doi]
JT  - Own Journal
""",
    "set.ris": """TY  - JOUR
T1  - Zinc and colds.
N2  - AIM: To see. RESULTS: Zinc
helped.
Y1  - 2021/03//
T2  - Own Journal
DO  - https://doi.org/10.1/z
AN  - {pmid}
DP  - NLM
ER  -
""",
    "set.ciw": """FN Clarivate Analytics Web of Science
VR 1.0
PT J
TI Zinc and
   colds.
SO Own Journal
AB AIM: To see. RESULTS: Zinc
   helped.
CR Lee A, 1999
PY 2021
DI 10.1/z
PM {pmid}
ER

""",
}


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize("saved_as", ["its own", "text", "Windows"])
def test_an_export_gives_a_document_for_each_citation(name, saved_as):
    content = "".join(EXPORTS[name].format(pmid=pmid) for pmid in (7, 8))
    if saved_as == "Windows":
        content = content.replace("\n", "\r\n").encode("utf-16")
    documents = spanwise.read(written("set.txt" if saved_as == "text" else name, content))
    assert [document.id for document in documents] == ["7", "8"]
    assert documents[1].text == "Zinc and colds.\n\nAIM: To see.\n\nRESULTS: Zinc helped."
    assert documents[1].meta == {
        "pmid": "8",
        "year": "2021",
        "journal": "Own Journal",
        "doi": "10.1/z",
        "section_starts": [[0, "Title"], [17, "Abstract > AIM"], [31, "Abstract > RESULTS"]],
    } | ({"accession": "8"} if name == "set.ris" else {})


def test_a_file_that_is_no_export_is_refused():
    with pytest.raises(spanwise.UsageError, match="not a RIS export, as no line starts with TY"):
        spanwise.read(written("set.ris", "Some words."))


def test_pubmed_xml():
    citation = """<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>5</PMID><Article>
    <Journal><PubDate><MedlineDate>1998 Dec-1999 Jan</MedlineDate></PubDate></Journal>
    <ArticleTitle>[Not Available].</ArticleTitle><VernacularTitle>Zink</VernacularTitle></Article>
    <OtherAbstract><AbstractText Label="UNLABELLED">10<sup>3</sup> men</AbstractText>
    </OtherAbstract><MeshHeading><DescriptorName>Zinc</DescriptorName></MeshHeading>
    </MedlineCitation></PubmedArticle>
    <DeleteCitation><PMID>6</PMID></DeleteCitation></PubmedArticleSet>"""
    document, deleted = spanwise.read(written("set.xml", citation))
    assert document.text == "Zink\n\n10³ men"
    assert [document.meta[key] for key in ("pmid", "year", "mesh")] == ["5", "1998", ["Zinc"]]
    assert (deleted.id, deleted.text, deleted.meta["deleted_from_pubmed"]) == ("6", "", True)


def jats_article():
    inner = "<sec><title>Mice</title><p>by Bo</p></sec><p>and Cy</p>"
    body = f"<sec><title>Methods</title>{inner}</sec><sec><title>Results</title><p>Di</p></sec>"
    return jats_file(body, "<abstract><p>Al</p></abstract>")


def word_article():
    def paragraph(text, style=""):
        return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr>{word_run(text)}</w:p>'

    styles = "".join(
        f'<w:style w:type="paragraph" w:styleId="Titre{level}">'
        f'<w:pPr><w:outlineLvl w:val="{level}"/></w:pPr></w:style>'
        for level in (0, 1)
    )
    parts = [("Abstract",), ("Al",), ("Methods", "Titre0"), ("and Cy",), ("Mice", "Titre1")]
    parts += [("by Bo",), ("Results", "Titre0"), ("Di",)]
    return word_file("".join(paragraph(*part) for part in parts), styles=styles)


@pytest.mark.parametrize("article", [jats_article, word_article])
def test_records_name_their_section_and_sections_can_be_chosen(endpoint, article):
    endpoint.answer = lambda request: re.findall(r"\b[A-D][a-z]\b", texts_in(request)[-1])
    command = ["extract", save("task.yaml", NAMES), article(), *endpoint.options]

    def sections(*options):
        (document,) = load(run(*command, *options).stdout)
        return {record["name"]["text"]: record["section"] for record in document["records"]}

    methods = {"Bo": "Methods > Mice", "Cy": "Methods"}
    assert sections() == {"Al": "Abstract", **methods, "Di": "Results"}
    assert sections("--sections", "abstract, method") == {"Al": "Abstract", **methods}
    told = run(*command, "--sections", "funding", status=2).stderr
    assert "they have Abstract, Methods, Results" in " ".join(told.split())

    run(*command, "-o", "out.csv")
    (back,) = spanwise.read("out.csv")
    assert {record["section"] for record in back.records} == set(sections().values())


def test_a_text_without_sections_is_not_read_whole():
    with pytest.raises(spanwise.UsageError, match="has no sections"):
        text_of(written("own.txt", "Al"), sections=["methods"])


@pytest.mark.parametrize(
    "content",
    [
        "PMC - PMC1\nPMID- 7\nTI  - Zinc\n\nPMC - PMC2\nTI  - 10<sup>3</sup> men",
        "Record #1 of 2\nTY  - JOUR\nTI  - Zinc\nPM  - PUBMED 7\nER  - TY  - JOUR\nTI  - 10³ men",
        "PT\tAU\tTI\tPM\nJ\tLee\tZinc\t7\nJ\t\t10³ men\t",
    ],
    ids=["PubMed Central", "Cochrane, joined", "Web of Science's table"],
)
def test_other_layouts_of_exports(content):
    documents = spanwise.read(written("set.txt", content))
    assert [(document.text, document.meta.get("pmid")) for document in documents] == [
        ("Zinc", "7"),
        ("10³ men", None),
    ]
