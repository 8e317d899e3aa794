"""Tag texts.jsonl with dslim/bert-base-NER, in batches by length.

with_transformers.py pipeline|words

The pipeline splits words at punctuation, which the model was not trained on. So `words` gives it
its fair score, with one tag for each word between spaces.
"""

import json
import re
import sys
import time
from pathlib import Path

import torch
from transformers import pipeline

TYPES = {"PER": "person", "ORG": "organization", "LOC": "location", "MISC": "miscellaneous"}
BATCH = 32

documents = list(map(json.loads, Path("texts.jsonl").read_text("utf-8").splitlines()))
documents.sort(key=lambda document: len(document["text"]))
tagger = pipeline("ner", "dslim/bert-base-NER", aggregation_strategy="first", device="cpu")


def tag_by_pipeline(texts):
    for entities in tagger(texts, batch_size=BATCH):
        yield [(entity["start"], entity["end"], entity["entity_group"]) for entity in entities]


@torch.inference_mode()
def tag_by_words(texts):
    for start in range(0, len(texts), BATCH):
        sentences = [list(re.finditer(r"\S+", text)) for text in texts[start : start + BATCH]]
        words = [[word[0] for word in sentence] for sentence in sentences]
        batch = tagger.tokenizer(words, is_split_into_words=True, padding=True, return_tensors="pt")
        for row, tags in enumerate(tagger.model(**batch).logits.argmax(-1).tolist()):
            spans, previous = [], "O"
            for number, word in enumerate(sentences[row]):
                tag = tagger.model.config.id2label[tags[batch.word_to_tokens(row, number).start]]
                if tag.startswith("I-") and tag[2:] == previous[2:]:
                    spans[-1] = spans[-1][0], word.end(), tag[2:]
                elif tag != "O":
                    spans.append((word.start(), word.end(), tag[2:]))
                previous = tag
            yield spans


tag = {"pipeline": tag_by_pipeline, "words": tag_by_words}[sys.argv[1]]
began = time.perf_counter()
tagged = list(tag([document["text"] for document in documents]))
print(time.perf_counter() - began)

with Path("found.jsonl").open("w") as file:
    for document, spans in zip(documents, tagged, strict=True):
        text = document["text"]
        records = [
            {"text": {"text": text[start:end], "start": start, "end": end}, "type": TYPES[kind]}
            for start, end, kind in spans
        ]
        print(json.dumps(document | {"records": records}), file=file)
