"""A program written against a release keeps working: names and flags are added, never removed."""

import dataclasses
import inspect
import json
import re
from pathlib import Path
from typing import get_args, get_type_hints

import pytest
from pydantic import BaseModel

import spanwise
from support import ENTITIES, load, run, save

COMMANDS = ["extract", "eval", "score", "study", "report", "compare", "review", "export"]
COMMANDS += ["convert", "list", "link", "facts", "train", "serve", "cache", "cache prune"]
RELEASES = ["", "-0.2"]
"""Each release's pinned files have this suffix."""
ATTRIBUTES = {
    "Document": ["records_as", "to_dict", "_repr_html_"],
    "Evaluation": ["headline", "analysis", "to_dict", "_repr_html_"],
    "Mention": ["at", "span", "words", "shifted"],
    "Model": ["name", "identity", "modes", "context_size", "concurrency", "ask"],
    "Result": ["to_dict"],
    "Task": ["to_dict"],
}
ANN = {"text": "Ann", "type": "person"}
GOLD = [
    {"id": "a", "text": "Ann flew to Oslo.", "records": [ANN, {"text": "Oslo", "type": "city"}]},
    {"id": "b", "text": "Ann met Bo.", "records": [ANN, {"text": "Bo", "type": "person"}]},
    {"id": "c", "text": "Ann slept.", "records": [ANN]},
]


def describe(value):
    """Return what callers rely on: the order of positional parameters, and every default."""
    if inspect.isclass(value) and issubclass(value, Exception):
        return {"bases": [base.__name__ for base in value.__mro__[1:]]}
    if inspect.isclass(value) and issubclass(value, BaseModel):
        defaults = {
            name: "required" if f.is_required() else repr(f.get_default(call_default_factory=True))
            for name, f in value.model_fields.items()
            if name != "name" or value is not spanwise.ModelSettings  # The default may improve.
        }
        return {"fields": list(value.model_fields), "defaults": defaults}
    if not (inspect.isfunction(value) or dataclasses.is_dataclass(value)):
        return {}
    positional, defaults = [], {}
    for name, parameter in inspect.signature(value).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            (options,) = get_args(get_type_hints(value)[name])
            defaults |= dict.fromkeys(options.__annotations__, "None")
        elif not name.startswith("_"):
            positional += [name] if parameter.kind is parameter.POSITIONAL_OR_KEYWORD else []
            required = parameter.default is parameter.empty
            defaults[name] = "required" if required else repr(parameter.default)
    is_async = inspect.iscoroutinefunction(value)
    return {"positional": positional, "defaults": defaults, "async": is_async}


@pytest.mark.parametrize("release", RELEASES)
def test_public_names_keep_their_parameters(pinned, release):
    observed = {name: describe(getattr(spanwise, name)) for name in spanwise.__all__}
    for name, released in pinned(f"names{release}", observed).items():
        now, defaults = observed[name], released.get("defaults", {})
        order = released.get("positional", [])
        assert now.get("positional", [])[: len(order)] == order, name
        assert now.get("async") == released.get("async"), name
        defaults.pop("min_confidence", None)  # Its default of 0.5 meant "not stated".
        assert defaults.items() <= now.get("defaults", {}).items(), name
        assert "required" not in [
            v for k, v in now.get("defaults", {}).items() if k not in defaults
        ]
        for key in ("fields", "bases"):
            assert set(released.get(key, ())) <= set(now.get(key, ())), name


@pytest.mark.parametrize("name", ATTRIBUTES)
def test_public_classes_keep_their_attributes(name):
    assert [each for each in ATTRIBUTES[name] if not hasattr(getattr(spanwise, name), each)] == []


def list_flags(command):
    """A flag is pinned with the values that it takes, and a choice with each of its words."""
    observed, shown = [], run(*command.split(), "--help").stdout
    for line in re.findall(r"^  (-\S.*?)(?:  |$)", shown, re.M):
        flags = re.findall(r"(?<![\w|<\[-])--?[a-z][\w-]*", line)
        values = [word for word in line.split() if not word.startswith(("-", "/"))]
        choices = (
            re.findall(r"(?<=[<|[])[\w-]+(?=[>|\]])", values[0]) if "|" in line else [len(values)]
        )
        observed += [f"{flag} {choice}" for flag in flags for choice in choices]
    return observed


def test_commands_keep_their_flags(pinned):
    observed = {command: list_flags(command) for command in COMMANDS}
    first = {command: pinned(f"flags-{command}", None) for command in COMMANDS[:10]}
    for released in (first, pinned("flags-0.2", observed)):
        assert all(set(flags) <= set(observed[command]) for command, flags in released.items())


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
    printed = {name: load(run(*each, "--json").stdout) for name, each in commands.items()}
    for file in ("first/run.json", "study/study.json"):
        printed[file] = json.loads(Path(file).read_bytes())
    observed = {name: sorted(set(paths(value))) for name, value in printed.items()}
    for name, released in pinned("json-keys", observed).items():
        assert set(released) <= set(observed[name]), name


def test_signatures_and_scores_stay(evaluate, pinned):
    replies = save("replies.jsonl", *({"id": each["id"], "reply": [ANN]} for each in GOLD))
    sure = save("sure.jsonl", *(each | {"records": [ANN | {"confidence": 0.7}]} for each in GOLD))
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
