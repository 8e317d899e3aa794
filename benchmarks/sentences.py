"""Our sentence splitter beside three libraries, on corpora that come as sentences.

python benchmarks/sentences.py

Each corpus's sentences are joined with spaces. Our rules were written from the other splits.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import numpy as np
from lxml import etree
from peers import script, timed

from spanwise.benchmarks.catalogue import load_corpus
from spanwise.benchmarks.dataset import Dataset
from spanwise.benchmarks.download import fetch_corpus_files
from spanwise.core.text.sentences import sentence_starts
from spanwise.scoring import metrics

LIBRARIES = ("sentencex", "blingfire", "pysbd")


def corpora() -> Iterator[tuple[str, list[list[str]]]]:
    with ZipFile(fetch_corpus_files(load_corpus("ddi").splits["test"].pinned)[0]) as archive:
        names = [n for n in archive.namelist() if "/Test/" in n and n.endswith(".xml")]
        trees = (etree.fromstring(archive.read(name)) for name in names if "/." not in name)
        yield "ddi", [[each.get("text") for each in tree.iter("sentence")] for tree in trees]
    abstracts = defaultdict(list)
    for each in Dataset.load("ade-mixed").split("train"):
        abstracts[each.meta["pmids"][0]].append(each.text)
    yield "ade-mixed", list(abstracts.values())
    texts = [each.text for each in Dataset.load("semeval2010").split("test")]
    yield "semeval2010", [texts[start : start + 10] for start in range(0, len(texts), 10)]


def count(sentences: list[str], starts: list[int]) -> tuple[int, int, int]:
    """Count the right, the false and the missed starts. White space at a start is skipped."""
    text = " ".join(sentences)
    gold = set(accumulate(len(each) + 1 for each in sentences[:-1]))
    found = {len(text) - len(text[start:].lstrip()) for start in starts} - {0, len(text)}
    return len(gold & found), len(found - gold), len(gold - found)


def split_with(library: str, texts: list[str]) -> list[list[int]]:
    with TemporaryDirectory() as folder:
        Path(folder, "texts.json").write_text(json.dumps(texts))
        return json.loads(timed([*script("with_splitters"), library, "texts.json"], folder).output)


for corpus, listed in corpora():
    documents = [[each.strip() for each in sentences if each.strip()] for sentences in listed]
    texts = [" ".join(each) for each in documents if each]
    found = {"spanwise": list(map(sentence_starts, texts))}
    found |= {library: split_with(library, texts) for library in LIBRARIES}
    for name, starts in found.items():
        counts = np.array([[*map(count, filter(None, documents), starts)]], float).swapaxes(0, 1)
        right, false, missed = counts.sum(axis=(0, 1))
        low, high = metrics.bootstrap_interval(metrics.bootstrap_metric(counts, metrics.f1))
        score = f"F1 {metrics.f1(counts.sum(axis=0)):.2f} ({low:.2f} to {high:.2f})"
        errors = f"{false:.0f} false and {missed:.0f} missed of {right + missed:.0f}"
        print(corpus, name, score, errors, sep=" | ", flush=True)
