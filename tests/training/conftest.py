"""The toy tasks are so easy that a word list often wins, so a test may take out the rival."""

from pathlib import Path

import pytest

import toy
from support import run, save


@pytest.fixture
def network_only(monkeypatch):
    monkeypatch.setattr("spanwise.training.baselines.BaselineTrainer.train", lambda _: [])


@pytest.fixture
def trusted_teachers(monkeypatch):
    """Let a teacher label texts though it has had too few steps to learn."""
    check = "spanwise.training.neural.student.NetworkTrainer._has_teacher_failed"
    monkeypatch.setattr(check, lambda *_: False)


@pytest.fixture
def baselines_only(monkeypatch):
    monkeypatch.setattr("spanwise.training.neural.student.NetworkTrainer.train", lambda *_: None)


@pytest.fixture
def train(tiny_encoder):
    """Run the command on a toy task. One epoch is enough where the score does not matter."""

    def train(*arguments, gold=toy.GOLD, task=toy.TASK, epochs=1, out="model", status=0):
        labelled = ["--gold", save("gold.jsonl", *gold)] if gold else []
        usual = {"--encoder": tiny_encoder, "--epochs": epochs, "-o": Path(out)}
        settings = [
            word for pair in usual.items() if pair[1] and pair[0] not in arguments for word in pair
        ]
        file = save("task.yaml", task)
        return run("train", file, *labelled, *settings, *arguments, status=status)

    return train
