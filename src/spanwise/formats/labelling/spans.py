"""Read JSON objects that list spans by their offsets, as doccano, Prodigy and spaCy write them.

Label Studio's JSON-MIN and CSV exports have this form too. The tools differ only in their keys.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from spanwise.formats.labelling import labelstudio
from spanwise.formats.standoff.annotations import Annotation, Article, Doubt, Frame, warn_of_doubts
from spanwise.formats.standoff.from_records import RELATED
from spanwise.formats.standoff.offsets import check_bare_offsets, check_offsets
from spanwise.formats.syntax.rows import expecting
from spanwise.formats.tables.columns import SAMPLE, TEXT, NamedRow, id_column, text_column

_STARTS = ("start", "start_offset", "start_char")
_ENDS = ("end", "end_offset", "end_char")
_LABELS = ("label", "type", "entity_group", "tag")
_STUDIO_LABELS = (*labelstudio.LABEL_KEYS, "taxonomy")
_RELATION_ENDS = (("from_id", "to_id"), ("head_span", "child_span"))
_DOCUMENT_LABELS = ("accept", "cats")
_NOT_ACCEPTED = ("reject", "ignore")
_BOOKKEEPING = ("tokens", "relations", "answer", *_DOCUMENT_LABELS)


def span_keys(objects: Sequence[NamedRow]) -> list[str]:
    """Return the keys under which the objects list spans. There are none in our own documents."""
    if any("records" in each.value or TEXT in each.value for each in objects):
        return []
    listing = (
        key for e in objects for key, v in e.value.items() if any(map(_is_span, _members(v)))
    )
    return list(dict.fromkeys(listing))


def read_spans(objects: Sequence[NamedRow], name: str, column: str | None) -> list[Article]:
    """Read an article from each object. One that has no list of spans has no annotations."""
    keys = span_keys(objects)
    text = text_column(objects[:SAMPLE], column, besides=keys)
    articles: dict[object, Article] = {}
    left_out = []
    for number, each in enumerate(objects, start=1):
        values = each.value
        if values.get("answer") in _NOT_ACCEPTED:
            left_out.append(Doubt("texts that were not accepted are left out", each.location))
            continue
        if "annotation_id" in values and not values["annotation_id"]:
            left_out.append(Doubt("tasks that are not labelled yet are left out", each.location))
            continue
        with expecting(each.location, f'a text under "{text}"'):
            article = _read_article(each, text, keys, f"{name}#{number}")
        # Label Studio repeats a task for each of its annotators.
        task = article.id if "annotation_id" in values else number
        if task in articles:
            left_out.append(Doubt(labelstudio.OTHER_VERSIONS, articles[task].location))
        articles[task] = article
    warn_of_doubts(left_out)
    return list(articles.values())


def _read_article(row: NamedRow, text: str, keys: list[str], otherwise: str) -> Article:
    values = row.value
    meta = {
        k: v
        for k, v in values.items()
        if k not in (text, *keys, *_BOOKKEEPING) and v not in (None, [])
    }
    meta |= meta.pop("meta") if isinstance(meta.get("meta"), dict) else {}
    own_id = id_column(k for k in values if k in meta) or ""
    name = meta.pop(own_id) if own_id.casefold() == "id" else meta.get(own_id, otherwise)
    article = Article(str(name), values[text], meta=meta, location=row.location)
    if "annotation_id" in values:
        labelstudio.check_text_is_present(article)

    spans = [span for key in keys for span in _members(values.get(key))]
    labelstudio.add_results(article, [{"value": each} for each in spans if _is_from_studio(each)])
    marked = {}
    for number, span in enumerate(spans, start=1):
        if not _is_from_studio(span):
            with article.passing_over_odd(
                at := f"{row.location}, span {number}", "a label, and offsets within the text"
            ):
                stated = _as_object(span)
                if stated.get("answer") in _NOT_ACCEPTED:
                    article.pass_over("spans that were not accepted", at)
                else:
                    marked[stated.get("id")] = _read_span(article, stated, at)
                    article.annotations.append(marked[stated.get("id")])
    for number, relation in enumerate(_members(values.get("relations")), start=1):
        with article.passing_over_odd(at := f"{row.location}, relation {number}", "two spans"):
            article.frames.append(_read_relation(article, relation, marked, at))
    labels = (label for key in _DOCUMENT_LABELS for label in _labels_in(values.get(key)))
    article.frames += [Frame(str(label), location=row.location) for label in labels]
    return article


def _read_span(article: Article, span: dict[str, Any], location: str) -> Annotation:
    start, end, label = (_first(span, keys) for keys in (_STARTS, _ENDS, _LABELS))
    if isinstance(said := span.get("text"), str):
        found = check_offsets(article.text, said, (start, end))
    else:
        found = check_bare_offsets(article.text, start, end)
    concepts = {"ids": (str(span["kb_id"]),)} if span.get("kb_id") else {}
    mention = article.accept(found, location).model_copy(update=concepts)
    return Annotation(str(label), mention, location=location)


def _read_relation(
    article: Article, relation: dict[str, Any], marked: dict[Any, Annotation], location: str
) -> Frame:
    """Read a relation. doccano names its spans by their ids, and Prodigy repeats them."""
    ends = [
        _read_span(article, {"label": ""} | end, location) if isinstance(end, dict) else marked[end]
        for end in (_first(relation, keys) for keys in zip(*_RELATION_ENDS, strict=True))
    ]
    label = relation.get("type") or relation.get("label") or RELATED
    return Frame(str(label), [("", each) for each in ends], location=location)


def _members(value: Any) -> list[Any]:
    """Return the members of a list, of a list that a cell holds as JSON, or of spaCy's groups."""
    if isinstance(value, str) and value.startswith(("[{", "[[")):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return []
    if isinstance(value, dict):
        return [each for group in value.values() if isinstance(group, list) for each in group]
    return value if isinstance(value, list) else []


def _is_span(value: Any) -> bool:
    if isinstance(value, list):
        return list(map(type, value[:3])) == [int, int, str]
    return isinstance(value, dict) and all(
        value.keys() & set(keys) for keys in (_STARTS, _ENDS, _LABELS + _STUDIO_LABELS)
    )


def _is_from_studio(span: Any) -> bool:
    return isinstance(span, dict) and not span.keys().isdisjoint(_STUDIO_LABELS)


def _as_object(span: Any) -> dict[str, Any]:
    return (
        span if isinstance(span, dict) else dict(zip(("start", "end", "label"), span, strict=False))
    )


def _first(values: dict[str, Any], keys: Sequence[str]) -> Any:
    """Return the value of the first of these keys that has one, or raise a KeyError."""
    return values[next((key for key in keys if values.get(key) is not None), "")]


def _labels_in(value: Any) -> Iterator[Any]:
    """Yield the labels of a whole text, which spaCy gives with a score each."""
    yield from (
        (k for k, v in value.items() if v in (1, True))
        if isinstance(value, dict)
        else _members(value)
    )
