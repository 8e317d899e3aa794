"""Read Hallmarks of Cancer. Each row is a sentence, and an abstract gets all their labels."""

from collections import defaultdict
from pathlib import Path

from spanwise.core.document import Document
from spanwise.io.syntax.rows import expecting, rows


def read(files: list[Path], split: str) -> list[Document]:
    sentences: dict[str, list[str]] = defaultdict(list)
    hallmarks: dict[str, set[str]] = defaultdict(set)
    for row in rows(files[0], "\t", header="labels"):
        with expecting(row.location, "labels such as 0_0,1_1, a sentence, and PMID_sNUMBER"):
            labels, sentence, index = row.value
            pmid, _ = index.split("_")
            flags = (label.split("_") for label in labels.split(","))
            hallmarks[pmid] |= {f"hallmark {number}" for number, flag in flags if int(flag)}
        sentences[pmid].append(sentence.strip())
    return [
        Document(
            id=pmid,
            text=" ".join(its),
            records=[{"hallmark": label} for label in sorted(hallmarks[pmid])],
        )
        for pmid, its in sentences.items()
    ]
