"""Every benchmark's gold, encoded as targets and decoded, comes back."""

import pytest
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from spanwise.catalogue.index import corpus_names, load_corpus
from spanwise.core.sampling import sample
from spanwise.data.dataset import Dataset
from spanwise.encoder.heads import Heads
from spanwise.encoder.windows import WindowCutter
from spanwise.encoder.words import WordSplitter
from spanwise.training.coverage import measure_coverage
from spanwise.training.measure import measure_profile
from spanwise.training.settings import DEFAULT_ENCODER
from spanwise.training.targets import TargetMaker

CORPORA = [each for each in map(load_corpus, corpus_names()) if not each.obtain]
BENCHMARKS = [f"{corpus.name}:{task}" for corpus in CORPORA for task in corpus.tasks]

USUAL_LOSS = 0.03
LOSSES = {
    "dwie:triplet": 0.25,  # The mentions are further apart than a window.
    "pgr": 0.15,  # The mentions are parts of words.
    "biored": 0.05,  # So are variants such as the "L180M" of "rtL180M".
}


@pytest.fixture(scope="module")
def splitter():
    return WordSplitter(Tokenizer.from_file(hf_hub_download(DEFAULT_ENCODER, "tokenizer.json")))


@pytest.mark.parametrize("name", BENCHMARKS)
def test_gold_comes_back(name, corpora, splitter, size):
    dataset = Dataset.load(name)
    task = dataset.task
    documents = sample(list(filter(task.applies_to, dataset.split("test"))), size, 0)
    heads = Heads(task, measure_profile(task, documents, splitter, max_tokens=510))
    cutter = WindowCutter(task, heads.profile, splitter)
    coverage = measure_coverage(heads, cutter, TargetMaker(heads, cutter, documents), documents)
    allowed = LOSSES.get(name, LOSSES.get(name.partition(":")[0], USUAL_LOSS)) * coverage.records
    assert coverage.records > 0
    assert len(coverage.lost) <= allowed
    assert coverage.invented <= allowed
