"""Records from the annotations and links of relation corpora."""

from collections.abc import Callable
from pathlib import Path

from spanwise.core.document import Document, Entity, Mention, Record
from spanwise.core.errors import UsageError
from spanwise.formats.annotations import Annotation, Article, entities_of
from spanwise.formats.bioc import read_bioc
from spanwise.formats.pubtator import read_pubtator


def read_articles(path: Path, *, joiner: str) -> list[Article]:
    """`joiner` is what the corpus puts between the ids of a composite mention."""
    read = read_bioc if path.suffix.lower() in (".xml", ".json") else read_pubtator
    return read(path, joiner)


def as_document(
    article: Article, record: Callable[[str, Annotation, Annotation], Record], source: Path
) -> Document:
    """`record` makes one from a link's label and a mention for each of its concepts."""
    entities = entities_of(article.annotations)
    by_id = {entity.ids[0]: entity for entity in reversed(entities) if entity.ids}
    records = []
    for link in dict.fromkeys(article.links):
        for concept in {link.first, link.second} - by_id.keys():
            raise UsageError(
                f"{source}: a relation of document {article.id} has the concept {concept}, "
                "which no mention has; check that the file is whole"
            )
        first, second = (standing_for(by_id[each]) for each in (link.first, link.second))
        records.append(record(link.label, first, second))
    return Document(id=article.id, text=article.text, records=records, entities=entities)


def standing_for(entity: Entity) -> Annotation:
    """Its first mention that is in one piece."""

    def awkward(mention: Mention) -> bool:
        return mention.span is None or bool(mention.fragments)

    chosen = min(entity.mentions, key=awkward)
    return Annotation(entity.type, chosen.model_copy(update={"ids": entity.ids}))


def typed_pair(label: str, first: Annotation, second: Annotation) -> Record:
    return {
        "entity1": {"text": first.mention, "entity_type": first.type},
        "entity2": {"text": second.mention, "entity_type": second.type},
        "relation": label,
    }
