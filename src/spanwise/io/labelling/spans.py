"""Read JSON objects that list spans by their offsets, as doccano, Prodigy and spaCy write them.

Label Studio's JSON-MIN and CSV exports have this form too. The tools differ only in their keys.
"""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from spanwise.io.labelling import labelstudio
from spanwise.io.located import Located
from spanwise.io.standoff.annotations import Annotation, Article, Doubt, Frame, warn_of_doubts
from spanwise.io.standoff.from_records import RELATED
from spanwise.io.standoff.offsets import (
    check_bare_offsets,
    check_offsets,
    counts_units,
    to_offset,
)
from spanwise.io.syntax.rows import expecting
from spanwise.io.tables.columns import SAMPLE, TEXT, NamedRow, id_column, text_column

_LISTS = ("label", "labels", "entities", "ents", "spans", "annotations")
"""Spans count only under these keys, or in Label Studio's form. Other lists stay in `meta`."""
_STARTS = ("start", "start_offset", "start_char")
_ENDS = ("end", "end_offset", "end_char")
_LABELS = ("label", "type", "entity", "entity_group", "tag")
_NOT_ATTRIBUTES = {*_STARTS, *_ENDS, *_LABELS, "id", "text", "token_start", "token_end", "kb_id"}
_STUDIO_VALUES = (*labelstudio.LABEL_KEYS, "taxonomy", "choices")
_FIRST_ENDS, _SECOND_ENDS = ("from_id", "head_span"), ("to_id", "child_span")
_NOT_ACCEPTED = ("reject", "ignore")
_NOT_META = ("tokens", "relations", "answer", "accept", "cats", "context")
_OF_LABELS = ("answer", "accept", "cats", "relations")
_LIST_IN_CELL = re.compile(r"\s*\[\s*[\[({]")


def has_spans(objects: Sequence[NamedRow]) -> bool:
    """Tell whether any object lists spans, or is one of Prodigy's. Our own documents never do."""
    if any("records" in each.value or TEXT in each.value for each in objects):
        return False
    answered = (each.value for each in objects if each.value.get("answer") == "accept")
    return bool(_span_keys(objects)) or any({"accept", "relations"} & {*each} for each in answered)


def read_spans(objects: Sequence[NamedRow], name: str, column: str | None) -> list[Article]:
    """Read an article from each object that somebody has labelled."""
    keys = _span_keys(objects)
    joined = [Located(each.location, labelstudio.join_dialogues(each.value)) for each in objects]
    in_data = isinstance(joined[0].value.get("data"), str) and "text" not in joined[0].value
    text = text_column(joined[:SAMPLE], column or ("data" if in_data else None), besides=keys)
    articles: dict[object, Article] = {}
    left_out = []
    in_units = counts_units(_list_bare_spans(joined, text, keys))
    for number, (row, original) in enumerate(zip(joined, objects, strict=True), start=1):
        if reason := _reason_to_leave_out(row.value, text, keys):
            left_out.append(Doubt(f"{reason} are left out", row.location))
            continue
        with expecting(row.location, "a text with its spans"):
            article = _read_text(row, text, keys, f"{name}#{number}")
            _annotate(article, original.value, text, keys, in_units)
        # Label Studio repeats a task for each of its annotators.
        task = str(row.value.get("id", number)) if "annotation_id" in row.value else number
        if task in articles:
            left_out.append(Doubt(labelstudio.OTHER_VERSIONS, articles[task].location))
        articles[task] = article
    warn_of_doubts(left_out)
    return list(articles.values())


def _list_bare_spans(
    objects: Sequence[NamedRow], text: str, keys: list[str]
) -> Iterator[tuple[str, int, int]]:
    for row in objects:
        if isinstance(words := row.value.get(text), str) and not words.isascii():
            for span in filter(_is_span, (m for key in keys for m in _members(row.value, key))):
                with suppress(ValueError, LookupError, TypeError, OverflowError):
                    edges = (to_offset(_first(_as_object(span), k)) for k in (_STARTS, _ENDS))
                    yield words, next(edges), next(edges)


def _span_keys(objects: Sequence[NamedRow]) -> list[str]:
    def lists_spans(values: dict[str, Any], key: str) -> bool:
        members = _members(values, key)
        if key not in _LISTS:
            return any(map(_is_from_studio, members))
        is_broken = "annotation_id" in values and members == [values[key]]
        return is_broken or any(map(_is_span, members))

    return list(dict.fromkeys(k for e in objects for k in e.value if lists_spans(e.value, k)))


def _reason_to_leave_out(values: dict[str, Any], text: str, keys: list[str]) -> str | None:
    if values.get("answer") in _NOT_ACCEPTED:
        return "texts that were not accepted"
    if not isinstance(values.get(text), str):
        return "rows without a text"
    if "annotation_id" in values:
        is_labelled = bool(values["annotation_id"])
    else:  # An empty list says that there is nothing to mark, and a missing one says nothing.
        is_labelled = any(values.get(key) is not None for key in (*keys, *_LISTS, *_OF_LABELS))
    return None if is_labelled else "texts that nobody has labelled"


