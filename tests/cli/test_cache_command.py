"""`spanwise cache` shows what is stored, and prunes it."""

import time

import pytest

import spanwise
from support import NAMES, capitals, load, run


@pytest.fixture
def ask(endpoint, monkeypatch):
    """Fill the cache, and return a function that tells whether a reply is still in it."""

    def is_cached(model, text):
        before = len(endpoint.requests)
        spanwise.extract(NAMES, text, model=endpoint.model(model))
        return len(endpoint.requests) == before

    endpoint.answer = capitals
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: 1_000_000_000)
        for model in "ab":
            is_cached(model, f"Old{model}")
    for model in "ab":
        is_cached(model, f"New{model}")
    return is_cached


def test_it_lists_files_and_models_with_their_sizes(ask, home):
    (home / "models" / "tiny").mkdir(parents=True)
    (home / "models" / "tiny" / "model.gguf").write_bytes(b"x" * 2000)
    (stored,) = load(run("cache", "--json").stdout)
    assert [(e["model"], e["replies"], e["oldest"]) for e in stored["replies"]] in (
        [(f"openai:{model}", 2, "2001-09-09") for model in order] for order in ("ab", "ba")
    )
    shown = " ".join(run("cache").stdout.split())
    assert "models/tiny weights 2.0 kB" in shown
    assert "replies.sqlite replies, which quote your texts" in shown


@pytest.mark.parametrize(
    ("flags", "gone"),
    [
        (["--older-than", 30], ["Olda", "Oldb"]),
        (["--model", "openai:a"], ["Olda", "Newa"]),
        (["--model", "openai:a", "--older-than", 30], ["Olda"]),
        (["--all"], ["Olda", "Oldb", "Newa", "Newb"]),
    ],
)
def test_pruning_removes_just_those_replies_and_their_words(ask, home, flags, gone):
    assert f"deleted: {len(gone)}," in run("cache", "prune", *flags).stderr
    content = b"".join(each.read_bytes() for each in home.glob("replies*"))
    for text in ("Olda", "Oldb", "Newa", "Newb"):
        assert (text.encode() in content) == ask(text[-1], text) == (text not in gone)


def test_pruning_needs_to_be_told_what(ask):
    assert "--older-than" in run("cache", "prune", status=2).stderr
    assert "did you mean" in run("cache", "prune", "-m", "openai:c", status=2).stderr
    assert ask("a", "Olda")


def test_an_empty_cache_is_left_empty(home):
    assert "holds 0 bytes" in run("cache").stdout
    run("cache", "prune", "--all")
    assert list(home.iterdir()) == []
