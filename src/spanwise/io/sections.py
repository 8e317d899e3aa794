"""Keep track of the sections of an article, and cut an article down to some of them."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from spanwise.core.document import SECTION_STARTS, Document, list_document_sections
from spanwise.core.errors import UsageError
from spanwise.core.identity import is_pubmed_deletion_notice
from spanwise.io.located import Located, OnError

log = logging.getLogger(__name__)

_MAX_NAMES_SHOWN = 12
_BETWEEN_NAMES = " > "
_BETWEEN_PARAGRAPHS = "\n\n"


class Paragraph(NamedTuple):
    """A paragraph of an article's plain text, with the names of the sections that contain it."""

    text: str
    section: tuple[str, ...] = ()
    """The names of the sections that hold the paragraph, from the outermost inwards."""


def join_paragraphs(paragraphs: Iterable[Paragraph]) -> dict[str, Any]:
    """Join paragraphs into a dict of a document's text and any sections' start offsets."""
    texts = []
    starts: list[list[Any]] = []
    offset = 0
    current: tuple[str, ...] = ()
    for text, section in paragraphs:
        if not text:
            continue
        if section != current:
            starts.append([offset, _BETWEEN_NAMES.join(current := section)])
        texts.append(text)
        offset += len(text) + len(_BETWEEN_PARAGRAPHS)
    return {"text": _BETWEEN_PARAGRAPHS.join(texts)} | ({SECTION_STARTS: starts} if starts else {})


def filter_document_sections(
    documents: Iterable[Located[Document]], wanted: Sequence[str], on_error: OnError
) -> Iterator[Located[Document]]:
    """Cut each article down to the wanted sections, and drop any article that has none of them."""
    left_out = []
    seen: dict[str, None] = {}
    for located in documents:
        if is_pubmed_deletion_notice(located.value):
            yield located
        elif not (sections := list_document_sections(located.value)):
            remedy = "read it without --sections"
            on_error(UsageError(f"{located.location} has no sections to choose from; {remedy}"))
        elif located.value.records or located.value.entities or located.value.given:
            raise UsageError(f"{located.location} has labels, so it cannot be cut; drop --sections")
        elif (kept := _keep_wanted_sections(located.value, wanted)).text:
            yield Located(located.location, kept)
        else:
            left_out.append(located.location)
            seen |= dict.fromkeys(name.split(_BETWEEN_NAMES)[0] for _, name in sections if name)
    if left_out:
        log.warning(
            "%s: documents without those sections are left out (%d); they have %s",
            *(left_out[0], len(left_out), ", ".join(list(seen)[:_MAX_NAMES_SHOWN])),
        )


def _keep_wanted_sections(document: Document, wanted: Sequence[str]) -> Document:
    sections = list_document_sections(document)
    ends = [*(start for start, _ in sections[1:]), len(document.text)]
    kept = join_paragraphs(
        Paragraph(document.text[start:end].strip(), (name,))
        for (start, name), end in zip(sections, ends, strict=True)
        if any(_section_name_matches(name, wanted_name) for wanted_name in wanted)
    )
    return document.model_copy(update={"text": kept.pop("text"), "meta": document.meta | kept})


def _section_name_matches(section: str, wanted: str) -> bool:
    """Tell whether an article's section heading loosely matches a name that the user asked for.

    A word of the heading may start with `wanted`, or `wanted` with the heading. So "methods"
    matches "2. Method", and "discussion" matches PubTator's "DISCUSS".
    """
    wanted, section = wanted.casefold(), section.casefold()
    match = re.search(rf"(?<![^\W_]){re.escape(wanted.removesuffix('s'))}", section)
    return bool(match or (section and wanted.startswith(section)))
