"""Mentions get the ids of a vocabulary, or a visible reason why they have none."""

import gzip
from pathlib import Path

import pytest

import spanwise
from spanwise.core.text.abbreviations import expand_abbreviations
from support import PAIRS, counts, load, run, save

VOCABULARY = """\
id	name	synonyms	type
MESH:D1	Doxorubicin	Adriamycin|DOX	drug
MESH:D2	Lead	Pb	drug
MESH:D3	Phenobarbital		drug
MESH:D4	Zidovudine		drug
MESH:D5	Sodium Nitrite		drug
MESH:D6	Interferon-alpha		drug
007	Ice	cold	drug
MESH:D10	Seizures	Convulsion	effect
MESH:D11	Spinocerebellar Ataxia 2	SCA2	effect
MESH:D12	Multiple Sclerosis	MS	effect
MESH:D13	Mitral Stenosis	MS	effect
MESH:D14	Hypertension		effect
MESH:D15	Hodgkin Lymphoma		effect
MESH:D16	Hepatitis B		effect
MESH:D17	Anemia		effect
MESH:D18	Breast Cancer		effect
MESH:D19	Ovarian Cancer		effect
MESH:D20	Common Cold	cold	effect
MESH:D21	Neutropenia		effect
MESH:D22	Sjögren's Syndrome		effect
MESH:D23	头痛		effect
"""
LINKED = {"drug": "words.tsv", "effect": "words.tsv"}


@pytest.fixture(autouse=True)
def vocabulary():
    Path("words.tsv").write_text(VOCABULARY, "utf-8")


def link(*names, text="", field=None, **options):
    mention = {"kind": "mention", "vocabulary": "words.tsv"} | (field or {})
    task = {"instruction": "Find names.", "fields": {"it": mention}}
    document = {"text": text or "; ".join(names), "records": [{"it": name} for name in names]}
    return [record["it"] for record in spanwise.link(task, [document], **options)[0].records]


def results(*names, **options):
    return [(*mention.ids, mention.link.method) for mention in link(*names, **options)]


def test_a_name_is_found_however_it_is_spelled():
    expected = {
        "ADRIAMYCIN": "MESH:D1",
        "seizure": "MESH:D10",
        "convulsions": "MESH:D10",
        "SCA-2": "MESH:D11",
        "spinocerebellar ataxia II": "MESH:D11",
        "interferon α": "MESH:D6",
        "anaemia": "MESH:D17",
        "Sjogren syndrome": "MESH:D22",
        "头痛": "MESH:D23",
        "ice": "007",
    }
    assert results(*expected) == [(id_, "exact") for id_ in expected.values()]
    (mention,) = link("Adriamycin")
    assert mention.name == "Doxorubicin"
    assert 0.9 < mention.link.score < 1


def test_a_near_name_is_linked_with_a_lower_score():
    near = {
        "liposomal doxorubicin": "MESH:D1",
        "phenobarbitial": "MESH:D3",
        "hypertensive": "MESH:D14",
        "a recurrent seizure": "MESH:D10",
        "grade 3 neutropenia": "MESH:D21",
        "ataxia, spinocerebellar, type 2": "MESH:D11",
    }
    assert results(*near) == [(id_, "nearest") for id_ in near.values()]
    assert all(0.8 <= mention.link.score < 1 for mention in link(*near))
    assert set(results(*near, field={"min_score": 1})) == {("none",)}


def test_a_name_of_something_else_gets_no_id():
    others = ["SCA1", "spinocerebellar ataxia 1", "spinocerebellar ataxia type 12", "hypotension"]
    others += ["spinocerebellar ataxia", "non-Hodgkin lymphoma", "hepatitis C", "interferon-beta"]
    others += ["sodium nitrate", "daunorubicin", "adriamycinol", "remdesivir", "PB", "cancer", "?!"]
    others += ["seizure-free", "anemia B", "dox"]
    assert dict(zip(others, results(*others), strict=True)) == dict.fromkeys(others, ("none",))


