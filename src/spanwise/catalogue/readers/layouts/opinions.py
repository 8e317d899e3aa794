"""The layout of aspect sentiment."""

from collections.abc import Iterator
from typing import Any

from spanwise.catalogue.records import joined_by_text
from spanwise.core.document import Document, Record
from spanwise.formats.standoff.tokens import Tokens


def bartabsa(row: Any) -> Iterator[Document]:
    """Its `task` says how aspects and opinions pair: not at all, one with each, or in step."""
    tokens = Tokens(row["words"])

    def side(name: str) -> list[Record]:
        return [
            {name: tokens.mention(each["from"], each["to"])}
            | ({"polarity": each["polarity"]} if "polarity" in each else {})
            for each in row[f"{name}s"]
            if each["term"]
        ]

    aspects, opinions = side("aspect"), side("opinion")
    match row.get("task"):
        case "AE-OE":
            records = aspects + opinions
        case "AOE":
            records = [aspect | opinion for aspect in aspects for opinion in opinions]
        case _:
            records = [aspect | opinion for aspect, opinion in zip(aspects, opinions, strict=True)]
    yield Document(id="", text=tokens.text, records=records)


def joined(documents: list[Document]) -> list[Document]:
    """The files without polarities repeat a sentence for each of its aspects."""
    polar = any("polarity" in record for document in documents for record in document.records)
    return documents if polar else joined_by_text(documents)
