"""The share of the prices, damages and times in CASIE's news that gets a value.

python benchmarks/values.py [train-part|test]

It also prints a seeded sample of 50 values of each role, to be checked by reading.
"""

import json
import random
import sys
from collections import defaultdict

import numpy as np
from linking import format_share

import spanwise
from spanwise.benchmarks.catalogue import load_corpus
from spanwise.benchmarks.dataset import Dataset
from spanwise.benchmarks.download import fetch_corpus_files

KIND_OF_ROLE = {"Price": "money", "Damage-Amount": "money", "Time": "date"}
SAMPLE = 50


def list_articles(split: str) -> dict[str, list[dict]]:
    """Return for each role the articles, with their dates and the gold's mentions of that role."""
    files = fetch_corpus_files(load_corpus("casie").splits[split].pinned)
    dates = {file.stem: json.loads(file.read_bytes())["info"]["date"] for file in files}
    articles = defaultdict(list)
    for document in Dataset.load("casie").split(split):
        arguments = [each for event in document.records for each in event["arguments"]]
        for role in KIND_OF_ROLE:
            records = [{"it": each["text"]} for each in arguments if each["role"] == role]
            article = {"text": document.text, "date": dates[document.id], "records": records}
            articles[role].append(article)
    return articles


if __name__ == "__main__":
    for role, articles in list_articles(sys.argv[1] if sys.argv[1:] else "test").items():
        fields = {"it": {"kind": "mention", "value": KIND_OF_ROLE[role]}}
        documents = spanwise.link({"instruction": "Quote it.", "fields": fields}, articles)
        found = [[(each.meta["date"], r["it"]) for r in each.records] for each in documents]
        valued = [[pair for pair in pairs if pair[1].ends] for pairs in found]
        parts, wholes = (np.array(list(map(len, each))) for each in (valued, found))
        print(f"{role}: {parts.sum()} of {wholes.sum()}, {format_share(parts, wholes)}")
        pairs = [pair for pairs in valued for pair in pairs]
        for day, mention in random.Random(0).sample(pairs, min(SAMPLE, len(pairs))):
            print("   ", day, repr(mention.text), *dict.fromkeys(mention.ends), mention.unit or "")
        print(
            "    No value:", " | ".join(m.text for pairs in found for _, m in pairs if not m.ends)
        )