def test_an_ambiguous_name_lists_its_candidates_unless_the_document_or_the_type_settles_it():
    (mention,) = link("MS")
    assert (mention.ids, mention.link.method) == ((), "ambiguous")
    assert [candidate.id for candidate in mention.link.candidates] == ["MESH:D12", "MESH:D13"]
    assert results("MS", text="In mitral stenosis (MS)") == [("MESH:D13", "abbreviation")]
    assert results("MS", "multiple sclerosis")[0] == ("MESH:D12", "context")
    assert results("cold") == [("ambiguous",)]
    assert results("cold", "lead", field={"type": "Effect"}) == [("MESH:D20", "exact"), ("none",)]


def test_what_a_document_defines_overrules_the_vocabulary():
    assert results("PB", text="We gave phenobarbital (PB).") == [("MESH:D3", "abbreviation")]
    assert results("DOX", text="We gave doxycycline (DOX).") == [("none",)]
    assert results("AZT", text="She took zidovudine (AZT).") == [("MESH:D4", "context")]
    assert results("IV", text="She took zidovudine (IV).") == [("none",)]
    assert results("multiple sclerosis (MS)") == [("MESH:D12", "abbreviation")]


def test_a_list_of_names_gets_an_id_for_each():
    first, second = link("breast and ovarian cancer", "anemia and multiple sclerosis")
    assert (first.ids, first.name) == (("MESH:D18", "MESH:D19"), "Breast Cancer|Ovarian Cancer")
    assert second.ids == ("MESH:D17", "MESH:D12")


def labelled(words, *ids):
    return {"text": words, "records": [{"any": {"text": words, "ids": ids}}]}


def test_synonyms_give_their_usual_meaning_in_the_vocabularys_spelling(caplog):
    gold = [labelled("fits", "D10"), labelled("MS", "D13"), labelled("Novodrug", "C99")]
    gold += [labelled("MS", "D12"), labelled("MS", "mesh:D12")]
    assert results("MS", synonyms=gold) == [("ambiguous",)]
    gold += [labelled("MS", "D12")] * 7
    linked = results("Fits", "MS", "Novodrug", synonyms=save("gold.jsonl", *gold))
    assert linked == [("MESH:D10", "synonym"), ("MESH:D12", "synonym"), ("none",)]
    assert "such as C99, are obsolete or in no vocabulary" in caplog.text
    with pytest.raises(spanwise.UsageError, match="has no mention with ids"):
        link("fits", synonyms=save("bare.jsonl", {"text": "fits", "records": []}))


def pair(drug, effect):
    return {"text": f"{drug} gave {effect}.", "records": [{"drug": drug, "effect": effect}]}


def test_a_task_finds_its_vocabulary_beside_it_and_asks_the_model_nothing_more(endpoint):
    endpoint.says([{"drug": "Adriamycin", "effect": "fits"}])
    Path("tasks").mkdir()
    Path("tasks/drugs.gz").write_bytes(gzip.compress(VOCABULARY.encode()))
    fields = {"drug": {"kind": "mention", "vocabulary": "drugs.gz"}, "effect": "mention"}
    for task in (save("plain.yaml", PAIRS), save("tasks/task.yaml", PAIRS | {"fields": fields})):
        done = run("extract", task, *endpoint.options, stdin="Adriamycin gave fits.")
    (record,) = load(done.stdout)[0]["records"]
    assert (record["drug"]["ids"], "link" in record["effect"]) == (["MESH:D1"], False)
    assert len(endpoint.requests) == 1


def test_linking_keeps_what_else_a_record_has_and_the_ids_that_a_person_gave():
    record = {
        "drug": {"text": "lead", "ids": ["D3"]},
        "effect": "MS",
        "note": "x",
        "confidence": 0.5,
    }
    (linked,) = spanwise.link(PAIRS, [{"text": "lead MS", "records": [record]}], vocabulary=LINKED)
    (record,) = linked.records
    assert (record["drug"].ids, record["note"], record["confidence"]) == (("MESH:D3",), "x", 0.5)


