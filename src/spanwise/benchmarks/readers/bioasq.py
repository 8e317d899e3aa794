"""Read BioASQ 7b from its JSON files, their zip or BLURB's table. The last file lists the ids."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from spanwise.core.document import Document
from spanwise.io.syntax.json import read_value
from spanwise.io.syntax.rows import expecting, rows
from spanwise.io.text import open_zip, read_text

log = logging.getLogger(__name__)


def read(files: list[Path], split: str) -> list[Document]:
    *sources, listed = files
    wanted = [name.strip() for name in read_text(listed).split(",")]
    found = {each.id: each for source in sources for each in _questions(source)}
    documents = [found[name] for name in wanted if name in found]
    if 0 < len(documents) < len(wanted):
        message = "Your copy of BioASQ has only %d of the %d questions of BLURB's %s split"
        log.warning(message, len(documents), len(wanted), split)
    return documents


def _questions(source: Path) -> Iterator[Document]:
    if source.suffix.lower() == ".tsv":
        for row in rows(source, "\t"):
            with expecting(
                row.location, "an id, a question, a passage and an answer, parted by tabs"
            ):
                yield _document(*row.value)
        return
    with expecting(source, 'BioASQ\'s JSON, with a list of "questions"'):
        for value in _values(source):
            for each in value["questions"]:
                if each["type"] == "yesno":
                    passage = " ".join(snippet["text"] for snippet in each["snippets"])
                    yield _document(each["id"], each["body"], passage, each["exact_answer"])


def _values(source: Path) -> list[Any]:
    if source.suffix.lower() != ".zip":
        return [read_value(source)]
    with open_zip(source) as archive:
        names = (name for name in archive.namelist() if "__MACOSX" not in name)
        return [json.loads(archive.read(name)) for name in names if name.endswith(".json")]


def _document(name: str, question: str, passage: str, answer: str) -> Document:
    record = {"question": question.replace("\n", " "), "answer": answer.strip()}
    return Document(id=name, text=passage.replace("\n", " "), records=[record])
