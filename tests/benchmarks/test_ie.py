"""The general-domain corpora, against their manifest, and each sub-task against its own gold."""

import json
from collections import Counter
from pathlib import Path

import pytest

import spanwise
from spanwise.benchmarks.catalogue import find_benchmark, list_corpus_names, load_corpus, load_suite
from spanwise.benchmarks.dataset import Dataset
from spanwise.benchmarks.load import load_corpus_split
from spanwise.core.hashing import sample_documents
from spanwise.core.record import mentions_in
from spanwise.core.text.words import fold_text
from support import Manifest, as_replies, check_split, counts, load, run, save, texts_in

pytestmark = pytest.mark.usefixtures("corpora")

manifest = Manifest("general")

ALL = [load_corpus(name) for name in list_corpus_names()]
CORPORA = [corpus for corpus in ALL if corpus.suite == "ie"]
OPEN = [corpus for corpus in CORPORA if not corpus.obtain]
DOWNLOADED = [corpus for corpus in ALL if corpus.suite != "biore" and not corpus.obtain]
BENCHMARKS = [f"{corpus.name}:{task}" for corpus in OPEN for task in corpus.tasks]

# For the reasons that docs/reference/benchmarks.md gives.
SHORT_OF_100 = {
    "commodity-news:argument",
    "phee:argument",
    "d20b-14lap:triplet",
    "ie-gda:triplet",
    "re-docred:triplet",
}

# Our corpus and split, the manifest's entry and part, and our tallies with its names for them.
ENTITIES = {"documents": "sentences", "entities": "entities"}
RELATIONS = {"documents": "documents", "relations": "relations"}
EVENTS = {"documents": "records", "events": "events", "arguments": "arguments"}
TRIPLETS = {"documents": "records", "aspects": "triplets"}
YEARS = ("14lap", "14res", "15res", "16res")
COUNTED = [
    ("conll03", "CoNLL03", "test", ENTITIES),
    ("fewnerd-standin", "FewNERD", "stand_in_test", ENTITIES),
    ("genia", "GENIA", "test", ENTITIES),
    ("conll04", "CoNLL04", "test", ENTITIES | {"relations": "relations"}),
    ("scierc", "SciERC", "test", ENTITIES | {"relations": "relations"}),
    ("nyt-multi", "NYT-multi", "test", {"documents": "sentences", "relations": "relations"}),
    ("semeval2010", "SemEval2010", "test", {"documents": "sentences", "negatives": "other"}),
    ("pgr", "PGR", "test_native", {"documents": "distinct_sentences", "relations": "instances"}),
    ("docred-part", "DocRED", "dev_subset", RELATIONS),
    ("re-docred", "Re-DocRED", "test", RELATIONS),
    ("dwie", "DWIE", "test", RELATIONS),
    ("casie", "CASIE", "test", EVENTS | {"documents": "documents"}),
    ("commodity-news", "Commodity News EE", "test", EVENTS),
    ("wikievents", "WikiEvents", "test", EVENTS),
    ("phee", "PHEE", "test", EVENTS),
    *(
        (
            f"d17-{year}",
            "D17",
            f"{year}/test",
            {"documents": "records"} | {key: key for key in ("aspects", "opinions")},
        )
        for year in YEARS[:3]
    ),
    *(
        (
            f"d19-{year}",
            "D19",
            f"{year}/test",
            {"documents": "distinct_sentences", "opinions": "opinions"},
        )
        for year in YEARS
    ),
    *(
        (f"{version.lower()}-{year}", version, f"{year}/test", TRIPLETS)
        for version in ("D20a", "D20b")
        for year in YEARS
    ),
]


def tallies(documents):
    counted = Counter(documents=len(documents))
    keys = {"entities": "text", "relations": "relation", "events": "trigger"}
    keys |= {"aspects": "aspect", "opinions": "opinion"}
    for record in (record for document in documents for record in document.records):
        counted.update(name for name, key in keys.items() if key in record)
        counted["arguments"] += len(record.get("arguments", ()))
        counted["negatives"] += record.get("relation") == "no relation"
    return counted


