"""Made-up labelled texts for every shape of task, and a tiny encoder that learns them fast."""

import hashlib
import json
import random
import re
import string
from pathlib import Path

import spanwise

DRUGS = ["aspirin", "codeine", "heparin", "insulin", "folic acid", "warfarin", "lithium"]
EFFECTS = ["rash", "fever", "nausea", "dry cough", "gout", "acne", "back pain"]
PEOPLE = ["Anna", "Boris", "Carla", "Dmitri", "Elsa Berg"]
CITIES = ["Oslo", "Lima", "New York", "Porto"]
CHOICES = {"d": DRUGS, "e": EFFECTS, "p": PEOPLE, "c": CITIES, "n": ["one", "two", "three", "four"]}
QUIET = ["Nothing happened today.", "The weather stayed calm.", "All was well again."]


def label(*labels, **more):
    return {"kind": "label", "labels": list(labels), **more}


def mention(**more):
    return {"kind": "mention", **more}


def group(fields, **more):
    return {"kind": "group", "fields": fields, **more}


def typed(text, kind):
    return {"text": text, "type": kind}


def role(text, name):
    return {"text": text, "role": name}


TYPED = group({"text": "mention", "type": label("drug", "effect")})
EVENT_TYPES = {"harm": {"allows": ["cause", "effect"]}, "trip": {"allows": ["who", "where"]}}
ARGUMENTS = group({"text": "mention", "role": label("cause", "effect", "who", "where")}, list=True)
HARM = [role("{d}", "cause"), role("{e}", "effect")]
TRIP = [role("{p}", "who"), role("{c}", "where")]

# Each shape is a task, and patterns of a document. `{d}` stands for a drug, `{d2}` for another, and
# so on. In a record it is that mention. Any other value is a label, or is quoted from the text.
SHAPES = {
    "entities": (
        {"fields": {"text": "mention", "type": label("person", "city")}},
        ("{p} flew to {c}.", [typed("{p}", "person"), typed("{c}", "city")]),
        ("In {c} it rained.", [typed("{c}", "city")]),
    ),
    "nested entities": (
        {"fields": {"text": "mention", "type": label("city", "school")}},
        (
            "She left {c} University early.",
            [typed("{c}", "city"), typed("{c} University", "school")],
        ),
        ("She left {c} early.", [typed("{c}", "city")]),
    ),
    "pairs": (
        {"fields": {"drug": "mention", "effect": "mention"}},
        ("On {d} she had {e}.", [{"drug": "{d}", "effect": "{e}"}]),
        (
            "Then {d} caused {e}, while later that same week {d2} caused {e2}.",
            [{"drug": "{d}", "effect": "{e}"}, {"drug": "{d2}", "effect": "{e2}"}],
        ),
    ),
    "typed and symmetric": (
        {
            "fields": {
                "one": TYPED,
                "other": TYPED,
                "relation": {
                    "kind": "label",
                    "labels": {"causes": "", "meets": {"symmetric": True}},
                },
            }
        },
        (
            "So {d} caused {e}.",
            [{"one": typed("{d}", "drug"), "other": typed("{e}", "effect"), "relation": "causes"}],
        ),
        (
            "So {d} meets {d2}.",
            [{"one": typed("{d2}", "drug"), "other": typed("{d}", "drug"), "relation": "meets"}],
        ),
    ),
    "three mentions, one optional": (
        {"fields": {"who": "mention", "drug": "mention", "where": mention(optional=True)}},
        ("{p} took {d} in {c}.", [{"who": "{p}", "drug": "{d}", "where": "{c}"}]),
        ("{p} took {d} daily.", [{"who": "{p}", "drug": "{d}"}]),
    ),
    "mention lists": (
        {"fields": {"drugs": mention(list=True, min_items=2), "result": label("good", "bad")}},
        ("Both {d} and {d2} helped.", [{"drugs": ["{d}", "{d2}"], "result": "good"}]),
        (
            "With {d}, {d2} and {d3} it failed.",
            [{"drugs": ["{d}", "{d2}", "{d3}"], "result": "bad"}],
        ),
    ),
    "events": (
        {
            "fields": {
                "trigger": "mention",
                "type": {"kind": "label", "labels": EVENT_TYPES},
                "arguments": ARGUMENTS,
            }
        },
        ("So {d} caused {e}.", [{"trigger": "caused", "type": "harm", "arguments": HARM}]),
        ("{p} flew to {c}.", [{"trigger": "flew", "type": "trip", "arguments": TRIP}]),
        ("They flew home.", [{"trigger": "flew", "type": "trip", "arguments": []}]),
    ),
    "given mentions": (
        {"given": {"drug": "mention"}, "fields": {"result": label("good", "bad")}, "many": False},
        (
            "So {d} helped but {d2} failed.",
            [{"drug": "{d}", "result": "good"}, {"drug": "{d2}", "result": "bad"}],
        ),
        ("So {d} failed.", [{"drug": "{d}", "result": "bad"}]),
    ),
    "given questions": (
        {"given": {"question": "text"}, "fields": {"answer": "mention"}, "many": False},
        (
            "{p} flew to {c}.",
            [{"question": "who", "answer": "{p}"}, {"question": "where", "answer": "{c}"}],
        ),
    ),
    "one label": (
        {"fields": {"result": label("good", "bad")}, "many": False},
        ("So {d} helped {p}.", [{"result": "good"}]),
        ("So {d} failed {p}.", [{"result": "bad"}]),
    ),
    "many labels": (
        {"fields": {"topic": label("travel", "health")}},
        ("{p} flew to {c}.", [{"topic": "travel"}]),
        ("{p} flew to {c} with {e}.", [{"topic": "travel"}, {"topic": "health"}]),
        ("{p} had {e}.", [{"topic": "health"}]),
    ),
    "numbers and label lists": (
        {
            "many": False,
            "fields": {
                "stars": {"kind": "number", "integer": True, "min": 1, "max": 5},
                "topics": label("travel", "health", list=True),
                "remark": {"kind": "text", "optional": True},
            },
        },
        ("{p} loved {c}.", [{"stars": 5, "topics": ["travel"]}]),
        ("{p} hated {d} in {c}.", [{"stars": 1, "topics": ["travel", "health"]}]),
        ("{p} had {d}.", [{"stars": 3, "topics": ["health"]}]),
    ),
    "optional groups and number lists": (
        {
            "many": False,
            "fields": {
                "review": group({"result": label("good", "bad")}, optional=True),
                "course": group({"pills": "number", "days": "number"}, optional=True),
                "ratings": {"kind": "number", "list": True},
            },
        },
        ("So {d} helped {p}.", [{"review": {"result": "good"}, "ratings": [1, 5]}]),
        ("So {d} failed {p}.", [{"review": {"result": "bad"}, "ratings": [2.5]}]),
        ("{p} took {d}.", [{"ratings": []}]),
    ),
    "one record of mentions": (
        {"many": False, "fields": {"people": mention(list=True), "city": mention(optional=True)}},
        ("{p} and {p2} flew home." + " All was well again." * 20, [{"people": ["{p}", "{p2}"]}]),
        ("All was well again.", [{"people": []}]),
        *(
            (f"{before}{{p}} flew to {{c}}. {after}", [{"people": ["{p}"], "city": "{c}"}])
            for before in ("All was well again. " * count for count in range(12))
            for after in ("", "All was well again. " * 9)
        ),
    ),
    "context": (
        {"fields": {"drug": "mention", "result": label("good", "bad")}},
        ("{p} took {d}.", [{"drug": "{d}", "result": "good"}], "It helped."),
        ("{p} took {d}.", [{"drug": "{d}", "result": "bad"}], "It failed."),
    ),
}


