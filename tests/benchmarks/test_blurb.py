"""The BLURB datasets, against the paper's tables and GPT's recorded replies."""

import csv
import json
import re
import shutil
import zipfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

import spanwise
from spanwise.benchmarks.catalogue import load_suite
from spanwise.benchmarks.dataset import Dataset
from spanwise.core.hashing import sample_documents
from spanwise.evaluation.results_table import build_results_table
from support import Manifest, as_replies, load, run, save, texts_in

pytestmark = pytest.mark.usefixtures("corpora")

manifest = Manifest("blurb")

TABLE_2 = {
    "bc5-chem": 5385,
    "bc5-disease": 4424,
    "ncbi-disease": 960,
    "bc2gm": 6325,
    "jnlpba": 8662,
    "ebm-pico": 16364,
    "blurb-chemprot": 15745,
    "blurb-ddi": 5716,
    "gad": 534,
    "biosses": 20,
    "hoc": 371,
    "pubmedqa": 500,
}
NER = list(TABLE_2)[:5]


def gold_of(name):
    return Dataset.load(name).split("test")


@pytest.mark.parametrize("name", [name for name in TABLE_2 if name != "ebm-pico"])
def test_gold_has_the_papers_size(name):
    gold = gold_of(name)
    assert (
        sum(len(document.records) for document in gold) if name in NER else len(gold)
    ) == TABLE_2[name]


@pytest.mark.parametrize("name", TABLE_2)
def test_gold_scores_100(name, samples):
    assert spanwise.score(name, predictions=gold_of(name)).headline.score == pytest.approx(100)


@pytest.mark.parametrize("name", NER)
def test_gold_names_marked_wherever_they_occur_lose_almost_nothing(name, size):
    replies = as_replies(
        name, sample_documents(gold := gold_of(name), 10 * size if size else len(gold), 0)
    )
    assert spanwise.score(name, replies=replies, answered_only=True).headline.score > 99


def test_pico_has_the_papers_words_and_its_weighted_variant_cannot_reach_100():
    words, weighted = spanwise.score("ebm-pico", predictions=gold_of("ebm-pico")).results
    assert words.tp == TABLE_2["ebm-pico"]
    assert round(weighted.score, 2) == 75.21
    wanted = [figures.tp + figures.fn for figures in weighted.labels["type"].values()]
    assert wanted == [4010, 3091, 6985]


@pytest.mark.parametrize(
    ("name", "reply", "figures"),
    [
        pytest.param("blurb-chemprot", "none", [0, 0, 78.22], marks=pytest.mark.whole),
        ("blurb-ddi", "none", [0, 0, 82.87]),
        ("gad", "yes", [68.96, 100, 52.62]),
        ("pubmedqa", "yes", [55.2]),
    ],
)
def test_a_constant_answer(name, reply, figures):
    replies = save(
        "replies.jsonl", *({"id": document.id, "reply": reply} for document in gold_of(name))
    )
    evaluation = spanwise.score(name, replies=replies)
    assert [round(result.score, 2) for result in evaluation.results] == figures
    assert evaluation.baseline.score == evaluation.headline.score


def recorded(ending):
    with manifest.file("recorded_replies", ending).open(
        encoding="utf-8", errors="replace", newline=""
    ) as file:
        rows = csv.DictReader(file, delimiter="\t")
        return [{key.lower(): value for key, value in row.items()} for row in rows]


def joined(name, rows):
    """The recorded rows by the ids of the test items."""
    gold = gold_of(name)
    if name == "biosses":
        return dict(zip((document.id for document in gold), rows, strict=True))
    ids = {
        document.given[0]["question"] if document.given else document.id: document.id
        for document in gold
    }
    if name == "blurb-chemprot":
        ids |= {"{0}.{2}.{1}".format(*document.id.split(".")): document.id for document in gold}
    key = "question" if name == "pubmedqa" else "index"
    return {ids[row[key]]: row for row in rows if row[key] in ids}


@pytest.mark.parametrize("recipe", ["default", "paper"])
@pytest.mark.parametrize(
    ("name", "file", "documents", "score"),
    [
        ("pubmedqa", "gpt-35-0301_zero_shot.tsv", 200, 41.5),
        ("pubmedqa", "gpt-4_zero_shot.tsv", 200, 50.0),
        ("blurb-ddi", "DDI2013_gpt-3.5-turbo-0301_0_shot.tsv", 200, 53.26),
        ("blurb-ddi", "DDI2013_gpt-4-0314_0_shot.tsv", 200, 76.47),
        ("blurb-chemprot", "Chempro_gpt-3.5-turbo-0301_0_shot.tsv", 199, 67.57),
        ("blurb-chemprot", "Chempro_gpt-4-0314_0_shot.tsv", 199, 77.87),
        ("biosses", "gpt3.5_0_shot.txt", 20, 87.86),
        ("biosses", "gpt4_0_shot.tsv", 20, 88.33),
    ],
)
def test_recorded_replies(name, file, documents, score, recipe):
    rows = joined(name, recorded(file))
    raw = {name: row.get("predicted_raw") or row["predictions_raw"] for name, row in rows.items()}
    replies = save("replies.jsonl", *({"id": name, "reply": reply} for name, reply in raw.items()))
    how = spanwise.Recipe(base=recipe)
    evaluation = spanwise.score(name, replies=replies, answered_only=True, recipe=how)
    assert (evaluation.headline.documents, round(evaluation.headline.score, 2)) == (
        documents,
        score,
    )
    for document in evaluation.predictions if name == "pubmedqa" else ():
        processed = rows[document.id]["predicted_processed"].strip(" .").lower()
        answer = document.records[0]["answer"] if document.records else "x"
        assert processed in (answer, "special case")


