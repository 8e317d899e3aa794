"""Every benchmark's gold, encoded as targets and decoded, comes back."""

from operator import methodcaller

import pytest
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import spanwise
import toy
from spanwise.benchmarks.catalogue import list_corpus_names, load_corpus
from spanwise.benchmarks.dataset import Dataset
from spanwise.core.hashing import sample_documents
from spanwise.core.record import replace_mentions
from spanwise.extractors.encoder.heads import TaskHeads
from spanwise.extractors.encoder.windows import SlidingWindowCutter
from spanwise.extractors.encoder.words import SubwordTokeniser
from spanwise.io.labelled import read_gold_documents
from spanwise.training.coverage import measure_record_coverage
from spanwise.training.measure import profile_training_data
from spanwise.training.presets import SMALL_ENCODER
from spanwise.training.targets import TrainingExampleBuilder
from support import STORED_MODEL

CORPORA = [corpus for corpus in map(load_corpus, list_corpus_names()) if not corpus.obtain]
BENCHMARKS = [f"{corpus.name}:{task}" for corpus in CORPORA for task in corpus.tasks]

USUAL_LOSS = 0.03
LOSSES = {
    "dwie:triplet": 0.25,  # The mentions are further apart than a window.
    "pgr": 0.15,  # The mentions are parts of words.
    "biored": 0.05,  # So are variants such as the "L180M" of "rtL180M".
}


def round_trip(task, documents, splitter, max_tokens):
    heads = TaskHeads(task, profile_training_data(task, documents, splitter, max_tokens))
    cutter = SlidingWindowCutter(task, heads.profile, splitter)
    return measure_record_coverage(
        heads, cutter, TrainingExampleBuilder(heads, cutter, documents), documents
    )


@pytest.fixture(scope="module")
def splitter():
    return SubwordTokeniser(Tokenizer.from_file(hf_hub_download(SMALL_ENCODER, "tokenizer.json")))


@pytest.mark.parametrize("name", BENCHMARKS)
def test_gold_comes_back(name, samples, splitter, size):
    dataset = Dataset.load(name)
    task = dataset.task
    documents = sample_documents(list(filter(task.applies_to, dataset.split("test"))), size, 0)
    coverage = round_trip(task, documents, splitter, max_tokens=510)
    allowed = LOSSES.get(name, LOSSES.get(name.partition(":")[0], USUAL_LOSS)) * coverage.records
    assert coverage.records > 0
    assert len(coverage.lost) <= allowed
    assert coverage.invented <= allowed


@pytest.mark.parametrize("shape", ["entities", "pairs", "typed and symmetric", "events"])
def test_the_records_of_a_text_without_sentences_come_back_once_each(shape):
    """Its windows end anywhere, so that some of them see only a part of an event."""
    task, text, records = spanwise.load_task(toy.task(shape)), "", []
    for document in read_gold_documents(task, toy.documents(shape, 200)):
        records += replace_mentions(document.records, methodcaller("shifted", len(text)))
        text += f"{document.text[:-1]}, "
    documents = [spanwise.Document(id="long", text=text, records=records)]
    splitter = SubwordTokeniser(Tokenizer.from_file(str(STORED_MODEL / "tokenizer.json")))
    coverage = round_trip(task, documents, splitter, max_tokens=90)
    assert (coverage.records, coverage.lost, coverage.invented) == (len(records), [], 0)
