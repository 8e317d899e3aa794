"""What a release stored opens whole in every later one. Add a folder for each new version."""

import json
import sqlite3
from contextlib import closing

import pytest

import spanwise
from spanwise.models.cache import ReplyStore
from spanwise.models.layers import Cached
from spanwise.models.protocol import Reply, Request
from spanwise.runs.flow import wait_for
from support import ROOT, counts, load

VERSIONS = pytest.mark.parametrize(
    "folder", sorted((ROOT / "tests" / "stored").iterdir()), ids=lambda folder: folder.name
)


@VERSIONS
def test_a_run_scores_as_it_did(folder):
    files = {"gold": folder / "gold.jsonl", "predictions": folder / "predictions.jsonl"}
    evaluation = spanwise.score(folder / "task.json", **files)
    stored = json.loads((folder / "run.json").read_bytes())["results"]
    assert [counts(each) for each in evaluation.results] == [
        (r["tp"], r["fp"], r["fn"]) for r in stored
    ]
    assert [each.to_dict() for each in evaluation.predictions] == load(files["predictions"])
    assert [each.to_dict() for each in evaluation.gold] == load(files["gold"])


class Unreachable:
    name = identity = "a model"
    modes, context_size, concurrency = ("text",), None, 1


@VERSIONS
def test_a_cached_reply_is_still_found(folder, home):
    with closing(sqlite3.connect(home / "old.sqlite")) as database:
        database.executescript((folder / "cache.sql").read_text("utf-8"))
    request = Request(({"role": "user", "content": "Oslo"},), "text")
    with closing(ReplyStore(home / "old.sqlite")) as store:
        model = Cached(Unreachable(), store)
        assert wait_for(model.ask(request)) == Reply("Ås", "length", 3, 2, cached=True)
