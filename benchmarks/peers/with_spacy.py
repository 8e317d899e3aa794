"""Train spaCy's entity recogniser on train.jsonl, or tag texts.jsonl with it.

with_spacy.py train|tag FOLDER
"""

import json
import sys
import time
from pathlib import Path

import spacy

EPOCHS = 10


def read(name: str) -> list[dict]:
    return list(map(json.loads, Path(f"{name}.jsonl").read_text("utf-8").splitlines()))


def train(folder: Path) -> None:
    """Train spaCy's standard configuration for a CPU, which has no pretrained vectors."""
    from spacy.cli.init_config import init_config
    from spacy.cli.train import train
    from spacy.tokens import DocBin

    blank = spacy.blank("en")
    overrides: dict[str, object] = {"training.max_epochs": EPOCHS, "training.eval_frequency": 1000}
    for name in ("train", "dev"):
        docs = DocBin()
        for document in read(name):
            doc = blank(document["text"])
            spans = (
                doc.char_span(each["text"]["start"], each["text"]["end"], each["type"])
                for each in document["records"]
            )
            doc.ents = list(filter(None, spans))
            docs.add(doc)
        docs.to_disk(f"{name}.spacy")
        overrides[f"paths.{name}"] = f"{name}.spacy"
    init_config(pipeline=["ner"], optimize="efficiency").to_disk("config.cfg")
    train("config.cfg", folder, overrides=overrides)


def tag(folder: Path) -> None:
    documents, model = read("texts"), spacy.load(folder / "model-best")
    began = time.perf_counter()
    tagged = list(model.pipe(each["text"] for each in documents))
    print(time.perf_counter() - began)
    with Path("found.jsonl").open("w") as file:
        for document, doc in zip(documents, tagged, strict=True):
            records = [
                {
                    "text": {"text": e.text, "start": e.start_char, "end": e.end_char},
                    "type": e.label_,
                }
                for e in doc.ents
            ]
            print(json.dumps(document | {"records": records}), file=file)


{"train": train, "tag": tag}[sys.argv[1]](Path(sys.argv[2]))