def assert_counts(documents, published, names):
    counted = tallies(documents)
    assert {key: counted[key] for key in names} == {key: published[names[key]] for key in names}


@pytest.mark.parametrize(
    ("name", "entry", "part", "names"), COUNTED, ids=[case[0] for case in COUNTED]
)
def test_counts_are_the_manifests(name, entry, part, names):
    assert_counts(
        load_corpus_split(load_corpus(name), "test"), manifest[entry]["counts"][part], names
    )


@pytest.mark.parametrize("corpus", DOWNLOADED, ids=lambda corpus: corpus.name)
def test_every_split_has_its_size_distinct_ids_and_true_offsets(corpus):
    for name, split in corpus.splits.items():
        if split.in_prompts:  # The others are in test_train_splits.py.
            check_split(load_corpus_split(corpus, name), split.documents)


@pytest.mark.parametrize("name", BENCHMARKS)
def test_gold_scores_100_as_predictions_and_as_replies(name, samples, size, monkeypatch):
    documents = Dataset.load(name).split("test")
    if size:
        documents = sample_documents(documents, size, seed=0)
        monkeypatch.setattr(Dataset, "split", lambda *_: documents)
    gold = spanwise.score(name, predictions=documents)
    assert [result.score for result in gold.results] == [100] * len(gold.results)
    replies, paper = as_replies(name, gold.gold), spanwise.Recipe(base="paper")
    least = 99.8 if size is None and name in SHORT_OF_100 else 100
    assert spanwise.score(name, replies=replies, recipe=paper).headline.score >= least
    grounded = spanwise.score(name, replies=replies)
    # The default recipe rejects what is not in the text, even where the gold has it.
    unplaceable = any(
        mention.span is None for document in gold.gold for mention in mentions_in(document.records)
    )
    assert grounded.headline.score >= least or unplaceable
    assert grounded.headline.score > 98


def test_the_suite_has_the_fourteen_subtasks_each_in_five_wordings():
    benchmarks = [find_benchmark(name) for name in load_suite("ie").benchmarks]
    tasks = {
        benchmark.corpus.tasks[benchmark.task_name]: benchmark.load_task()
        for benchmark in benchmarks
    }
    assert len(tasks.keys() - {"document-triplet"}) == 14
    assert {len(set(task.instructions)) for task in tasks.values()} == {5}


def test_a_long_test_set_is_sampled_but_conll03_runs_whole():
    sizes = {name: run("export", name, "--prompts").stderr for name in ("nyt-multi", "conll03")}
    assert "3,000 prompts" in sizes["nyt-multi"]
    assert "3,453 prompts" in sizes["conll03"]


def test_no_demonstration_is_in_the_test_split():
    corpus = load_corpus("conll03")
    tested = {fold_text(document.text) for document in load_corpus_split(corpus, "test")}
    assert any(
        fold_text(document.text) in tested for document in load_corpus_split(corpus, "train")
    )
    origin, pool = Dataset.load("conll03").demonstration_split()
    assert origin == "train"
    assert tested.isdisjoint(fold_text(document.text) for document in pool)


def test_aspects_without_a_polarity_are_left_out_of_polarity_tasks():
    def total(name):
        return sum(len(document.records) for document in Dataset.load(name).split("test"))

    published = [manifest["D17"]["counts"][f"{year}/test"] for year in YEARS[:3]]
    polar = [
        sum(part["polarity"].get(polarity, 0) for polarity in ("POS", "NEG", "NEU", "CON"))
        for part in published
    ]
    assert [total(f"d17-{year}:alsc") for year in YEARS[:3]] == polar
    assert sum(total(f"d17-{year}:ae") for year in YEARS[:3]) > sum(polar)


