"""Read the datasets of BLURB that have formats of their own."""

import json
import logging
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from spanwise.core.document import Document
from spanwise.io.labelling.conll import ConllSentence, read_conll_sentences
from spanwise.io.labelling.records import NO_RELATION, assign_ids, make_entity_record
from spanwise.io.labelling.tags import decode_iob_tags
from spanwise.io.standoff.tokens import Tokens
from spanwise.io.syntax.json import read_json_value
from spanwise.io.syntax.rows import expecting_data_layout, read_delimited_lines
from spanwise.io.text import open_zip, read_text

log = logging.getLogger(__name__)


def read_masked_relation_corpus(files: list[Path], split: str) -> list[Document]:
    """Read a BLURB relation file, with an id, an entity-masked sentence and a label per row."""
    documents = []
    for row in read_delimited_lines(files[0], "\t", header="index"):
        with expecting_data_layout(row.location, "an id, a sentence and a label, parted by tabs"):
            name, sentence, label = row.value
        record = {"relation": NO_RELATION if label in ("false", "DDI-false") else label}
        name = "" if name.isdigit() else name  # A row's number starts afresh in each split.
        documents.append(Document(id=name, text=sentence, records=[record]))
    return assign_ids(documents, split)


def read_biosses_corpus(files: list[Path], split: str) -> list[Document]:
    """Read the BIOSSES corpus, with two sentences and their mean similarity rating on each row."""
    documents = []
    for row in read_delimited_lines(files[0], "\t", header="pair_id"):
        with expecting_data_layout(
            row.location, "an id, two sentences and a score, parted by tabs"
        ):
            name, first, second, score = row.value
            record = {"sentence": second, "similarity": float(score)}
        documents.append(Document(id=name, text=first, records=[record]))
    return documents


def read_hallmarks_of_cancer_corpus(files: list[Path], split: str) -> list[Document]:
    """Read the Hallmarks of Cancer corpus, giving each abstract the labels of all its sentences."""
    abstracts: dict[str, list[str]] = defaultdict(list)
    hallmarks: dict[str, set[str]] = defaultdict(set)
    for row in read_delimited_lines(files[0], "\t", header="labels"):
        with expecting_data_layout(
            row.location, "labels such as 0_0,1_1, a sentence, and PMID_sNUMBER"
        ):
            labels, sentence, index = row.value
            pmid, _ = index.split("_")
            flags = (label.split("_") for label in labels.split(","))
            hallmarks[pmid] |= {f"hallmark {number}" for number, flag in flags if int(flag)}
        abstracts[pmid].append(sentence.strip())
    return [
        Document(
            id=pmid,
            text=" ".join(abstract),
            records=[{"hallmark": label} for label in sorted(hallmarks[pmid])],
        )
        for pmid, abstract in abstracts.items()
    ]


def read_ebm_pico_corpus(files: list[Path], split: str) -> list[Document]:
    """Read the EBM PICO corpus from CoNLL, in which -DOCSTART- and a PMID open each abstract."""
    abstracts: list[list[ConllSentence]] = []
    for sentence in read_conll_sentences(files[0]):
        if sentence.heading is not None or not abstracts:
            abstracts.append([])
        abstracts[-1].append(sentence)
    return assign_ids(map(_pico_abstract_to_document, abstracts), split)


def _pico_abstract_to_document(abstract: list[ConllSentence]) -> Document:
    tokens = Tokens([token for sentence in abstract for token in sentence.tokens])
    records = []
    offset = 0
    for sentence in abstract:
        for start, end, kind in decode_iob_tags(sentence.tags):
            records.append(make_entity_record(tokens.mention(offset + start, offset + end), kind))
        offset += len(sentence.tokens)
    return Document(id=(abstract[0].heading or "").strip("()"), text=tokens.text, records=records)


def read_pubmedqa(files: list[Path], split: str) -> list[Document]:
    """Read PubMedQA from the file of all its questions, and the file that names the test questions.

    The conclusions are left out, since they would give the answers away.
    """
    questions, tested = files
    with expecting_data_layout(tested, "one object, from each PubMed id to its answer"):
        held_out = set(read_json_value(tested).keys())
    with expecting_data_layout(
        questions, "an object of questions with QUESTION, CONTEXTS and final_decision"
    ):
        return [
            Document(
                id=pmid,
                text=" ".join(entry["CONTEXTS"]),
                records=[{"question": entry["QUESTION"], "answer": entry["final_decision"]}],
            )
            for pmid, entry in read_json_value(questions).items()
            if (pmid in held_out) == (split == "test")
        ]


def read_bioasq(files: list[Path], split: str) -> list[Document]:
    """Read BioASQ 7b's yes/no questions from its JSON files, their zip or BLURB's table.

    The last file lists the ids of the split's questions.
    """
    *sources, id_file = files
    wanted = [name.strip() for name in read_text(id_file).split(",")]
    by_id = {
        question.id: question for source in sources for question in _read_bioasq_questions(source)
    }
    documents = [by_id[name] for name in wanted if name in by_id]
    if 0 < len(documents) < len(wanted):
        message = "Your copy of BioASQ has only %d of the %d questions of BLURB's %s split"
        log.warning(message, len(documents), len(wanted), split)
    return documents


def _read_bioasq_questions(source: Path) -> Iterator[Document]:
    if source.suffix.lower() == ".tsv":
        layout = "an id, a question, a passage and an answer, parted by tabs"
        for row in read_delimited_lines(source, "\t"):
            with expecting_data_layout(row.location, layout):
                yield _make_question_answer_document(*row.value)
        return
    with expecting_data_layout(source, 'BioASQ\'s JSON, with a list of "questions"'):
        for batch in _read_json_or_zip(source):
            for entry in batch["questions"]:
                if entry["type"] == "yesno":
                    passage = " ".join(snippet["text"] for snippet in entry["snippets"])
                    yield _make_question_answer_document(
                        entry["id"], entry["body"], passage, entry["exact_answer"]
                    )


def _read_json_or_zip(source: Path) -> list[Any]:
    if source.suffix.lower() != ".zip":
        return [read_json_value(source)]
    with open_zip(source) as archive:
        names = (name for name in archive.namelist() if "__MACOSX" not in name)
        return [json.loads(archive.read(name)) for name in names if name.endswith(".json")]


def _make_question_answer_document(name: str, question: str, passage: str, answer: str) -> Document:
    record = {"question": question.replace("\n", " "), "answer": answer.strip()}
    return Document(id=name, text=passage.replace("\n", " "), records=[record])
