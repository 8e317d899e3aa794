"""A citation is read as its title and its abstract, whichever export it comes from."""

import re
from collections.abc import Iterable
from typing import Any

from spanwise.io.sections import Paragraph, join_paragraphs

_YEAR = re.compile(r"\b(?:1[5-9]|20)\d\d\b")


def to_document(
    title: str, abstract: Iterable[tuple[str, str]], *, date: str, own_id: str = "", **meta: Any
) -> dict[str, Any]:
    """Return the keys of a document. The abstract comes in parts, each with its label or none."""
    parts = (
        Paragraph(f"{label}: {text}", ("Abstract", label))
        if label
        else Paragraph(text, ("Abstract",))
        for label, text in abstract
    )
    year = _YEAR.search(date)
    return join_paragraphs([Paragraph(title, ("Title",)), *parts]) | {
        "id": meta.get("pmid") or own_id or meta.get("doi"),
        "year": year and year[0],
        # Without a PMID, only the title tells apart the abstracts that share a DOI.
        "title": title if meta.get("doi") and not meta.get("pmid") else None,
        **meta,
    }
