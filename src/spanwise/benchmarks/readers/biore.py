"""Read the biomedical relation corpora: CDR, BioRED, GDA, ChemProt, DDI and DCE."""

from collections import defaultdict
from collections.abc import Callable
from itertools import groupby
from pathlib import Path, PurePosixPath
from typing import Any

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.record import Record
from spanwise.io.standoff import bioc
from spanwise.io.standoff.annotations import (
    AnnotatedText,
    Annotation,
    ConceptRelation,
    group_entities,
)
from spanwise.io.standoff.offsets import repair_mention
from spanwise.io.standoff.pubtator import read_pubtator, read_pubtator_mention_line
from spanwise.io.syntax import jsonl
from spanwise.io.syntax.json import read_json_objects
from spanwise.io.syntax.rows import expecting_data_layout, read_delimited_lines
from spanwise.io.syntax.xml import Element, parse_xml
from spanwise.io.text import open_zip, read_file_lines

_DDI_NAMES_ONLY = "Test for DrugNER task"
"""The folder of DDI whose documents have drug names marked, but no interactions."""

_DCE_LABELS = {
    "POS": "positive combination",
    "COMB": "non-positive combination",
    "NEG": "non-positive combination",
}


def read_cdr_corpus(files: list[Path], split: str) -> list[Document]:
    """Read the BioCreative V CDR corpus of chemical-disease relations, from PubTator or BioC."""

    def make_record(_: str, chemical: Annotation, disease: Annotation) -> Record:
        return {"chemical": chemical.mention, "disease": disease.mention}

    return [
        _corpus_article_to_document(article, make_record)
        for article in _read_bioc_or_pubtator(files[0])
    ]


def read_biored_corpus(files: list[Path], split: str) -> list[Document]:
    """Read the BioRED corpus of biomedical relations, from a PubTator or BioC file."""
    return [
        _corpus_article_to_document(article, _make_relation_with_entity_types)
        for article in _read_bioc_or_pubtator(files[0])
    ]


def read_gda_corpus(files: list[Path], split: str) -> list[Document]:
    """Read the GDA corpus of gene-disease associations.

    Its files are abstracts.txt, anns.txt (which has PubTator's mention lines) and labels.csv.
    """
    abstracts, mentions, labels = files
    articles = {}
    lines = (line.rstrip("\r\n") for line in read_file_lines(abstracts))
    for is_filled, block in groupby(lines, key=lambda line: bool(line.strip())):
        if is_filled:
            pmid, *passages = block
            articles[pmid] = AnnotatedText(pmid, " ".join(passages))
    for row in read_delimited_lines(mentions, "\t"):
        with expecting_data_layout(
            row.location, f"a PMID of {abstracts.name}, start, end, text, type, id"
        ):
            article = articles[row.value[0]]
            article.annotations += read_pubtator_mention_line(article, row.value[1:], row.location)
    for row in list(read_delimited_lines(labels, ","))[1:]:
        with expecting_data_layout(
            row.location, f"a PMID of {abstracts.name},geneId,diseaseId,label"
        ):
            pmid, gene, disease, label = row.value
            articles[pmid].links.append(
                ConceptRelation(label, gene, disease, location=row.location)
            )

    def make_record(_: str, gene: Annotation, disease: Annotation) -> Record:
        return {"gene": gene.mention, "disease": disease.mention}

    return [_corpus_article_to_document(article, make_record) for article in articles.values()]


def read_chemprot_corpus(files: list[Path], split: str) -> list[Document]:
    """Read the ChemProt corpus from its TSV files of abstracts, entities and gold relations."""
    abstracts, entities, relations = files
    texts: dict[str, str] = {}
    terms: dict[str, dict[str, Annotation]] = defaultdict(dict)
    records: dict[str, list[Record]] = defaultdict(list)
    for row in read_delimited_lines(abstracts, "\t"):
        with expecting_data_layout(row.location, "PMID, title, abstract"):
            pmid, title, abstract = row.value
            texts[pmid] = f"{title} {abstract}"
    for row in read_delimited_lines(entities, "\t"):
        with expecting_data_layout(
            row.location, f"a PMID of {abstracts.name}, term, type, start, end, text"
        ):
            pmid, term, kind, start, end, words = row.value
            mention = repair_mention(texts[pmid], words, (int(start), int(end)))
            # GENE-Y and GENE-N differ only in whether the gene could be normalised.
            terms[pmid][term] = Annotation(kind.partition("-")[0], mention)
    for row in read_delimited_lines(relations, "\t"):
        with expecting_data_layout(
            row.location, f"PMID, CPR group, and Arg1 and Arg2 from {entities.name}"
        ):
            pmid, label, *arguments = row.value
            chemical, gene = (terms[pmid][name.partition(":")[2]].mention for name in arguments)
            records[pmid].append({"chemical": chemical, "gene": gene, "relation": label})
    return [
        Document(
            id=pmid, text=text, records=records[pmid], entities=group_entities(terms[pmid].values())
        )
        for pmid, text in texts.items()
    ]


