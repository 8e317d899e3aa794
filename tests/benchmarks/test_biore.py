"""The seven biomedical relation corpora, against their manifest and GPT-4's recorded replies."""

import json
from functools import cache
from pathlib import Path
from statistics import mean

import pytest

import spanwise
from spanwise.benchmarks.catalogue import find_benchmark
from spanwise.benchmarks.load import load_corpus_split
from spanwise.core.document import Document
from spanwise.core.record import mentions_in, replace_mentions
from support import SHARED, Manifest, Said, counts, load, run, save, texts_in

pytestmark = pytest.mark.usefixtures("shared")

manifest = Manifest("biomedical-re")

NAMES = ["ade", "dce", "chemprot", "ddi", "cdr", "gda", "biored"]
RECORDINGS = [f"{name}.gpt-4.{mode}.jsonl" for name in NAMES for mode in ("inferred", "explicit")]


@cache
def recorded(file, recipe):
    how = spanwise.Recipe(base=recipe)
    evaluation = spanwise.score(
        file.partition(".")[0], replies=SHARED / "replies" / file, recipe=how
    )
    return evaluation.results, evaluation.summary, evaluation.analysis


def expected(file):
    entries = json.loads((SHARED / "replies" / "expected.json").read_bytes())
    return next(entry for entry in entries if entry["file"] == file)


@pytest.mark.parametrize("file", RECORDINGS)
def test_recorded_replies_score_by_the_papers_written_rule(file):
    (results, summary, analysis), entry = recorded(file, "paper"), expected(file)
    wanted = [score["written_rule"] for score in entry["scores"]]
    wanted += filter(None, [entry["scores"][0].get("interaction_test_only")])
    assert [counts(result) for result in results] == [
        (rule["tp"], rule["fp"], rule["fn"]) for rule in wanted
    ]
    parts = manifest[file.partition(".")[0]]["counts"]
    whole = results[-1 if file.startswith("dce") else 0]
    assert whole.tp + whole.fn == (parts.get("test") or parts["all"])["distinct_relations"]
    assert summary.invalid_replies == entry["replies_not_json"] + entry["replies_wrong_shape"]
    assert summary.output_tokens == entry["completion_tokens"]
    assert sum(analysis.false_positives.values()) == results[0].fp


def test_the_default_recipe_gets_more_from_the_same_replies(size):
    gains = [
        recorded(file, "default")[0][0].score - recorded(file, "paper")[0][0].score
        for file in RECORDINGS[:: 2 if size else 1]
    ]
    assert min(gains) >= 0
    assert mean(gains) >= 0.5


@pytest.mark.parametrize("name", NAMES)
def test_every_split_has_the_manifests_counts_and_true_offsets(name):
    corpus = find_benchmark(name).corpus
    splits = {split: load_corpus_split(corpus, split) for split in corpus.splits}
    assert all(
        len(splits[split]) == declared.documents for split, declared in corpus.splits.items()
    )
    for split, published in manifest[name]["counts"].items():
        documents = splits["test" if split == "all" else split]
        assert len({document.id for document in documents}) == published["documents"]
        assert (
            sum(not document.records for document in documents)
            == published["documents_without_relations"]
        )
        if name != "ade":  # Whose file lists some relations twice.
            assert sum(len(document.records) for document in documents) == published["relations"]
        if "entities" in published:
            concepts = [
                entity for document in documents for entity in document.entities if entity.ids
            ]
            assert len(concepts) == published["entities"]
        for document in documents:
            annotated = [mention for entity in document.entities for mention in entity.mentions]
            for whole in [
                *mentions_in(document.records),
                *filter(lambda mention: mention.span, annotated),
            ]:
                assert all(
                    document.text[piece.start : piece.end] == piece.text
                    for piece in (whole, *whole.fragments)
                )


@pytest.mark.parametrize("name", NAMES)
def test_exported_gold_scores_100_even_as_bare_words(name, samples):
    run("export", name, "-o", "gold.jsonl")
    documents = [Document(**line) for line in load(Path("gold.jsonl"))]
    bare = [
        {
            "id": document.id,
            "text": document.text,
            "records": replace_mentions(document.records, str),
        }
        for document in documents
    ]
    for predictions in ("gold.jsonl", bare):
        results = spanwise.score(name, predictions=predictions).results
        assert {result.score for result in results} == {100}


@pytest.mark.parametrize(
    ("name", "ending"), [("cdr", "BioC.xml"), ("biored", "BioC.XML"), ("biored", "BioC.JSON")]
)
def test_the_bioc_forms_score_as_the_pubtator_form_does(name, ending, monkeypatch):
    file = f"{name}.gpt-4.explicit.jsonl"
    wanted = counts(recorded(file, "paper")[0][0])
    monkeypatch.setenv("SPANWISE_DATA_MIRROR", "nowhere")
    options = {"replies": SHARED / "replies" / file, "recipe": spanwise.Recipe(base="paper")}
    assert (
        counts(spanwise.score(name, data=manifest.file(name, ending), **options).headline) == wanted
    )


