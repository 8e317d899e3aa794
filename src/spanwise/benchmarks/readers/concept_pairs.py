"""Read CDR or GDA as triplets, listing every pair of a chemical or gene and a disease."""

from itertools import product
from pathlib import Path

from spanwise.benchmarks.readers import cdr, gda
from spanwise.benchmarks.records import NO_RELATION, in_text_order, relation
from spanwise.core.document import Document
from spanwise.io.standoff.annotations import representative_of


def read(files: list[Path], split: str) -> list[Document]:
    source = cdr if len(files) == 1 else gda
    return [_paired(document) for document in source.read(files, split)]


def _paired(document: Document) -> Document:
    related = {tuple(mention.ids for mention in record.values()) for record in document.records}
    concepts = [representative_of(entity) for entity in document.entities if entity.ids]
    causes = [each.mention for each in concepts if each.type != "Disease"]
    diseases = [each.mention for each in concepts if each.type == "Disease"]
    records = [
        relation(cause, "True" if (cause.ids, disease.ids) in related else NO_RELATION, disease)
        for cause, disease in product(causes, diseases)
    ]
    return document.model_copy(update={"records": in_text_order(records)})
