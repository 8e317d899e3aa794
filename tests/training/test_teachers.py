"""Learning from unlabelled texts through a teacher, and what the presets choose."""

import math
from pathlib import Path

import pytest

import spanwise
import toy
from spanwise.training.data import TrainingData
from spanwise.training.neural.loop import TrainingLoop
from spanwise.training.plan import plan_training
from spanwise.training.presets import SMALL_ENCODER
from spanwise.training.settings import TrainingSettings
from support import save
from toy import GOLD, TASK, UNSEEN, read_facts, read_files, read_manifest

LARGE, BASE = "FacebookAI/roberta-large", "FacebookAI/roberta-base"


@pytest.fixture
def no_gold_for_the_student(monkeypatch):
    monkeypatch.setattr("spanwise.training.neural.student._repeat_labelled", lambda *_: [])


@pytest.mark.parametrize("shape", ["events", "given mentions", "numbers and label lists"])
def test_a_student_learns_the_task_from_a_teacher_with_other_tokens(
    shape, tiny_encoder, network_only, no_gold_for_the_student
):
    task, teacher = toy.task(shape), toy.make_encoder(Path("teacher"), reverse=True)
    texts = [
        document.model_copy(update={"records": []})
        for document in spanwise.read(save("more.jsonl", *toy.documents(shape, 200, 2)), task=task)
    ]
    sources = {"gold": toy.documents(shape, 150), "unlabelled": texts}
    model = spanwise.train(task, "model", encoder=tiny_encoder, teacher=teacher, **sources)
    unseen = toy.documents(shape, 60, seed=1)
    assert spanwise.evaluate(task, gold=unseen, model=model).headline.score > 90
    assert (read_facts()["teacher"], read_facts()["unlabelled"]) == ("teacher", 200)


@pytest.fixture
def spoil_teachers(monkeypatch):
    """Keep the teachers whose names start in some way from learning, as if they had diverged."""
    learn = TrainingLoop.run

    def spoil(start):
        def run(loop, *arguments):
            return None if loop._name.startswith(start) else learn(loop, *arguments)

        monkeypatch.setattr(TrainingLoop, "run", run)

    return spoil


def test_a_student_learns_only_from_the_teachers_that_learned(
    train, network_only, no_gold_for_the_student, spoil_teachers
):
    spoil_teachers("teacher 1")
    texts = save("texts.jsonl", *toy.documents("pairs", 400, seed=2))
    done = train("--unlabelled", texts, "--dev", save("dev.jsonl", *UNSEEN), epochs=35)
    assert "The teacher 1 of 3 is left out" in done.stderr
    assert done.stderr.count("is left out") == 1
    unseen = toy.documents("pairs", 60, seed=3)
    assert spanwise.evaluate(TASK, gold=unseen, model="model").headline.score > 90


def test_a_model_whose_teachers_all_failed_is_the_model_without_them(
    train, network_only, spoil_teachers
):
    spoil_teachers("teacher")
    train("--unlabelled", save("texts.jsonl", *toy.documents("pairs", 50, seed=2)))
    train(out="without")
    models = [read_manifest(folder) for folder in ("model", "without")]
    assert models[0]["training"].pop("job") != models[1]["training"].pop("job")
    assert models[0] == models[1]
    compared = {"model.json": None}
    assert read_files("model") | compared == read_files("without") | compared


def test_the_records_of_unlabelled_texts_are_ignored(train, network_only, trusted_teachers):
    texts = toy.documents("pairs", 50, seed=2)
    nonsense = [{"drug": "in no text", "colour": 3}]
    for out, records in (("right", None), ("nonsense", nonsense)):
        changed = [text | {"records": records or text["records"]} for text in texts]
        train("--unlabelled", save("texts.jsonl", *changed), out=out)
    train(out="without")
    assert read_files("right") == read_files("nonsense")
    assert read_files("right")["reader.onnx"] != read_files("without")["reader.onnx"]
    assert spanwise.evaluate(TASK, gold=texts, model="right").headline.seen == 50


