"""Tag texts.jsonl with dslim/bert-base-NER in the transformers pipeline, in batches by length."""

import json
import time
from pathlib import Path

from transformers import pipeline

TYPES = {"PER": "person", "ORG": "organization", "LOC": "location", "MISC": "miscellaneous"}

documents = list(map(json.loads, Path("texts.jsonl").read_text("utf-8").splitlines()))
documents.sort(key=lambda each: len(each["text"]))
tag = pipeline("ner", "dslim/bert-base-NER", aggregation_strategy="first", device="cpu")
began = time.perf_counter()
tagged = tag([each["text"] for each in documents], batch_size=32)
print(time.perf_counter() - began)

with Path("found.jsonl").open("w") as file:
    for document, entities in zip(documents, tagged, strict=True):
        text = document["text"]
        spans = [(each["start"], each["end"], TYPES[each["entity_group"]]) for each in entities]
        records = [
            {"text": {"text": text[start:end], "start": start, "end": end}, "type": kind}
            for start, end, kind in spans
        ]
        print(json.dumps(document | {"records": records}), file=file)
