"""Read the ADE corpus: whole, in ten folds, or with its negative sentences."""

import zlib
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from spanwise.core.document import Document
from spanwise.core.mention import Mention
from spanwise.core.text.words import find_substring_offsets
from spanwise.io.labelling.layouts import read_json_corpus
from spanwise.io.syntax.rows import expecting_data_layout, read_delimited_lines
from spanwise.io.text import read_file_lines


class _AdeMention(NamedTuple):
    """A drug or an adverse effect in the ADE corpus, with its offset in the source abstract.

    The corpus does not include that abstract.
    """

    text: str
    start: int


class _AdeDrugEffectPair(NamedTuple):
    pmid: str
    drug: _AdeMention
    effect: _AdeMention


def read_ade_corpus(files: list[Path], split: str) -> list[Document]:
    """Read the ADE corpus of adverse drug effects, as a document for each distinct sentence.

    The test split has them all, and the dev split those of a fixed fifth of the PubMed ids.
    """
    by_sentence: dict[str, list[_AdeDrugEffectPair]] = defaultdict(list)
    for row in read_delimited_lines(files[0], "|"):
        with expecting_data_layout(row.location, "PMID|sentence|effect|start|end|drug|start|end"):
            pmid, sentence, effect, effect_start, _, drug, drug_start, _ = row.value
            line = _AdeDrugEffectPair(
                pmid,
                _make_trimmed_ade_mention(drug, drug_start),
                _make_trimmed_ade_mention(effect, effect_start),
            )
        by_sentence[sentence.strip()].append(line)

    documents = []
    numbered = Counter[str]()
    for sentence, lines in by_sentence.items():
        pmids = list(dict.fromkeys(line.pmid for line in lines))
        name = f"{pmids[0]}.{numbered[pmids[0]]}"
        numbered[pmids[0]] += 1
        if split == "test" or _is_from_held_out_abstract(pmids):
            shifts = {
                pmid: _infer_sentence_offset_in_abstract(sentence, lines, pmid) for pmid in pmids
            }
            records = [
                {
                    "drug": _find_mention_nearest_offset(line.drug, sentence, shifts[line.pmid]),
                    "ade": _find_mention_nearest_offset(line.effect, sentence, shifts[line.pmid]),
                }
                for line in lines
            ]
            distinct = list({tuple(record.values()): record for record in records}.values())
            documents.append(
                Document(id=name, text=sentence, records=distinct, meta={"pmids": pmids})
            )
    return documents


def read_ade_corpus_fold(files: list[Path], split: str) -> list[Document]:
    """Read one of the ADE corpus's ten published cross-validation folds.

    Each file is a fold's test split, in SpERT's layout. `test-3` is the fourth file, and `train-3`
    is the other nine. Fold 0 has no suffix.
    """
    kind, _, number = split.partition("-")
    test_file = files[int(number or 0)]
    chosen = [test_file] if kind == "test" else [file for file in files if file != test_file]
    documents = []
    for document in read_json_corpus(chosen, split):
        relations = [record for record in document.records if "relation" in record]
        records = [{"drug": pair["object"], "ade": pair["subject"]} for pair in relations]
        documents.append(document.model_copy(update={"records": records}))
    return documents


def read_ade_with_negatives(files: list[Path], split: str) -> list[Document]:
    """Read the ADE corpus's sentences with and without an adverse effect, split by abstract.

    The test split has the abstracts of `ade`'s dev split, and the train split has the rest.
    """
    chosen = [
        document
        for document in (
            *read_ade_corpus(files[:1], "test"),
            *_read_ade_negative_sentences(files[1]),
        )
        if _is_from_held_out_abstract(document.meta["pmids"]) == (split == "test")
    ]
    return sorted(chosen, key=lambda document: int(document.meta["pmids"][0]))


def _read_ade_negative_sentences(path: Path) -> list[Document]:
    sources: dict[str, dict[str, None]] = defaultdict(dict)
    for number, line in enumerate(read_file_lines(path), start=1):
        with expecting_data_layout(f"{path}:{number}", "PMID NEG sentence"):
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


def _is_from_held_out_abstract(pmids: list[str]) -> bool:
    """Tell whether an ADE corpus sentence is from the fifth of abstracts held out for testing."""
    return any(zlib.crc32(pmid.encode()) % 5 == 0 for pmid in pmids)


def _make_trimmed_ade_mention(text: str, start: str) -> _AdeMention:
    return _AdeMention(text.strip(), int(start) + len(text) - len(text.lstrip()))


def _infer_sentence_offset_in_abstract(
    sentence: str, lines: list[_AdeDrugEffectPair], pmid: str
) -> int:
    """Infer an ADE corpus sentence's offset in its abstract, by a vote of its mentions' offsets."""
    votes = Counter(
        words.start - start
        for line in lines
        if line.pmid == pmid
        for words in (line.drug, line.effect)
        for start in find_substring_offsets(sentence, words.text)
    )
    return max(votes, key=votes.__getitem__, default=0)


def _find_mention_nearest_offset(words: _AdeMention, sentence: str, shift: int) -> Mention:
    starts = list(find_substring_offsets(sentence, words.text))
    if not starts:
        return Mention(text=words.text)
    start = min(starts, key=lambda start: abs(words.start - shift - start))
    return Mention.at(sentence, (start, start + len(words.text)))
