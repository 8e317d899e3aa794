"""PubMedQA: one file of all the questions, and another that names those of the test split."""

from pathlib import Path

from spanwise.core.document import Document
from spanwise.formats.syntax.json import read_value
from spanwise.formats.syntax.rows import expecting


def read(files: list[Path], split: str) -> list[Document]:
    """The conclusion and the annotators' own answers would give the answer away, so stay unread."""
    questions, tested = files
    with expecting(tested, "one object, from each PubMed id to its answer"):
        held_out = set(read_value(tested).keys())
    with expecting(questions, "an object of questions with QUESTION, CONTEXTS and final_decision"):
        return [
            Document(
                id=pmid,
                text=" ".join(entry["CONTEXTS"]),
                records=[{"question": entry["QUESTION"], "answer": entry["final_decision"]}],
            )
            for pmid, entry in read_value(questions).items()
            if (pmid in held_out) == (split == "test")
        ]
