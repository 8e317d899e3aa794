"""Read the corpora of the general information extraction suite that have formats of their own."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise, product
from pathlib import Path
from typing import Any

import regex

from spanwise.benchmarks.readers.biore import read_cdr_corpus, read_chemprot_corpus, read_gda_corpus
from spanwise.core.document import Document
from spanwise.core.mention import Mention
from spanwise.core.text.words import find_substring_offsets
from spanwise.io.labelling.conll import read_conll_sentences
from spanwise.io.labelling.layouts import json_corpus_to_documents, read_json_corpus
from spanwise.io.labelling.records import (
    NO_RELATION,
    assign_ids,
    make_entity_record,
    make_event_record,
    make_relation,
    merge_by_text,
    sort_by_position,
)
from spanwise.io.labelling.tags import decode_iob_tags
from spanwise.io.located import Located
from spanwise.io.standoff.annotations import (
    Annotation,
    choose_representative_mention,
    group_entities,
)
from spanwise.io.standoff.offsets import repair_mention
from spanwise.io.standoff.tokens import Tokens
from spanwise.io.syntax.json import read_json_objects, read_json_value
from spanwise.io.syntax.rows import expecting_data_layout, read_delimited_lines

_SEMEVAL_TAG = re.compile(r"</?e[12]>")
_CPR_SENTENCE_END = regex.compile(r"""[.!?]["'”’)\]]*\s++(?![\p{Ll}\d])(?=.)""")
"""The rule that defines CPR's documents. It must not change with spanwise's sentence splitter."""


def read_conll_entities(files: list[Path], split: str) -> list[Document]:
    """Read an NER corpus from CoNLL columns in any tagging scheme, or from a known JSON layout."""
    if files[0].suffix.lower().startswith(".json"):
        return read_json_corpus(files, split)
    documents = []
    for index, sentence in enumerate(read_conll_sentences(files[0])):
        tokens = Tokens(sentence.tokens)
        spans = decode_iob_tags(sentence.tags)
        records = [
            make_entity_record(tokens.mention(start, end), kind) for start, end, kind in spans
        ]
        documents.append(Document(id=f"{split}-{index}", text=tokens.text, records=records))
    return documents


def read_semeval_corpus(files: list[Path], split: str) -> list[Document]:
    """Read SemEval-2010 task 8: sentences with two tagged nouns, and a label on the next line."""
    layout = 'id, "text with <e1> and <e2>", and a label on the next line'
    documents = []
    for row, next_row in pairwise(read_delimited_lines(files[0], "\t")):
        if row.value[0].isdigit():
            with expecting_data_layout(row.location, layout):
                documents.append(
                    _semeval_example_to_document(row.value[0], row.value[1], next_row.value[0])
                )
    return documents


def _semeval_example_to_document(name: str, quoted: str, directed_label: str) -> Document:
    before, first, between, second, after = _SEMEVAL_TAG.split(quoted.strip()[1:-1])
    text = before + first + between + second + after
    middle = len(before + first + between)
    pair = [
        Mention.at(text, (len(before), len(before + first))),
        Mention.at(text, (middle, middle + len(second))),
    ]
    label, _, direction = directed_label.strip().partition("(")
    subject, object_ = pair[::-1] if direction.startswith("e2") else pair
    return Document(
        id=name,
        text=text,
        records=[make_relation(subject, NO_RELATION if label == "Other" else label, object_)],
        entities=group_entities(Annotation("noun", mention) for mention in pair),
    )


def read_retacred_corpus(files: list[Path], split: str) -> list[Document]:
    """Read Re-TACRED from TACRED's file, and a patch with the new label of each pair it keeps."""
    pairs, patch = files
    with expecting_data_layout(patch, "one object, from each id to its label"):
        labels = dict(read_json_value(patch).items())
    kept = []
    for row in read_json_objects(pairs):
        with expecting_data_layout(row.location, "the TACRED layout"):
            if label := labels.get(row.value["id"]):
                kept.append(Located(row.location, row.value | {"relation": label}))
    return json_corpus_to_documents(kept, split)


