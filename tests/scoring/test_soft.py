"""Soft matching, and span matching against seqeval."""

import random

import pytest
from seqeval.metrics import f1_score, precision_score, recall_score

import spanwise
from spanwise.benchmarks.catalogue import load_corpus
from spanwise.benchmarks.download import fetch_corpus_files
from spanwise.io.labelling.conll import read_conll_sentences
from support import ENTITIES, NAMES, PAIRS, counts, load, run, save

# Han et al. 2023, Table 2: the annotated span, and the predicted one.
TABLE_2 = [
    ("PGA Europro Tour", "2021 PGA Europro Tour"),
    ("University of Michigan", "The University of Michigan"),
    ("Australia", "Western Australia"),
    ("war", "move toward war"),
    ("fighting", "commit fighting forces"),
    ("killed", "marines killed"),
    ("USB ports", "multiple USB ports"),
    ("application", "application crash"),
    ("cable", "extender cable"),
    ("fast", "super fast"),
    ("well worth", "well worth it"),
    ("not handle", "does not handle"),
]


def scored(text, wanted, said, task=NAMES, **options):
    def documents(records):
        listed = [{"name": record} if isinstance(record, str) else record for record in records]
        return [{"text": text, "records": listed}]

    return spanwise.score(task, gold=documents(wanted), predictions=documents(said), **options)


@pytest.mark.parametrize(("annotated", "predicted"), TABLE_2)
def test_the_papers_pairs(annotated, predicted):
    evaluation = scored(predicted, [annotated], [predicted])
    assert evaluation.headline.score == 0
    assert evaluation.soft.score == (0 if annotated == "war" else 100)


def test_the_ratio_must_be_above_the_threshold():
    def hits(**options):  # The ratio is 2 * 2 / (2 + 6).
        return scored("ab cde", ["ab"], ["ab cde"], match="soft", **options).headline.tp

    assert (hits(), hits(threshold=0.49)) == (0, 1)


def test_a_look_alike_needs_containment_and_the_runner_up_is_not_tried():
    text = "hypertension, hypotension, tension"
    assert counts(scored(text, ["hypertension", "tension"], ["hypotension"]).soft) == (0, 1, 2)
    assert counts(scored(text, ["tension"], ["hypotension"]).soft) == (1, 0, 0)


def test_no_gold_item_is_matched_twice():
    evaluation = scored("the red fever", ["red fever"], ["the red fever", "fever"])
    assert counts(evaluation.soft) == (1, 1, 0)


def test_labels_stay_hard_and_each_slot_softens_alone():
    said = [{"text": "in Oslo", "type": "person"}]
    assert scored("in Oslo", [{"text": "Oslo", "type": "city"}], said, ENTITIES).soft.tp == 0
    wanted, said = (
        {"drug": "Zorbex", "effect": "fever"},
        {"drug": "oral Zorbex", "effect": "a fever"},
    )
    assert scored("oral Zorbex gave a fever", [wanted], [said], PAIRS).soft.score == 100


def test_the_command_shows_hard_soft_and_the_gain():
    save("gold.jsonl", {"text": "super fast", "records": [{"name": "fast"}]})
    save("said.jsonl", {"text": "super fast", "records": [{"name": "super fast"}]})
    files = [save("task.yaml", NAMES), "--gold", "gold.jsonl", "--predictions", "said.jsonl"]
    assert "gain +100.0" in run("score", *files).stdout
    assert "gain +0.0" in run("score", *files, "--threshold", 0.9).stdout


@pytest.mark.parametrize("seed", range(4))
def test_span_matching_agrees_with_seqeval_on_perturbed_tags(corpora, seed):
    (file,) = fetch_corpus_files(load_corpus("conll03").splits["test"].pinned)
    chance = random.Random(seed)
    chosen = chance.sample(list(read_conll_sentences(file)), 300)
    tags = [
        "O",
        "O",
        *(f"{prefix}-{kind}" for prefix in "BI" for kind in ("PER", "LOC", "ORG", "MISC")),
    ]
    wanted = [sentence.tags for sentence in chosen]
    said = [
        [chance.choice(tags) if chance.random() < 0.05 * (seed + 1) else tag for tag in gold_tags]
        for gold_tags in wanted
    ]
    for name, tagging in (("gold.txt", wanted), ("said.txt", said)):
        with open(name, "w", encoding="utf-8") as columns:  # noqa: PTH123
            for sentence, sentence_tags in zip(chosen, tagging, strict=True):
                print(
                    *map(" ".join, zip(sentence.tokens, sentence_tags, strict=True)),
                    "",
                    sep="\n",
                    file=columns,
                )
    predictions = load(run("export", "conll03", "--data", "said.txt").stdout)
    result = spanwise.score(
        "conll03", data="gold.txt", predictions=predictions, match="span"
    ).headline
    expected = [100 * metric(wanted, said) for metric in (f1_score, precision_score, recall_score)]
    assert [result.score, result.precision, result.recall] == pytest.approx(expected)
    assert 0 < result.score < 100