def _read_text(row: NamedRow, text: str, keys: list[str], otherwise: str) -> Article:
    used = {text, *_NOT_META, *(key for key in keys if _members(row.value, key))}
    meta = {k: v for k, v in row.value.items() if k not in used and v not in (None, [])}
    meta |= meta.pop("meta") if isinstance(meta.get("meta"), dict) else {}
    own_id = "id" if "id" in row.value else id_column(k for k in row.value if k in meta) or ""
    name = meta.pop(own_id, otherwise) if own_id == "id" else meta.get(own_id, otherwise)
    context = None if row.value.get("context") is None else str(row.value["context"])
    return Article(str(name), row.value[text], meta=meta, location=row.location, context=context)


def _annotate(
    article: Article, values: dict[str, Any], text: str, keys: list[str], in_units: bool | None
) -> None:
    spans = [(key, span) for key in keys for span in _members(values, key)]
    if "annotation_id" in values:
        labelstudio.check_text_is_present(article)
    results = [
        {"id": str(span["end"]), "from_name": key, "value": span}
        for key, span in spans
        if _is_from_studio(span)
    ]
    labelstudio.add_results(article, results, values[text], in_units)

    marked = {}
    for number, (_, span) in enumerate(spans, start=1):
        location = f"{article.location}, span {number}"
        with article.passing_over_odd(location, "a start, an end and a label"):
            stated = _as_object(span)
            if stated.get("answer") in _NOT_ACCEPTED:
                article.pass_over("spans that were not accepted", location)
            elif not _is_from_studio(span):
                marked[stated.get("id")] = _read_span(article, stated, location, in_units)
                article.annotations.append(marked[stated.get("id")])
    for number, relation in enumerate(_members(values, "relations"), start=1):
        location = f"{article.location}, relation {number}"
        with article.passing_over_odd(location, "a relation between two spans"):
            article.frames.append(_read_relation(article, relation, marked, location, in_units))
    cats = values.get("cats") or []
    chosen = [label for label in cats if cats[label] == 1] if isinstance(cats, dict) else cats
    labels = [*chosen, *_members(values, "accept")]
    article.frames += [Frame(str(label), location=article.location) for label in labels]


def _read_span(
    article: Article, span: dict[str, Any], location: str, in_units: bool | None
) -> Annotation:
    start, end = (to_offset(_first(span, keys)) for keys in (_STARTS, _ENDS))
    label = str(_first(span, _LABELS))
    if isinstance(said := span.get("text"), str):
        found = check_offsets(article.text, said, (start, end))
    else:
        found = check_bare_offsets(article.text, start, end, in_units=in_units)
    concepts = {"ids": (str(span["kb_id"]),)} if span.get("kb_id") else {}
    mention = article.accept(found, location).model_copy(update=concepts)
    others = {k: str(v) for k, v in span.items() if k not in _NOT_ATTRIBUTES and v is not None}
    return Annotation(label, mention, others, location)


def _read_relation(
    article: Article,
    relation: dict[str, Any],
    marked: dict[Any, Annotation],
    location: str,
    in_units: bool | None,
) -> Frame:
    """Read a relation. doccano names its spans by their ids, and Prodigy repeats them."""
    ends = [
        _read_span(article, end | {"type": ""}, location, in_units)
        if isinstance(end, dict)
        else marked[end]
        for end in (_first(relation, _FIRST_ENDS), _first(relation, _SECOND_ENDS))
    ]
    label = relation.get("type") or relation.get("label") or RELATED
    return Frame(str(label), [("", each) for each in ends], location=location)


def _members(values: dict[str, Any], key: str) -> list[Any]:
    """Return the members of the list under a key, in whichever way the list is stored."""
    value: Any = values.get(key)
    match value:
        case str() if _LIST_IN_CELL.match(value):
            for parse in (json.loads, ast.literal_eval):  # pandas writes a list as Python does.
                with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                    return list(parse(value))
            return [value]
        case {"start": list(), "end": list()} as lists:  # Hugging Face has a list for each key.
            return [
                dict(zip(lists, each, strict=True)) for each in zip(*lists.values(), strict=False)
            ]
        case {"start": _, "end": _}:
            return [value]
        case dict() if key == "spans":  # spaCy has groups of spans.
            return [each for group in value.values() if isinstance(group, list) for each in group]
    return value if isinstance(value, list) else []


def _is_span(value: Any) -> bool:
    with suppress(ValueError, LookupError, TypeError, OverflowError):
        span = _as_object(value)
        start, end = (to_offset(_first(span, keys)) for keys in (_STARTS, _ENDS))
        label = _first(span, _LABELS)
        return start < end and (isinstance(value, dict) or isinstance(label, str))
    return _is_from_studio(value)


def _is_from_studio(span: Any) -> bool:
    is_placed = isinstance(span, dict) and {"start", "end"} <= span.keys()
    return is_placed and any(isinstance(span.get(key), list) for key in _STUDIO_VALUES)


def _as_object(span: Any) -> dict[str, Any]:
    if isinstance(span, list | tuple):
        return dict(zip(("start", "end", "label"), span, strict=False))
    return dict(span)


def _first(values: dict[str, Any], keys: Sequence[str]) -> Any:
    for key in keys:
        if values.get(key) is not None:
            return values[key]
    raise KeyError(keys[0])