def read_ddi_corpus(files: list[Path], split: str) -> list[Document]:
    """Read the DDI corpus of drug-drug interactions from its zip, an XML file per document."""
    documents = []
    with open_zip(files[0]) as archive:
        for name in sorted(archive.namelist()):
            member = PurePosixPath(name)
            location = f"{files[0]}: {name}"
            is_xml = member.suffix == ".xml" and not member.name.startswith(".")
            if is_xml and split.capitalize() in member.parts:
                with expecting_data_layout(location, "sentences with entities and pairs"):
                    documents.append(
                        _ddi_xml_to_document(member, parse_xml(archive.read(name), location))
                    )
    return documents


def _ddi_xml_to_document(member: PurePosixPath, root: Element) -> Document:
    sentences = root.findall("sentence")
    text = " ".join(sentence.attrib["text"] for sentence in sentences)
    annotations = {}
    offset = 0
    for sentence in sentences:
        for entity in sentence.findall("entity"):
            ranges = (piece.split("-") for piece in entity.attrib["charOffset"].split(";"))
            spans = [(offset + int(first), offset + int(last) + 1) for first, last in ranges]
            mention = repair_mention(text, entity.attrib["text"], *spans)
            annotations[entity.attrib["id"]] = Annotation(entity.attrib["type"].upper(), mention)
        offset += len(sentence.attrib["text"]) + 1
    records = []
    for pair in root.iter("pair"):
        if pair.attrib["ddi"] == "true":
            # One pair has no type. The corpus's brat edition calls it INT.
            label = pair.get("type", "int").upper()
            first, second = annotations[pair.attrib["e1"]], annotations[pair.attrib["e2"]]
            records.append(_make_relation_with_entity_types(label, first, second))
    return Document(
        id=member.stem,
        text=text,
        meta={"annotated": "names" if _DDI_NAMES_ONLY in member.parts else "interactions"},
        records=records,
        entities=group_entities(annotations.values()),
    )


def read_drug_combination_corpus(files: list[Path], split: str) -> list[Document]:
    """Read the DCE corpus of drug combinations, with a sentence and its paragraph per JSON line."""
    documents = []
    for row in jsonl.read_jsonl_objects(files[0]):
        with expecting_data_layout(row.location, "doc_id, sentence, paragraph, spans and rels"):
            documents.append(_drug_combination_row_to_document(row.value))
    return documents


def _drug_combination_row_to_document(row: dict[str, Any]) -> Document:
    text = row["sentence"]
    drugs = {
        span["span_id"]: repair_mention(text, span["text"], (span["start"], span["end"]))
        for span in row["spans"]
    }
    records = [
        {
            "drugs": [drugs[number] for number in sorted(combination["spans"])],
            "relation": _DCE_LABELS[combination["class"]],
        }
        for combination in row["rels"]
    ]
    return Document(
        id=row["doc_id"],
        text=text,
        context=row["paragraph"],
        meta={"sources": [row["source"]]},
        records=records,
        entities=group_entities(Annotation("drug", mention) for mention in drugs.values()),
    )


def _read_bioc_or_pubtator(path: Path) -> list[AnnotatedText]:
    if path.suffix.lower() == ".json":
        return bioc.read_bioc_json(read_json_objects(path))
    return bioc.read_bioc_xml(path) if path.suffix.lower() == ".xml" else read_pubtator(path)


def _corpus_article_to_document(
    article: AnnotatedText, make_record: Callable[[str, Annotation, Annotation], Record]
) -> Document:
    """Convert an annotated corpus article to a document, with a record per concept relation.

    `make_record` is given each relation's label and its two mentions.
    """
    entities = group_entities(article.annotations)
    records = [
        make_record(frame.label, *(annotation for _, annotation in frame.slots))
        for frame in article.links_as_frames(entities)
    ]
    if loss := next((doubt for doubt in article.doubts if doubt.is_loss), None):
        # A benchmark's score must not rest on a part of its gold.
        raise UsageError(f"{loss.location}: {loss.detail}; check that the file is whole")
    return Document(id=article.id, text=article.text, records=records, entities=entities)


def _make_relation_with_entity_types(label: str, first: Annotation, second: Annotation) -> Record:
    return {
        "entity1": {"text": first.mention, "entity_type": first.type},
        "entity2": {"text": second.mention, "entity_type": second.type},
        "relation": label,
    }
