"""Read ADE, which has a relation on each line. Its offsets count from an abstract that it lacks."""

import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from spanwise.core.document import Document
from spanwise.core.mention import Mention
from spanwise.core.text.words import find_all
from spanwise.io.syntax.rows import expecting, rows

_LAYOUT = "PMID|sentence|effect|start|end|drug|start|end"


@dataclass(frozen=True)
class _Words:
    text: str
    start: int

    def occurrences(self, sentence: str) -> list[int]:
        return list(find_all(sentence, self.text))


@dataclass(frozen=True)
class _Line:
    pmid: str
    drug: _Words
    effect: _Words


def read(files: list[Path], split: str) -> list[Document]:
    """Make a document of each distinct sentence. `dev` holds a fixed fifth of the PubMed ids."""
    by_sentence: dict[str, list[_Line]] = defaultdict(list)
    for row in rows(files[0], "|"):
        with expecting(row.location, _LAYOUT):
            pmid, sentence, effect, effect_start, _, drug, drug_start, _ = row.value
            line = _Line(pmid, _trim(drug, drug_start), _trim(effect, effect_start))
        by_sentence[sentence.strip()].append(line)

    documents = []
    numbered = Counter[str]()
    for sentence, lines in by_sentence.items():
        pmids = list(dict.fromkeys(line.pmid for line in lines))
        name = f"{pmids[0]}.{numbered[pmids[0]]}"
        numbered[pmids[0]] += 1
        if split == "test" or is_held_out(pmids):
            shifts = {pmid: _sentence_offset(sentence, lines, pmid) for pmid in pmids}
            records = [
                {
                    "drug": _nearest_mention(line.drug, sentence, shifts[line.pmid]),
                    "ade": _nearest_mention(line.effect, sentence, shifts[line.pmid]),
                }
                for line in lines
            ]
            distinct = list({tuple(record.values()): record for record in records}.values())
            documents.append(
                Document(id=name, text=sentence, records=distinct, meta={"pmids": pmids})
            )
    return documents


def is_held_out(pmids: list[str]) -> bool:
    """Tell whether a sentence is from the fifth of the abstracts that is kept for measuring."""
    return any(zlib.crc32(pmid.encode()) % 5 == 0 for pmid in pmids)


def _trim(text: str, start: str) -> _Words:
    return _Words(text.strip(), int(start) + len(text) - len(text.lstrip()))


def _sentence_offset(sentence: str, lines: list[_Line], pmid: str) -> int:
    """Infer where the sentence starts in its abstract, by what most of its mentions imply."""
    votes = Counter(
        words.start - start
        for line in lines
        if line.pmid == pmid
        for words in (line.drug, line.effect)
        for start in words.occurrences(sentence)
    )
    return max(votes, key=votes.__getitem__, default=0)


def _nearest_mention(words: _Words, sentence: str, shift: int) -> Mention:
    starts = words.occurrences(sentence)
    if not starts:
        return Mention(text=words.text)
    start = min(starts, key=lambda start: abs(words.start - shift - start))
    return Mention.at(sentence, (start, start + len(words.text)))
