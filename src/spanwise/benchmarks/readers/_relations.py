"""Build records from the annotations and links of the biomedical relation corpora."""

from collections.abc import Callable
from pathlib import Path

from spanwise.core.document import Document
from spanwise.core.errors import UsageError
from spanwise.core.record import Record
from spanwise.io.standoff import bioc
from spanwise.io.standoff.annotations import Annotation, Article, entities_of
from spanwise.io.standoff.pubtator import read_pubtator
from spanwise.io.syntax.json import read_objects


def read_articles(path: Path) -> list[Article]:
    if path.suffix.lower() == ".json":
        return bioc.read_json(read_objects(path))
    return bioc.read_xml(path) if path.suffix.lower() == ".xml" else read_pubtator(path)


def as_document(
    article: Article, record: Callable[[str, Annotation, Annotation], Record]
) -> Document:
    """Convert an article. `record` builds a record from a link's label and its two mentions."""
    entities = entities_of(article.annotations)
    records = [
        record(frame.label, *(each for _, each in frame.slots))
        for frame in article.links_as_frames(entities)
    ]
    if loss := next((each for each in article.doubts if each.is_loss), None):
        # A benchmark's score must not rest on a part of its gold.
        raise UsageError(f"{loss.location}: {loss.detail}; check that the file is whole")
    return Document(id=article.id, text=article.text, records=records, entities=entities)


def typed_pair(label: str, first: Annotation, second: Annotation) -> Record:
    return {
        "entity1": {"text": first.mention, "entity_type": first.type},
        "entity2": {"text": second.mention, "entity_type": second.type},
        "relation": label,
    }
