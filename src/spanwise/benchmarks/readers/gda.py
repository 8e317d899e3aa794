"""Read GDA from abstracts.txt, anns.txt (which has PubTator's mention lines) and labels.csv."""

from itertools import groupby
from pathlib import Path

from spanwise.benchmarks.readers._relations import as_document
from spanwise.core.document import Document
from spanwise.core.record import Record
from spanwise.io.standoff.annotations import Annotation, Article, Link
from spanwise.io.standoff.pubtator import annotations_in
from spanwise.io.syntax.rows import expecting, rows
from spanwise.io.text import read_lines


def read(files: list[Path], split: str) -> list[Document]:
    abstracts, mentions, labels = files
    articles = {}
    lines = (line.rstrip("\r\n") for line in read_lines(abstracts))
    for filled, block in groupby(lines, key=lambda line: bool(line.strip())):
        if filled:
            pmid, *split_into_passages = block
            articles[pmid] = Article(pmid, " ".join(split_into_passages))
    for row in rows(mentions, "\t"):
        with expecting(row.location, f"a PMID of {abstracts.name}, start, end, text, type, id"):
            article = articles[row.value[0]]
            article.annotations += annotations_in(article, row.value[1:], row.location)
    for row in list(rows(labels, ","))[1:]:
        with expecting(row.location, f"a PMID of {abstracts.name},geneId,diseaseId,label"):
            pmid, gene, disease, label = row.value
            articles[pmid].links.append(Link(label, gene, disease, location=row.location))
    return [as_document(article, _record) for article in articles.values()]


def _record(_: str, gene: Annotation, disease: Annotation) -> Record:
    return {"gene": gene.mention, "disease": disease.mention}
