"""The cheap models, and how `train` chooses between them and the network."""

import os
from pathlib import Path
from random import Random

import pytest

import spanwise
import toy
from spanwise.core.leakage import LeakageGuard
from spanwise.training.folds import draw_folds
from support import load, run, save, spans
from toy import GOLD, TASK, UNSEEN, read_facts, read_files

LEXICAL_SHAPES = ["entities", "pairs", "one label", "many labels", "numbers and label lists"]
"""The shapes whose answers follow from the words alone."""


@pytest.mark.parametrize("shape", toy.SHAPES)
def test_a_baseline_gives_valid_records_of_every_shape(shape, tiny_encoder, baselines_only):
    task, folder = toy.task(shape), Path(os.environ.get("KEEP_MODELS_IN", "."), f"linear {shape}")
    gold, dev = toy.documents(shape, 100), toy.documents(shape, 20, seed=2)
    model = spanwise.train(task, folder, gold=gold, dev=dev, encoder=tiny_encoder)
    unseen = toy.documents(shape, 40, seed=1)
    evaluation = spanwise.evaluate(task, gold=unseen, model=model, out="run")
    assert evaluation.headline.score > (80 if shape in LEXICAL_SHAPES else 0)
    checked = spanwise.read("run/predictions.jsonl", task=task)
    for document, stored in zip(evaluation.predictions, checked, strict=True):
        assert (stored.records, document.status) == (document.records, "ok")
        spans(document)

    # CI runs this command again from a wheel without PyTorch, and expects the same output.
    texts = save(folder / "texts.jsonl", *(document.to_dict() for document in evaluation.gold))
    run("extract", folder / "task.json", texts, "--model", folder, "-o", folder / "found.jsonl")


def test_a_word_list_replaces_a_network_that_learned_nothing_and_the_reverse(train):
    task, gold = toy.task("entities"), toy.documents("entities", 100)
    train(task=task, gold=gold, epochs=40)
    assert (read_facts()["kind"], "judge.onnx" in read_files("model")) == (
        "fine-tuned encoder",
        True,
    )

    shown = train(task=task, gold=gold, epochs=0.1).stdout
    assert "Kept, as it did best: word list. Also tried: fine-tuned encoder" in shown
    files = read_files("model")
    assert ("linear.npz" in files, any(name.endswith(".onnx") for name in files)) == (True, False)
    assert (
        spanwise.evaluate(task, gold=toy.documents("entities", 40, 1), model="model").headline.score
        == 100
    )


def test_a_word_list_holds_no_name(train, baselines_only):
    import numpy as np

    train()
    assert {array.dtype.kind for array in np.load("model/linear.npz").values()} == {"i", "f"}


def test_few_labels_are_cross_validated_and_a_baseline_then_learns_from_all(train, baselines_only):
    (result,) = load(train("--json").stdout)[0]["results"]
    assert (result["kind"], result["documents"], result["scores"]) == (
        "word list",
        100,
        {"word list": result["score"]},
    )
    assert (read_facts()["folds"], read_facts()["gold"]) == (10, 100)
    train("--dev", save("dev.jsonl", *UNSEEN))
    assert (read_facts()["folds"], read_facts()["held_out"]) == (1, 60)


def test_cross_validation_cannot_be_passed_by_heart_and_a_close_race_gets_more_folds(train):
    """Each text has a word of its own and a random label, so only a leak could score well."""
    rng = Random(0)
    names = ["".join(rng.choices("abcdefgh", k=8)) for _ in range(100)]
    gold = [
        {"text": f"{name} {name}", "records": [{"result": rng.choice(["good", "bad"])}]}
        for name in names
    ]
    train(task=toy.task("one label"), gold=gold, epochs=3)
    assert max(read_facts()["scores"].values()) < 70
    assert read_facts()["held_out"] > 10


