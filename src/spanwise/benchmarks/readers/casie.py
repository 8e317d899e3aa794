"""Read CASIE, which has a JSON file with character offsets for each article."""

from pathlib import Path
from typing import Any

from spanwise.benchmarks.records import event, in_text_order
from spanwise.core.document import Document
from spanwise.core.mention import Mention
from spanwise.core.text.words import find_all
from spanwise.io.syntax.json import read_value
from spanwise.io.syntax.rows import expecting


def read(files: list[Path], split: str) -> list[Document]:
    return [_document(file) for file in files]


def _document(file: Path) -> Document:
    article = read_value(file)

    def at(span: Any) -> Mention:
        """Find the span by its words, since some offsets are out by a character or two."""
        said = span["text"].strip()
        start = min(find_all(text, said), key=lambda start: abs(start - span["startOffset"]))
        return Mention.at(text, (start, start + len(said)))

    with expecting(file, "a CASIE annotation whose spans are in its content"):
        text = article["content"]
        events = [
            event(
                at(each["nugget"]),
                f"{each['type']}:{each['subtype']}",
                ((at(one), one["role"]["type"]) for one in each.get("argument", ())),
            )
            for hopper in article["cyberevent"]["hopper"]
            for each in hopper["events"]
        ]
    return Document(id=file.stem, text=text, records=in_text_order(events))
