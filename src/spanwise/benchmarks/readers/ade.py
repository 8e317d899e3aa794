"""Read the ADE corpus: whole, in ten folds, or with its negative sentences."""

import zlib
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from spanwise.benchmarks.readers.layouts import read_any_layout
from spanwise.core.document import Document
from spanwise.core.mention import Mention
from spanwise.core.text.words import find_all
from spanwise.io.syntax.rows import expecting, read_columns
from spanwise.io.text import read_lines


class _Annotated(NamedTuple):
    """The words of a drug or an effect, and their offset in an abstract that the corpus lacks."""

    text: str
    start: int


class _AdeLine(NamedTuple):
    pmid: str
    drug: _Annotated
    effect: _Annotated


def read_ade(files: list[Path], split: str) -> list[Document]:
    """Read ADE's relations, one on each line, into a document for each distinct sentence.

    The test split has them all, and the dev split those of a fixed fifth of the PubMed ids.
    """
    by_sentence: dict[str, list[_AdeLine]] = defaultdict(list)
    for row in read_columns(files[0], "|"):
        with expecting(row.location, "PMID|sentence|effect|start|end|drug|start|end"):
            pmid, sentence, effect, effect_start, _, drug, drug_start, _ = row.value
            line = _AdeLine(pmid, _trim(drug, drug_start), _trim(effect, effect_start))
        by_sentence[sentence.strip()].append(line)

    documents = []
    numbered = Counter[str]()
    for sentence, lines in by_sentence.items():
        pmids = list(dict.fromkeys(line.pmid for line in lines))
        name = f"{pmids[0]}.{numbered[pmids[0]]}"
        numbered[pmids[0]] += 1
        if split == "test" or _is_held_out(pmids):
            shifts = {pmid: _infer_sentence_start(sentence, lines, pmid) for pmid in pmids}
            records = [
                {
                    "drug": _find_nearest(line.drug, sentence, shifts[line.pmid]),
                    "ade": _find_nearest(line.effect, sentence, shifts[line.pmid]),
                }
                for line in lines
            ]
            distinct = list({tuple(record.values()): record for record in records}.values())
            documents.append(
                Document(id=name, text=sentence, records=distinct, meta={"pmids": pmids})
            )
    return documents


def read_folds(files: list[Path], split: str) -> list[Document]:
    """Read one of ADE's ten published folds. Each file is a fold's test split, in SpERT's layout.

    `test-3` is the fourth file, and `train-3` is the other nine. Fold 0 has no suffix.
    """
    kind, _, number = split.partition("-")
    test_file = files[int(number or 0)]
    chosen = [test_file] if kind == "test" else [file for file in files if file != test_file]
    documents = []
    for document in read_any_layout(chosen, split):
        relations = [record for record in document.records if "relation" in record]
        records = [{"drug": pair["object"], "ade": pair["subject"]} for pair in relations]
        documents.append(document.model_copy(update={"records": records}))
    return documents


def read_mixed(files: list[Path], split: str) -> list[Document]:
    """Read ADE's sentences with an event together with those without, and split them by abstract.

    The test split has the abstracts of `ade`'s dev split, and the train split has the rest.
    """
    chosen = [
        document
        for document in (*read_ade(files[:1], "test"), *_read_without_events(files[1]))
        if _is_held_out(document.meta["pmids"]) == (split == "test")
    ]
    return sorted(chosen, key=lambda document: int(document.meta["pmids"][0]))


def _read_without_events(path: Path) -> list[Document]:
    sources: dict[str, dict[str, None]] = defaultdict(dict)
    for number, line in enumerate(read_lines(path), start=1):
        with expecting(f"{path}:{number}", "PMID NEG sentence"):
            pmid, sentence = line.split(" NEG ", 1)
            sources[sentence.strip()][str(int(pmid))] = None
    documents = []
    numbered = Counter[str]()
    for sentence, pmids in sources.items():
        first = next(iter(pmids))
        name = f"{first}.none-{numbered[first]}"
        numbered[first] += 1
        documents.append(Document(id=name, text=sentence, records=[], meta={"pmids": [*pmids]}))
    return documents


def _is_held_out(pmids: list[str]) -> bool:
    """Tell whether a sentence is from the fifth of the abstracts that is kept for measuring."""
    return any(zlib.crc32(pmid.encode()) % 5 == 0 for pmid in pmids)


def _trim(text: str, start: str) -> _Annotated:
    return _Annotated(text.strip(), int(start) + len(text) - len(text.lstrip()))


def _infer_sentence_start(sentence: str, lines: list[_AdeLine], pmid: str) -> int:
    """Infer where the sentence starts in its abstract, by what most of its mentions imply."""
    votes = Counter(
        words.start - start
        for line in lines
        if line.pmid == pmid
        for words in (line.drug, line.effect)
        for start in find_all(sentence, words.text)
    )
    return max(votes, key=votes.__getitem__, default=0)


def _find_nearest(words: _Annotated, sentence: str, shift: int) -> Mention:
    starts = list(find_all(sentence, words.text))
    if not starts:
        return Mention(text=words.text)
    start = min(starts, key=lambda start: abs(words.start - shift - start))
    return Mention.at(sentence, (start, start + len(words.text)))