@pytest.mark.parametrize("ending", ["jsonl", "csv"])
def test_linking_again_renews_only_the_linkers_own_links(ending):
    record = {"drug": "lead", "effect": "anemia"}
    linked = spanwise.link(PAIRS, [{"text": "lead anemia", "records": [record]}], vocabulary=LINKED)
    spanwise.write(linked, file := Path(f"linked.{ending}"))
    file.write_text(file.read_text("utf-8").replace("MESH:D2", "MESH:D3"), "utf-8")  # By hand.
    Path("words.tsv").write_text(VOCABULARY.replace("MESH:D17", "MESH:D99"), "utf-8")
    for _ in range(2):
        (again,) = spanwise.link(PAIRS, file, vocabulary=LINKED)
        assert [mention.ids for mention in again.records[0].values()] == [
            ("MESH:D3",),
            ("MESH:D99",),
        ]
        spanwise.write(again, file)


def test_a_name_that_many_concepts_share_has_only_a_few_candidates():
    Path("words.tsv").write_text(
        "id\tname\n" + "".join(f"P{number}\tunnamed gene\n" for number in range(300))
    )
    record = {"drug": "unnamed gene", "effect": "gene"}
    (linked,) = spanwise.link(
        PAIRS, [{"text": "unnamed gene", "records": [record]}], vocabulary=LINKED
    )
    assert len(linked.records[0]["drug"].link.candidates) == 5


def test_abbreviations_that_use_each_other_do_not_grow_without_end():
    defined = {f"Q{i + 1}X": f"Q{i}X-Q{i}X Q{i}X" for i in range(14)}
    assert 100 < len(expand_abbreviations("Q14X", defined)) <= 500


def test_the_index_is_built_once_and_again_if_the_file_changes_or_it_is_damaged(home):
    link("lead")
    (index,) = home.glob("vocabularies/*.sqlite")
    built = index.stat().st_mtime_ns
    assert (results("lead"), index.stat().st_mtime_ns) == ([("MESH:D2", "exact")], built)
    index.write_bytes(index.read_bytes()[:20_000])
    assert results("lead") == [("MESH:D2", "exact")]
    Path("words.tsv").write_text(VOCABULARY.replace("MESH:D2\t", "MESH:D9\t"), "utf-8")
    assert results("lead") == [("MESH:D9", "exact")]


def with_ids(text, *records):
    def mention(words, *ids):
        return {"text": words, "ids": ids}

    pairs = [{"drug": mention(*drug), "effect": mention(*effect)} for drug, effect in records]
    return {"id": "a", "text": text, "records": pairs}


def test_matching_by_ids_borrows_none_from_the_gold():
    text = "Adriamycin or DOX gave fits, anemia and rash."
    gold = with_ids(
        text,
        *(
            (["Adriamycin", "D1"], effect)
            for effect in (["fits", "D10"], ["anemia", "D17"], ["rash"])
        ),
    )
    said = with_ids(
        text,
        (["DOX", "MESH:D1"], ["fits", "MESH:D10"]),
        (["Adriamycin", "D1"], ["fits", "D10", "D11"]),
        (["Adriamycin", "D1"], ["anemia"]),
        (["Adriamycin", "D1"], ["rash"]),
    )
    run_ = spanwise.score(PAIRS, gold=[gold], predictions=[said], match="ids", out="run")
    assert counts(run_.headline) == (1, 3, 2)
    run("report", "run")
    by_entity = spanwise.score(PAIRS, gold=[gold], predictions=[said], match="entity")
    assert counts(by_entity.headline) == (3, 0, 0)
    linked = spanwise.score(PAIRS, gold=[gold], predictions=[said], match="ids", vocabulary=LINKED)
    assert counts(linked.headline) == (1, 2, 2)


def test_a_scored_text_teaches_no_synonym_and_the_signature_has_the_hashes(endpoint, caplog):
    endpoint.says([{"drug": "lead", "effect": "fits"}])
    gold = with_ids("lead gave fits", (["lead", "D2"], ["fits", "D10"]))

    def evaluate(*synonyms):
        options = {"model": endpoint.model(), "match": "ids", "vocabulary": LINKED}
        return spanwise.evaluate(PAIRS, gold=[gold], synonyms=list(synonyms), **options).headline

    leaked, learned = evaluate(gold), evaluate(labelled("fits", "D10"))
    assert (leaked.score, learned.score) == (0, 100)
    assert "no synonym is learned from them" in caplog.text
    Path("words.tsv").write_text(VOCABULARY + "X\tnew\t\t\n", "utf-8")
    signatures = {
        result.signature for result in (leaked, learned, evaluate(labelled("fits", "D10")))
    }
    assert len(signatures) == 3
    assert not any(str(Path.cwd()) in signature for signature in signatures)


