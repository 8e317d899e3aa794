"""One rule says which documents are the same, for appending, counting and reviewing."""

import random
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import spanwise
from spanwise.apps.review.session import ReviewPageRequest
from spanwise.apps.review.start import open_review_session
from support import NAMES, capitals, run, save


@pytest.fixture
def extract(endpoint):
    endpoint.answer = capitals
    return lambda *words: run("extract", save("task.yaml", NAMES), *words, *endpoint.options)


def count(*files):
    run("facts", save("task.yaml", NAMES), *files, "-o", "facts.tsv")
    rows = [line.split("\t") for line in Path("facts.tsv").read_text("utf-8").splitlines()[1:]]
    return {row[1]: int(row[2]) for row in rows}


def pubmed(name, *citations, deleted=()):
    """Write citations of (PMID, version, year of revision, title)."""
    articles = "".join(
        f'<PubmedArticle><MedlineCitation><PMID Version="{version}">{pmid}</PMID><DateRevised>'
        f"<Year>{year}</Year><Month>1</Month><Day>9</Day></DateRevised><Article>"
        f"<ArticleTitle>{title}</ArticleTitle></Article></MedlineCitation></PubmedArticle>"
        for pmid, version, year, title in citations
    )
    gone = "".join(f'<PMID Version="{version}">{pmid}</PMID>' for pmid, version in deleted)
    content = f"{articles}<DeleteCitation>{gone}</DeleteCitation>"
    Path(name).write_text(f"<PubmedArticleSet>{content}</PubmedArticleSet>")
    return name


@pytest.mark.parametrize("seed", range(4))
def test_any_order_of_updates_gives_the_newest_citations_with_or_without_appending(extract, seed):
    chance, files, newest = random.Random(seed), [], {}
    versions, gone = dict.fromkeys(range(1, 6), 1), set()
    for day in range(4):
        living = sorted(versions.keys() - gone)
        changed = living if day == 0 else chance.sample(living, min(3, len(living)))
        deleted = {changed.pop()} if day and chance.random() < 0.7 else set()
        for pmid in changed:
            versions[pmid] += bool(day) and chance.random() < 0.5
            newest[pmid] = f"{chance.choice(['Oslo', 'Lima', 'Rome'])} of {pmid}"
        gone |= deleted
        citations = [(pmid, versions[pmid], 2020 + day, newest[pmid]) for pmid in changed]
        files.append(
            pubmed(f"{day}.xml", *citations, deleted=[(pmid, versions[pmid]) for pmid in deleted])
        )
    cities = [title.split()[0] for pmid, title in newest.items() if pmid not in gone]
    wanted = {city: cities.count(city) for city in cities}

    chance.shuffle(files)
    daily, ending = ("found", "csv") if seed % 2 else ("found.jsonl", "parquet")
    for file in [*files, files[0]]:
        extract(file, "-o", daily, "--append")
        extract(file, "-o", f"{file}.{ending}")
    assert count(daily) == count(*(f"{file}.{ending}" for file in files)) == wanted
    assert sorted(document.text for document in spanwise.read(daily) if document.text) == sorted(
        title for pmid, title in newest.items() if pmid not in gone
    )


MARKS = st.fixed_dictionaries(
    {"text": st.sampled_from(["Al", "Al and", "Al or"])},
    optional={
        "pmid": st.sampled_from([1, 2, 3]),
        "pmcid": st.sampled_from(["PMC1", "PMC2"]),
        "doi": st.sampled_from(["10.1/a", "10.1/b"]),
        "title": st.sampled_from(["One", "Two"]),
    },
)


@given(st.lists(MARKS, min_size=1, max_size=7), st.randoms(use_true_random=False))
def test_the_count_ignores_order_and_copies_and_joins_no_two_pmids(marks, chance):
    def count_papers(documents):
        return spanwise.count_facts(NAMES, documents)[0].documents

    documents = [meta | {"records": [{"name": "Al"}]} for meta in marks]
    papers = count_papers(documents)
    assert count_papers(chance.sample(documents, len(documents))) == papers
    assert count_papers(documents * 2) == papers
    assert len({meta["pmid"] for meta in marks if "pmid" in meta}) <= papers <= len(marks)


def test_a_text_without_an_id_joins_no_two_papers():
    metas = [{}, *({"doi": f"10.5/{letter}"} for letter in "xyz")]
    documents = [{"text": "Al", "records": [{"name": "Al"}], **meta} for meta in metas]
    for ordered in (documents, documents[::-1]):
        assert spanwise.count_facts(NAMES, ordered)[0].documents == 3


@pytest.mark.parametrize("out", ["found.jsonl", "found"])
def test_abstracts_that_share_a_doi_are_papers_of_their_own(extract, out):
    def posters(*titles, abstract="in Oslo"):
        lines = (
            f"TY  - JOUR\nTI  - {title}\nAB  - {abstract}\nDO  - 10.5/s1\nER  - \n"
            for title in titles
        )
        Path("posters.ris").write_text("\n".join(lines), "utf-8")
        return "posters.ris"

    extract(posters("α poster", "second poster"), "-o", out, "--append")
    extract(posters("third poster"), "-o", out, "--append")
    assert count(out) == {"Oslo": 3}
    extract(posters("alpha-poster.", abstract="in Lima"), "-o", out, "--append")
    assert count(out) == {"Oslo": 2, "Lima": 1}


def test_the_sentences_of_a_paper_all_count_and_the_paper_once(extract):
    Path("rows.tsv").write_text("pmid\ttext\n5\tin Oslo\n5\tto Oslo and Lima\n6\tat Oslo\n")
    extract("rows.tsv", "-o", "found", "--append")
    assert count("found") == {"Oslo": 2, "Lima": 1}


@pytest.mark.parametrize("out", ["found.jsonl", "found"])
def test_a_review_outranks_the_model_and_a_newer_version_outranks_both(extract, out):
    first = [(1, 1, 2020, "Oslo Lima"), (2, 1, 2020, "Rome Lima")]
    extract(pubmed("a.xml", *first), "-o", out, "--append")
    with open_review_session(Path(out), "task.yaml", Path("gold.jsonl")) as session:
        for key in list(session.subject.documents):
            for action, more in (("drop", {"row": 1}), ("confirm", {})):
                revision = session.answer(ReviewPageRequest(key=key))["document"]["revision"]
                session.answer(ReviewPageRequest(action=action, key=key, revision=revision, **more))
    assert Path("gold.decisions.jsonl").stat().st_mode & 0o077 == 0
    later = [(1, 1, 2021, "Oslo Lima"), (2, 2, 2021, "Bern"), (3, 1, 2021, "to Oslo")]
    extract(pubmed("b.xml", *later), "-o", out, "--append")
    assert count(out, "gold.jsonl") == count("gold.jsonl", out) == {"Oslo": 2, "Bern": 1}


def test_a_model_does_not_inherit_the_mark_of_a_review():
    gold = {"text": "Al Bo", "records": [{"name": "Al"}], "meta": {"confirmed_in_review": True}}
    model = SimpleNamespace(extract=lambda texts: [[{"name": "Bo"}]])
    extracted = spanwise.extract(NAMES, gold, model=model)
    assert [
        str(fact.record["name"]) for fact in spanwise.count_facts(NAMES, [extracted, gold])
    ] == ["Al"]
