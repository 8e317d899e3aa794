"""Vocabularies are read in the forms in which they are published and saved."""

import gzip
import json
from pathlib import Path

import openpyxl
import pytest

import spanwise
from support import Manifest

MANIFEST = Manifest("linking")


def link(vocabulary, *names, synonyms=None, **field):
    mention = {"kind": "mention", "vocabulary": vocabulary, **field}
    task = {"instruction": "Find names.", "fields": {"it": mention}}
    documents = [{"text": name, "records": [{"it": name}]} for name in names]
    mentions = (
        document.records[0]["it"] for document in spanwise.link(task, documents, synonyms=synonyms)
    )
    return [(*linked.ids, linked.name) if linked.ids else linked.link.method for linked in mentions]


def write(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('id,name,synonyms\n007,Ménière,"a, b|vertigo"\n', "utf-8"),
        ("My terms;;\r\n\r\nID;Name;Synonyms\r\n007;Ménière;x | vertigo\r\n;;\r\n", "windows-1252"),
        ("name\tid\tnote\nMénière\t007\t\nvertigo\t007\tagain\n", "utf-16"),
        ('# Version 2\n#id\tname\tsynonyms\n007\tMénière\t5"-x|vertigo\n', "utf-8-sig"),
    ],
)
def test_a_plain_table_as_people_save_it(text, encoding):
    assert link(write("terms.txt", text, encoding), "vertigo") == [("007", "Ménière")]


def test_a_workbook_and_a_second_file_that_adds_to_the_first():
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("terms")
    for row in (["id", "name"], [25, "ABL1"], ["MESH:D1", "Aspirin"]):
        sheet.append(row)
    book.save("terms.xlsx")
    more = write("more.csv", "id,name\nD1,ASA\nHGNC:25,Other\nX,ABL1\n")
    linked = link(["terms.xlsx", more], "ABL1", "ASA", "other")
    assert linked == [("25", "ABL1"), ("MESH:D1", "Aspirin"), ("HGNC:25", "Other")]


OBO = """\
[Term]
id: X:1 ! a comment
name: old ache
is_obsolete: true
replaced_by: X:2

[Term]
id: X:2
name: obsolete later ache
is_obsolete: true
replaced_by: X:3

[Term]
id: X:3
name: pain {source="x"}
alt_id: X:30
synonym: "the \\"ouch\\"" EXACT []

[Term]
id: X:4
name: obsolete pains of old
is_obsolete: true
replaced_by: X:4

[Typedef]
id: part_of
name: part of
"""


def test_an_obsolete_name_or_id_follows_its_replacement():
    synonyms = write("mine.csv", "name,id\nsore,X:1\nhurt,X:30\n")
    names = ["old ache", "later ache", 'the "ouch"', "sore", "hurt", "pains of old", "part of"]
    linked = link(write("x.obo", OBO), *names, synonyms=synonyms)
    assert linked == [("X:3", "pain")] * 5 + ["obsolete", "none"]


SKOS = "@prefix skos: <http://www.w3.org/2004/02/skos/core#> .\n"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.tsv", "id\tname\n1\tx\n\ty\n", "a.tsv:3: the id is empty"),
        ("a.tsv", "id\tname\n1\tx\n2\n", "a.tsv:3: the name is empty"),
        ("a.csv", "id,name\n1,x\n2,Pain, chronic\n3,y\n", "a.csv:3: more cells than the header"),
        ("a.csv", 'id,name\n1,x\n2,"y\n3,z\n', "a.csv:3: a quote is not closed"),
        ("a.csv", "code,term\n1,x\n", "no column 'id'"),
        ("a.csv", "id,name\n", "a.csv holds no concepts"),
        ("a.csv", "", "a.csv holds no concepts"),
        ("a.tsv", "# DiseaseName\tDiseaseID\tSynonyms\nx\t1\t\ny\t2", "a.tsv:3: 2 cells"),
        ("a.obo", "[Term]\nid: X:1\n\n[Term]\nname: x\n", "a.obo:4: this term has 0 ids"),
        ("a.obo", "[Term]\nid: X:1\nname x\n", "a.obo:3: expected `tag: value`"),
        ("a.obo", '[Term]\nid: X:1\nsynonym: "x EXACT []\n', "a.obo:3: put the synonym"),
        ("a.json", '{"graphs": [\n{"nodes": [}]}', "a.json:2: not valid JSON"),
        ("a.json", json.dumps({"graphs": [{"nodes": [{"lbl": "x"}]}]}), "a.json, node 1: expected"),
        ("a.ttl", SKOS + '<a:1> skos:prefLabel "x" .\n<a:2> skos:prefLabel x .\n', "a.ttl:3: not"),
        ("a.rdf", '<?xml version="1.0"?>\n<a>\n</b>', "a.rdf:3: not valid RDF/XML"),
        (
            "a.xml",
            "<DescriptorRecordSet>\n<DescriptorRecord/></DescriptorRecordSet>",
            "a.xml:2: this",
        ),
    ],
)
def test_a_malformed_vocabulary_is_refused_with_its_line(name, text, message, home):
    with pytest.raises(spanwise.UsageError, match=message):
        link(write(name, text), "x")
    assert not [file for file in home.glob("vocabularies/*") if file.suffix != ".lock"]


