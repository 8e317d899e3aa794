"""Whatever is pressed and clicked, the page's editor keeps the promises of random_person.js."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from reviews import GOLD, reviewing
from support import ENTITIES, NAMES, PAIRS, TASKS, find_program, save

pytestmark = pytest.mark.browser

STEPS = int(os.environ.get("RANDOM_STEPS", "600"))
TEXTS = "🙂 Ann had a rash, as Ann's aspirin ran out.", "No rash and no ache in 2 g of Ann."


def entity(words, kind):
    return {"text": words, "type": kind}


def event(kind, role):
    return {"trigger": "rash", "type": kind, "arguments": [{"text": "Ann", "role": role}]}


def with_fields(task, **fields):
    return task | {"fields": task["fields"] | fields}


LABELS = {"kind": "label", "labels": [*"abcdefghijk"], "list": True}
SHAPES = {
    "entities": (ENTITIES, {"records": [entity("Ann", "person"), entity("rash", "city")]}),
    "every occurrence": (
        with_fields(ENTITIES, text={"kind": "mention", "occurrences": "all"}),
        {"records": [entity("rash", "city")]},
    ),
    "concepts and values": (
        with_fields(
            PAIRS,
            drug={"kind": "mention", "vocabulary": "terms.csv"},
            effect={"kind": "mention", "value": "quantity"},
        ),
        {"records": [{"drug": "Ann", "effect": "rash"}, {"drug": "rash", "effect": "rash"}]},
    ),
    "events": (TASKS / "events.yaml", {"records": [event("hire", "employee")]}),
    "every kind": (TASKS / "every-kind.yaml", {"records": [{"drugs": ["Ann"], "days": 2}]}),
    "given items": (
        TASKS / "classify-relations.yaml",
        {"given": [{"subject": "Ann", "object": "rash"}, {"subject": "rash", "object": "Ann"}]},
    ),
    "several labels": (NAMES | {"many": False, "fields": {"topics": LABELS}}, {}),
    "a new field": (with_fields(NAMES, topics=LABELS), {"records": [{"name": "Ann"}]}),
}


def work_at_random(url, gold, seed, **environment):
    script = Path(__file__).with_name("random_person.js")
    command = [find_program("node"), script, url, gold, str(seed), str(STEPS)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == 0, done.stderr
    assert all(json.loads(done.stdout).values()), done.stdout


@pytest.mark.parametrize("shape", SHAPES)
def test_labelling(shape):
    task, document = SHAPES[shape]
    Path("terms.csv").write_text("id,name\nD1,aspirin\nD2,rash\nD3,asthma\n")
    found = save("found.jsonl", *({"text": text} | document for text in TEXTS))
    with reviewing(
        found, "--task", task if isinstance(task, Path) else save("t.yaml", task)
    ) as url:
        marks_all = str(shape == "every occurrence")
        work_at_random(url, GOLD, len(shape), MARKS_ALL_OCCURRENCES=marks_all)


def test_adjudicating():
    files = (
        save(f"{name}.jsonl", *({"text": text, "records": [event(*its)]} for text in TEXTS))
        for name, its in {"ann": ("hire", "employee"), "bo": ("travel", "traveller")}.items()
    )
    with reviewing(*files, "--task", TASKS / "events.yaml", "--adjudicate") as url:
        work_at_random(url, "adjudicated.jsonl", 0)
