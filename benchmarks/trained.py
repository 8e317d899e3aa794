"""Compare the throughput of a trained model with other taggers, on the test split of CoNLL03.

python benchmarks/trained.py FOLDER [TAGGER...]

FOLDER is the one in which `training.py` left the models `conll03-fast` and `conll03-200`. spaCy's
is trained there, once.
"""

import json
import statistics
import sys
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from paired import gain, interval
from peers import SPANWISE, Timed, script, spread, timed
from tokenizers import Tokenizer

import spanwise
from spanwise.benchmarks.dataset import Dataset
from spanwise.extractors.encoder.folder import TOKENIZER, read_model_manifest
from spanwise.extractors.encoder.model import TOKENS_IN_BATCH
from spanwise.extractors.encoder.windows import (
    SlidingWindowCutter,
    batch_by_length,
    pad_token_batch,
)
from spanwise.extractors.encoder.words import SubwordTokeniser

RUNS = 3
TAGGERS = ["fast", "tenfold", "onnx", "onnx-tenfold", "balanced", "pipeline", "words", "spacy"]
CORPUS = Dataset.load("conll03")
TEST = CORPUS.split("test")


def write_inputs(model: Path, work: Path) -> None:
    """Write the texts, and for the bare session their tokens, sorted by length as a whole."""
    lines = [json.dumps({"id": each.id, "text": each.text}) for each in TEST]
    (work / "texts.jsonl").write_text("\n".join(lines))
    copies = (line.replace('{"id": "', f'{{"id": "{n}-') for n in range(10) for line in lines)
    (work / "tenfold.jsonl").write_text("\n".join(copies))
    splitter = SubwordTokeniser(Tokenizer.from_file(str(model / TOKENIZER)))
    cutter = SlidingWindowCutter(CORPUS.task, read_model_manifest(model).profile, splitter)
    windows = [window for each in TEST for window in cutter.cut(each)[0]]
    batches = batch_by_length(windows, TOKENS_IN_BATCH)
    np.savez(work / "batches.npz", *map(pad_token_batch, batches))


def count_copies(tagger: str) -> int:
    return 10 if tagger.endswith("tenfold") else 1


def prepare(tagger: str, folder: Path, work: Path) -> list[object]:
    """Return the command that runs a tagger. The peers print their time without start-up."""
    model = folder / ("conll03-200" if tagger == "balanced" else "conll03-fast")
    if tagger in ("fast", "balanced", "tenfold"):
        files = ["texts.jsonl", "-o", "found.jsonl"]
        files = ["tenfold.jsonl", "-o", "more.jsonl"] if tagger == "tenfold" else files
        return [*SPANWISE, "extract", "conll03", *files, "--model", model]
    peers = Path(__file__).resolve().parent / "peers"  # These need only spanwise[train].
    if tagger.startswith("onnx"):
        return [sys.executable, peers / "with_onnx.py", model / "reader.onnx", count_copies(tagger)]
    if tagger != "spacy":
        return [sys.executable, peers / "with_transformers.py", tagger]
    if not (folder / "spacy").exists():
        for split in ("train", "dev"):
            spanwise.write(CORPUS.split(split), work / f"{split}.jsonl")
        timed([*script("with_spacy"), "train", folder / "spacy"], work)
    return [*script("with_spacy"), "tag", folder / "spacy"]


def compare(folder: Path, taggers: list[str], work: Path) -> None:
    write_inputs(folder / "conll03-fast", work)
    commands = {tagger: prepare(tagger, folder, work) for tagger in taggers}
    runs: dict[str, list[Timed]] = defaultdict(list)
    scores = {}
    for _ in range(RUNS):  # The taggers take turns, so that a busy minute slows them all.
        for tagger, command in commands.items():
            runs[tagger].append(timed(command, work))
            if (found := work / "found.jsonl").exists():
                scores[tagger] = spanwise.score("conll03", predictions=found)
                found.unlink()

    print("tagger | sentences a second | without start-up | peak MB | F1 | ours minus theirs")
    for tagger, own in runs.items():
        count = len(TEST) * count_copies(tagger)
        cells = [
            spread((count / each.seconds for each in own), 0),
            spread((count / float(each.output) for each in own), 0) if own[0].output else "",
            f"{statistics.median(each.peak_megabytes for each in own):.0f}",
        ]
        if scored := scores.get(tagger):
            cells += [interval(scored), gain(scored, scores.get("fast", scored))]
        print(tagger, *cells, sep=" | ", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        compare(Path(sys.argv[1]).resolve(), sys.argv[2:] or TAGGERS, Path(scratch))
