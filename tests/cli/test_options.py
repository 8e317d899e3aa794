"""An option that is given is used or refused, and never dropped."""

import shutil
from pathlib import Path

import pytest

import toy
from support import NAMES, STORED_MODEL, load, run, save

GOLD = {"text": "Oslo", "records": [{"name": "Oslo"}]}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("score --gold a.jsonl --gold b.jsonl --predictions a.jsonl", "--gold takes one value"),
        ("score --gold a.jsonl --predictions a.jsonl --predictions=b.jsonl", "--predictions takes"),
        ("extract a.jsonl --demos a.jsonl --demos b.jsonl --dry-run", "--demos takes one value"),
        ("extract a.jsonl --logprobs --no-logprobs --dry-run", "--logprobs takes one value"),
        ("extract a.jsonl -o a.csv --output b.csv --dry-run", "--output takes one value"),
        ("extract a.jsonl -m openai:a -m openai:b --dry-run", "runs one model"),
        ("extract a.jsonl --lines --dry-run", "--lines is for plain text"),
        ("extract a.txt --text-column body --dry-run", "--text-column is for"),
        ("extract a.txt --id-column key --dry-run", "--id-column is for"),
        (
            "extract a.jsonl --concurrency 4 --dry-run",
            "--concurrency is for a model named as openai",
        ),
        ("export --gold a.jsonl --shots 1", "add --prompts"),
        ("eval --gold a.jsonl --shots 1 -m a=python:no:No -m b=python:no:No", "--shots is for"),
    ],
)
def test_what_cannot_be_used_is_refused(command, message):
    Path("no.py").write_text("class No:\n  def extract(self, texts): return [[]] * len(texts)")
    Path("a.txt").write_text("Oslo")
    for name in ("a.jsonl", "b.jsonl"):
        save(name, GOLD)
    verb, *flags = command.split()
    assert message in run(verb, save("task.yaml", NAMES), *flags, status=2).stderr


def test_the_id_column_holds_for_annotated_texts_too(endpoint):
    source = save("a.jsonl", {"tokens": ["in", "Oslo"], "key": "k7"})
    done = run("extract", save("task.yaml", NAMES), source, "--id-column", "key", *endpoint.options)
    assert load(done.stdout)[0]["id"] == "k7"


def test_a_models_folder_may_have_an_equals_sign(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    shutil.copytree(STORED_MODEL, "epochs=3")
    done = run("extract", save("task.yaml", toy.task("pairs")), "--model=~/epochs=3", stdin="Hi.")
    assert load(done.stdout)[0]["status"] == "ok"
