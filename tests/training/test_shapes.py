"""A tiny model learns every shape of task, from the task's declaration alone."""

import os
from pathlib import Path

import pytest

import spanwise
import toy
from support import run, save, spans


@pytest.mark.parametrize("shape", toy.SHAPES)
def test_it_learns_the_shape_and_gives_valid_records(shape, tiny_encoder, network_only):
    task, unseen = toy.task(shape), toy.documents(shape, 60, seed=1)
    folder = Path(os.environ.get("KEEP_MODELS_IN", "."), shape)
    model = spanwise.train(task, folder, gold=toy.documents(shape, 150), encoder=tiny_encoder)
    evaluation = spanwise.evaluate(task, gold=unseen, model=model, out="run")
    assert (evaluation.headline.score > 90, evaluation.headline.seen) == (True, 0), evaluation
    for document, checked in zip(
        evaluation.predictions, spanwise.read("run/predictions.jsonl", task=task), strict=True
    ):
        assert (checked.records, document.status) == (document.records, "ok")
        assert all(0 <= record["confidence"] <= 1 for record in document.records)
        spans(document)

    # CI runs this command again from a wheel without PyTorch, and expects the same output.
    texts = save(folder / "texts.jsonl", *(document.to_dict() for document in evaluation.gold))
    run("extract", folder / "task.json", texts, "--model", folder, "-o", folder / "found.jsonl")