def read_phenotype_gene_corpus(files: list[Path], split: str) -> list[Document]:
    """Read the PGR corpus of phenotype-gene relations, from its table or TACRED-style JSON."""
    if files[0].suffix.lower() == ".json":
        return read_json_corpus(files, split)
    layout = "id, sentence, gene, phenotype, two ids, four offsets, relation"
    documents = []
    for row in list(read_delimited_lines(files[0], "\t"))[1:]:
        with expecting_data_layout(row.location, layout):
            _, text, gene, phenotype = row.value[:4]
            gene_start, gene_end, phenotype_start, phenotype_end = map(int, row.value[6:10])
            label = {"true": "True", "false": NO_RELATION}[row.value[10].strip().lower()]
            subject = repair_mention(text, gene, (gene_start, gene_end))
            object_ = repair_mention(text, phenotype, (phenotype_start, phenotype_end))
        documents.append(
            Document(id="", text=text, records=[make_relation(subject, label, object_)])
        )
    return assign_ids(merge_by_text(documents), split)


def read_chemprot_by_sentence(files: list[Path], split: str) -> list[Document]:
    """Read the CPR corpus: ChemProt split into sentences, with every chemical-gene pair."""
    return list(
        chain.from_iterable(map(_split_abstract_into_sentences, read_chemprot_corpus(files, split)))
    )


def _split_abstract_into_sentences(abstract: Document) -> Iterator[Document]:
    """Split an abstract into sentences, but never within a mention or within a relation."""
    marked = [
        (mention.span, Annotation(entity.type, mention))
        for entity in abstract.entities
        for mention in entity.mentions
        if mention.span
    ]
    unbroken = [span for span, _ in marked]
    labels: dict[tuple[object, object], dict[str, None]] = {}
    for record in abstract.records:
        first, second = record["chemical"].span, record["gene"].span
        labels.setdefault((first, second), {})[record["relation"]] = None
        unbroken.append((min(first + second), max(first + second)))
    ends = (match.end() for match in _CPR_SENTENCE_END.finditer(abstract.text))
    cuts = [cut for cut in ends if not any(start < cut < end for start, end in unbroken)]

    for index, (start, end) in enumerate(pairwise([0, *cuts, len(abstract.text)])):
        terms = [term for span, term in marked if start <= span[0] < end]
        chemicals = [term.mention for term in terms if term.type == "CHEMICAL"]
        genes = [term.mention for term in terms if term.type == "GENE"]
        records = [
            make_relation(chemical.shifted(-start), label, gene.shifted(-start))
            for chemical, gene in product(chemicals, genes)
            for label in labels.get((chemical.span, gene.span), [NO_RELATION])
        ]
        if records:
            shifted = (Annotation(term.type, term.mention.shifted(-start)) for term in terms)
            yield Document(
                id=f"{abstract.id}-{index}",
                text=abstract.text[start:end].rstrip(),
                records=sort_by_position(records),
                entities=group_entities(shifted),
            )


def read_disease_pair_corpus(files: list[Path], split: str) -> list[Document]:
    """Read the CDR or GDA corpus, labelling every pair of a chemical or gene and a disease."""
    read = read_cdr_corpus if len(files) == 1 else read_gda_corpus
    return [_label_all_disease_pairs(document) for document in read(files, split)]


def _label_all_disease_pairs(document: Document) -> Document:
    related = {tuple(mention.ids for mention in record.values()) for record in document.records}
    concepts = [choose_representative_mention(entity) for entity in document.entities if entity.ids]
    causes = [concept.mention for concept in concepts if concept.type != "Disease"]
    diseases = [concept.mention for concept in concepts if concept.type == "Disease"]
    records = []
    for cause, disease in product(causes, diseases):
        label = "True" if (cause.ids, disease.ids) in related else NO_RELATION
        records.append(make_relation(cause, label, disease))
    return document.model_copy(update={"records": sort_by_position(records)})


def read_casie_corpus(files: list[Path], split: str) -> list[Document]:
    """Read the CASIE corpus of cybersecurity events, which has a JSON file for each article."""
    return [_casie_json_to_document(file) for file in files]


def _casie_json_to_document(file: Path) -> Document:
    article = read_json_value(file)

    def locate(span: Any) -> Mention:
        """Locate a CASIE span by its words, since some offsets are out by a character or two."""
        words = span["text"].strip()
        start = min(
            find_substring_offsets(text, words), key=lambda start: abs(start - span["startOffset"])
        )
        return Mention.at(text, (start, start + len(words)))

    with expecting_data_layout(file, "a CASIE annotation whose spans are in its content"):
        text = article["content"]
        events = [
            make_event_record(
                locate(event["nugget"]),
                f"{event['type']}:{event['subtype']}",
                ((locate(span), span["role"]["type"]) for span in event.get("argument", ())),
            )
            for hopper in article["cyberevent"]["hopper"]
            for event in hopper["events"]
        ]
    return Document(id=file.stem, text=text, records=sort_by_position(events))
