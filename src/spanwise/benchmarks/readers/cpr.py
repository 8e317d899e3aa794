"""Read CPR, which is ChemProt split into sentences, with every pair of a chemical and a gene."""

from collections.abc import Iterator
from itertools import pairwise, product
from pathlib import Path

import regex

from spanwise.benchmarks.readers import chemprot
from spanwise.benchmarks.records import NO_RELATION, in_text_order, relation
from spanwise.core.document import Document
from spanwise.io.standoff.annotations import Annotation, entities_of

_SENTENCE_END = regex.compile(r"""[.!?]["'”’)\]]*\s++(?![\p{Ll}\d])(?=.)""")
"""This rule defines the benchmark's documents, so it must not change with our own splitter."""


def read(files: list[Path], split: str) -> list[Document]:
    return [each for abstract in chemprot.read(files, split) for each in _sentences(abstract)]


def _sentences(abstract: Document) -> Iterator[Document]:
    """Split an abstract into sentences, but never within a mention or within a relation."""
    marked = [(e.type, m, m.span) for e in abstract.entities for m in e.mentions if m.span]
    whole = [span for *_, span in marked]
    labels: dict[tuple[object, object], dict[str, None]] = {}
    for record in abstract.records:
        chemical = record["chemical"].span
        gene = record["gene"].span
        labels.setdefault((chemical, gene), {})[record["relation"]] = None
        whole.append((min(chemical + gene), max(chemical + gene)))
    ends = (found.end() for found in _SENTENCE_END.finditer(abstract.text))
    cuts = [cut for cut in ends if not any(start < cut < end for start, end in whole)]

    for index, (start, end) in enumerate(pairwise([0, *cuts, len(abstract.text)])):
        inside = [each for each in marked if start <= each[2][0] < end]
        sides = ([each for each in inside if each[0] == kind] for kind in ("CHEMICAL", "GENE"))
        records = [
            relation(chemical.shifted(-start), label, gene.shifted(-start))
            for (_, chemical, first), (_, gene, second) in product(*sides)
            for label in labels.get((first, second), [NO_RELATION])
        ]
        if records:
            yield Document(
                id=f"{abstract.id}-{index}",
                text=abstract.text[start:end].rstrip(),
                records=in_text_order(records),
                entities=entities_of(Annotation(kind, m.shifted(-start)) for kind, m, _ in inside),
            )
