"""This layout holds aspect-based sentiment."""

from collections.abc import Iterator
from typing import Any

from spanwise.benchmarks.records import merge_by_text
from spanwise.core.document import Document
from spanwise.core.record import Record
from spanwise.io.standoff.tokens import Tokens


def bartabsa(row: Any) -> Iterator[Document]:
    """Read BARTABSA's layout. Its `task` says whether and how aspects pair with opinions."""
    tokens = Tokens(row["words"])

    def side(name: str) -> list[Record]:
        return [
            {name: tokens.mention(each["from"], each["to"])}
            | ({"polarity": each["polarity"]} if "polarity" in each else {})
            for each in row[f"{name}s"]
            if each["term"]
        ]

    aspects = side("aspect")
    opinions = side("opinion")
    match row.get("task"):
        case "AE-OE":
            records = aspects + opinions
        case "AOE":
            records = [aspect | opinion for aspect in aspects for opinion in opinions]
        case _:
            records = [aspect | opinion for aspect, opinion in zip(aspects, opinions, strict=True)]
    yield Document(id="", text=tokens.text, records=records)


def merge_aspects(documents: list[Document]) -> list[Document]:
    """Merge repeated sentences. Files without polarities repeat one for each of its aspects."""
    polar = any("polarity" in record for document in documents for record in document.records)
    return documents if polar else merge_by_text(documents)
