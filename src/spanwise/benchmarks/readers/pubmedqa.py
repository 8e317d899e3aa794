"""Read PubMedQA from the file of all its questions, and the file that names the test questions."""

from pathlib import Path

from spanwise.core.document import Document
from spanwise.io.syntax.json import read_value
from spanwise.io.syntax.rows import expecting


def read(files: list[Path], split: str) -> list[Document]:
    """Read the questions, but not the conclusions, which would give their answers away."""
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
