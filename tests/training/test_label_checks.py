"""What `train` says about the labels, and how far a model's confidence can be trusted."""

from random import Random

import numpy as np
import pytest

import spanwise
import toy
from toy import GOLD


def test_clean_labels_get_no_warning(train, baselines_only):
    assert "warning" not in train().stderr.lower()


def test_it_names_rare_labels_conflicts_and_cut_words(train, baselines_only):
    task = toy.task("entities")
    task["fields"] = task["fields"] | {"type": toy.label("person", "city", "river", "hill")}
    cut = {"text": {"text": "Osl", "start": 0, "end": 3}, "type": "city"}
    faulty = [
        {"id": "a", "text": "See the Nile.", "records": [toy.typed("Nile", "river")]},
        {"id": "b", "text": "See the Nile.", "records": []},
        {"id": "c", "text": "Oslo is cold.", "records": [cut]},
    ]
    said = " ".join(train(task=task, gold=toy.documents("entities", 60) + faulty).stderr.split())
    assert 'type "river" has 1; type "hill" has 0.' in said
    assert "Equal texts have different records: documents a and b." in said
    assert 'within a word: "Osl" in document c.' in said


def test_one_text_with_other_items_or_a_true_copy_is_no_conflict(train, baselines_only):
    asked = [
        {"text": "Anna flew to Oslo.", "records": [{"question": question, "answer": answer}]}
        for question, answer in (("who", "Anna"), ("where", "Oslo"), ("who", "Anna"))
    ]
    gold = toy.documents("given questions", 20) + asked
    assert "Equal texts" not in train(task=toy.task("given questions"), gold=gold).stderr


def test_a_model_that_learned_noise_by_heart_is_as_confident_as_it_is_right(
    tiny_encoder, network_only
):
    def make_noisy(count, seed):
        """A quarter of the labels are flipped, which no model can foresee."""
        rng, other = Random(seed), {"good": "bad", "bad": "good"}
        documents = toy.documents("one label", count, seed)
        for record in (document["records"][0] for document in documents if rng.random() < 0.25):
            record["result"] = other[record["result"]]
        return documents

    task, sources = toy.task("one label"), {"gold": make_noisy(60, 0), "dev": make_noisy(400, 1)}
    model = spanwise.train(task, "model", encoder=tiny_encoder, epochs=150, **sources)
    evaluation = spanwise.evaluate(task, gold=make_noisy(600, 2), model=model)
    confidences = [document.records[0]["confidence"] for document in evaluation.predictions]
    assert 100 * np.mean(confidences) == pytest.approx(evaluation.headline.score, abs=6)
    assert toy.read_manifest()["calibration"]["slope"] < 0.5


def test_the_minimum_confidence_is_on_the_calibrated_scale(train, network_only):
    train(epochs=12)
    texts = [document["text"] for document in GOLD]

    def list_confidences(least):
        documents = spanwise.extract(toy.TASK, texts, model="model", min_confidence=least)
        return sorted(record["confidence"] for text in documents for record in text.records)

    every = list_confidences(0)
    for least in (every[len(every) // 10] + 0.0005, every[len(every) // 2] + 0.0005):
        assert list_confidences(least) == [value for value in every if value > least]