def task(shape):
    return {"name": "toy", "instruction": f"Find the {shape}.", **SHAPES[shape][0]}


def documents(shape, count, seed=0):
    """Return labelled documents. The first word of each, a number, keeps them all different."""
    rng = random.Random(seed)
    loaded, patterns = spanwise.load_task(task(shape)), list(SHAPES[shape][1:])
    if loaded.lists_findings:
        patterns.append((None, []))
    made = []
    for number in range(count):
        text, records, *context = rng.choice(patterns)
        words = {
            f"{key}{suffix}": word
            for key, choices in CHOICES.items()
            for suffix, word in zip(("", "2", "3"), rng.sample(choices, 3), strict=True)
        }
        document = {
            "id": f"{seed}-{number}",
            "text": f"{seed}{number:03}: {(text or rng.choice(QUIET)).format(**words)}",
            "records": _fill(records, words),
        }
        made.append(document | ({"context": context[0]} if context else {}))
    return made


def _fill(value, words):
    if isinstance(value, dict):
        return {name: _fill(inner, words) for name, inner in value.items()}
    if isinstance(value, list):
        return [_fill(member, words) for member in value]
    return value.format(**words) if isinstance(value, str) else value


TASK = task("pairs")
GOLD = documents("pairs", 100)
UNSEEN = documents("pairs", 60, seed=1)


def read_manifest(folder="model"):
    return json.loads(Path(folder, "model.json").read_bytes())


def read_facts(folder="model"):
    return read_manifest(folder)["training"]


class _Content(bytes):
    def __repr__(self):
        """Stand for a file by its hash, since pytest takes hours to show how two models differ."""
        return hashlib.sha256(self).hexdigest()


def read_files(folder):
    return {file.name: _Content(file.read_bytes()) for file in Path(folder).iterdir()}


def make_encoder(folder: Path, layers=1, reverse=False, positions=66) -> Path:
    """Save an untrained BERT that knows this file's words. `reverse` gives them other ids."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    own = re.findall(r"[a-z]+", repr([CHOICES, QUIET, SHAPES]).lower())
    letters = [*string.ascii_lowercase, *string.digits]
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.punctuation, *letters, *own]
    tokens = list(dict.fromkeys([*tokens, *(f"##{each}" for each in letters)]))
    tokens[5:] = tokens[:4:-1] if reverse else tokens[5:]
    config = BertConfig(
        vocab_size=len(tokens),
        hidden_size=64,
        num_hidden_layers=layers,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=positions,
        initializer_range=0.1,
    )
    torch.manual_seed(0)
    BertModel(config).save_pretrained(folder)
    BertTokenizer(vocab={token: n for n, token in enumerate(tokens)}).save_pretrained(folder)
    return folder
