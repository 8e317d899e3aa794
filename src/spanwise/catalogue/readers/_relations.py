"""Build records from the annotations and links of the biomedical relation corpora."""

from collections.abc import Callable
from pathlib import Path

from spanwise.core.document import Document, Record
from spanwise.formats.standoff.annotations import Annotation, Article, entities_of
from spanwise.formats.standoff.bioc import read_bioc
from spanwise.formats.standoff.pubtator import read_pubtator


def read_articles(path: Path) -> list[Article]:
    if (suffix := path.suffix.lower()) in (".xml", ".json"):
        return read_bioc(path, as_json=suffix == ".json", strict=False)
    return read_pubtator(path, strict=False)


def as_document(
    article: Article, record: Callable[[str, Annotation, Annotation], Record]
) -> Document:
    """Convert an article. `record` builds a record from a link's label and its two mentions."""
    entities = entities_of(article.annotations)
    records = [
        record(frame.label, *(each for _, each in frame.slots))
        for frame in article.links_as_frames(entities)
    ]
    return Document(id=article.id, text=article.text, records=records, entities=entities)


def typed_pair(label: str, first: Annotation, second: Annotation) -> Record:
    return {
        "entity1": {"text": first.mention, "entity_type": first.type},
        "entity2": {"text": second.mention, "entity_type": second.type},
        "relation": label,
    }