DOID = "childhood acute myeloid leukemia"
YSO = "http://www.yso.fi/onto/yso/p1265"
PUBLISHED = [
    (
        "Disease Ontology slim",
        ["obo"],
        {"paediatric acute myeloid leukaemia": ("DOID:0070323", DOID)},
    ),
    (
        "Disease Ontology slim",
        ["obographs"],
        {DOID: ("http://purl.obolibrary.org/obo/DOID_0070323", DOID)},
    ),
    ("OBO Graphs obsoletion", ["obographs"], {"x2": ("http://purl.obolibrary.org/obo/X_1", "x1")}),
    ("PATO", ["obo"], {"colour": ("PATO:0000014", "color"), "absolute activity": "obsolete"}),
    ("YSO archaeology", ["turtle"], {"arkeologia": (YSO, "archaeology")}),
    ("YSO archaeology", ["rdfxml"], {"arkeologi": (YSO, "archaeology")}),
    (
        "MeSH XML",
        ["descriptors", "supplementary"],
        {
            "A23187": ("D000001", "Calcimycin"),
            "QD macrocyclic": ("C114158", "quantum dye macrocyclic europium-chelate"),
        },
    ),
    (
        "NCBI Gene",
        ["gene_info", "gene_history"],
        {"c-ABL": ("25", "ABL1"), "CMH1": ("4625", "MYH7")},
    ),
    (
        "HGNC",
        ["sample"],
        {"ACF64": ("HGNC:24086", "A1CF"), "A2MP": ("HGNC:8", "A2MP1"), "ACLS": "obsolete"},
    ),
]


@pytest.mark.parametrize(("name", "parts", "expected"), PUBLISHED)
def test_published_files_gzipped_and_without_an_ending(shared, name, parts, expected):
    files = [Path(f"{part}.gz") for part in parts]
    for part, file in zip(parts, files, strict=True):
        file.write_bytes(gzip.compress(MANIFEST.file(name, part).read_bytes()))
    assert link(files, *expected) == list(expected.values())


def test_a_thesaurus_gives_its_names_in_the_language_of_the_field(shared):
    linked = link(MANIFEST.file("YSO archaeology", "turtle"), "archaeology", locale="fi")
    assert linked == [(YSO, "arkeologia")]


def test_ctds_diseases_link_the_gold_mentions_of_cdr(shared):
    """A vocabulary's own synonyms teach it that "renal" is "kidney", and "tumour" "neoplasm"."""
    medic = MANIFEST.file("MEDIC 2017", "vocabulary")
    assert link(medic, "liver tumours") == [("MESH:D008113", "Liver Neoplasms")]
    (dev,) = shared.glob("corpora/bionlproc/**/CDR_DevelopmentSet.PubTator.txt")
    gold = [
        {
            "text": document.text,
            "records": [
                {"it": mention.model_copy(update={"ids": entity.ids})}
                for entity in document.entities
                if entity.type == "Disease" and entity.ids
                for mention in entity.mentions
            ],
        }
        for document in spanwise.read(dev)[:100]
    ]
    task = {"instruction": "Find diseases.", "fields": {"it": "mention"}}
    options = {"gold": gold, "predictions": gold, "match": "ids", "vocabulary": {"it": medic}}
    alone = spanwise.score(task, **options).headline.score
    taught = spanwise.score(task, synonyms=dev.with_name("CDR_TrainingSet.PubTator.txt"), **options)
    assert 70 < alone < taught.headline.score - 5 < 90


def test_ids_that_only_look_alike_and_names_that_only_look_alike_stay_apart():
    rows = "ATC:N02,Analgesics\nICD:N02,Haematuria\nH33,Niger\nh33,Ireland\nF,ferrous sulfate\n"
    linked = link(
        write("a.csv", f"id,name\n{rows}"),
        "haematuria",
        "Ireland",
        "Nigeria",
        "Iceland",
        "ferric sulfate",
    )
    assert linked == [("ICD:N02", "Haematuria"), ("h33", "Ireland"), "none", "none", "none"]
