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
    assert 60 < alone < taught.headline.score - 5 < 90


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


DOCKS = ["sour dock", "t(9;22) dock"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "id,name,synonyms\nV1,sorrel,t(9;22) dock; sour dock\n"),
        ("a.csv", "id,name,Other names\nV1,sorrel,sour dock|t(9;22) dock\n"),
        ("a.csv", "id,name,alias,alias\nV1,sorrel,t(9;22) dock,sour dock\n"),
        ("a.csv", "id,name,synonyms\nV1,sorrel,\"['t(9;22) dock', 'sour dock']\"\n"),
        ("a.json", json.dumps({"id": "V1", "name": "sorrel", "aliases": {"en": DOCKS}})),
        (
            "a.json",
            json.dumps(
                {"id": "V1", "name": "sorrel", "aka": [{"id": 1, "name": d} for d in DOCKS]}
            ),
        ),
        ("a.jsonl", json.dumps({"concept_id": "V1", "canonical_name": "sorrel", "aliases": DOCKS})),
        ("a.json", json.dumps([{"kinds": [{"id": "V1", "name": "sorrel", "synonyms": DOCKS}]}])),
        (
            "a.obo",
            '[Term]\nid: V1\nname: sorrel\nsynonym: "sour" dock" []\nsynonym: "t(9;22) dock"',
        ),
    ],
)
def test_no_way_of_listing_synonyms_loses_one(name, text):
    assert link(write(name, text), *DOCKS, min_score=1) == [("V1", "sorrel")] * 2


def test_a_list_in_parquet_and_a_semicolon_within_a_name(caplog):
    import pandas

    pandas.DataFrame({"id": ["V1"], "name": ["sorrel"], "synonyms": [["a; b", "dock"]]}).to_parquet(
        "a.parquet"
    )
    assert link("a.parquet", "dock", "a; b") == [("V1", "sorrel")] * 2
    table = write("a.csv", "id,name,synonyms,latin\nS,salt,sodium;chloride,\nW,water,aqua|H2O,\n")
    with caplog.at_level("INFO", "spanwise"):
        assert link(table, "sodium", "sodium;chloride") == ["none", ("S", "salt")]
    assert "no name is read from latin" in caplog.text


OWL = """\
<?xml version="1.0"?>
<!DOCTYPE rdf:RDF [<!ENTITY obo "http://purl.obolibrary.org/obo/">]>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:obo="&obo;"
  xmlns:owl="http://www.w3.org/2002/07/owl#" xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#"
  xmlns:in="http://www.geneontology.org/formats/oboInOwl#"
  xmlns:skos="http://www.w3.org/2004/02/skos/core#">
<owl:Ontology rdf:about="&obo;x.owl"><owl:imports rdf:resource="&obo;y.owl"/></owl:Ontology>
<owl:ObjectProperty rdf:about="&obo;RO_1"><rdfs:label>part of</rdfs:label></owl:ObjectProperty>
<owl:Class rdf:about="&obo;X_1"><rdfs:label>quinsy</rdfs:label>
  <in:hasExactSynonym>throat abscess</in:hasExactSynonym>
  <in:hasExactSynonym>strangles</in:hasExactSynonym>
  <in:hasNarrowSynonym>cynanche</in:hasNarrowSynonym>
  <in:hasRelatedSynonym>angina</in:hasRelatedSynonym>
  <in:hasBroadSynonym>swelling</in:hasBroadSynonym></owl:Class>
<owl:Axiom><owl:annotatedSource rdf:resource="&obo;X_1"/>
  <owl:annotatedTarget>strangles</owl:annotatedTarget>
  <in:hasSynonymType rdf:resource="&obo;x#EXCLUDE"/></owl:Axiom>
<owl:Class rdf:about="&obo;X_2"><rdfs:label>obsolete squinancy</rdfs:label>
  <owl:deprecated rdf:datatype="http://www.w3.org/2001/XMLSchema#boolean">true</owl:deprecated>
  <obo:IAO_0100001 rdf:resource="&obo;X_1"/></owl:Class>
<owl:Class rdf:about="&obo;X_3"><skos:prefLabel>croup</skos:prefLabel></owl:Class>
</rdf:RDF>
"""
SAME_IN_OBO = """\
[Term]
id: X:1
name: quinsy
synonym: "throat abscess" EXACT []
synonym: "strangles" EXACT EXCLUDE [PMID:1]
synonym: "cynanche" NARROW []
synonym: "angina" RELATED []
synonym: "swelling" BROAD []

[Term]
id: X:2
name: obsolete squinancy
is_obsolete: true
replaced_by: X:1

[Term]
id: X:3
name: croup
"""


@pytest.mark.parametrize("text", [OWL, SAME_IN_OBO], ids=["owl", "obo"])
def test_a_synonyms_scope_says_whether_it_links(text, caplog):
    file = write("terms", text)
    assert link(file, "throat abscess", "cynanche", "squinancy") == [("X:1", "quinsy")] * 3
    assert link(file, "strangles", "angina", "swelling", "part of") == ["none"] * 4
    assert link(file, "croup") == [("X:3", "croup")]
    assert ("imports http://purl.obolibrary.org/obo/y.owl" in caplog.text) == (text == OWL)


def test_labels_in_skos_xl_and_an_owl_syntax_that_is_not_read():
    text = SKOS + "@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .\n"
    text += '<a:1> xl:prefLabel [xl:literalForm "kiln"] ; xl:altLabel [xl:literalForm "oast"] .\n'
    assert link(write("a.ttl", text), "oast") == [("a:1", "kiln")]
    with pytest.raises(spanwise.UsageError, match="save it as RDF/XML or Turtle"):
        link(write("a.owl", "Prefix(:=<a:>)\nOntology(<a:>)\n"), "x")


def test_umls_gives_names_in_the_fields_language_and_types_from_its_second_file():
    atoms = [
        ("C0000001", "ENG", "S", "Grippe cold", "N"),
        ("C0000001", "ENG", "P", "Common cold", "N"),
        ("C0000001", "ENG", "S", "Cold", "N"),
        ("C0000001", "ENG", "S", "Head", "Y"),
        ("C0000001", "GER", "P", "Erkältung", "N"),
        ("C0000002", "ENG", "P", "Cold", "N"),
    ]
    lines = (
        f"{c}|{lat}|{ts}|L1|PF|S1|Y|A1||||X|PT|1|{text}|0|{sup}||\n"
        for c, lat, ts, text, sup in atoms
    )
    names = write("MRCONSO.RRF", "".join(lines))
    types = write(
        "MRSTY.RRF", "C0000001|T047|B2|Disease or Syndrome|AT1||\nC0000002|T070|B2|Other|AT2||\n"
    )
    assert link(names, "grippe cold", "head") == [("C0000001", "Common cold"), "none"]
    assert link(names, "common cold", locale="de") == [("C0000001", "Erkältung")]
    assert link([types, names], "cold", type="T047") == [("C0000001", "Common cold")]
    with pytest.raises(spanwise.UsageError, match=r"cut\.RRF:6: 14 cells"):
        link(write("cut.RRF", Path(names).read_text()[:-10]), "cold")
