"""Read EBM PICO's CoNLL columns. A -DOCSTART- line with a PubMed id opens each abstract."""

from pathlib import Path

from spanwise.benchmarks.records import assign_ids, entity
from spanwise.core.document import Document
from spanwise.io.labelling.conll import Sentence, sentences
from spanwise.io.labelling.tags import chunks
from spanwise.io.standoff.tokens import Tokens


def read(files: list[Path], split: str) -> list[Document]:
    abstracts: list[list[Sentence]] = []
    for sentence in sentences(files[0]):
        if sentence.heading is not None or not abstracts:
            abstracts.append([])
        abstracts[-1].append(sentence)
    return assign_ids(map(_document, abstracts), split)


def _document(abstract: list[Sentence]) -> Document:
    tokens = Tokens([token for sentence in abstract for token in sentence.tokens])
    records = []
    before = 0
    for sentence in abstract:
        spans = chunks(sentence.tags)
        records += [entity(tokens.mention(before + a, before + b), kind) for a, b, kind in spans]
        before += len(sentence.tokens)
    return Document(id=(abstract[0].heading or "").strip("()"), text=tokens.text, records=records)