def test_the_pairs_of_a_text_share_a_request_and_no_relation_earns_nothing(endpoint):
    def nothing(request):
        pairs = texts_in(request)[-1].count('{"item"')
        return [{"item": number + 1, "relation": "no relation"} for number in range(pairs)]

    endpoint.answer = nothing
    evaluation = spanwise.evaluate("pgr:rc", model=endpoint.model())
    assert len(endpoint.requests) == 197
    assert sum(len(document.records) for document in evaluation.predictions) > 197
    assert counts(evaluation.headline)[:2] == (0, 0)


def test_a_suite_skips_what_is_licensed_and_takes_a_copy_by_its_name(samples, endpoint):
    row = {"id": "a", "token": ["Ann", "wed", "Bo"], "relation": "per:spouse"}
    row |= {"subj_start": 0, "subj_end": 0, "obj_start": 2, "obj_end": 2}
    Path("own/tacred").mkdir(parents=True)
    save("own/tacred/test.json", [row])
    done = run("eval", "ie", "--limit", 1, "--data", "own", "--json", *endpoint.options)
    printed = json.loads(done.stdout)
    assert {*printed["skipped"]} == {corpus.name for corpus in CORPORA if corpus.obtain} - {
        "tacred"
    }
    assert "ace04" in done.stderr
    ran = {entry["benchmark"] for entry in printed["runs"]}
    assert {"tacred:rc", "conll03", "d20b-16res:pair"} <= ran
    assert not any("standin" in name or "part" in name for name in ran)


def test_a_licensed_corpus_says_how_to_get_it():
    error = run("eval", "ace05-evt", status=2).stderr
    assert "LDC2006T06" in error
    assert "--data PATH" in error


@pytest.mark.parametrize(
    ("entry", "part", "names"),
    [
        ("PHEE", "test_eeqa", EVENTS | {"documents": "sentences"}),
        ("CASIE-TextEE", "test", EVENTS),
        ("PGR", "test", {"documents": "distinct_sentences", "relations": "instances"}),
    ],
)
def test_real_files_in_the_layouts_of_licensed_corpora(entry, part, names):
    documents = load_corpus_split(load_corpus("ace05-evt"), "test", manifest.file(entry, part))
    assert_counts(documents, manifest[entry]["counts"][part], names)


def test_retacred_relabels_a_copy_of_tacred_and_drops_what_it_lacks():
    patch = json.loads(manifest.file("Re-TACRED", "test_patch").read_bytes())
    kept = next(name for name, label in patch.items() if label == "per:title")
    row = {"token": ["-LRB-", "Ann", "-RRB-", "cook"], "relation": "no_relation"}
    row |= {"subj_start": 1, "subj_end": 1, "obj_start": 3, "obj_end": 3}
    save("test.json", [row | {"id": kept}, row | {"id": "dropped", "token": [*"abcd"]}])
    (document,) = load(run("export", "re-tacred:rc", "--data", "test.json").stdout)
    assert document["text"] == "( Ann ) cook"
    assert [record["relation"] for record in document["records"]] == ["per:title"]


def test_nested_entities_as_one_query_for_each_type():
    queries = [
        {"context": "the Oslo mayor spoke", "entity_label": label, "span_position": spans}
        for label, spans in (("GPE", ["1;1"]), ("PER", ["0;2"]), ("ORG", []))
    ]
    documents = load(run("export", "ace04", "--data", save("own.json", queries * 2)).stdout)
    names = [[record["text"]["text"] for record in document["records"]] for document in documents]
    assert names == [["the Oslo mayor", "Oslo"]] * 2


def test_events_of_ace_keep_only_the_roles_that_their_type_allows():
    event = [[4, "Life.Marry"], [3, 3, "Person"], [5, 5, "Attacker"]]
    article = {"doc_key": "d", "sentences": [["It", "is", "so"], ["Ann", "wed", "Bo"]]}
    save("own.json", article | {"events": [[], [event]]})
    done = run("export", "ace05-evt", "--data", "own.json")
    (record,) = load(done.stdout)[1]["records"]
    assert record["trigger"] == {"text": "wed", "start": 4, "end": 7}
    assert [argument["text"]["text"] for argument in record["arguments"]] == ["Ann"]
    assert "1 arguments are left out" in done.stderr