def test_a_pair_of_texts_is_compared_by_the_cosine_of_their_embeddings(tiny_encoder):
    """Even an untrained encoder gives texts with the same words similar embeddings."""

    def make_pairs(count, rng):
        for _ in range(count):
            words, shared = (
                rng.sample([*toy.DRUGS, *toy.EFFECTS, *toy.PEOPLE], 8),
                rng.randint(0, 4),
            )
            other = " ".join(words[:shared] + words[4 + shared :])
            yield {"text": " ".join(words[:4]), "records": [{"other": other, "shared": shared}]}

    task = {"instruction": "Compare.", "given": {"other": "text"}, "fields": {"shared": "number"}}
    task |= {"many": False, "scores": [{"metric": "pearson"}]}
    gold, unseen = list(make_pairs(40, Random(0))), list(make_pairs(60, Random(1)))
    model = spanwise.train(task, "model", gold=gold, encoder=tiny_encoder, epochs=1)
    assert set(model.scores) == {"fine-tuned encoder", "TF-IDF", "TF-IDF and embeddings", "cosine"}
    assert model.scores["cosine"] > model.scores["TF-IDF"] + 30
    assert spanwise.evaluate(task, gold=unseen, model=model).headline.score > 60


def test_an_interrupted_network_leaves_the_baseline(train, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("spanwise.training.neural.loop.compute_training_loss", interrupt)
    assert "stopped early" in train(status=1).stdout
    assert spanwise.evaluate(TASK, gold=UNSEEN, model="model").headline.score > 90
    assert (read_facts()["kind"], read_facts()["gold"]) == ("word list", len(GOLD))


def test_a_baseline_keeps_small_numbers_apart_on_a_skewed_scale(train, baselines_only):
    doses = {"tiny": 1, "small": 2, "usual": 20, "large": 90, "huge": 1000}
    gold = [
        {"text": f"Dose {number} was {word}.", "records": [{"dose": dose}]}
        for number in range(100, 130)
        for word, dose in doses.items()
    ]
    task = {"instruction": "Estimate.", "fields": {"dose": "number"}, "many": False}
    train(task=task | {"scores": [{"metric": "pearson"}]}, gold=gold)
    tiny, usual = (
        spanwise.extract("task.yaml", f"Dose 7 was {word}.", model="model").records[0]["dose"]
        for word in ("tiny", "usual")
    )
    assert tiny < 3 < 10 < usual < 40


def test_a_baseline_that_learned_from_a_sample_says_how_many_texts(
    train, baselines_only, monkeypatch
):
    room = sum(len(document["text"]) for document in GOLD) / 2
    monkeypatch.setattr("spanwise.training.baselines._MAX_CHARACTERS", room)
    train("--dev", save("dev.jsonl", *UNSEEN))
    assert 0.4 * len(GOLD) < read_facts()["gold"] < 0.6 * len(GOLD)


def test_a_word_list_gains_little_from_articles_that_the_sentences_do_not_name(
    train, baselines_only
):
    """Each article has a name of its own, so a word list finds nothing in a new one."""
    rng = Random(0)
    names = ["".join(rng.choices("abcdefgh", k=8)) for _ in range(250)]
    gold = [
        {"text": f"Dose {rng.randrange(10**6)} of {name} .", "records": [{"drug": name}]}
        for name in names
        for _ in range(4)
    ]
    task = {"instruction": "Find the drugs.", "fields": {"drug": "mention"}}
    train(task=task, gold=gold)
    assert read_facts()["scores"]["word list"] < 40
    train(task=task, gold=rng.sample(gold, len(gold)))
    assert read_facts()["scores"]["word list"] > 90  # Shuffled, nothing shows the articles.


def test_articles_in_a_script_without_spaces_are_held_out_together():
    rng = Random(0)
    characters = list(map(chr, range(0x4E00, 0x5E00)))
    names = ["".join(rng.sample(characters, 3)) for _ in range(250)]
    documents = [
        spanwise.Document(id=f"{name}{ending}", text=name + ending, records=[{"drug": name}])
        for name in names
        for ending in rng.sample(characters, 4)
    ]
    (fold,) = draw_folds(LeakageGuard(), documents, 0)
    assert len({document.records[0]["drug"] for document in fold}) < len(fold) / 3


def test_a_file_sorted_by_label_has_every_label_held_out():
    rng = Random(0)
    documents = [
        spanwise.Document(
            id=f"{label}.{number}",
            text=f"topic{label} {rng.random()} " + " ".join(rng.sample("abcdefghijklmnop", 6)),
            records=[{"topic": str(label)}],
        )
        for label in range(20)
        for number in range(200)
    ]
    (fold,) = draw_folds(LeakageGuard(), documents, 0)
    assert len({document.records[0]["topic"] for document in fold}) == 20
