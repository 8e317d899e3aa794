"""Public files as their programs wrote them. Each is checked against counts that it holds."""

import json
import re

import pytest

import spanwise


@pytest.fixture
def real(shared):
    return lambda name: next((shared / "cases" / "real").rglob(name))


@pytest.mark.parametrize(
    ("name", "document", "record"),
    [
        ("pubmed_result2.txt", r"^PMID-", None),
        ("pubmed.nbib", r"^PMID-", None),
        ("embase.ris", r"TY  - ", None),
        ("en_pud-ud-test.iob2", r"^# sent_id", r"(?m)^\d+\t[^\t]+\tB-"),
        ("BC5CDR-example.conll", r"\S\n(?:\n|\Z)", r"\t[BS]-"),
        ("admin.jsonl", r"^\{", r"\[\d+,\d+,"),
        ("drugs_eval.jsonl", r'"answer":"accept"', r'"label":"DRUG"'),
        ("train.json", r'"entities"', r"\[\s*\d+,\s*\d+,"),
        ("sample_data.json", r'"tokenized_text"', r"\[\s*\d+,\s*\d+,"),
        ("CRAFT-example.xml", r"<document>", r"<annotation "),
        ("elliptic-coordination.json", r'"passages"', r'"locations"'),
        ("pubtator_8.json", r'"passages"', r'"locations"'),
        ("10.1016_j.molcel.2016.11.034.json", r'"passages"', r'"role1"'),
        ("pubtator3.37026113_240614.json", r'"passages"', r'"role1"'),
        ("22439397_abstract_240916.json", r'"passages"', r'"role1"'),
        ("22429397_full_240916.json", r'"passages"', r'"role1"'),
    ],
)
def test_the_counts_are_those_of_the_file(real, name, document, record):
    source = real(name).read_text("utf-8")
    documents = spanwise.read(real(name))
    assert len(documents) == len(re.findall(document, source, re.M))
    records = sum(len(document.records) for document in documents)
    assert records == (len(re.findall(record, source)) if record else 0)
    assert all(
        document.text.strip() and not document.text.startswith("# ") for document in documents
    )


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("elife-56337.nxml", "5 × 10⁴ HeLa cells"),
        ("pone.0046493.nxml", ">10³"),
        ("equations.docx", "E=mc²"),
        ("word_image_anchors.docx", "\nThis is test 2"),
        ("word_tables.docx", "Cell 2.0 | | Cell 2.2"),
        ("textbox.docx", "\nCase closed.\n"),
        ("right_to_left_01.pdf", "الإنتاجية"),
    ],
)
def test_prose_reads_as_it_is_printed(real, name, words):
    (document,) = spanwise.read(real(name))
    assert words in re.sub(r"[^\S\n]", " ", document.text)


def test_a_full_text_from_pubtator3_has_its_pmid_and_sections(real):
    path = real("22429397_full_240916.json")
    (document,) = spanwise.read(path)
    assert document.meta["pmid"] == str(json.loads(path.read_bytes())["PubTator3"][0]["pmid"])
    assert {"METHODS", "RESULTS"} <= {name for _, name in document.meta["section_starts"]}