@pytest.fixture
def bioasq():
    """Made-up questions under the real ids, in the official layout."""
    ids = manifest.file("bioasq", "test_id.tsv").read_text().strip().split(",")
    questions = [
        {
            "id": name,
            "type": "yesno",
            "body": f"Is {number} odd?",
            "exact_answer": ["no", "yes"][number % 2],
        }
        | {"snippets": [{"text": f"It is\n{number}."}, {"text": "So."}], "ideal_answer": ["SECRET"]}
        for number, name in enumerate(ids)
    ]
    questions.append({"id": "other", "type": "summary"})
    folder = Path("own/bioasq/Task7BGoldenEnriched")
    folder.mkdir(parents=True)
    for batch in range(2):
        save(folder / f"7B{batch + 1}_golden.json", {"questions": questions[batch::2]})
    return folder


def test_bioasq_from_its_folder_its_zip_or_blurbs_table(bioasq):
    documents = load(run("export", "bioasq", "--data", bioasq).stdout)
    assert (len(documents), documents[1]["text"]) == (140, "It is 1. So.")
    assert "SECRET" not in str(documents)
    with zipfile.ZipFile("own.zip", "w") as archive:
        for file in bioasq.iterdir():
            archive.write(file)
    rows = (
        [document["id"], record["question"], document["text"], record["answer"]]
        for document in documents
        for record in document["records"]
    )
    Path("own.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
    for copy in ("own.zip", "own.tsv"):
        assert load(run("export", "bioasq", "--data", copy).stdout) == documents
    assert "Register at" in run("eval", "bioasq", status=2).stderr


def test_blurbs_own_folder_serves_each_dataset():
    for name, folder in (("gad", "GAD"), ("hoc", "HoC")):
        Path("blurb/data", folder).mkdir(parents=True)
        shutil.copy(manifest.file(name, "test.tsv"), Path("blurb/data", folder))
    assert run("export", "hoc", "--data", "blurb").stdout == run("export", "hoc").stdout
    assert "name the right folder" in run("export", "biosses", "--data", "blurb", status=2).stderr


def test_the_table_and_its_formula(samples, endpoint, bioasq):
    endpoint.says("yes", "2")
    runs = [
        spanwise.evaluate(
            name, limit=3, model=endpoint.model(), data=bioasq if name == "bioasq" else None
        )
        for name in load_suite("blurb").benchmarks
    ]

    def total(evaluations):
        (section,) = build_results_table(evaluations).sections
        return section.means[0]

    def ours(evaluations):
        return total(evaluations).results["scripted"]

    published = total(runs).row.published
    assert [round(figure, 2) for figure in published] == [54.57, 81.11, 83.40, 84.31]

    def whole(evaluation, score):
        setting = replace(evaluation.setting, departures=())
        return replace(
            evaluation, results=[replace(evaluation.headline, score=score)], setting=setting
        )

    # Five datasets of entities count as much as the one of PICO.
    scores = [10, 20, 30, 40, 50, 90, 0, 0, 30, 60, 70, 20, 60]
    unsampled = list(map(whole, runs, scores))
    assert (ours(unsampled).name, ours(unsampled).score) == ("BLURB score", 50)
    assert "is of a sample" in total(runs).row.caveat
    assert ours(unsampled[:-1]).name == ours(runs).name == "partial mean"
    assert "lacks bc5-chem." in total(unsampled[1:]).row.caveat


def test_the_command_prints_the_papers_table(samples, endpoint):
    done = run("eval", "blurb", "--limit", 2, *endpoint.options, "--out", "runs")
    for words in ("58.50", "54.57", "Entities", "lacks bioasq and is of a sample", "commonest"):
        assert words in done.stdout
    assert "Skipped, for want of your own copy: bioasq" in done.stderr
    run("report", "runs", "-o", "table.tex")
    assert re.findall(r"\\quad (\w+)", Path("table.tex").read_text()) == ["weighted", "accuracy"]


def test_the_variants_of_the_prompt():
    def prompt(*options):
        (line,) = load(run("export", *options, "--prompts", "--limit", 1).stdout)
        return line

    explained, simple = (prompt("blurb-ddi", *flag) for flag in ([], ["--no-definitions"]))
    assert "half-life" in explained["messages"][0]["content"]
    assert "half-life" not in simple["messages"][0]["content"]
    shown = prompt("blurb-chemprot", "--recipe", "paper", "--one-per-label")
    answers = [
        message["content"] for message in shown["messages"] if message["role"] == "assistant"
    ]
    assert sorted(answers) == sorted(spanwise.load_task("blurb-chemprot").fields["relation"].labels)
    assert len(texts_in(shown)) == 7
    assert "maybe" in str(prompt("pubmedqa", "--one-per-label")["messages"][0])
    paper = prompt("pubmedqa", "--recipe", "paper", "--one-per-label")["messages"]
    assert "maybe" not in str([message for message in paper if message["role"] != "user"])


def test_chemprot_on_related_pairs_alone():
    labels = Counter(
        document.records[0]["relation"] for document in gold_of("blurb-chemprot:related")
    )
    assert (labels.total(), len(labels)) == (3430, 5)


def test_no_conclusion_of_pubmedqa_reaches_a_prompt():
    entries = json.loads(manifest.file("pubmedqa", "ori_pqal.json").read_bytes())
    for line in load(run("export", "pubmedqa", "--prompts").stdout):
        assert entries[line["id"]]["LONG_ANSWER"] not in line["messages"][-1]["content"]
