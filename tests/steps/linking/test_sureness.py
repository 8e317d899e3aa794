"""A mention gets an id only if the link is sure, and otherwise the near concept as a candidate."""

from pathlib import Path

import pytest

import spanwise
from support import Manifest


def link(words, vocabulary, text=None, others=(), **field):
    mention = {"kind": "mention", "vocabulary": vocabulary, **field}
    task = {"instruction": "Find names.", "fields": {"it": mention}}
    names = [words, *others]
    document = {"text": text or "; ".join(names), "records": [{"it": each} for each in names]}
    return spanwise.link(task, [document])[0].records[0]["it"]


def write_names(*names):
    Path("names.tsv").write_text("id\tname\n" + "".join(f"{each}\t{each}\n" for each in names))
    return "names.tsv"


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("West Virginia", "Virginia"),
        ("northern Macedonia", "Macedonia"),
        ("Timor", "East Timor"),
        ("teaching aids", "AIDS"),
        (
            "chronic hypokalemic periodic muscle paralysis",
            "chronic hyperkalemic periodic muscle paralysis",
        ),
        ("nontoxic nodular thyroid goiter", "toxic nodular thyroid goiter"),
        ("pre-eclampsia", "eclampsia"),
        ("lower limb deep vein clot", "upper limb deep vein clot"),
        ("migraine without aura", "migraine with aura"),
        ("animal-to-human spread", "human-to-animal spread"),
        ("right-left shunt", "left-right shunt"),
        ("transfer from hospital", "transfer to hospital"),
        ("boat house", "house boat"),
        ("type 1 receptor 2", "type 2 receptor 1"),
        ("12B", "B12"),
        ("1", "AT1"),
        ("C", "C syndrome"),
        ("liver", "liver disease"),
        ("kidney disease", "kidney"),
        ("MAP kinase", "MAP kinase kinase"),
        ("saline", "Salinum"),
        ("heat stroke", "stroke"),
        ("ocular hypertension", "hypertension"),
        ("denied fever", "fever"),
        ("hexanal", "hexane"),
        ("MAP kinase kinase", "MAP kinase"),
        ("measles vaccine", "measles"),
        ("history of stroke", "stroke"),
        ("eczema and asthma", "asthma"),
        ("zinc sulfate", "zinc"),
        ("serum potassium", "serum"),
        ("mRNA", "MRNA"),
        ("clock", "CLOCK"),
        ("hepatoma", "hematoma"),
        ("nephrotoxicity", "neurotoxicity"),
        ("atypical angina", "typical angina"),
    ],
)
def test_the_name_of_another_thing_is_only_a_candidate(words, name):
    vocabulary = write_names(name, "gout")
    for mention in (link(words, vocabulary), link(words, vocabulary, others=[name], min_score=0.6)):
        assert mention.ids == ()
        assert mention.link.candidates[0].id == name
        assert mention.link.score <= 0.5


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("Portgual", "Portugal"),
        ("ibuprophen", "ibuprofen"),
        ("migrane", "migraine"),
        ("stenosis of the aorta", "aorta stenosis"),
        ("ulcer, gastric", "gastric ulcer"),
        ("cheddar cheese", "cheese"),
        ("mild eczema", "eczema"),
        ("Zorbian wine", "wine"),
        ("sertraline HCl", "sertraline"),
        ("imatinib", "imatinib mesylate"),
        ("Brca1", "BRCA1"),
        ("kras", "KRAS"),
        ("aspirin", "ASPIRIN"),
        ("GOUT", "gout"),
    ],
)
def test_another_wording_of_the_same_thing_links(words, name):
    assert link(words, write_names(name, "flu")).ids == (name,)


def test_a_short_form_may_stand_before_its_definition():
    Path("names.csv").write_text(
        "id,name,synonyms\n1,aortic stenosis,\n2,ankylosing spondylitis,AS\n"
    )
    texts = ["AS (aortic stenosis)", "AS (active surveillance)", "AS (n = 9)"]
    assert [link("AS", "names.csv", text).ids for text in texts] == [("1",), (), ("2",)]
    assert link("AS", "names.csv", "AS (all patients had it)").ids == ("2",)


def test_a_shorter_form_of_another_mention_has_its_concept_as_a_candidate():
    vocabulary = write_names("World Trade Organization", "gout")
    mention = link("WTO", vocabulary, others=["World Trade Organization"])
    assert (mention.ids, mention.link.candidates[0].id) == ((), "World Trade Organization")


def test_in_a_real_vocabulary_too(shared):
    medic = Manifest("linking").file("MEDIC 2017", "vocabulary")
    unsure = ["hearing aids", "hypoplastic right heart syndrome", "tumor necrosis factor"]
    unsure += ["hypoglycemic hyperosmolar nonketotic coma", "influenza vaccine", "aids"]
    assert [words for words in unsure if link(words, medic).ids] == []
    assert [link(words, medic).name for words in ("pnuemonia", "astma")] == ["Pneumonia", "Asthma"]


def test_a_name_is_told_from_its_plural_where_the_vocabulary_has_both():
    vocabulary = write_names("Penicillin", "Penicillins")
    assert [link(each, vocabulary).name for each in ("penicillin", "penicillins")] == [
        "Penicillin",
        "Penicillins",
    ]
