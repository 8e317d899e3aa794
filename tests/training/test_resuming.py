"""A training that is killed, interrupted or fails to export goes on from where it was."""

import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest

import spanwise
import toy
from support import STORED_MODEL, interruptible, save
from toy import GOLD, TASK, UNSEEN, read_facts, read_files

WITH_MANY_CHECKPOINTS = """
from spanwise.cli import main
from spanwise.training import baselines
from spanwise.training.neural import loop
loop.SECONDS_BETWEEN_CHECKPOINTS = 0
baselines.BaselineTrainer.train = lambda _: []
main()
"""

pytestmark = pytest.mark.usefixtures("network_only")


@contextmanager
def start_training(*arguments, until):
    """Start the command, and yield its process once a network has taken `until` steps."""
    import torch

    def count_steps():
        file = Path("model/.checkpoint.pt")
        saved = torch.load(file)["entries"].get("model", {}) if file.exists() else {}
        return sum(saved.get("steps_by_phase", ()))

    files = [save("task.yaml", TASK), "--gold", save("gold.jsonl", *GOLD), "-o", "model"]
    command = [sys.executable, "-c", WITH_MANY_CHECKPOINTS, "train", *files, *map(str, arguments)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, preexec_fn=interruptible
    ) as process:
        while count_steps() < until:
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.02)
        yield process


def test_after_a_kill_the_same_command_gives_the_model_of_an_unbroken_run(train, tiny_encoder):
    texts = ["--unlabelled", save("texts.jsonl", *toy.documents("pairs", 100, seed=2))]
    with start_training(*texts, "--encoder", tiny_encoder, "--epochs", 20, until=10) as process:
        process.kill()
    assert not Path("model/model.json").exists()
    resumed = train(*texts, epochs=20).stderr
    train(*texts, epochs=20, out="unbroken")
    assert read_files("model") == read_files("unbroken")
    assert "Resuming the teacher" in resumed
    assert f"Resuming the model after {read_facts()['steps']} " not in resumed
    assert "Resuming the model after" in resumed


def test_ctrl_c_keeps_the_model_so_far_beside_the_earlier_one(tiny_encoder):
    shutil.copytree(STORED_MODEL, "model")
    with start_training("--encoder", tiny_encoder, "--epochs", 150, until=200) as process:
        process.send_signal(signal.SIGINT)
        stdout, stderr = process.communicate(timeout=120)
    assert (process.returncode, "stopped early" in stdout) == (1, True), stderr
    assert ("The model is in model.partial" in stderr, "Traceback" in stderr) == (True, False)
    assert read_files("model").items() > read_files(STORED_MODEL).items()
    assert spanwise.evaluate(TASK, gold=UNSEEN, model="model.partial").headline.score > 50


def test_a_failed_export_does_not_cost_the_training(train, monkeypatch, trusted_teachers):
    texts = save("texts.jsonl", *toy.documents("pairs", 30, seed=2))
    train = partial(train, "--unlabelled", texts)
    train(out="whole")
    with monkeypatch.context() as patch:
        patch.setattr("onnxruntime.InferenceSession", None)
        assert "The training is kept" in train(status=2).stderr
    monkeypatch.setattr("spanwise.training.neural.loop.compute_training_loss", None)
    monkeypatch.setattr("spanwise.training.neural.student.teach", None)
    train()
    assert read_files("model") == read_files("whole")


def test_other_labels_do_not_resume_a_training(train, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("onnxruntime.InferenceSession", None)
        train(status=2)
    assert "Resuming" not in train(gold=GOLD[1:]).stderr


def test_ctrl_c_as_a_step_changes_its_precision_keeps_the_model(train, monkeypatch):
    import torch

    switch = torch.set_autocast_enabled

    def switch_and_interrupt(*arguments):
        switch(*arguments)
        if Path("model/.checkpoint.pt").exists():  # The second step has just turned it on.
            monkeypatch.setattr("torch.set_autocast_enabled", switch)
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr("spanwise.training.neural.loop.SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr("torch.cpu._is_avx512_bf16_supported", lambda: True)
    monkeypatch.setattr("torch.set_autocast_enabled", switch_and_interrupt)
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert "stopped early" in train(status=1).stdout
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert not torch.is_autocast_enabled("cpu")