@pytest.mark.parametrize(
    "name", ["a.jsonl", "a.csv", "a.xlsx", "a.parquet", "a.pubtator", "a.xml", "a.ls.json", "brat"]
)
def test_ids_survive_each_format_that_can_hold_them(name):
    documents = [pair("ice", "breast and ovarian cancer"), pair("Adriamycin", "seizures")]
    documents = [document | {"id": str(number)} for number, document in enumerate(documents)]
    spanwise.write(spanwise.link(PAIRS, documents, vocabulary=LINKED), name, task=PAIRS)
    again = spanwise.read(name, task=PAIRS)
    pairs = {
        (*record["drug"].ids, *record["effect"].ids)
        for document in again
        for record in document.records
    }
    if name == "a.pubtator":  # Its relations join single concepts.
        assert pairs == {("007", "MESH:D18"), ("007", "MESH:D19"), ("MESH:D1", "MESH:D10")}
    else:
        assert pairs == {("007", "MESH:D18", "MESH:D19"), ("MESH:D1", "MESH:D10")}


def test_a_table_shows_each_link_and_a_persons_id_overrules_it():
    linked = spanwise.link(PAIRS, [pair("Pb", "MS")], vocabulary=LINKED)
    row = spanwise.to_dataframe(linked).iloc[0]
    assert (row.drug_id, row.drug_name, row.effect_link) == ("MESH:D2", "Lead", "ambiguous")
    spanwise.write(linked, "a.csv")
    assert spanwise.read("a.csv")[0].records[0]["drug"] == linked[0].records[0]["drug"]
    Path("a.csv").write_bytes(
        Path("a.csv").read_bytes().replace(b",,,ambiguous", b",D12,,ambiguous")
    )
    effect = spanwise.read("a.csv", task=PAIRS)[0].records[0]["effect"]
    assert (effect.ids, effect.link) == (("D12",), None)


def test_a_documents_own_column_is_not_taken_for_a_mentions_id():
    document = pair("lead", "anemia") | {"drug_id": "row 7"}
    spanwise.write(spanwise.read(save("a.jsonl", document), task=PAIRS), "a.csv", task=PAIRS)
    (again,) = spanwise.read("a.csv", task=PAIRS)
    assert (again.records[0]["drug"].ids, again.meta) == ((), {"drug_id": "row 7"})
    Path("b.csv").write_text("text,drug,drug_id,effect\nlead anemia,lead,D2,anemia\n")
    (with_id,) = spanwise.read("b.csv", task=PAIRS)
    assert (with_id.records[0]["drug"].ids, with_id.meta) == (("D2",), {"drug_id": "D2"})


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "add --vocabulary FIELD=FILE"),
        (["--vocabulary", "words.tsv"], "write FIELD=FILE"),
        (["--vocabulary", "drugs=words.tsv"], "did you mean 'drug'?"),
        (["--vocabulary", "drug=gone.tsv"], "gone.tsv, as there is no such file"),
        (["--vocabulary", "drug=words.tsv", "-o", "words.tsv"], "is also an input"),
        (["--vocabulary", "drug=words.tsv", "--unlinked", "a.txt"], "end its name in .csv"),
    ],
)
def test_options_that_cannot_work_are_refused(flags, message):
    predictions = save("found.jsonl", pair("lead", "anemia"))
    assert message in run("link", save("task.yaml", PAIRS), predictions, *flags, status=2).stderr


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_a_long_table_that_was_sorted_by_another_column_gives_whole_documents(name):
    records = [{"drug": "lead", "effect": effect} for effect in ("anemia", "cold")]
    documents = [
        {"id": str(n), "text": "lead anemia cold", "records": records} for n in range(1100)
    ]
    table = spanwise.to_dataframe(spanwise.link(PAIRS, documents, vocabulary=LINKED))
    table = table.sort_values("effect", kind="stable")
    getattr(table, f"to_{name[2:]}")(name, index=False)
    again = spanwise.link(PAIRS, name, vocabulary=LINKED)
    assert [(each.id, len(each.records)) for each in again] == [(str(n), 2) for n in range(1100)]
