"""Read the JSON layouts in which corpora circulate. A file's keys tell which one it has."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spanwise.benchmarks.readers.layouts import events, mentions, opinions, relations
from spanwise.benchmarks.records import assign_ids, merge_by_text
from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.io.located import Located
from spanwise.io.syntax.json import read_objects
from spanwise.io.syntax.rows import expecting


@dataclass(frozen=True)
class _Layout:
    name: str
    keys: set[str]
    convert: Callable[[Any], Iterable[Document]]
    join: Callable[[list[Document]], list[Document]] = list


_LAYOUTS = (
    _Layout("SpERT", {"tokens", "entities"}, mentions.spert),
    _Layout("MRC-NER", {"context"}, mentions.mrc, mentions.merge_queries),
    _Layout("OneIE or TextEE", {"tokens", "entity_mentions"}, events.oneie),
    _Layout("DyGIE++", {"doc_key", "sentences"}, events.dygie),
    _Layout("EEQA", {"sentence", "s_start", "event"}, events.eeqa),
    _Layout("ACE as JSON", {"words", "golden-event-mentions"}, events.golden),
    _Layout("TACRED", {"token", "subj_start"}, relations.tacred, merge_by_text),
    _Layout("DocRED", {"sents", "vertexSet"}, relations.docred),
    _Layout("triple list", {"text", "triple_list"}, relations.triple_list),
    _Layout(
        "BARTABSA", {"words", "aspects", "opinions"}, opinions.bartabsa, opinions.merge_aspects
    ),
)


def read(files: list[Path], split: str) -> list[Document]:
    return convert([row for file in files for row in read_objects(file, split)], split)


def convert(rows: list[Located[Any]], split: str) -> list[Document]:
    if not rows:
        return []
    keys = rows[0].value.keys() if isinstance(rows[0].value, dict) else ()
    layout = next((each for each in _LAYOUTS if each.keys.issubset(keys)), None)
    if layout is None:
        names = ", ".join(each.name for each in _LAYOUTS)
        raise UsageError(f"{rows[0].location}: an unknown layout; convert it to one of {names}")
    documents: list[Document] = []
    for row in rows:
        with expecting(row.location, f"the {layout.name} layout, with offsets within its tokens"):
            documents += layout.convert(row.value)
    return assign_ids(layout.join(documents), split)
