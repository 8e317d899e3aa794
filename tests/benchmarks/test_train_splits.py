"""The splits for training have their published sizes, and stay out of prompts."""

import json
import zlib

import pytest

from spanwise.benchmarks.dataset import Dataset
from support import SHARED, check_split

pytestmark = pytest.mark.usefixtures("corpora")

ADDED = ["bc5-chem", "bc5-disease", "ncbi-disease", "bc2gm", "jnlpba", "blurb-chemprot"]
ADDED += ["blurb-ddi", "hoc", "phee", "d20b-14lap", "d20b-14res", "d20b-15res", "d20b-16res"]


def published(corpus):
    """Return the stated counts of each of a corpus's splits."""
    manifest = json.loads((SHARED / "corpora" / "train-splits.json").read_bytes())
    return {
        entry["split"]: entry.get("counts")
        for entry in manifest["files"]
        if entry["corpus"] == corpus
    }


@pytest.mark.parametrize("name", ADDED)
def test_an_added_split_has_its_size_and_gives_no_demonstrations(name):
    dataset, splits = Dataset.load(name), published(name)
    declared = dataset.benchmark.corpus.splits
    assert {
        split for split, declaration in declared.items() if not declaration.in_prompts
    } == splits.keys()
    for split, counts in splits.items():
        documents = dataset.split(split)
        check_split(documents, counts["documents"])
        assert len(documents) == declared[split].documents
        if "mentions" in counts:
            assert sum(len(document.records) for document in documents) == counts["mentions"]
    assert splits
    assert dataset.demonstration_split().name not in splits


def test_a_fold_is_trained_on_the_other_nine():
    dataset, counts = Dataset.load("ade-folds"), published("ade-folds")["fold 3 test"]
    test = dataset.split("test-3")
    _, train = dataset.training_split(name="train-3")
    assert (len(test), len(train) + len(test)) == (counts["documents"], 4272)
    assert {document.text for document in test}.isdisjoint(document.text for document in train)
    assert {document.text for document in train} >= {
        document.text for document in dataset.split("test")
    }


def test_mixed_ade_is_split_by_abstract_and_is_mostly_without_events():
    dataset = Dataset.load("ade-mixed")
    for split in ("test", "train"):
        documents = dataset.split(split)
        assert sum(not document.records for document in documents) / len(
            documents
        ) == pytest.approx(0.8, abs=0.02)
        for document in documents:
            is_test = any(zlib.crc32(pmid.encode()) % 5 == 0 for pmid in document.meta["pmids"])
            assert is_test == (split == "test")
