"""What programs read from a release stays: the keys of its JSON, and its signatures."""

import json
from pathlib import Path

import pytest

import spanwise
from support import ENTITIES, load, run, save

ANN = {"text": "Ann", "type": "person"}
GOLD = [
    {"id": "a", "text": "Ann flew to Oslo.", "records": [ANN, {"text": "Oslo", "type": "city"}]},
    {"id": "b", "text": "Ann met Bo.", "records": [ANN, {"text": "Bo", "type": "person"}]},
    {"id": "c", "text": "Ann slept.", "records": [ANN]},
]


def paths(value, prefix=""):
    """Yield the path of every key in nested JSON."""
    if isinstance(value, list):
        for member in value:
            yield from paths(member, f"{prefix}[]")
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield f"{prefix}.{key}"
            yield from paths(inner, f"{prefix}.{key}")


@pytest.fixture
def evaluate(endpoint):
    """Return the arguments with which `eval` and `study` measure a scripted model."""
    endpoint.says({"entities": [ANN, {"text": "Bo", "type": "city"}]})
    task = save("task.yaml", ENTITIES | {"wordings": ["List the names."]})
    return [task, "--gold", save("gold.jsonl", *GOLD), *endpoint.options, "--price", 1, 2]


def test_json_keeps_its_keys(evaluate, pinned):
    scored = [*evaluate[:3], "--predictions", "first/predictions.jsonl"]
    commands = {
        "eval": ["eval", *evaluate, "--votes", 2, "--out", "first"],
        "eval again": ["eval", *evaluate, "--shots", 1, "--out", "second"],
        "eval --dry-run": ["eval", *evaluate, "--dry-run"],
        "score": ["score", *scored],
        "compare": ["compare", "first", "second"],
        "study": ["study", *evaluate, "--shots", 1, "--out", "study"],
        "study --dry-run": ["study", *evaluate, "--dry-run"],
        "list": ["list", "ade"],
    }
    printed = {name: load(run(*command, "--json").stdout) for name, command in commands.items()}
    for file in ("first/run.json", "study/study.json"):
        printed[file] = json.loads(Path(file).read_bytes())
    observed = {name: sorted(set(paths(value))) for name, value in printed.items()}
    for name, released in pinned("json-keys", observed).items():
        assert set(released) <= set(observed[name]), name


def test_signatures_and_scores_stay(evaluate, pinned):
    replies = save("replies.jsonl", *({"id": row["id"], "reply": [ANN]} for row in GOLD))
    sure = save("sure.jsonl", *(row | {"records": [ANN | {"confidence": 0.7}]} for row in GOLD))
    pairs = save("pairs.jsonl", {"text": "Ann met Bo.", "records": [{"drug": "Ann", "ade": "Bo"}]})
    commands = [
        ["eval", *evaluate],
        [
            "eval",
            *evaluate,
            "--shots",
            2,
            "--limit",
            2,
            "--seed",
            3,
            "--sample-seed",
            3,
            "--match",
            "soft",
        ],
        ["eval", *evaluate, "--similar", 1, "--votes", 3, "--min-confidence", 0.9],
        ["eval", *evaluate, "--demos", sure, "--no-conventions", "--layout", "rows"],
        ["eval", "ade", "--gold", pairs, *evaluate[3:], "--recipe", "paper"],
        ["score", *evaluate[:3], "--replies", replies],
        ["score", *evaluate[:3], "--predictions", sure, "--match", "span"],
        ["score", evaluate[0], "--gold", sure, "--predictions", "gold.jsonl"],
    ]
    observed = []
    for command in commands:
        (result,) = load(run(*command, "--json").stdout)[0]["results"]
        signature = result["signature"].removesuffix(f"|version:{spanwise.__version__}")
        observed.append([signature, result["tp"], result["fp"], result["fn"]])
    assert observed == pinned("signatures", observed)