def test_a_composite_mention_has_each_name_in_fragments():
    documents = load_corpus_split(find_benchmark("cdr").corpus, "test")
    entities = next(document for document in documents if document.id == "24100055").entities
    (mention,) = (
        mention
        for entity in entities
        if entity.ids == ("D058625",)
        for mention in entity.mentions
        if mention.fragments
    )
    assert [piece.span for piece in mention.fragments] == [(914, 923), (937, 950)]


def test_ade_samples_leave_dev_out_and_demonstrations_share_no_article(endpoint):
    corpus = find_benchmark("ade").corpus
    articles = {
        document.text: set(document.meta["pmids"]) for document in load_corpus_split(corpus, "test")
    }
    dev = {pmid for document in load_corpus_split(corpus, "dev") for pmid in document.meta["pmids"]}
    assert len(dev) / manifest["ade"]["counts"]["all"]["pmids"] == pytest.approx(0.2, abs=0.02)

    options = {"model": endpoint.model(), "recipe": spanwise.Recipe(shots=40), "limit": 100}
    sample = spanwise.evaluate("ade", **options)
    assert all(dev.isdisjoint(document.meta["pmids"]) for document in sample.gold)
    assert "demos:40*dev" in sample.headline.signature
    spanwise.evaluate("ade", split="dev", **options)
    for request in endpoint.requests:
        *shown, asked = texts_in(request)
        assert len(shown) == 40
        assert all(articles[asked].isdisjoint(articles[text]) for text in shown)


@pytest.mark.parametrize(
    ("flags", "kind"), [([], "json_object"), (["--reply-mode", "schema"], "json_schema")]
)
def test_the_papers_recipe_asks_afresh_three_times(endpoint, flags, kind):
    endpoint.says(Said('{"relations": [', "length"))
    run("eval", "cdr", "--limit", 1, "--recipe", "paper", *flags, *endpoint.options)
    sent = [
        (
            request["seed"],
            request["temperature"],
            request["max_tokens"],
            len(request["messages"]),
            request["response_format"]["type"],
        )
        for request in endpoint.requests
    ]
    assert sent == [(seed, 0.7, 4096, 2, kind) for seed in range(3)]


def test_the_suite_prints_the_papers_table_and_averages_as_it_does(samples, endpoint):
    answers = {}
    for name in NAMES:
        run("export", name, "--limit", 6, "-o", "gold.jsonl")
        for number, document in enumerate(Document(**line) for line in load(Path("gold.jsonl"))):
            answers[document.text] = replace_mentions(document.records, str) if number % 2 else []
    endpoint.answer = lambda request: {"relations": answers[texts_in(request)[-1]]}
    arguments = ["eval", "biore", "--limit", 6, *endpoint.options, "--out", "run"]

    average, *results = json.loads(run(*arguments, "--json").stdout)["results"]
    scores = [result["score"] for result in results if result["name"] != "interaction test"]
    ade, positive, any_combination, *others = scores
    assert average["score"] == pytest.approx(mean([ade, (positive + any_combination) / 2, *others]))
    assert 0 < average["interval"][0] < average["score"] < average["interval"][1] < 100
    assert sorted(path.name for path in Path("run").iterdir()) == sorted(NAMES)

    table = run(*arguments).stdout
    row = next(line for line in table.splitlines() if line.startswith("partial mean")).split()[2:]
    assert (row[3], row[5:9]) == (f"{average['score']:.1f}", ["41.9", "41.6", "44.9", "49.0"])
    assert "Not comparable with the paper (scripted): a sample, not the paper's recipe." in table


def test_exported_prompts_are_those_of_a_live_run_and_their_replies_score(endpoint):
    chosen = ["dce", "--limit", 4]
    prompts = load(run("export", *chosen, "--prompts", "--shots", 2).stdout)
    run("eval", *chosen, "--shots", 2, "--concurrency", 1, *endpoint.options)
    replies = save(
        "replies.jsonl", *({"id": prompt.pop("id"), "reply": "[]"} for prompt in prompts)
    )
    assert [{"model": "scripted"} | prompt for prompt in prompts] == endpoint.requests
    assert "4 documents (4 ok)" in run("score", *chosen, "--replies", replies).stderr


def test_the_list_says_what_is_downloaded():
    run("export", "dce", "-o", "gold.jsonl")
    listed = json.loads(run("list", "--json").stdout)["benchmarks"]
    in_suite = [entry["name"] for entry in listed if entry["suite"] == "biore"]
    assert in_suite == [*NAMES, "ade-folds", "ade-mixed"]
    assert [entry["name"] for entry in listed if entry["downloaded"]] == ["dce"]
    assert "no commercial use" in run("list").stdout