def test_no_labelled_or_held_out_text_is_used_as_unlabelled(
    tiny_encoder, network_only, trusted_teachers
):
    texts = [document["text"] for document in (*GOLD, *UNSEEN, *toy.documents("pairs", 19, 2))]
    sources = {"gold": GOLD, "dev": UNSEEN, "unlabelled": texts}
    spanwise.train(TASK, "model", encoder=tiny_encoder, epochs=1, **sources)
    assert read_facts()["unlabelled"] == 19


def test_unlabelled_texts_that_cannot_be_used_are_refused(train):
    Path("empty.txt").write_text(" ")
    assert "no text" in train("--unlabelled", "empty.txt", status=2).stderr
    assert "gone.jsonl" in train("--unlabelled", "gone.jsonl", status=2).stderr


def test_a_large_encoder_learns_through_adapters_that_are_merged_into_its_export(
    train, network_only, monkeypatch
):
    monkeypatch.setattr("spanwise.training.neural.adapters._MIN_PARAMETERS", 0)
    train("--encoder", toy.make_encoder(Path("encoder"), layers=3), epochs=60)
    assert spanwise.evaluate(TASK, gold=UNSEEN, model="model").headline.score > 90
    assert b"frozen" not in read_files("model")["reader.onnx"]


@pytest.mark.parametrize(("preset", "has_top"), [("fast", False), ("balanced", True)])
def test_the_fast_preset_keeps_a_third_of_the_layers(train, network_only, preset, has_top):
    done = train("--encoder", toy.make_encoder(Path("encoder"), layers=3), "--preset", preset)
    assert (b"layer.1" in read_files("model")["reader.onnx"]) == has_top
    assert "Time was short" not in done.stdout


def test_unlabelled_texts_need_an_item_to_ask_about(train):
    texts = save("texts.jsonl", {"text": "Nothing is given here.", "given": []})
    shape = "given mentions"
    labelled = {"task": toy.task(shape), "gold": toy.documents(shape, 20)}
    assert "no text" in train("--unlabelled", texts, **labelled, status=2).stderr


def plan(seconds, speeds, *, context=None, unlabelled=1000, offline=(), **settings):
    def estimate_speed(name):
        if name not in speeds:
            raise spanwise.UsageError("cannot load it")
        return speeds[name]

    def download(name):
        if name in offline:
            raise spanwise.UsageError("cannot load it")

    documents = [spanwise.Document(text="word " * 20, context=context)] * 1000
    data = TrainingData(documents, [], documents[:unlabelled], documents[:100])
    return plan_training(data, TrainingSettings(**settings), seconds, estimate_speed, download)


def test_a_preset_takes_the_largest_encoders_that_fit_the_time_and_can_be_had():
    speeds = {LARGE: 400, BASE: 1000, SMALL_ENCODER: 1700}
    teachers = [plan(seconds, speeds).teacher for seconds in (math.inf, 1800, 400, 200)]
    assert teachers == [BASE, BASE, BASE, SMALL_ENCODER]
    assert plan(9000, speeds, preset="accurate").teacher == LARGE
    assert plan(1800, speeds).encoder == SMALL_ENCODER
    assert [plan(seconds, speeds, preset="accurate").encoder for seconds in (9000, 400)] == [
        LARGE,
        BASE,
    ]
    assert plan(1800, {SMALL_ENCODER: 1700}).teacher == SMALL_ENCODER
    assert plan(9000, speeds, preset="accurate", offline=[LARGE]).teacher == BASE
    assert plan(1800, speeds, unlabelled=10).teacher is None
    assert plan(1800, {"mine": 200}, encoder="mine").teacher == "mine"


def test_a_teacher_never_takes_the_time_that_the_model_needs_for_its_layers(caplog):
    hurried = plan(100, {BASE: 1000, SMALL_ENCODER: 1700})
    assert (hurried.teacher, hurried.depth) == (None, 1)
    assert "no time for a teacher" in caplog.text


def test_a_plan_counts_the_time_to_read_contexts():
    assert not plan(600, {SMALL_ENCODER: 500}).is_short
    assert plan(600, {SMALL_ENCODER: 500}, context="word " * 200).is_short
