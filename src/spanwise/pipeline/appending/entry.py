"""An entry says just enough about a document to tell whether it must be done again."""

import json
from typing import Any, NamedTuple, Self

from spanwise.core.document import LAYOUT, SECTION_STARTS, Document, describe_unread
from spanwise.core.identity import Copy, find_paper_ids, name_of


class Entry(NamedTuple):
    name: str
    copy: Copy
    status: str
    """A document that only lacks what could not be read counts as `ok`, since no retry helps."""
    values: dict[str, str]
    """The user's own columns, as text, since a table may have stored them in another type."""

    @classmethod
    def of(cls, document: Document) -> Self:
        if document.context == "":  # An output does not keep an empty context.
            document = document.model_copy(update={"context": None})
        is_final = document.reason is not None and document.reason == describe_unread(document)
        meta = document.meta.items()
        values = {name: as_text(v) for name, v in meta if name not in LAYOUT and v is not None}
        status = "ok" if is_final else document.status
        return cls(name_of(document), Copy.of(document), status, values)


def as_text(value: Any) -> str:
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def is_article(document: Document) -> bool:
    return SECTION_STARTS in document.meta


def is_named_after_paper(document: Document) -> bool:
    """Tell whether a row has only its paper's id, which the paper's other rows would have too."""
    return not is_article(document) and str(document.id) in find_paper_ids(document).values()
