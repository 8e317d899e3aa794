"""Read SemEval-2010 task 8.

Each sentence has two tagged nouns, and its label is on the next line.
"""

import re
from itertools import pairwise
from pathlib import Path

from spanwise.benchmarks.records import NO_RELATION, relation
from spanwise.core.document import Document
from spanwise.core.mention import Mention
from spanwise.io.standoff.annotations import Annotation, entities_of
from spanwise.io.syntax.rows import expecting, rows

_TAG = re.compile(r"</?e[12]>")


def read(files: list[Path], split: str) -> list[Document]:
    documents = []
    for row, after in pairwise(rows(files[0], "\t")):
        if row.value[0].isdigit():
            with expecting(
                row.location, 'id, "text with <e1> and <e2>", and a label on the next line'
            ):
                documents.append(_document(row.value[0], row.value[1], after.value[0].strip()))
    return documents


def _document(name: str, quoted: str, stated: str) -> Document:
    before, first, between, second, after = _TAG.split(quoted.strip()[1:-1])
    text = before + first + between + second + after
    middle = len(before + first + between)
    pair = [
        Mention.at(text, (len(before), len(before + first))),
        Mention.at(text, (middle, middle + len(second))),
    ]
    label, _, direction = stated.partition("(")
    subject, object_ = pair[::-1] if direction.startswith("e2") else pair
    return Document(
        id=name,
        text=text,
        records=[relation(subject, NO_RELATION if label == "Other" else label, object_)],
        entities=entities_of(Annotation("noun", each) for each in pair),
    )
